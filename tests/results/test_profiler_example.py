"""The profiler's example writes a run that the other commands take."""

import json

import pytest


def example(readbench, *words, code=0):
    return readbench(*words, program=readbench.build / "bin" / "profiler_example", code=code)


@pytest.mark.parametrize("least, code, verdict", [("1e-9", 0, "stale"), ("1e9", 1, "missed")])
def test_the_example_and_check_agree_on_the_target(readbench, least, code, verdict):
    path = example(readbench, "results", least, code=code).stdout.strip()
    assert [row["verdict"] for row in readbench.json("check", path, code=code)["rows"]] == [verdict]
    figures = readbench.cases()["readback"]
    assert figures["useful(GB/s)"] == pytest.approx(65536 * 48 / 1e9 / figures["time(s)"])


def test_its_runs_can_be_compared_and_exported(readbench):
    example(readbench, "results", "0")
    rows = readbench.json("compare", "results", "results")["rows"]
    assert [(row["measurement"], row["basis"]) for row in rows] == [("time(s)", "margin"),
                                                                    ("useful(GB/s)", "margin")]
    exported = json.loads((readbench.folder / readbench.json("export", "results")["file"]).read_text())
    assert (exported["ml_model_name"], len(exported["measurements"])) == ("my-model", 40)


def test_its_runs_name_the_cpu_as_the_suite_does(readbench):
    example(readbench, "results", "0")
    assert readbench.config()["host"]["cpu_model"] == readbench.json("doctor")["host"]["cpu_model"] != ""
