"""`readbench trend`, on fleets with planted faults. trend_test.cpp has the rates."""

import json
import random
import shutil

import pytest
from result_samples import write_benchmark_json, write_pair


def date(night):
    return f"2026-11-{night:02}T02:00:00+0000"


def write_fleet(folder, hosts, factor=lambda host, night: 1, facts=lambda host, night: {}, nights=12):
    noise = random.Random(1)
    for host in hosts:
        for night in range(1, nights + 1):
            figures = {case: factor(host, night) * noise.gauss(1, 0.01) for case in ("copy", "strip")}
            write_pair(folder / host / "nightly", figures, name=night, start=date(night),
                       host={"name": host, "cpu_model": "EPYC", "kernel": "6.8", **facts(host, night)})


def findings(readbench, *words, code=1):
    answer = readbench.json("trend", *(words or ["."]), code=code)
    return ({row["host"] for row in answer["hosts"]},
            {(row["host"], row["date"], round(row["ratio"], 1)) for row in answer["steps"]})


def test_a_slow_host_and_a_step_are_one_line_each(readbench, tmp_path):
    def factor(host, night):
        return {"b": 1.3, "c": 1.2 if night >= 7 else 1, "other": 3}.get(host, 1)

    def facts(host, night):
        return {"transparent_huge_pages": "never" if host == "b" else "madvise",
                "cpu_model": "Xeon" if host == "other" else "EPYC",
                "kernel": "6.11" if host == "c" and night >= 7 else "6.8"}

    write_fleet(tmp_path, [*"abcde", "other"], factor, facts)
    assert findings(readbench) == ({"b"}, {("c", date(7), 1.2)})
    answer = readbench.json("trend", ".", code=1)
    assert (answer["format"], answer["command"], answer["runs"]) == (1, "trend", 72)
    assert {row["case"]: row["ratio"] for row in answer["hosts"]} == pytest.approx(
        {"copy": 1.3, "strip": 1.3}, rel=0.02)
    assert answer["hosts"][0]["differs"] == {"transparent_huge_pages": ["madvise", "never"]}
    assert answer["steps"][0]["changed"] == {"kernel": ["6.8", "6.11"]}
    assert "other" in answer["notes"][0]
    lines = readbench("trend", ".", "--markdown", code=1).stdout.splitlines()
    assert lines[0] == "**1 of 6 hosts is slower than it was. 1 of 6 hosts is slower than its peers.**"
    (step,) = [line for line in lines if line.startswith("c: from 2026-11-07")]
    assert "in 2 cases" in step and "kernel from 6.8 to 6.11" in step
    assert findings(readbench, ".", "--threshold", "50%", code=0) == (set(), set())
    assert {row["case"] for row in readbench.json("trend", ".", "--filter", "^c", code=1)["steps"]} == {"copy"}


def test_a_gain_of_the_whole_fleet_is_one_line_and_no_alarm(readbench, tmp_path):
    write_fleet(tmp_path, "abcd", lambda host, night: 0.5 if night >= 7 else 1)
    write_fleet(tmp_path, ["retired"], nights=6)
    assert findings(readbench, code=0) == (set(), {(host, date(7), 0.5) for host in "abcd"})
    assert "a, b, c, d: from 2026-11-07, 2.0x faster" in readbench("trend", ".").stdout
    assert readbench.json("trend", ".")["silent"] == ["retired"]
    assert "retired has gone silent: its last run is from 2026-11-06" in readbench("trend", ".").stdout


def test_a_bad_night_is_no_step_but_the_newest_is_named(readbench, tmp_path):
    write_fleet(tmp_path, "abc", lambda host, night: 3 if (host, night) in [("a", 5), ("b", 12)] else 1)
    assert findings(readbench, code=0) == (set(), set())
    assert {(row["host"], round(row["ratio"])) for row in readbench.json("trend", ".")["unconfirmed"]} == {("b", 3)}


