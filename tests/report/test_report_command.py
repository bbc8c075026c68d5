"""`readbench report` as a command: its file, its errors, and what it leaves alone."""

import json
import re

import pytest
from report_samples import make_report, write_pair


def run_names(report):
    data = re.search(r'<script type="application/json" id="data">(.*?)</script>', report.read_text())[1]
    return [run["name"] for run in json.loads(data)["runs"]]


@pytest.fixture
def runs(readbench):
    write_pair(readbench.folder / "runs", {"a": 1}, name="late", start="2026-03-02T00:00:00+0000")
    write_pair(readbench.folder / "runs", {"a": 1}, name="soon", start="2026-03-01T00:00:00+0000")
    make_report(readbench, "runs").unlink()
    return readbench.folder / "runs"


def test_a_folder_is_its_newest_run_or_with_all_every_run_by_date(readbench, runs):
    assert run_names(make_report(readbench, runs)) == ["late"]
    assert run_names(make_report(readbench, runs, "--all")) == ["soon", "late"]


def test_all_leaves_out_a_damaged_run_and_says_so(readbench, runs):
    (runs / "more").mkdir()
    (runs / "more" / "cut.json").write_text('{"benchmarks": [')
    assert "cut.json" in readbench("report", runs, "--all", "-o", "r.html").stderr
    assert run_names(readbench.folder / "r.html") == ["soon", "late"]
    assert "cut.json" in (readbench.folder / "r.html").read_text()
    assert "cut.json" in readbench("report", runs / "more", "--all", "-o", "r.html", code=2).stderr


def test_runs_keep_the_given_order_and_count_once(readbench, runs):
    assert run_names(make_report(readbench, *sorted(runs.iterdir()))) == ["late", "soon"]


def test_it_prints_the_path(readbench, runs):
    assert readbench("report", runs, "-o", "r.html").stdout == "r.html\n"
    answer = readbench.json("report", runs, "-o", "r.html")
    assert answer == {"format": 1, "command": "report", "file": "r.html"}


def test_the_page_can_go_to_stdout_and_is_the_same_each_time(readbench, runs):
    assert readbench("report", runs, "-o", "/dev/stdout").stdout == make_report(readbench, runs).read_text()


def test_a_page_on_stdout_is_appended_to_a_log_and_nothing_follows_it(readbench, runs):
    (readbench.folder / "log").write_text("before\n")
    readbench("-c", '"$0" report runs -o /dev/stdout >> log', readbench.path, program="sh")
    assert (readbench.folder / "log").read_text() == "before\n" + make_report(readbench, runs).read_text()


@pytest.mark.parametrize("words, flag", [
    (["runs/run_soon.csv", "-o", "r.html", "--all"], "--all"), (["runs", "-o", "/dev/stdout", "--json"], "--json")])
def test_a_flag_that_changes_nothing_is_named(readbench, runs, words, flag):
    assert f"{flag} has no effect" in readbench("report", *words).stderr
    assert readbench("report", runs, "-o", "r.html", "--all", "--json").stderr == ""


def test_it_carries_the_licence_of_chart_js(readbench, runs):
    text = make_report(readbench, runs).read_text()
    assert "Chart.js Contributors" in text and "Permission is hereby granted" in text


@pytest.mark.parametrize("words, cause", [
    (["runs"], "--output"),
    (["-o", "r.html"], "RUN"),
    (["runs", "-o", "absent/r.html"], "cannot write absent/r.html"),
    (["runs", "-o", "runs"], "cannot write runs"),
    (["-o", "runs/run_soon.csv", "runs/run_late.csv"], "named like a result file"),
    (["runs", "absent.csv", "-o", "r.html"], "absent.csv"),
    (["r.txt", "-o", "r.txt"], "would replace the input"),
])
def test_a_mistake_is_exit_2_and_changes_no_file(readbench, runs, words, cause):
    (readbench.folder / "r.html").write_text("an earlier report")
    (readbench.folder / "r.txt").write_bytes((runs / "measurement_late.csv").read_bytes())

    def files():
        return {path: path.read_bytes() for path in readbench.folder.rglob("*") if path.is_file()}

    before = files()
    assert cause in readbench("report", *words, code=2).stderr
    assert files() == before


def test_without_chart_js_it_is_exit_4_and_the_rest_works(readbench):
    write_pair(readbench.folder / "runs", {"a": 1})
    program = readbench.build / "bin" / "report_without_charts"
    done = readbench("report", "runs", "-o", "r.html", program=program, code=4)
    assert "apt-get install libjs-chart.js" in done.stderr
    assert not (readbench.folder / "r.html").exists()
    readbench("compare", "runs", "runs", program=program)
