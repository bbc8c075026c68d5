"""Traces in their other spellings, and files that are damaged, too large or of another kind."""

import gzip
import json
import re

import pytest
from trace_samples import Trace, item_trace, microseconds, nsight_database

CLEAN = item_trace().text()


def of_2021():
    names = {"kernel": "Kernel", "gpu_memcpy": "Memcpy", "cuda_runtime": "Runtime", "cpu_op": "Operator"}
    events = [{**event, "cat": names[event["cat"]], "tid": f"stream {event['tid']}"} for event in item_trace().events]
    return json.dumps({"traceEvents": events})


SPELLINGS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:99].encode()) + gzip.compress(CLEAN[99:].encode()),
    "BOM and CRLF": b"\xef\xbb\xbf" + json.dumps(json.loads(CLEAN), indent=1).replace("\n", "\r\n").encode(),
    "a bare list": json.dumps(item_trace().events).encode(),
    "any order": json.dumps({"traceEvents": item_trace().events[::-1]}, sort_keys=True).encode(),
    "2021": of_2021().encode(),
    "numbers as text": re.sub(r": (\d+)", r': "\1"', CLEAN).encode(),
    "whole numbers with a point": re.sub(r": (\d+)", r": \1.0", CLEAN).encode(),
    "since 1970, with fractions": re.sub(
        r'"ts": (\d+)', lambda match: f'"ts": {1_700_000_000_000_000 + int(match[1])}.123', CLEAN).encode(),
    "infinite bandwidth": CLEAN.replace('"bytes": 4', '"bytes": 4, "bandwidth": Infinity').encode(),
    "a name that is not UTF-8": CLEAN.encode().replace(b"aten::item", b"caf\xe9"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same(readbench, spelling):
    (readbench.folder / "trace").write_bytes(SPELLINGS[spelling])
    assert microseconds(readbench.json("inspect", "trace")["readbacks"]) == [490, 2, 300, 300]


FRAME = '{"ph": "X", "cat": "python_function", "name": "%s", "pid": 100, "tid": 1, "ts": %s, "dur": 2, "args": {%s}}'
BAD_EVENTS = {
    "a bare quote": FRAME % ('{"mode": "fast"}(3): build', 1, ""),
    "a control byte": FRAME % ("a\x01\x00b", 1, ""),
    "a backslash": FRAME % ("C:\\users\\x.py", 1, ""),
    "an empty value": FRAME % ("f", 1, '"Group": , "size": 2'),
    "a bare value": FRAME % ("f", 1, '"Ranks": [0, 1, ...], "type": Float'),
    "no time": FRAME % ("f", "1e300", ""),
}


@pytest.mark.parametrize("place", [0, 3, 7])
@pytest.mark.parametrize("kind", BAD_EVENTS)
def test_one_bad_event_costs_only_itself(readbench, kind, place):
    events = [json.dumps(event, indent=1) for event in item_trace().events]
    events.insert(place, BAD_EVENTS[kind])
    for form in ('{"traceEvents": [%s], "traceName": "t"}', "[%s]"):
        (readbench.folder / "trace").write_text(form % ",\n".join(events))
        found = readbench.json("inspect", "trace")
        assert microseconds(found["readbacks"]) == [490, 2, 300, 300]
        assert found["notes"] == ["Left out as damaged: 1 event."]


@pytest.mark.parametrize("text", ['{"host": "a"b", ' + CLEAN[1:], CLEAN[:-1] + ', "traceName": "C:\\users"}'])
def test_damage_outside_the_events_costs_nothing(readbench, text):
    found = readbench.json("inspect", "/dev/stdin", input=text)
    assert (microseconds(found["readbacks"]), found["notes"]) == ([490, 2, 300, 300], [])


def test_a_damaged_file_is_still_refused_when_it_is_cut_short(readbench):
    text = CLEAN.replace('"bytes": 4', '"bytes": 4, "x": ')
    readbench("inspect", "/dev/stdin", input=text[:text.index('{"ph"', text.index('"x"')) - 2], code=2)


def test_times_that_were_clamped_to_zero_are_left_out(readbench):
    trace = item_trace()
    for event in trace.events:
        event["ts"] += 1_700_000_000_000_000
    found = trace.kernel(0, 0).host("cpu_op", "early", 0, 1_700_000_000_000_100).inspect(readbench)
    assert (found["trace_s"], microseconds(found["readbacks"])) == (0.001, [490, 2, 300, 300])
    assert found["notes"] == ["Left out as damaged: 3 events."]


def test_a_pipe_is_read(readbench):
    assert readbench.json("inspect", "/dev/stdin", input=CLEAN)["readbacks"]["count"] == 1


REFUSED = {
    "is empty": b"",
    "JSON is cut short": CLEAN[:-9].encode(),
    "gzip file is cut short": gzip.compress(CLEAN.encode())[:-9],
    "gzip file is damaged": gzip.compress(CLEAN.encode())[:-8] + bytes(8),
    "damaged at byte": (CLEAN + CLEAN).encode(),
    "NUL byte": CLEAN.encode() + bytes(9),
    "no traceEvents": b'{"benchmarks": [{"name": "x"}]}',
    "over 64 deep": b"[" * 100_000,
    "UTF-16": CLEAN.encode("utf-16"),
    "a copy's event is damaged": CLEAN.replace('"bytes": 4', '"bytes": -4').encode(),
    "cannot tell whether": CLEAN.replace('"bytes": 4', '"bytes": ').encode(),
    "the direction of its copies": CLEAN.replace("DtoH", "D2M").encode(),
    "does not know (xpu_runtime)": CLEAN.replace("cuda_runtime", "xpu_runtime").encode(),
    "no work on a device": Trace().host("cpu_op", "aten::add", 0, 9).text().encode(),
    "a tracer that readbench does not know": b'{"traceEvents": [{"ph": "X", "name": "MemcpyD2H", "ts": 1, "dur": 9}]}',
    "nsys export --type sqlite trace": b"NVIDIA Tegra Profiler Report 2024\0",
    "rounds small copies to zero": b"Start (ns),Duration (ns),CorrId,Bytes (MB),Name\n1,2,3,0.000,[CUDA memcpy]\n",
    "lacks the copies' sizes": b'"Kind","Direction","Correlation_Id","Start_Timestamp","End_Timestamp"\n',
    "neither a JSON trace": b"\x7fELF" + bytes(99),
    "limit of 2 GiB": gzip.compress(b'{"traceEvents": [') + gzip.compress(b" " * 2**22) * 600,
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_bad_file_is_refused_with_its_cause_and_a_way_out(readbench, words):
    (readbench.folder / "trace").write_bytes(REFUSED[words])
    done = readbench("inspect", "trace", "--out", "results", "--html", "page.html", code=2)
    assert words in done.stderr and len(done.stderr.splitlines()) > 1 and not done.stdout
    assert not list(readbench.folder.glob("results/*")) and not (readbench.folder / "page.html").exists()


def test_a_large_plain_file_is_refused_by_its_size(readbench):
    with open(readbench.folder / "trace", "wb") as file:
        file.truncate(2**31 + 1)
    assert "limit of 2 GiB" in readbench("inspect", "trace", code=2).stderr


@pytest.mark.parametrize("name, words", [("absent.json", "No such file"), (".", "is a folder")])
def test_a_path_that_is_no_file(readbench, name, words):
    assert words in readbench("inspect", name, code=2).stderr


COPIES = "CUPTI_ACTIVITY_KIND_MEMCPY"


@pytest.mark.parametrize("changes, count", [
    ("PRAGMA journal_mode = WAL;", 2),
    (f"DROP TABLE {COPIES};", 0),
    ("DROP TABLE NVTX_EVENTS; DROP TABLE CUPTI_ACTIVITY_KIND_RUNTIME; DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL;", 2),
    (f"ALTER TABLE {COPIES} DROP COLUMN dstKind; ALTER TABLE {COPIES} DROP COLUMN globalPid;", 2),
])
def test_a_database_may_lack_what_is_optional_and_is_left_untouched(readbench, changes, count):
    path = nsight_database(readbench.folder / "trace.sqlite", changes)
    before = path.read_bytes()
    assert readbench.json("inspect", path)["readbacks"]["count"] == count
    assert path.read_bytes() == before and list(readbench.folder.iterdir()) == [path]


@pytest.mark.parametrize("changes, words", [
    (f"ALTER TABLE {COPIES} DROP COLUMN bytes;", "no column bytes"),
    (f"ALTER TABLE {COPIES} DROP COLUMN bytes; ALTER TABLE {COPIES} ADD bytes AS (zeroblob(1e9));", "no column bytes"),
    (f"UPDATE {COPIES} SET start = 'soon';", "a copy's event is damaged"),
    (f"UPDATE {COPIES} SET bytes = -1;", "a copy's event is damaged"),
    (f"DROP TABLE {COPIES}; DROP TABLE StringIds;", "no export of Nsight Systems"),
    ("DROP TABLE StringIds; CREATE VIEW StringIds (id, value) AS WITH RECURSIVE n(i) AS"
     " (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i), '' FROM n;", "database is damaged"),
])
def test_no_schema_is_trusted(readbench, changes, words):
    assert words in readbench("inspect", nsight_database(readbench.folder / "trace.sqlite", changes), code=2).stderr
