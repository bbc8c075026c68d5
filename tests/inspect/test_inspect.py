"""What inspect finds, and how it says so."""

import json

import pytest
from trace_samples import Trace, item_trace, loop_trace, microseconds

MB = 1_000_000


def only_site(found):
    (site,) = found["sites"]
    assert found["verdict"]["bottleneck"] == site["cause"]
    return site


def gain(found):
    return microseconds(found["readbacks"])[3]


def text_of(readbench, trace):
    return " ".join(readbench("inspect", trace.save(readbench)).stdout.split())


def test_a_small_blocking_read_is_a_sync(readbench):
    found = item_trace().inspect(readbench)
    site = only_site(found)
    assert (site["name"], site["count"], site["bytes"], site["cause"]) == ("aten::item", 1, 4, "sync")
    assert microseconds(site) == microseconds(found["readbacks"]) == [490, 2, 300, 300]
    assert "non_blocking=True" in site["how"] and "1.00 ms becomes 700 us" in found["verdict"]["headline"]
    assert (site["location"], site["host_work"], found["steps"]) == (None, None, None)


@pytest.mark.parametrize("kernel, host", [(4000, 4000), (300, 8000), (2000, 6000), (6000, 2000), (8000, 300)])
def test_not_waiting_hides_the_shorter_of_the_kernel_and_the_host(readbench, kernel, host):
    found = loop_trace(kernel, host).inspect(readbench)
    assert only_site(found)["cause"] == "sync"
    assert gain(found) == pytest.approx(9 * min(kernel, host), abs=9 * 4)
    assert found["steps"]["count"] == 10 and found["steps"]["time_s"] == pytest.approx((kernel + 4 + host) * 1e-6)
    assert found["steps"]["gain_s"] == pytest.approx(min(kernel, host) * 1e-6, abs=4e-6)
    assert "A step of" in found["verdict"]["headline"]


def test_the_last_result_is_always_waited_for(readbench):
    found = loop_trace(4000, 4000, steps=1).inspect(readbench)
    assert (only_site(found)["cause"], gain(found)) == ("none", 0)


def test_a_read_that_loses_little_does_not_matter(readbench):
    assert only_site(item_trace(idle=3).inspect(readbench))["cause"] == "none"
    assert "No readback matters" in readbench("inspect", "trace.json").stdout


def test_a_trace_without_a_readback_says_so(readbench):
    found = Trace().kernel(0, 9).inspect(readbench)
    assert (found["readbacks"]["count"], found["sites"], found["verdict"]["bottleneck"]) == (0, [], "none")
    assert "No readback" in readbench("inspect", "trace.json", "--html", "page.html").stdout


def test_a_gap_before_a_kernel_that_was_already_launched_is_not_the_reads_doing(readbench):
    trace = Trace().kernel(9000, 10000, launched=0).read((100, 130), (110, 112), 8, stream=27)
    site = only_site(trace.inspect(readbench))
    assert (site["cause"], microseconds(site), site["host_work"]) == ("none", [10, 2, 8888, 0], None)
    assert "already launched" in text_of(readbench, trace)


def test_the_host_function_that_fills_the_gap_is_named(readbench):
    trace = loop_trace(50, 10_000, steps=4).host("python_function", "infer.py(1): <module>", 0, 40_216)
    for start in range(60, 40_000, 10_054):
        trace.host("python_function", "infer.py(7): prepare", start, start + 9900)
        trace.host("python_function", "PIL/Image.py(2185): resize", start, start + 7000)
        trace.host("python_function", "infer.py(30): log", start + 7000, start + 7100)
    site = only_site(trace.inspect(readbench))
    assert (site["cause"], site["host_work"]) == ("none", "PIL/Image.py(2185): resize")
    assert "while the host runs PIL/Image.py(2185): resize" in text_of(readbench, trace)


def test_another_wait_takes_the_place_of_a_read(readbench):
    trace = Trace().kernel(0, 500).read((10, 505), (500, 502), 4).wait(506, 508)
    assert gain(trace.kernel(800, 1000).inspect(readbench)) == 298
    trace = Trace().kernel(0, 500).read((10, 505), (500, 502), 4).wait(506, 508)
    trace.wait(509, 511, function="cudaDeviceSynchronize")
    assert gain(trace.kernel(800, 1000).inspect(readbench)) == 7


def test_two_reads_that_hide_each_other_win_together(readbench):
    trace = Trace().kernel(0, 500).read((10, 505), (500, 502), 4, site="aten::item")
    trace.read((505, 511), (506, 508), 4, site="aten::to").kernel(800, 1000)
    found = trace.inspect(readbench)
    assert gain(found) == 296 and all(site["cause"] == "sync" and site["gain_s"] < 10e-6 for site in found["sites"])
    assert "Fixed with them" in text_of(readbench, trace)


