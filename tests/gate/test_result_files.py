"""Result files as people have them: kept from the first release, saved by a spreadsheet, or broken."""

import csv
import gzip
import io
import json
import random
import re
import shutil

import pytest
from result_samples import KEPT, MEASUREMENT_COLUMNS, WHEN, verdicts, write_pair

FILES = ["run_format1.csv", "measurement_format1.csv", "targets.csv"]
KEPT_TIMES = {
    "hugepage/copy/bytes:675840/pages:auto/kernel:auto/cache:cold/dest:reused/threads:1": 3.390075e-05,
    "dispatch/generate/cores:64/mode:per-core": 1.15025e-05,
    "dispatch/generate/cores:64/mode:gather": 3.02248e-07,
}


def as_text(rows, **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def with_decimal_commas(rows):
    return [[cell.replace(".", ",") if re.fullmatch(r"[-+.e\d]+", cell) else cell for cell in row]
            for row in rows]


SAVED_AS = {
    "bom": lambda rows: as_text(rows).encode("utf-8-sig"),
    "lf": lambda rows: as_text(rows, lineterminator="\n"),
    "cr": lambda rows: as_text(rows, lineterminator="\r"),
    "no final line end": lambda rows: as_text(rows).rstrip(),
    "german": lambda rows: as_text([["Größe"], *with_decimal_commas(rows)], delimiter=";").encode("utf-8-sig"),
    "quoted decimal commas": lambda rows: as_text(with_decimal_commas(rows)),
    "unicode text": lambda rows: as_text(rows, delimiter="\t").encode("utf-16"),
    "big-endian": lambda rows: ("\ufeff" + as_text(rows)).encode("utf-16-be"),
    "all quoted": lambda rows: as_text(rows, quoting=csv.QUOTE_ALL),
    "columns reversed and added": lambda rows: as_text([["note", *row[::-1], ""] for row in rows]),
    "header in words": lambda rows: as_text([[f" {name.replace('_', ' ').title()} " for name in rows[0]],
                                             *rows[1:]]),
    "empty rows": lambda rows: as_text([part for row in rows for part in (row, [], [""] * len(row), [" "])]),
    "title": lambda rows: 'sep=,\r\n"Results, 27 in\r\n\r\n' + as_text(rows),
    "sorted": lambda rows: as_text([rows[0], *sorted(rows[1:], key=lambda row: row[4])]),
    "dates": lambda rows: re.sub(r"(\d{4})-(\d\d)-(\d\d)T(\d\d:\d\d):\d\d\+0000", r"\2/\3/\1 \4",
                                 as_text(rows)),
}


def answers(readbench, folder):
    compared = readbench.json("compare", KEPT / "run_format1.csv", folder / "measurement_format1.csv")
    checked = readbench.json("check", folder, "--targets", folder / "targets.csv")
    for row in checked["rows"]:
        del row["run"]
    return [sorted(answer["rows"], key=str) + answer["unusable"] for answer in (compared, checked)]


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_spreadsheet_changes_no_answer(readbench, tmp_path, form):
    for name in FILES:
        with open(KEPT / name, newline="", encoding="utf-8") as file:
            saved = SAVED_AS[form](list(csv.reader(file)))
        (tmp_path / name).write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    assert answers(readbench, tmp_path) == answers(readbench, KEPT)


def test_format_1_opens_in_every_release(readbench):
    """The pair came from release 0.1.0. Never write it again: add another for a new format."""
    rows = readbench.json("compare", KEPT, KEPT)["rows"]
    assert {row["case"]: row["old"] for row in rows} == pytest.approx(KEPT_TIMES)
    assert {(row["verdict"], row["basis"]) for row in rows} == {("same", "margin")}
    readbench("export", KEPT, "--out", ".")


def test_a_released_diagnose_opens_whole(readbench, tmp_path):
    """The pair came from commit 0f4a8bc. Every row and all of its config_params must come back."""
    folder = KEPT / "diagnose"
    (run,) = csv.DictReader((folder / "run_diagnose.csv").read_text().splitlines())
    rows = list(csv.DictReader((folder / "measurement_diagnose.csv").read_text().splitlines()))
    readbench("export", folder, "--out", ".")
    exported = json.loads((tmp_path / "complete_run_diagnose.json").read_text())
    assert exported["config_params"] == json.loads(run["config_params"])
    assert [(row["step_name"], row["name"], row["value"]) for row in exported["measurements"]] == [
        (row["step_name"], row["measurement_name"], float(row["value"])) for row in rows]
    answer = readbench.json("compare", folder, folder)
    assert answer["counts"]["same"] == len(exported["config_params"]["cases"]) > 5
    assert not answer["unusable"]


@pytest.mark.parametrize("cells, value, count", [
    ("8,165e-06;1.024", 8.165e-06, 1024), ("12 345,678;1 024", 12345.678, 1024), ("1'234,567;1.000", 1234.567, 1000),
    ("0.5;1,024", 0.5, 1024), ("0,5;3,000", 0.5, 3), ("1.234,567;1.048.576", 1234.567, 1048576)])
def test_numbers_in_a_semicolon_file(readbench, tmp_path, cells, value, count):
    (tmp_path / "measurement_a.csv").write_text(
        "step_start_ts;step_end_ts;step_name;measurement_name;value;iteration;step_warm_up_num_iterations\n"
        f"{WHEN};{WHEN};a;time(s);{cells};{cells.split(';')[1]}\n")
    (tmp_path / "run_a.csv").write_text(
        f"run_start_ts;run_end_ts;run_type;ml_model_name;batch_size\n{WHEN};{WHEN};a;b;1.024\n")
    readbench("export", ".", env={"RUNNER_NAME": "host"})
    exported = json.loads((tmp_path / "complete_run_a.json").read_text())
    (row,) = exported["measurements"]
    assert (row["value"], row["iteration"], row["step_warm_up_num_iterations"]) == (value, count, count)
    assert exported["batch_size"] == 1024


def test_four_digits_with_a_decimal_comma_compare_as_the_same(readbench, tmp_path):
    for name in "run_diagnose.csv", "measurement_diagnose.csv":
        header, *rows = csv.reader((KEPT / "diagnose" / name).read_text().splitlines())
        if "value" in header:
            rows = [[*row[:5], f"{float(row[5]):.3e}".replace(".", ","), *row[6:]] for row in rows]
        (tmp_path / name).write_text(as_text([header, *rows], delimiter=";"))
    assert set(verdicts(readbench.json("compare", KEPT / "diagnose", ".")).values()) == {"same"}


def test_a_report_to_stdout_is_appended(readbench, tmp_path):
    readbench("-c", '{ echo before; "$0" report "$1" -o /dev/stdout; echo after; } >log', readbench.path, KEPT,
              program="sh")
    log = (tmp_path / "log").read_text()
    assert log.lower().startswith("before\n<!doctype") and log.endswith("after\n")


def test_json_is_valid_utf8_whatever_a_file_is_called(readbench, tmp_path):
    folder = write_pair(tmp_path / "caf\udce9", {"a": 1, "b": "nan"})
    assert "caf\ufffd" in readbench.json("compare", folder, folder)["unusable"][0]


def test_rows_without_a_number_are_listed(readbench, tmp_path):
    write_pair(tmp_path / "a", {"two\nlines": 1, "b": "True", "c": "", "": 4})
    listed = ["a/measurement_a.csv:4: b, time(s): value 'True' is not a finite number",
              "a/measurement_a.csv:5: c, time(s): value '' is not a finite number",
              "a/measurement_a.csv:6: step_name '' is empty"]
    assert readbench.json("compare", "a", "a")["unusable"] == 2 * listed
    assert all(line in readbench("compare", "a", "a").stdout for line in listed)
    (line,) = set(readbench.json("compare", *[KEPT / "benchmark.json"] * 2)["unusable"])
    assert "benchmark.json:10: BM_Strip_BigO" in line


HEADER = ",".join(MEASUREMENT_COLUMNS).encode() + b"\r\n"
ROW = b",,0,a,time(s),1,,,,\r\n"


@pytest.mark.parametrize("content, cause", [
    (b"", "file: the file is empty"),
    (b"\xef\xbb\xbf\r\n", "file: the file is empty"),
    (random.Random(1).randbytes(5000), "binary"),
    (b"PK\x03\x04rest", "save the sheet as CSV"),
    (gzip.compress(HEADER + ROW), "gunzip"),
    (b"\xef\xbb\xbf" + HEADER + ROW + b",,0,\xc2\xb5\xb5,time(s),1\r\n", "file:3: the byte 0xB5 is not UTF-8"),
    (HEADER + ROW + ",,0,Größe,time(s),1\r\n".encode("cp1252"), "file:3: the byte 0xF6 is not UTF-8"),
    ("a\U0001F600".encode("utf-16")[:-2], "UTF-16 that is cut short"),
    (HEADER.replace(b"target", b"targets") + ROW, "file:1: column 'targets' is unknown"),
    (b"some words\n", "file:1: the header has no column named"),
    (HEADER, "no measurements"),
    (HEADER + ROW + b",,1,a,time(s),0.0", "file:3: the file is cut short"),
    (HEADER + ROW + b',,1,"a', "file:3: a quote is never closed"),
    (HEADER + b",,0,a,time(s),1,5,,,,\r\n", "file:2: the row has 11 cells"),
    (HEADER + ROW + ROW, "file:3: this iteration, step and measurement are on line 2 too"),
    (HEADER + ROW.replace(b",1,", b",n/a,"), "file:2: no row has a usable number"),
    (HEADER.replace(b"target", b"Value") + ROW, "file:1: two columns are named value"),
    (b'{"benchmarks": [\n{"name": "a", "real_ti', "file:2: the JSON is cut short"),
    (b'{"benchmarks": [\n{"name": "a"},\n]}', "file:3: the JSON is not valid"),
    (b'{"benchmarks": [\n{"name": "a", "real_time": 1, "time_unit": "h"}]}', "file:2: unknown time_unit 'h'"),
    (b'{"benchmarks": [{"name": "a", "real_time": 1, "run_type": "sum"}]}', "file:1: unknown run_type"),
    (b'{"benchmarks": []}', "no measurements"),
    (b'{"measurements": []}', "not Google Benchmark's"),
    (b'{"a":' + b"[" * 64 + b"]" * 64 + b"}", "limit of 64")], ids=lambda value: str(value)[:30])
def test_a_broken_file_is_refused_with_its_cause(readbench, tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    done = readbench("compare", "file", "file", code=2)
    assert cause in done.stderr and not done.stdout


def test_broken_pairs_and_paths(readbench, tmp_path):
    def refusal(path):
        return readbench("compare", path, path, code=2).stderr

    assert "absent: cannot read it: No such file" in refusal("absent")
    assert "holds no run" in refusal(".")
    with open(tmp_path / "huge", "wb") as file:
        file.truncate((256 << 20) + 1)
    assert "limit of 256 MiB" in refusal("huge")
    assert "newer readbench" in refusal(write_pair(tmp_path / "later", {"a": 1}, format=2))
    shutil.copy(KEPT / "run_format1.csv", tmp_path)
    assert "measurement file is not beside it" in refusal("run_format1.csv")
    run = write_pair(tmp_path / "cut", {"a": 1}) / "run_a.csv"
    run.write_text(run.read_text().replace("}", ""))
    assert "run_a.csv:2: the JSON is cut short" in refusal("cut")


def test_rows_lost_between_lines_are_noticed(readbench, tmp_path):
    write_pair(tmp_path / "a", {"a": 1}, cases={"a": {}, "b": {}})
    assert "no rows for 1 case" in readbench.json("compare", "a", "a")["notes"][0]