@pytest.mark.parametrize("nights", [3, 5, 12])
def test_two_slow_runs_at_the_end_fail(readbench, tmp_path, nights):
    write_fleet(tmp_path, "a", lambda host, night: 2 if night >= nights - 1 else 1, nights=nights)
    assert findings(readbench) == (set(), {("a", date(nights - 1), 2)})


def test_a_drift_of_the_whole_fleet_is_one_line_with_its_whole_size(readbench, tmp_path):
    write_fleet(tmp_path, "abc", lambda host, night: 1.1 ** night, nights=30)
    for row in readbench.json("trend", ".", code=1)["steps"]:
        assert (row["drift"], row["date"], row["ratio"]) == (True, date(2), pytest.approx(1.1 ** 29, rel=0.03))
    text = readbench("trend", ".", code=1).stdout
    assert "a, b, c: a drift that shows from 2026-11-02, and by now 16x slower" in text


def test_a_host_that_has_recovered_passes(readbench, tmp_path):
    write_fleet(tmp_path, "abc", lambda host, night: 2 if host == "a" and 4 <= night < 9 else 1)
    assert findings(readbench, code=0) == (set(), set())
    assert "a: from 2026-11-04 until 2026-11-09, it was 1.99x slower" in readbench("trend", ".").stdout


def test_rented_runners_are_one_history_for_each_cpu(readbench, tmp_path):
    noise = random.Random(2)
    for night in range(1, 25):
        cpu, seconds = ("Xeon", 3) if night % 2 else ("EPYC", 1)
        write_pair(tmp_path, {"copy": seconds * (1.3 if night >= 19 else 1) * noise.gauss(1, 0.01)}, name=night,
                   start=date(night), host={"name": f"runner{night % 22}", "cpu_model": cpu})
    assert findings(readbench) == (
        set(), {("rented hosts with Xeon", date(19), 1.3), ("rented hosts with EPYC", date(20), 1.3)})


def write_nights(folder, cases_of, nights=12, **config):
    for night in range(1, nights + 1):
        if cases_of(night):
            write_pair(folder, dict.fromkeys(cases_of(night), 1), name=night, start=date(night), **config)


@pytest.mark.parametrize("cases_of, missing, new", [
    (lambda night: "ab" if night < 12 else "ac", ["b"], ["c"]),
    (lambda night: "ab" if night < 5 else "a", ["b"], []),
    (lambda night: "a" if night < 8 else "b", ["a"], []),
    (lambda night: "ab" if night != 6 else "a", [], []),
    (lambda night: "ab" if night % 4 == 2 else "a", [], []),
    (lambda night: "ab" if night == 3 else "a", [], []),
    (lambda night: "a" if night < 6 else "x" if night == 12 else "", [], [])],
    ids=["renamed", "long gone", "whole job", "back again", "seldom", "once", "unrelated last run"])
def test_a_case_that_has_vanished_fails(readbench, tmp_path, cases_of, missing, new):
    write_nights(tmp_path, cases_of)
    answer = readbench.json("trend", ".", code=len(missing))
    assert [[row["case"] for row in answer[key]] for key in ("missing", "new")] == [missing, new]
    for case in missing:
        readbench("trend", ".", f"--filter=-{case}")


@pytest.mark.parametrize("figures, config, reason", [
    ({}, {"cases": {"a": {"failed": "wrong bytes"}}}, "failed: wrong bytes"),
    ({}, {"cases": {"a": {"skipped": "no card"}}}, "skipped: no card"),
    ({"a": 0}, {}, "zero"), ({"a": "nan", "b": 1}, {}, "not a finite number")])
def test_a_case_without_a_figure_fails_with_its_reason(readbench, tmp_path, figures, config, reason):
    write_nights(tmp_path, lambda night: "a", nights=5)
    write_pair(tmp_path, figures, name=6, start=date(6), **config)
    (row,) = readbench.json("trend", ".", code=1)["missing"]
    assert reason in row["reason"] and row["date"] == date(5)