def test_the_thread_of_the_backward_pass_gets_ahead_with_the_main_one(readbench):
    trace = Trace()
    for start in range(0, 10_000, 1000):
        trace.kernel(start, start + 100).kernel(start + 100, start + 500, launched=start + 10, tid=2)
        trace.read((start + 20, start + 504), (start + 500, start + 502), 4)
    assert gain(trace.inspect(readbench)) == 9 * 482


def test_a_thread_that_only_reads_holds_up_no_other(readbench):
    trace = Trace()
    for start in range(0, 10_000, 1000):
        trace.kernel(start, start + 500).read((start + 20, start + 504), (start + 500, start + 502), 4, tid=2)
    assert gain(trace.inspect(readbench)) == 0


def test_a_thread_that_only_uploads_keeps_pace(readbench):
    trace = loop_trace(500, 496)
    for start in range(600, 9000, 1000):
        trace.call("cudaMemcpyAsync", start, start + 2, tid=2)
        trace.on_device("gpu_memcpy", "Memcpy HtoD", start, start + 50, 9, bytes=MB, correlation=trace.last)
    found = trace.inspect(readbench)
    assert gain(found) == gain(loop_trace(500, 496).inspect(readbench))
    assert found["uploads"] == {"count": 9, "bytes": 9 * MB, "copy_s": 450e-6}
    assert "Uploads take longer" in text_of(readbench, trace)
    assert "Uploads" not in text_of(readbench, loop_trace(500, 496))


def test_a_stream_keeps_waiting_for_the_event_that_the_trace_names(readbench):
    trace = Trace().kernel(0, 700, stream=9)
    record = trace.call("cudaEventRecord", 3, 4).last
    trace.kernel(5, 500).read((10, 505), (500, 502), 4).call("cudaStreamWaitEvent", 790, 792)
    wait = trace.last
    assert gain(trace.kernel(800, 1000).inspect(readbench)) == 298
    trace.on_device("cuda_sync", "Stream Wait Event", 790, 791, correlation=wait, wait_on_stream=9,
                    wait_on_cuda_event_record_corr_id=record)
    assert gain(trace.inspect(readbench)) == 100


def test_a_wait_between_streams_is_also_seen_by_its_timing(readbench):
    trace = Trace().kernel(0, 800, stream=9).kernel(5, 500).read((10, 505), (500, 502), 4)
    assert gain(trace.kernel(801, 1000, launched=600).inspect(readbench)) == 0


def test_a_graph_moves_as_a_whole(readbench):
    trace = Trace().kernel(0, 500).read((10, 505), (500, 502), 4).kernel(800, 850, function="cudaGraphLaunch")
    trace.on_device("kernel", "branch", 900, 1000, 40, correlation=trace.last)
    assert gain(trace.inspect(readbench)) == 298


def test_many_small_reads_are_commands_and_their_gap_counts_once(readbench):
    trace = Trace().kernel(0, 100)
    for start in range(100, 740, 10):
        trace.read((start, start + 9), (start + 6, start + 7), 1024, function="cudaMemcpy", site=None)
    site = only_site(trace.kernel(750, 1000).inspect(readbench))
    assert (site["name"], site["cause"], site["bursts"]) == ("cudaMemcpy", "commands", 1)
    assert microseconds(site) == pytest.approx([64 * 6, 64, 750 - 107, 63 * 9 - 65536 / 25e3], abs=0.01)
    assert site["transfer_gain_s"] == 64 * 9e-6
    assert site["flags"] == (
        "--blocks 64 --block-bytes 1024 --host-memory pageable --dest malloc --mode per-core --direction to-host")


def test_asynchronous_reads_before_one_wait_all_count(readbench):
    trace = Trace().kernel(0, 100)
    for start in range(100, 740, 10):
        trace.read((start, start + 9), (start + 6, start + 8), 1024, "Pinned")
    site = only_site(trace.wait(739, 741).kernel(750, 1000).inspect(readbench))
    assert site["cause"] == "commands" and "--host-memory pinned --dest reused --mode batched" in site["flags"]
    assert microseconds(site)[3] == pytest.approx(63 * 9, abs=5)


def test_the_typical_burst_is_of_the_kind_that_costs_most(readbench):
    trace = Trace().kernel(0, 100)
    for start in range(100, 10_100, 10):
        trace.read((start, start + 9), (start + 6, start + 7), 4)
    trace.kernel(10_100, 10_200).read((10_200, 10_210), (10_205, 10_207), 512).kernel(90_000, 90_100)
    assert only_site(trace.inspect(readbench))["flags"].startswith("--blocks 1000 --block-bytes 4 ")


