"""What each tracer says in its own way: ROCm under PyTorch, Nsight Systems and rocprofv3."""

import pytest
from trace_samples import Trace, microseconds, nsight_database, rocpd_database

MB = 1_000_000


def summary(found):
    return [(site["name"], site["process"], site["device"], site["cause"], site["bytes"], microseconds(site)[:3])
            for site in found["sites"]]


@pytest.mark.parametrize("size_key", ["bytes", "size"])
def test_rocm_copies_go_by_their_call_and_not_their_label(readbench, size_key):
    trace = Trace()
    for number, (kind, label) in enumerate([("2", "DtoD"), ("3", "DtoD"), ("1", "DtoD"), ("2", "DtoH"), ("2", None)]):
        start = 1000 * number
        trace.call("hipMemcpyWithStream", start, start + 900, kind=kind, **{size_key: "4000000"})
        if label:
            trace.on_device("gpu_memcpy", f"Memcpy {label} (Device -> Device)", start + 9, start + 899,
                            correlation=trace.last)
        trace.kernel(start + 910, start + 1000)
    found = trace.inspect(readbench)
    (site,) = found["sites"]
    assert (site["count"], site["bytes"], site["cause"]) == (2, 8 * MB, "destination")
    assert (found["uploads"]["count"], found["uploads"]["bytes"]) == (1, 4 * MB)
    assert "hipHostMalloc" in site["how"] and "pageable memory" in site["assumptions"]
    assert found["notes"] == ["Left out, since the trace has their call but no copy: 1 readback."]


@pytest.mark.parametrize("cat, name, device", [
    ("kernel", "__amd_rocclr_copyBuffer.kd", 3), ("gpu_memcpy", "Memcpy DtoH (Device -> Host)", 0)])
def test_a_rocm_copy_may_be_a_kernel_or_carry_the_number_of_the_cpu(readbench, cat, name, device):
    trace = Trace(device=3).kernel(0, 500).call("hipMemcpyWithStream", 10, 505, kind="2", bytes=4)
    trace.device = device
    trace.on_device(cat, name, 500, 502, correlation=trace.last)
    trace.device = 3
    found = trace.kernel(802, 1000).inspect(readbench)
    assert summary(found) == [("hipMemcpyWithStream", "100", "3", "sync", 4, [490, 2, 300])]
    assert found["notes"] == [] and found["readbacks"]["gain_s"] == 300e-6


def test_rocm_calls_without_their_copies_are_not_taken_for_no_readback(readbench):
    trace = Trace().kernel(0, 500).call("hipMemcpyWithStream", 10, 505, kind="2", bytes=4)
    assert "but not their copies" in readbench("inspect", trace.save(readbench), code=2).stderr


def nsight(readbench, changes="", **options):
    return readbench.json("inspect", nsight_database(readbench.folder / "trace.sqlite", changes), **options)


def test_nsight_joins_calls_within_their_process(readbench):
    found = nsight(readbench)
    assert summary(found) == [("fetch", "12", "1", "destination", 8 * MB, [10, 830, 20]),
                              ("aten::item", "11", "0", "sync", 8, [499, 2, 100])]
    assert ["pinned" in site["flags"] for site in found["sites"]] == [False, True]
    assert found["uploads"] == {"count": 1, "bytes": 4096, "copy_s": 40e-6}


OTHER_STREAM = """
ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD correlationId;
UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET correlationId = 10 WHERE start = 602000;
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (0, 570000, 0, 9, 11 << 24, 3, 1);
INSERT INTO StringIds VALUES (5, 'cudaLaunchKernel_v7000');
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (0, 500, 11 << 24 | 11, 1, 5), (602000, 603000, 11 << 24 | 11, 10, 5);
CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (deviceId, streamId, correlationId, globalPid, eventId);
INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (0, 9, 2, 11 << 24, 77);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (deviceId, streamId, correlationId, globalPid, syncType, eventId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (0, 7, 8, 11 << 24, 3, NULL), (0, 7, 9, 11 << 24, 2, %d);
"""