@pytest.mark.parametrize("name, damage", [
    ("measurement", lambda path: path.write_bytes(path.read_bytes()[:-20])),
    ("measurement", lambda path: path.unlink()),
    ("run", lambda path: path.write_text(""))], ids=["cut", "lost", "empty"])
def test_only_a_hosts_newest_run_must_be_whole(readbench, tmp_path, name, damage):
    write_fleet(tmp_path, "ab")
    damage(tmp_path / f"a/nightly/{name}_4.csv")
    assert "_4.csv" in " ".join(readbench.json("trend", ".")["notes"])
    damage(tmp_path / f"a/nightly/{name}_12.csv")
    (cause,) = readbench.json("trend", ".", code=1)["damaged"]
    assert "_12.csv" in cause


def test_small_steps_add_up(readbench, tmp_path):
    for night in range(1, 19):
        write_pair(tmp_path, {"copy": 1.04 ** ((night - 1) // 6)}, name=night, start=date(night))
    assert findings(readbench) == (set(), {("unnamed host", date(13), 1.1)})


def test_a_rate_that_falls_is_slower(readbench, tmp_path):
    for night in range(1, 9):
        write_pair(tmp_path, {"a": {"GB/s": 10 if night < 5 else 5}}, name=night, start=date(night), ours=False)
    assert findings(readbench)[1] == {("unnamed host", date(5), 2)}


def test_a_lone_busy_run_makes_no_slow_host(readbench, tmp_path):
    for busy, expected in (False, {"c"}), (True, set()):
        for host, time in zip("abc", [1, 1, 3]):
            write_pair(tmp_path, {"copy": time}, name=host, host={"name": host}, busy_host=busy and host == "c")
        assert findings(readbench, code=len(expected))[0] == expected


def test_google_benchmarks_files_are_followed_by_their_context(readbench, tmp_path):
    for night in range(1, 9):
        write_benchmark_json(tmp_path / f"{night}.json", {"a": 100 if night < 4 else 150}, date=date(night),
                             host_name="ci", num_cpus=8 if night < 4 else 4)
    (step,) = readbench.json("trend", ".", code=1)["steps"]
    assert (step["host"], step["date"], step["changed"]) == ("ci", date(4), {"num_cpus": ["8", "4"]})
    (tmp_path / "10.json").write_text('{"benchmarks": [')
    assert "10.json" in readbench.json("trend", ".", code=1)["damaged"][0]


def test_what_cannot_be_judged_is_named(readbench, tmp_path):
    write_fleet(tmp_path / "fleet", "ab", nights=2)
    write_pair(tmp_path / "fleet/x", {"copy": 1}, start="01/02/2026")
    write_pair(tmp_path / "fleet/y", {"copy": 1}, start=date(3), host={"name": "a"},
               cases={"strip": {"failed": "lost"}})
    (tmp_path / "fleet/package.json").write_text(json.dumps({"name": "no run"}))
    shutil.copytree(tmp_path / "fleet/a", tmp_path / "fleet/.hidden")
    answer = readbench.json("trend", "fleet", "fleet/a", code=1)
    assert answer["runs"] == 5
    notes = " ".join(answer["notes"])
    for words in "newest run of: a", "takes 3 runs: b", "month: fleet/x", "Left out fleet/package.json":
        assert words in notes
    assert "not Google Benchmark's" in readbench("trend", "fleet/package.json", code=2).stderr
    assert "no dated run" in readbench("trend", "fleet/x", code=2).stderr
    (tmp_path / "empty").mkdir()
    assert "holds no run" in readbench("trend", "empty", code=2).stderr


def test_names_stay_text(readbench, tmp_path):
    write_fleet(tmp_path, ["a", "<b>\x1b[2J"], lambda host, night: 1 if host == "a" else 2, nights=3)
    assert "<b>\\x1b[2J: " in readbench("trend", ".", code=1).stdout
    assert "<b>" not in readbench("trend", ".", "--markdown", code=1).stdout