def test_page_faults_in_the_first_read_alone_are_not_typical(readbench):
    trace = Trace().read((0, 3000), (0, 3000), 8 * MB, "Shared", buffer=1, faulted_bytes=8 * MB)
    for start in range(3000, 13_000, 1000):
        trace.kernel(start, start + 200).read((start + 2, start + 1000), (start + 200, start + 1000), 8 * MB,
                                              "Shared", buffer=1)
    site = only_site(trace.inspect(readbench))
    assert site["cause"] == "link" and "--dest reused" in site["flags"]


@pytest.mark.parametrize("memory, cause, won", [("Pageable", "destination", 805 - 10 - 320), ("Pinned", "link", 400)])
def test_a_large_read_goes_by_its_memory(readbench, memory, cause, won):
    trace = Trace().kernel(0, 100).read((90, 905), (100, 900), 8 * MB, memory, function="cudaMemcpy")
    site = only_site(trace.kernel(920, 1000).inspect(readbench))
    assert site["cause"] == cause and site["flags"].startswith("--shape 1x8000000 --dtype u8 --layout dense --host")
    assert microseconds(site)[3] == pytest.approx(won, abs=0.01)


def test_a_large_read_behind_a_kernel_and_before_host_work_is_a_sync(readbench):
    trace = Trace().kernel(0, 1000).read((2, 1105), (1000, 1100), MB).kernel(9000, 9100)
    assert only_site(trace.inspect(readbench))["cause"] == "sync"


@pytest.mark.parametrize("wait", [None, (950, 951, 1), (20, 905, 2)], ids=["never", "too late", "another thread"])
def test_a_copy_that_nobody_waits_for_holds_up_nothing(readbench, wait):
    trace = Trace().kernel(0, 100).read((10, 12), (100, 900), 8 * MB, "Pinned").kernel(960, 1000)
    site = only_site((trace.wait(*wait) if wait else trace).inspect(readbench))
    assert site["cause"] == "none" and microseconds(site) == pytest.approx([90, 800, 0, 0], abs=2)


def test_a_copy_that_a_kernel_hides_loses_nothing(readbench):
    trace = Trace().read((10, 12), (100, 900), 8 * MB, "Pinned", stream=9).kernel(50, 1000, launched=16).wait(20, 1000)
    assert microseconds(only_site(trace.inspect(readbench))) == pytest.approx([90, 800, 0, 0], abs=2)


def test_sites_are_ranked_by_gain_and_not_by_wait(readbench):
    trace = Trace().kernel(0, 800).read((10, 803), (800, 802), 4, site="aten::waits").kernel(805, 950)
    found = trace.read((807, 953), (950, 952), 4, site="aten::loses").kernel(1990, 2000).inspect(readbench)
    assert [site["name"] for site in found["sites"]] == ["aten::loses", "aten::waits"]


def test_cheap_sites_with_one_cause_matter_together(readbench):
    trace = Trace()
    for start in range(0, 10_000, 50):
        trace.kernel(start, start + 20).read((start + 5, start + 23), (start + 20, start + 22), 4, site=f"op{start}")
    found = trace.inspect(readbench)
    assert found["verdict"]["bottleneck"] == "sync" and gain(found) == 199 * 16
    assert [site["gain_s"] is None for site in found["sites"]] == [False] * 20 + [True] * 180
    answer = readbench("inspect", "trace.json").stdout
    assert "195 more sites" in answer and len(answer.splitlines()) <= 24


def test_the_site_is_the_operator_that_the_user_wrote_and_their_own_line(readbench):
    path = "/home/" + "long/" * 60 + "a_training_script_with_a_long_name (copy).py"
    trace = item_trace(site="aten::_local_scalar_dense").host("cpu_op", "aten::item", 8, 506)
    for depth, frame in enumerate(["<built-in method item>", "torch/_tensor.py(9): __bool__", path + "(42): step"]):
        trace.host("python_function", frame, 7 - depth, 507 + depth)
    trace.host("user_annotation", "loss", 2, 600).host("cpu_op", "aten::other_thread", 0, 900, tid=2)
    site = only_site(trace.inspect(readbench))
    assert (site["name"], site["location"], site["within"]) == (f"aten::item in {path}(42): step", path + ":42", "loss")
    assert "aten::item at a_training_script_with_a_long_name (copy).py:42" in text_of(readbench, trace)


