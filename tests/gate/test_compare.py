"""`readbench compare` on files."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from result_samples import KEPT, verdicts, write_benchmark_json, write_pair


def test_one_run_a_side_is_allowed_a_margin(readbench, tmp_path):
    write_pair(tmp_path / "old", dict.fromkeys(["double", "half", "bit", "same", "gone"], 1))
    write_pair(tmp_path / "new", {"double": 2, "half": 0.5, "bit": 1.2, "same": 1.05, "added": 1})
    answer = readbench.json("compare", "old", "new", code=1)
    assert verdicts(answer) == {"double": "slower", "half": "faster", "bit": "inconclusive", "same": "same",
                                "gone": "missing", "added": "new"}
    assert [row["ratio"] for row in answer["rows"]] == pytest.approx([2, 0.5, 1.2, 1.05, None, None])
    table = readbench("compare", "old", "new", code=1).stdout
    assert "--exec" in table and table.splitlines()[1].split()[:2] == ["slower", "2.000"]
    assert verdicts(readbench.json("compare", "old", "new", "--margin", "10%", code=1))["bit"] == "slower"
    assert verdicts(readbench.json("compare", "old", "new", "--threshold", "150", code=1))["double"] == "same"


@pytest.mark.parametrize("time, frames, verdict", [(2.5, 100, "same"), (1, 40, "slower")])
def test_the_fixes_together_are_judged_by_their_frames(readbench, tmp_path, time, frames, verdict):
    write_pair(tmp_path / "old", {"read/arm:all": {"time(s)": 1, "frames_per_second": 100}})
    write_pair(tmp_path / "new", {"read/arm:all": {"time(s)": time, "frames_per_second": frames}})
    assert verdicts(readbench.json("compare", "old", "new", code=None)) == {"read/arm:all": verdict}


def test_a_process_is_not_believed_for_its_own_precision(readbench, tmp_path):
    for side, time in ("old", 1.0), ("new", 1.2):
        figures = {"time(s)": [time] * 20, "time_low(s)": time, "time_high(s)": time}
        write_pair(tmp_path / side, {"a": figures})
    assert verdicts(readbench.json("compare", "old", "new")) == {"a": "inconclusive"}


def test_several_runs_give_the_noise(readbench, tmp_path):
    for day, (quiet, noisy) in enumerate([(1, 1), (1.004, 1.5), (0.997, 0.7), (1.002, 1.2)], 1):
        for side, factor in ("old", 1), ("new", 1.1):
            figures = {"quiet": quiet * factor, "noisy": noisy * factor, "steady": quiet, "unsure": noisy}
            write_pair(tmp_path / side, figures, name=day, start=f"2026-03-0{day}T00:00:00+0000")
    expected = {"quiet": "slower", "noisy": "inconclusive", "steady": "same", "unsure": "inconclusive"}
    answer = readbench.json("compare", "old", "new", "--runs", "all", code=1)
    assert (verdicts(answer), answer["runs"]) == (expected, [4, 4])
    more = [word for day in "123" for side in ("old", "new")
            for word in (f"--{side}", f"{side}/run_{day}.csv")]
    assert verdicts(readbench.json("compare", "old", "new", *more, code=1)) == expected
    assert readbench.json("compare", "old", "new/run_4.csv", "--runs", 3, code=None)["runs"] == [3, 1]
    assert "--runs all" in readbench.json("compare", "old", "new")["notes"][0]
    assert "twice" in readbench("compare", "old", "new", "--old", "old/measurement_4.csv", code=2).stderr


def test_a_folder_is_its_newest_run_by_its_start(readbench, tmp_path):
    write_pair(tmp_path / "runs", {"a": 2}, name="b", start="2026-03-26T00:00:00+0000")
    write_pair(tmp_path / "runs", {"a": 1}, name="c", start="2026-03-25T00:00:00+0000")
    os.utime(tmp_path / "runs/run_b.csv", (0, 0))
    assert readbench.json("compare", "runs", "runs")["rows"][0]["old"] == 2


def test_other_tools_are_judged_on_the_threshold_alone(readbench, tmp_path):
    write_benchmark_json(tmp_path / "old.json", {"a": 100, "b": 100, "c": 100})
    write_benchmark_json(tmp_path / "new.json", {"a": 106, "b": 104, "c": 90})
    assert verdicts(readbench.json("compare", "old.json", "new.json", code=1)) == {
        "a": "slower", "b": "same", "c": "faster"}
    assert "threshold alone" in readbench("compare", "old.json", "new.json", code=1).stdout
    readbench("compare", "old.json", "new.json", "--measurement", "cpu_time(s)")


def test_overlapping_repetitions_prove_nothing(readbench, tmp_path):
    write_benchmark_json(tmp_path / "old.json", {"wide": [80, 100, 130], "tight": [99, 100, 101]})
    write_benchmark_json(tmp_path / "new.json", {"wide": [90, 110, 140], "tight": [109, 110, 111]})
    assert verdicts(readbench.json("compare", "old.json", "new.json", code=1)) == {
        "wide": "inconclusive", "tight": "slower"}


def test_aggregates_of_old_releases_are_not_cases(readbench, tmp_path):
    path = write_benchmark_json(tmp_path / "a.json", {"a": [1, 3], "a_mean": 2, "a_stddev": 1, "b_mean": 5})
    path.write_text(path.read_text().replace('"run_type": "iteration",', ""))
    assert verdicts(readbench.json("compare", path, path)) == {"a": "same", "b_mean": "same"}


def test_rates_are_better_when_higher(readbench, tmp_path):
    write_pair(tmp_path / "old", {"a": {"GB/s": 10, "tokens/s": 10, "loss": 1}, "b": {"loss": 1}}, ours=False)
    write_pair(tmp_path / "new", {"a": {"GB/s": 8, "tokens/s": 20, "loss": 3}, "b": {"loss": 1}}, ours=False)
    answer = readbench.json("compare", "old", "new", code=1)
    assert [(row["measurement"], row["verdict"], row["ratio"]) for row in answer["rows"]] == [
        ("GB/s", "slower", pytest.approx(1.25)), ("tokens/s", "faster", pytest.approx(0.5))]
    assert "Not judged" in answer["notes"][0]
    assert verdicts(readbench.json("compare", "old", "new", "--measurement", "loss:higher"))["a"] == "faster"


@pytest.mark.parametrize("change, reason", [
    ({"threads_pinned": 0}, "pinning differs: 1 pinned against 0 pinned"),
    ({"source_page_bytes": 4096}, "page size differs: 2097152 B against 4096 B"),
    ({"pages": "thp"}, "page size differs: 2m against thp"),
    ({"cpu_model": "Xeon"}, "CPU model differs: EPYC against Xeon"),
    ({"device": "cuda-0"}, "device differs: soft against cuda-0"),
    ({"device_model": "B"}, "device differs: A against B"),
    ({"time(s)": 0}, "a value is zero or negative"),
    ({"kernel": "avx2"}, None)])
def test_unlike_conditions_are_named(readbench, tmp_path, change, reason):
    usual = {"time(s)": 1, "threads_pinned": 1, "source_page_bytes": 2097152, "pages": "2m", "device": "soft",
             "device_model": "A", "cpu_model": "EPYC", "kernel": "sse2"}
    for side, facts in ("old", usual), ("new", {**usual, **change}):
        figures = {name: value for name, value in facts.items() if not isinstance(value, str)}
        write_pair(tmp_path / side, {"a": figures}, host=facts, cases={"a": facts})
    (row,) = readbench.json("compare", "old", "new", code=1 if reason else 0)["rows"]
    assert (row["verdict"], row["reason"]) == ("not-comparable" if reason else "same", reason)


def test_a_missing_case_says_why(readbench, tmp_path):
    write_pair(tmp_path / "old", dict.fromkeys("abcd", 1))
    write_pair(tmp_path / "new", {"a": 1, "b": "nan", "d": 1}, complete=False,
               cases={"c": {"skipped": "no pool"}, "d": {"failed": "wrong bytes"}, "e": {"failed": "lost"}})
    answer = readbench.json("compare", "old", "new", code=1)
    assert {row["case"]: row["reason"] for row in answer["rows"] if row["verdict"] == "missing"} == {
        "b": "value 'nan' is not a finite number", "c": "skipped: no pool", "d": "failed: wrong bytes",
        "e": "failed: lost"}
    assert "stopped" in answer["notes"][0]


@pytest.mark.parametrize("words, cause", [
    (["--threshold", "0.05"], "write 5% or 0.05%"), (["--threshold", "-1"], "not a percentage"),
    (["--json", "--markdown"], "leave one"), (["--time", "5"], "without --exec"), (["--runs", "0"], "--runs"),
    (["--filter", "("], "not a regular expression"), (["--filter", "b"], "matches no case"),
    (["--pair", "a"], "not OLD=NEW"), (["--pair", "b=c"], "no old case has 'b'"),
    (["--measurement", "loss"], "loss:lower"), (["--measurement", "tiem(s)"], "no case has")])
def test_bad_flags(readbench, tmp_path, words, cause):
    write_pair(tmp_path / "a", {"a": 1})
    assert cause in readbench("compare", "a", "a", *words, code=2).stderr


@pytest.mark.parametrize("words", [["--runs", "2"], ["--margin", "10%"], ["--across-hosts"]])
def test_a_flag_without_effect_is_named(readbench, tmp_path, words):
    write_benchmark_json(tmp_path / "a.json", {"a": 1})
    assert f"{words[0]} has no effect" in readbench("compare", "a.json", "a.json", *words).stderr
    for side in "ab":
        write_pair(tmp_path / side, {"a": 1}, host={"name": side})
    assert not readbench("compare", "a", "b", *words).stderr


def test_a_filter_takes_a_subset(readbench):
    files = KEPT / "benchmark/full.json", KEPT / "benchmark/part.json"
    readbench("compare", *files, code=1)
    for pattern in "/128$", "-(64|256|512)":
        assert verdicts(readbench.json("compare", *files, f"--filter={pattern}")) == {"Drain/128": "same"}
    readbench("compare", files[0], KEPT / "benchmark/broken.json", "--filter", "/64")


def test_other_hosts_are_noted_and_can_be_meant(readbench, tmp_path):
    answer = readbench.json("compare", KEPT / "benchmark/full.json", KEPT / "benchmark/otherhost.json", code=1)
    assert "host-a (8 CPUs) against host-b (2 CPUs)" in answer["notes"][0]
    resaved = json.loads((KEPT / "benchmark/full.json").read_text())
    resaved["context"]["num_cpus"] = 8.0
    (tmp_path / "resaved.json").write_text(json.dumps(resaved))
    assert "hosts differ" not in readbench("compare", KEPT / "benchmark/full.json", "resaved.json").stdout
    for side, time, timer in ("EPYC", 2, "event"), ("Xeon", 1, "host"):
        write_pair(tmp_path / side, {"a": time, "b": time}, host={"cpu_model": side}, cases={"b": {"timer": timer}})
    assert "--across-hosts" in readbench("compare", "EPYC", "Xeon", code=1).stdout
    first, second = readbench.json("compare", "EPYC", "Xeon", "--across-hosts", code=1)["rows"]
    assert (first["verdict"], first["ratio"]) == ("faster", pytest.approx(0.5)) and "CPU" in first["reason"]
    assert second["verdict"] == "not-comparable"


def test_a_renamed_case_is_paired(readbench, tmp_path):
    for side, name, time, size in ("old", "strip-after", 26, 20 << 20), ("new", "packed", 1, 640 << 10):
        case = f"readback/how:{name}/soft"
        write_pair(tmp_path / side, {case: {"time(s)": time, "moved_bytes": size}, "copy": 1}, commit="ours",
                   tags={"commit": f"{side}123"}, host={"name": "ci", "cpu_model": "EPYC"},
                   cases={case: {"pages": side}})
    assert "--pair 'how:strip-after=how:packed'" in readbench.json("compare", "old", "new", code=1)["notes"][0]
    page = readbench("compare", "old", "new", "--pair", "how:strip-after=how:packed", "--markdown").stdout
    assert "| faster | 26x faster |" in page and "| 20 MiB to 640 KiB |" in page
    assert "Old: commit old123 on ci (EPYC). New: commit new123 on ci (EPYC)." in page


def test_pairing_never_pools_two_cases(readbench, tmp_path):
    write_pair(tmp_path / "a", {"copy/slow": 4, "copy/fast": 1, "other": 1})
    rows = readbench.json("compare", "a", "a", "--pair", "slow=fast", "--filter", "fast")["rows"]
    assert [(row["old_case"], row["case"], row["old"], row["new"]) for row in rows] == [
        ("copy/slow", "copy/fast", 4, 1)]
    assert "one name" in readbench("compare", "a", "a", "--pair", "slow=x", "--pair", "fast=x", code=2).stderr


def test_a_lone_run_on_a_busy_host_is_never_the_slower(readbench, tmp_path):
    write_pair(tmp_path / "quick", {"a": 1})
    write_pair(tmp_path / "slow", {"a": 9})
    write_pair(tmp_path / "busy", {"a": 3}, busy_host=True)
    for sides in ("quick", "busy"), ("busy", "quick"):
        (row,) = readbench.json("compare", *sides)["rows"]
        assert row["verdict"] == "inconclusive" and "busy" in row["reason"]
    assert verdicts(readbench.json("compare", "busy", "slow", code=1)) == {"a": "slower"}


def test_a_program_may_lose_all_its_readbacks(readbench, tmp_path):
    write_pair(tmp_path / "with", {"readbacks": 1, "site/item": 1}, command="inspect")
    write_pair(tmp_path / "without", {"readbacks": 0}, command="record")
    answer = readbench.json("compare", "with", "without")
    assert verdicts(answer) == {"readbacks": "faster", "site/item": "faster"}
    assert verdicts(readbench.json("compare", "without", "with", code=1))["readbacks"] == "slower"


HOSTILE = ["a|b", "a\\|b", "<script>x</script>", "[x](https://example.com)", "**bold** _it_ `code` ~~s~~",
           "www.example.com", "&amp; $x$ ![i](x)", "me@example.com", "BM_plain_name/size:64"]


def test_markdown_keeps_names_as_text(readbench, tmp_path):
    if not shutil.which("cmark-gfm"):
        pytest.skip("cmark-gfm is not installed")
    write_pair(tmp_path / "a", dict.fromkeys(HOSTILE, 1))
    page = subprocess.run(["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"],
                          input=readbench("compare", "a", "a", "--markdown").stdout, text=True,
                          capture_output=True, check=True).stdout
    cells = re.findall(r"<td>([^<]*)</td>\n</tr>", page)
    assert [html.unescape(cell).replace("\u2060", "") for cell in cells] == HOSTILE


def test_names_cannot_steer_a_terminal(readbench, tmp_path):
    write_pair(tmp_path / "a", {"\x1b[2Jtwo\nlines\x9b": 1})
    assert "\\x1b[2Jtwo\\x0alines\\x9b" in readbench("compare", "a", "a").stdout
    assert verdicts(readbench.json("compare", "a", "a")) == {"\x1b[2Jtwo\nlines\x9b": "same"}


def test_a_long_table_keeps_the_worst_rows(readbench, tmp_path):
    times = {f"case{number}": 1 for number in range(1200)}
    write_benchmark_json(tmp_path / "old.json", times)
    write_benchmark_json(tmp_path / "new.json", {**times, "case1199": 3})
    table = readbench("compare", "old.json", "new.json", code=1).stdout
    assert "case1199" in table.splitlines()[1] and "200 more rows" in table
    assert len(readbench.json("compare", "old.json", "new.json", code=1)["rows"]) == 1200


def test_two_real_dispatch_results(readbench, public_data):
    old, new = (public_data / f"tt-metal/pgm_dispatch_2025-05-{day}.json" for day in (24, 26))
    counts = readbench.json("compare", old, new, code=1)["counts"]
    assert {verdict: count for verdict, count in counts.items() if count} == {
        "faster": 23, "missing": 7, "same": 212}


def test_google_benchmarks_own_samples(readbench, public_data):
    folder = public_data / "google-benchmark"
    answer = readbench.json("compare", folder / "test1_run1.json", folder / "test1_run2.json", code=1)
    ratios = {row["case"]: row["ratio"] for row in answer["rows"]}
    names = "BM_2xSlower", "BM_100xFaster", "BM_DifferentTimeUnit"
    assert [ratios[name] for name in names] == pytest.approx([2, 0.01, 1e-9])
    assert len(answer["unusable"]) == 4 and "MyComplexityTest_BigO" in answer["unusable"][0]
    answer = readbench.json("compare", folder / "test3_run0.json", folder / "test3_run1.json", code=1)
    assert [row["ratio"] for row in answer["rows"]] == pytest.approx([0.9, 7 / 8.5, 100, 5 / 8.5])
