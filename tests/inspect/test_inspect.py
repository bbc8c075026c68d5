"""What inspect finds, and how it says so."""

import html.parser
import json

import pytest
from trace_samples import Trace, item_trace, microseconds, nsight_database

MB = 1_000_000


def only_site(found):
    (site,) = found["sites"]
    assert found["verdict"]["bottleneck"] == site["cause"]
    return site


def test_a_small_blocking_read_is_a_sync_and_its_wait_is_no_loss(readbench):
    found = item_trace().inspect(readbench)
    site = only_site(found)
    assert (site["name"], site["count"], site["bytes"], site["cause"]) == ("aten::item", 1, 4, "sync")
    assert microseconds(site) == microseconds(found["readbacks"]) == [490, 2, 300, 302]
    assert ".item()" in site["how"]
    assert "at most 30.2% of the trace" in found["verdict"]["headline"] and "bound" in found["verdict"]["headline"]


def test_a_read_that_loses_little_does_not_matter(readbench):
    found = item_trace(idle=3).inspect(readbench)
    assert only_site(found)["cause"] == "none"
    assert "No readback matters" in readbench("inspect", "trace.json").stdout


@pytest.mark.parametrize("trace, words", [(Trace().kernel(0, 9), "no copy"), (Trace(), "no work on a device")])
def test_a_trace_without_a_readback_says_so(readbench, trace, words):
    found = trace.inspect(readbench)
    assert (found["readbacks"]["count"], found["sites"], found["verdict"]["bottleneck"]) == (0, [], "none")
    assert words in readbench("inspect", "trace.json", "--html", "page.html").stdout


def test_many_small_reads_are_commands_and_their_gap_counts_once(readbench):
    trace = Trace().kernel(0, 100)
    for start in range(100, 740, 10):
        trace.read((start, start + 9), (start + 6, start + 7), 1024, function="cudaMemcpy", site=None)
    site = only_site(trace.kernel(750, 1000).inspect(readbench))
    assert (site["name"], site["cause"], site["bursts"]) == ("cudaMemcpy", "commands", 1)
    assert microseconds(site) == [64 * 6, 64, 750 - 107, 650]
    assert site["flags"] == (
        "--blocks 64 --block-bytes 1024 --host-memory pageable --dest malloc --mode per-core --direction to-host")


def test_asynchronous_reads_before_one_wait_all_count(readbench):
    trace = Trace().kernel(0, 100)
    for start in range(100, 740, 10):
        trace.read((start, start + 5), (start + 6, start + 8), 1024, "Pinned")
    site = only_site(trace.wait(736, 740).kernel(750, 1000).inspect(readbench))
    assert site["cause"] == "commands" and "--host-memory pinned --dest reused --mode batched" in site["flags"]
    assert microseconds(site)[3] == 64 * 8 + 12


@pytest.mark.parametrize("memory, cause", [("Pageable", "destination"), ("Pinned", "link")])
def test_a_large_read_goes_by_its_memory(readbench, memory, cause):
    trace = Trace().kernel(0, 100).read((90, 905), (100, 900), 8 * MB, memory, function="cudaMemcpy")
    site = only_site(trace.kernel(920, 1000).inspect(readbench))
    assert site["cause"] == cause and site["flags"].startswith("--shape 1x8000000 --dtype u8 --layout dense --host")


def test_a_large_read_before_far_longer_host_work_is_a_sync(readbench):
    trace = Trace().kernel(0, 100).read((90, 205), (100, 200), MB).kernel(9000, 9100)
    assert only_site(trace.inspect(readbench))["cause"] == "sync"


@pytest.mark.parametrize("wait", [None, (950, 951, 1), (20, 905, 2)], ids=["never", "too late", "another thread"])
def test_a_copy_that_nobody_waits_for_holds_up_nothing(readbench, wait):
    trace = Trace().kernel(0, 100).read((10, 15), (100, 900), 8 * MB, "Pinned").kernel(960, 1000)
    site = only_site((trace.wait(*wait) if wait else trace).inspect(readbench))
    assert site["cause"] == "none" and microseconds(site) == [90, 800, 0, 0]


def test_a_copy_that_a_kernel_hides_loses_nothing(readbench):
    trace = Trace().read((10, 15), (100, 900), 8 * MB, "Pinned").launch(16).wait(20, 1000).kernel(50, 1000)
    assert microseconds(only_site(trace.inspect(readbench))) == [90, 800, 0, 0]