@pytest.mark.parametrize("device", [0, 1])
def test_ranks_with_the_same_numbers_stay_apart_and_their_gains_are_not_added(readbench, device):
    trace = item_trace()
    other = Trace(pid=200, device=device).kernel(0, 500).read((400, 505), (500, 502), 4, site="aten::nonzero")
    trace.events += other.kernel(700, 1000).events
    found = trace.inspect(readbench)
    assert [(site["name"], site["process"], site["device"], microseconds(site)) for site in found["sites"]] == [
        ("aten::item", "100", "0", [490, 2, 300, 300]), ("aten::nonzero", "200", str(device), [100, 2, 198, 103])]
    assert gain(found) == 300


def test_processes_that_run_one_after_another_add_up(readbench):
    trace = item_trace()
    trace.events += [{**event, "ts": event["ts"] + 2000, "pid": event["pid"] + 1} for event in item_trace().events]
    assert gain(trace.inspect(readbench)) == 600


@pytest.mark.parametrize("name, count, size, times, verdict", [
    ("training_step.json.gz", 30, 8600, [755_526, 80, 64_814], "none"),
    ("event_sync.json.gz", 1, 1, [18, 2, 100], "none"),
    ("two_gpus.sqlite.gz", 4, 18, [None, 7.872, None], "none"),
])
def test_public_traces(readbench, public_data, name, count, size, times, verdict):
    found = readbench.json("inspect", public_data / "traces" / name)
    totals = found["readbacks"]
    assert (totals["count"], totals["bytes"], found["verdict"]["bottleneck"]) == (count, size, verdict)
    assert all(want in (None, got) for want, got in zip(times, microseconds(totals)))
    assert found["notes"] == [] and found["verdict"]["gain_share"] < (0.001 if count == 30 else 0.01)


def test_names_stay_text_and_metadata_stays_out(readbench):
    name = '=1|<img src=x>[a](http://b)"\x1b[2J\n'
    trace = item_trace(site=name)
    trace.events.append({"ph": "M", "name": "process_name", "pid": 100, "args": {"name": "SECRET"}})
    trace.events[2]["args"]["Input"] = "SECRET"
    trace.save(readbench, environment={"TOKEN": "SECRET", "traceEvents": [{"ph": "X", "name": "SECRET"}]})
    text = readbench("inspect", "trace.json", "--html", "page.html", "--out", "results").stdout
    markdown = readbench("inspect", "trace.json", "--markdown").stdout
    as_json = readbench("inspect", "trace.json", "--json").stdout
    files = [path.read_text() for path in [readbench.folder / "page.html", *readbench.folder.glob("results/*")]]
    assert not any("SECRET" in output or "\x1b" in output for output in [text, markdown, as_json, *files])
    assert json.loads(as_json)["sites"][0]["name"] == name
    assert "=1\\|&lt;img" in markdown and "<img" not in markdown and "[a]" not in markdown
    assert "<img" not in files[0]
    assert all(step == "readbacks" or step.startswith("site/=1") for step in readbench.cases())


def test_the_result_files_gate_a_program(readbench):
    traces = {"slow": item_trace(), "fixed": item_trace(idle=3), "gone": Trace().kernel(0, 1000)}
    for name, trace in traces.items():
        readbench("inspect", trace.save(readbench), "--out", name, "--name", name)
    assert readbench.cases(out="slow")["site/aten::item"] == {
        "time(s)": 300e-6, "gain(s)": 300e-6, "wait(s)": 490e-6, "copy(s)": 2e-6, "idle(s)": 300e-6, "count": 1,
        "bytes": 4}
    for better in ("fixed", "gone"):
        assert {row["verdict"] for row in readbench.json("compare", "slow", better)["rows"]} == {"faster"}
        assert readbench.json("compare", better, "slow", code=1)["counts"]["slower"] == 1
    (readbench.folder / "targets.csv").write_text("step_name,measurement_name,min,max\nreadbacks,gain_share,,0.05\n")
    readbench("check", "fixed", "--targets", "targets.csv")
    readbench("check", "slow", "--targets", "targets.csv", code=1)


def test_the_page_never_replaces_the_trace(readbench):
    name = item_trace().save(readbench)
    assert "would replace the trace" in readbench("inspect", name, "--html", "./" + name, code=2).stderr
    assert readbench.json("inspect", name)["readbacks"]["count"] == 1


def test_a_recording_that_was_cut_short_says_so_and_cannot_pass_a_gate(readbench):
    name = item_trace().host("readbench_cut_short", "The disk was full.", 0, 0).save(readbench)
    found = readbench.json("inspect", name)
    assert (found["complete"], found["notes"]) == (False, ["The disk was full."])
    assert readbench("inspect", name).stdout.startswith("The disk was full.")
    assert "The disk was full." in readbench("inspect", name, "--out", "results", code=3).stderr
    assert not list(readbench.folder.glob("results/*"))