@pytest.mark.parametrize("event, won", [(77, 32), (78, 100)])
def test_nsight_says_which_event_a_stream_waits_for(readbench, event, won):
    assert microseconds(nsight(readbench, OTHER_STREAM % event)["sites"][1])[3] == won


def test_unified_memory_that_migrates_to_the_host_is_read_back(readbench):
    found = nsight(readbench, """
        DELETE FROM CUPTI_ACTIVITY_KIND_MEMCPY;
        INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES
          (510000, 550000, 0, 0, 0, 11 << 24, 65536, 12, 7), (560000, 600000, 0, 0, 0, 11 << 24, 65536, 12, 7),
          (0, 9000, 0, 0, 0, 11 << 24, 4096, 11, 7);""")
    (site,) = found["sites"]
    assert (site["name"], site["count"], site["bytes"], site["cause"]) == ("unified memory", 2, 131072, "destination")
    assert "cudaMemPrefetchAsync" in site["how"] and found["uploads"]["bytes"] == 4096


GRAPH = """CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (start, end, globalPid, deviceId, streamId);
           INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (1000000, 2000000, 11 << 24, 0, 7);"""


def test_graphs_that_hide_their_copies_are_named(readbench):
    assert "--cuda-graph-trace=node" in nsight(readbench, GRAPH)["notes"][0]
    path = nsight_database(readbench.folder / "none.sqlite", GRAPH + "DROP TABLE CUPTI_ACTIVITY_KIND_MEMCPY;")
    assert "--cuda-graph-trace=node" in readbench("inspect", path, code=2).stderr


def test_one_bad_row_costs_only_itself(readbench):
    found = nsight(readbench, "UPDATE CUPTI_ACTIVITY_KIND_MEMCPY SET end = 0 WHERE bytes = 8;")
    assert (found["readbacks"]["count"], found["notes"]) == (1, ["Left out as damaged: 1 event."])


def with_tracks_and_timestamps():
    """Turns the sample into schema 4."""
    script = """CREATE TABLE rocpd_track_a1 (id, pid, tid, agent_id, stream_id);
                INSERT INTO rocpd_track_a1 VALUES (1, 50, 50, 5, 0);
                CREATE TABLE rocpd_timestamp_a1 (id, value);
                DROP VIEW rocpd_kernel_dispatch;
                ALTER TABLE rocpd_kernel_dispatch_a1 DROP agent_id;"""
    for table in ("rocpd_region_a1", "rocpd_kernel_dispatch_a1", "rocpd_memory_copy_a1"):
        script += f"ALTER TABLE {table} ADD track_id DEFAULT 1; ALTER TABLE {table} DROP pid;"
        for time in ("start", "end"):
            script += f"""INSERT INTO rocpd_timestamp_a1 SELECT 7 * [{time}] + 1, [{time}] FROM {table};
                          UPDATE {table} SET [{time}] = 7 * [{time}] + 1;
                          ALTER TABLE {table} RENAME [{time}] TO {time}_id;"""
    return script


@pytest.mark.parametrize("changes", ["", with_tracks_and_timestamps()], ids=["schema 3", "schema 4"])
def test_rocpd(readbench, changes):
    path = rocpd_database(readbench.folder / "results.db", changes)
    found = readbench.json("inspect", path)
    assert summary(found) == [("fetch", "50", "3", "destination", 8 * MB, [10, 800, 0]),
                              ("hipMemcpy", "50", "3", "sync", 4, [490, 2, 300])]
    assert found["notes"] == [] and "SECRET" not in str(found)


@pytest.mark.parametrize("table, words", [("region", "without HIP's calls"), ("arg", "direction")])
def test_rocpd_that_cannot_show_small_copies_is_not_taken_for_no_readback(readbench, table, words):
    changes = f"DELETE FROM rocpd_memory_copy_a1; DELETE FROM rocpd_{table}_a1;"
    assert words in readbench("inspect", rocpd_database(readbench.folder / "results.db", changes), code=2).stderr
