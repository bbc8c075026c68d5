"""The traced pass."""

import json
from collections import Counter


def spans_by_thread(readbench):
    events = json.loads((readbench.folder / "t.json").read_text())["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    threads = {}
    for event in events:
        if event["ph"] == "X":
            start = round(event["ts"] * 1000)
            threads.setdefault(event["tid"], []).append((start, start + round(event["dur"] * 1000), event["name"]))
    for spans in threads.values():
        ends = []
        for start, end, _ in spans:
            while ends and ends[-1] <= start:
                ends.pop()
            assert start <= end <= min(ends, default=end), "spans overlap without nesting"
            ends.append(end)
    return Counter((names[thread], name) for thread, spans in threads.items() for *_, name in spans)


def test_unet_has_64_command_spans(readbench):
    done = readbench("run", "unet.*strip-after.*reused", "--case-time", "0.001", "--trace", "t.json")
    counts = spans_by_thread(readbench)
    assert (counts["host", "command"], counts["reader", "strip"]) == (64, 1)
    assert counts["reader", "copy"] >= 64 and counts["device", "write"] >= 64
    assert "Tracing cost" in done.stderr


def test_the_pipeline_shows_its_waits(readbench):
    readbench(
        "run", "pipeline.*per-core", "--bytes", "1MiB", "--cores", "4", "--case-time", "0.001", "--trace", "t.json"
    )
    counts = spans_by_thread(readbench)
    assert counts["host", "command"] == 4 and counts["reader", "wait"] > 0


def test_the_filter_chooses_arms(readbench):
    readbench(
        "padding", "--shape", "256x3", "--time", "0.01", "--trace", "t.json", "--trace-filter", "arm:(padded|control)$"
    )
    assert spans_by_thread(readbench)["host", "command"] == 2 * 8


def test_a_trace_without_spans_is_exit_3_and_the_results_stay(readbench):
    done = readbench("run", "launch", "--case-time", "0.001", "--trace", "t.json", "--trace-filter", "nothing", code=3)
    assert "no spans" in done.stderr and not (readbench.folder / "t.json").exists()
    assert list(readbench.cases()) == ["dispatch/launch/device:soft"]
