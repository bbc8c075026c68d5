"""tt-metal's baselines: files with only a `min` aggregate, and goldens with environments."""

import json

import pytest
from result_samples import KEPT, verdicts

FILES = KEPT / "benchmark"
SEND = "BM_send/small/iterations:50/repeats:3/manual_time"


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def write_golden(path, **environments):
    """Each environment is its context, and the least time of the case `launch`."""
    return write_json(path, {
        "schema_version": 1, "suite": "launches",
        "metrics": {"LaunchTime": {"aggregate": "min", "better": "lower", "unit": "s"}},
        "environments": {name: {"context": context, "cases": {"launch": {"LaunchTime": seconds}}}
                         for name, (context, seconds) in environments.items()}})


def write_launches(path, seconds, context=None, **counters):
    return write_json(path, {"context": context or {}, "benchmarks": [
        {"name": "launch", "run_type": "iteration", "real_time": 7, "LaunchTime": one, **counters} for one in seconds]})


@pytest.fixture
def cards(tmp_path):
    return write_golden(tmp_path / "cards.json", fast=({"iommu": "off", "aiclk_mhz": "1350"}, 1),
                        slow=({"iommu": "on", "aiclk_mhz": "1000"}, 2))


@pytest.mark.parametrize("kind", ["min", "env"])
def test_a_doubling_fails_both_gates(readbench, kind):
    old, new = FILES / f"golden-{kind}-old.json", FILES / f"golden-{kind}-new.json"
    answer = readbench.json("compare", old, new, code=1)
    assert (answer["rows"][0]["verdict"], answer["rows"][0]["ratio"]) == ("slower", pytest.approx(2))
    assert answer["counts"]["new"] == answer["counts"]["missing"] == 0
    assert readbench.json("compare", new, old)["rows"][0]["ratio"] == pytest.approx(0.5)
    assert readbench.json("check", new, "--targets", old, code=1)["counts"]["missed"] == 1
    assert readbench.json("check", new, "--targets", old, "--threshold", "105%")["counts"]["missed"] == 0
    readbench("check", old, "--targets", "first.csv", "--update")


def test_a_min_is_held_against_a_min(readbench, tmp_path):
    golden = write_golden(tmp_path / "golden.json", only=({}, 1))
    run = write_launches(tmp_path / "run.json", [1.5, 1.01, 1.6])
    (row,) = readbench.json("compare", golden, run)["rows"]
    assert (row["verdict"], row["measurement"], row["new"]) == ("same", "LaunchTime", 1.01)
    assert readbench.json("check", run, "--targets", golden)["rows"][0]["value"] == 1.01

    content = json.loads((FILES / "golden-min-new.json").read_text())
    for dropped in 3, 5:
        aggregates = write_json(tmp_path / "new.json", {"benchmarks": content["benchmarks"][dropped:]})
        row = readbench.json("compare", FILES / "golden-min-old.json", aggregates, code=1)["rows"][0]
        assert (row["verdict"], row["ratio"]) == ("slower", pytest.approx(2))
    del content["benchmarks"][5], content["benchmarks"][:3]
    medians = write_json(tmp_path / "new.json", content)
    assert verdicts(readbench.json("compare", FILES / "golden-min-old.json", medians, code=1))[SEND] == "not-comparable"


@pytest.mark.parametrize("path, shown, words", [
    ("run.json", {"context": {"perf.context.iommu": "on"}}, []),
    ("run.json", {"ctx_aiclk_mhz": 1000.0}, []),
    ("perf/launches/slow/run.json", {}, []),
    ("run.json", {"context": {"perf.context.iommu": "off"}}, ["--environment", "slow"])])
def test_the_environment_is_matched_to_the_run(readbench, tmp_path, cards, path, shown, words):
    write_launches(tmp_path / path, [2], **shown)
    for command in ["compare", cards, path], ["check", path, "--targets", cards]:
        assert "the environment is slow, of fast, slow." in readbench.json(*command, *words)["notes"][0]
        readbench(*command, "--environment", "fast", code=1)


@pytest.mark.parametrize("shown, words", [
    ({}, []), ({"context": {"perf.context.iommu": "on"}, "ctx_aiclk_mhz": 1350}, []), ({}, ["--environment", "other"])])
def test_an_environment_in_doubt_is_asked_for(readbench, tmp_path, cards, shown, words):
    run = write_launches(tmp_path / "run.json", [2], **shown)
    for command in ["compare", cards, run], ["check", run, "--targets", cards]:
        assert "--environment: fast, slow" in readbench(*command, *words, code=2).stderr


def test_two_goldens_are_compared_in_each_environment(readbench, tmp_path, cards):
    later = write_golden(tmp_path / "later.json", fast=({}, 3), slow=({}, 2))
    assert verdicts(readbench.json("compare", cards, later, code=1)) == {
        "fast: launch": "slower", "slow: launch": "same"}
    assert verdicts(readbench.json("compare", cards, later, "--environment", "slow")) == {"launch": "same"}


def test_a_run_with_only_declared_metrics_is_read(readbench, tmp_path, cards):
    for name, seconds in ("old", 1), ("new", 3):
        write_json(tmp_path / f"{name}.json", {
            "context": {"perf.metric.LaunchTime": "unit=s;better=lower;aggregate=min", "perf.context.iommu": "on"},
            "benchmarks": [{"name": "launch", "run_type": "iteration", "LaunchTime": seconds}]})
    for old, ratio in (cards, 1.5), ("old.json", 3):
        assert readbench.json("compare", old, "new.json", code=1)["rows"][0]["ratio"] == pytest.approx(ratio)


def test_no_row_is_dropped_without_a_note(readbench, tmp_path):
    run = write_json(tmp_path / "run.json", {"benchmarks": [
        {"name": "kept", "real_time": 1}, "stray",
        {"name": "tail_p99", "run_name": "tail", "run_type": "aggregate", "aggregate_name": "p99", "real_time": 1},
        {"name": "far", "skipped": True, "skip_message": "no card"}]})
    text = readbench("compare", run, run).stdout
    assert all(words in text for words in ("stray", "'p99'", "neither side: far"))
    golden = write_golden(tmp_path / "golden.json", only=({}, 1))
    golden.write_text(golden.read_text().replace('"cases": {', '"cases": {"lost": {"LaunchTime": NaN}, '))
    assert "lost, LaunchTime" in readbench.json("compare", golden, golden)["unusable"][0]


@pytest.mark.parametrize("old, new, cause", [
    ('"schema_version": 1', '"schema_version": 2', "schema_version"), ('"better"', '"worse"', "how to judge"),
    ('"cases"', '"rows"', 'has no "cases"')])
def test_a_golden_that_cannot_be_trusted_is_refused(readbench, cards, old, new, cause):
    cards.write_text(cards.read_text().replace(old, new))
    assert cause in readbench("compare", cards, cards, code=2).stderr