def test_the_wait_behind_an_upload_is_no_loss(readbench):
    trace = Trace().on_device("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 0, 900, bytes=8 * MB)
    found = trace.read((10, 903), (900, 902), 4).kernel(904, 1000).inspect(readbench)
    assert microseconds(only_site(found)) == [890, 2, 2, 4]


def test_sites_are_ranked_by_gain_and_not_by_wait(readbench):
    trace = Trace().kernel(0, 800).read((10, 803), (800, 802), 4, site="aten::waits").kernel(830, 850)
    found = trace.read((849, 853), (850, 852), 4, site="aten::loses").kernel(990, 1000).inspect(readbench)
    assert [site["name"] for site in found["sites"]] == ["aten::loses", "aten::waits"]


def test_cheap_sites_with_one_cause_matter_together(readbench):
    trace = Trace()
    for start in range(0, 10_000, 50):
        trace.kernel(start, start + 20).read((start + 5, start + 23), (start + 20, start + 22), 4, site=f"op{start}")
    assert trace.inspect(readbench)["verdict"]["bottleneck"] == "sync"
    assert "185 more sites" in readbench("inspect", "trace.json").stdout


def test_the_site_is_the_operator_that_the_user_wrote_and_their_own_frame(readbench):
    trace = item_trace(site="aten::_local_scalar_dense").host("cpu_op", "aten::item", 8, 506)
    for depth, frame in enumerate(["<built-in method item>", "torch/_tensor.py(9): __bool__", "train.py(42): step"]):
        trace.host("python_function", frame, 7 - depth, 507 + depth)
    trace.host("user_annotation", "loss", 2, 600).host("cpu_op", "aten::other_thread", 0, 900, tid=2)
    site = only_site(trace.inspect(readbench))
    assert (site["name"], site["within"]) == ("aten::item in train.py(42): step", "loss")


def test_ranks_in_one_file_stay_apart_and_their_gains_are_not_added(readbench):
    trace = item_trace()
    other = Trace(pid=200, device=1).kernel(0, 520).read((505, 525), (520, 522), 4, site="aten::item")
    trace.events += other.kernel(700, 1000).events
    found = trace.inspect(readbench)
    assert [(site["process"], site["device"], microseconds(site)) for site in found["sites"]] == [
        ("100", "0", [490, 2, 300, 302]), ("200", "1", [15, 2, 178, 180])]
    assert microseconds(found["readbacks"])[2:] == [478, 302]


@pytest.mark.parametrize("size_key", ["bytes", "size"])
def test_rocm_copies_go_by_their_call_and_not_their_label(readbench, size_key):
    trace = Trace()
    for number, (kind, label) in enumerate([("2", "DtoD"), ("3", "DtoD"), ("1", "DtoD"), ("2", "DtoH"), ("2", None)]):
        start = 1000 * number
        arguments = {"correlation": number, "kind": kind, size_key: "4000000"}
        trace.host("cuda_runtime", "hipMemcpyWithStream", start, start + 900, **arguments)
        if label:
            trace.on_device("gpu_memcpy", f"Memcpy {label} (Device -> Device)", start + 9, start + 899,
                            correlation=number)
        trace.kernel(start + 910, start + 1000)
    found = trace.inspect(readbench)
    site = only_site(found)
    assert (site["count"], site["bytes"], site["cause"]) == (2, 8 * MB, "destination")
    assert "hipHostMalloc" in site["how"] and any("pageable memory" in text for text in site["assumptions"])
    assert found["notes"] == ["Left out, since the trace has their call but no copy: 1 readback."]


def test_nsight_joins_calls_within_their_process(readbench):
    found = readbench.json("inspect", nsight_database(readbench.folder / "trace.sqlite"))
    assert [(site["name"], site["process"], site["cause"], microseconds(site)) for site in found["sites"]] == [
        ("fetch", "12", "destination", [10, 830, 20, 860]), ("aten::item", "11", "sync", [499, 2, 100, 102])]
    assert ["pinned" in site["flags"] for site in found["sites"]] == [False, True]


@pytest.mark.parametrize("name, count, size, times, verdict", [
    ("training_step.json.gz", 30, 8600, [755_526, 80, 64_814], "sync"),
    ("event_sync.json.gz", 1, 1, [18, 2, 100], "sync"),
    ("two_gpus.sqlite.gz", 4, 18, [None, 7.872, None], "none"),
])
def test_public_traces(readbench, public_data, name, count, size, times, verdict):
    found = readbench.json("inspect", public_data / "traces" / name)
    totals = found["readbacks"]
    assert (totals["count"], totals["bytes"], found["verdict"]["bottleneck"]) == (count, size, verdict)
    assert all(want in (None, got) for want, got in zip(times, microseconds(totals)))


class Tags(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_and_metadata_stays_out(readbench):
    name = '=1|<img src=x>[a](http://b)"\x1b[2J\n'
    trace = item_trace(site=name)
    trace.events.append({"ph": "M", "name": "process_name", "pid": 100, "args": {"name": "SECRET"}})
    trace.events[1]["args"]["Input"] = "SECRET"
    trace.save(readbench, environment={"TOKEN": "SECRET", "traceEvents": [{"ph": "X", "name": "SECRET"}]})
    text = readbench("inspect", "trace.json", "--html", "page.html", "--out", "results").stdout
    markdown = readbench("inspect", "trace.json", "--markdown").stdout
    as_json = readbench("inspect", "trace.json", "--json").stdout
    files = [path.read_text() for path in [readbench.folder / "page.html", *readbench.folder.glob("results/*")]]
    assert not any("SECRET" in output or "\x1b" in output for output in [text, markdown, as_json, *files])
    assert json.loads(as_json)["sites"][0]["name"] == name
    assert "=1\\|&lt;img" in markdown and "<img" not in markdown and "[a]" not in markdown
    page = Tags(files[0])
    assert "<img src=x>" in page.text and "rect" in page.tags and not page.tags & {"img", "script", "a", "link"}
    assert all(step == "readbacks" or step.startswith("site/=1") for step in readbench.cases())


def test_the_result_files_gate_a_program(readbench):
    traces = {"slow": item_trace(), "fixed": item_trace(idle=3), "gone": Trace().kernel(0, 1000)}
    for name, trace in traces.items():
        readbench("inspect", trace.save(readbench), "--out", name, "--name", name)
    assert readbench.cases(out="slow")["site/aten::item"] == {
        "time(s)": 302e-6, "gain(s)": 302e-6, "wait(s)": 490e-6, "copy(s)": 2e-6, "idle(s)": 300e-6, "count": 1,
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
