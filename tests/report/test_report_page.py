"""Reports in headless Chromium. Every test also ends with no console message and no request."""

import shutil

import pytest
from browser import Browser
from page import Page
from report_samples import write_benchmark_json, write_pair

SMALL = ["--shape", "1x1x2048x1", "--time", "0.1", "--quiet"]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not on PATH")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def page(browser, readbench):
    page = Page(browser, readbench)
    yield page
    if page.path:
        page.check_clean()


def arms_of(readbench):
    return {name.split("/arm:")[1]: figures for name, figures in readbench.cases().items()}


def values(points):
    return {point["x"]: point["y"] for point in points}


def test_diagnose_opens_with_its_verdict_and_shows_stages_and_bytes(readbench, page):
    answer = readbench.json("diagnose", *SMALL, "--target-fps", "2000", "--observed", "3ms")
    page.open("results")
    arms = arms_of(readbench)
    assert " ".join(page.texts("h1, .lead")) == answer["summary"]

    stages = page.charts("stages")[0]
    assert stages["labels"] == list(arms)
    assert {"destination", "generate", "copy", "strip"} == set(stages["series"])
    for stage, seconds in stages["series"].items():
        assert seconds == pytest.approx([figures[f"{stage}_time(s)"] for figures in arms.values()])
    assert {"target: 500 µs (2,000 frames/s)", "observed: 3.00 ms"} <= set(stages["texts"])

    (moved,) = page.charts("bytes")
    bars = dict(zip(moved["labels"], zip(moved["series"]["useful"], moved["series"]["padding"])))
    assert bars["strip-after"] == (4096, 31 * 4096) and bars["device-packed"] == (4096, 0)
    assert readbench.config()["host"]["cpu_model"] in page.texts("#setup dd")
    assert "CPUs seen" in page.texts("#setup dt")


def test_ceiling_shows_each_kernel_and_several_make_curves(readbench, page):
    flags = ["--time", "0.1", "--observed", "2GB/s", "--no-conditions", "--quiet"]
    answers = [readbench.json("ceiling", "--bytes", size, "--name", size, *flags) for size in (4096, 65536)]
    page.open("results/run_65536.csv")
    (kernels,) = page.charts("bandwidth")
    rates = [{arm["name"]: arm["moved_gbps"] for arm in answer["arms"]} for answer in answers]
    drawn = dict(zip((label.split()[0] for label in kernels["labels"]), kernels["series"]["bandwidth (GB/s)"]))
    assert drawn == pytest.approx({name: rates[1][name] for name in rates[1].keys() - {"control", "read", "write"}})
    assert "observed: 2.00 GB/s" in kernels["texts"]
    assert any(text.startswith("read limit: ") for text in kernels["texts"])

    page.open("results", "--all")
    (sizes,) = page.charts("bandwidth")
    for label, arm in ("memcpy", "memcpy"), ("auto", "auto"), ("read limit", "read"):
        assert values(sizes["series"][label]) == pytest.approx({4096: rates[0][arm], 65536: rates[1][arm]})
    assert "observed: 2.00 GB/s" in sizes["texts"]


def test_sweep_shows_each_mode_with_its_intervals(readbench, page):
    readbench("sweep", *SMALL, "--cores", "1,8,64")
    page.open("results")
    arms = arms_of(readbench)
    for series, chart in zip(["total", "shard"], page.charts("cores"), strict=True):
        assert list(chart["series"]) == ["per-core", "batched", "gather"]
        for mode, points in chart["series"].items():
            figures = [arms[f"{series}-{mode}-{cores}"] for cores in (1, 8, 64)]
            assert [(point["low"], point["y"], point["high"]) for point in points] == [
                (one["time_low(s)"], one["time(s)"], one["time_high(s)"]) for one in figures]


def test_the_break_even_shard_becomes_a_core_count(readbench, page):
    cases = {f"dispatch/readback/bytes:1048576/cores:{cores}/mode:per-core/arm:total-per-core-{cores}": cores / 1e6
             for cores in (1, 64, 4096)}
    page.open(write_pair(readbench.folder, cases, command="sweep", verdict={"break_even_shard_bytes": 2048}))
    assert "break-even: 512 cores" in page.charts("cores")[0]["texts"]


def test_stages_of_repetitions_add_up_to_the_median(readbench, page):
    figures = {"time(s)": [9, 2, 4, 1], "copy_time(s)": [1, 1.5, 3, 1], "strip_time(s)": [8, 0.5, 1, 0]}
    page.open(write_pair(readbench.folder, {"padding/readback/workload:w/strategy:strip-after": figures}))
    assert page.charts("stages")[0]["series"] == {"copy": [2.25], "strip": [0.75]}


def test_over_time_marks_what_compare_calls_slower(readbench, page):
    for day, (step, steady) in enumerate([(1, 1), (1.01, 1.2), (3, 1), (3, 1), (1, 1), (2, 1)], start=1):
        write_pair(readbench.folder, {"steady": steady, "step": step}, name=day, start=f"2026-03-0{day}T00:00:00+0000")
    page.open(".", "--all")
    assert page.text("h1") == "1 of 2 figures got slower in the last run."
    (chart,) = page.charts("history")
    assert chart["title"] == "step"
    assert [point["y"] for point in chart["series"]["time(s)"]] == [1, 1.01, 3, 3, 1, 2]
    assert values(chart["series"]["slower"]) == {2: 3, 5: 2} and values(chart["series"]["faster"]) == {4: 1}

    page.enter("#history input", "steady")
    page.each("#history button.name", "it.click()")
    (chart,) = page.charts("history")
    assert chart["title"] == "steady" and list(chart["series"]) == ["time(s)"]


def test_another_host_or_a_failed_case_is_no_regression(readbench, page):
    write_pair(readbench.folder, {"a": 1, "b": 1}, name="old", host={"cpu_model": "one"})
    write_pair(readbench.folder, {"a": 9}, name="new", host={"cpu_model": "two"}, cases={"b": {"failed": "bad"}})
    page.open("run_old.csv", "run_new.csv")
    assert page.text("h1") == "2 of 2 figures could not be compared in the last run."
    assert "CPU model differs" in page.text("#history .not-comparable")
    assert page.text("#history .missing") == "missing: failed: bad"


def test_two_questions_are_not_a_history(readbench, page):
    for command in "diagnose", "padding":
        write_pair(readbench.folder, {"x/y/arm:control": 1, f"x/y/arm:{command}": 1}, name=command, command=command,
                   summary=f"About {command}.")
    page.open("run_diagnose.csv", "run_padding.csv")
    assert page.text("h1") == "About diagnose." and "About padding." in page.text(".answer")
    assert page.texts("#history") == []


def test_other_tools_get_bars_and_a_falling_rate_is_slower(readbench, page):
    page.open(write_benchmark_json(readbench.folder / "b.json", {"BM_a": [1000, 3000, 2000], "BM_b": 500}))
    (chart,) = page.charts("cases")
    assert chart["labels"] == ["BM_a", "BM_b"] and chart["series"]["time"] == pytest.approx([2e-6, 5e-7])

    for name, rate in ("old", 8), ("new", 4):
        write_pair(readbench.folder, {"read": {"GB/s": {"value": rate, "target": 6}}}, name=name, ours=False,
                   verdict="not ours", host=[1])
    page.open("run_old.csv", "run_new.csv")
    assert values(page.charts("history")[0]["series"]["slower"]) == {1: 4}
    assert "◆" in page.charts("cases")[0]["texts"]
    page.enter("#cases select", "old · 2026-03-25 09:00")
    assert page.charts("cases")[0]["series"] == {"GB/s": [8]}


def test_public_results_open(page, public_data):
    page.open(*sorted(public_data.glob("tt-metal/pgm_dispatch_*.json")), public_data / "tt-metal/run_sample.csv")
    assert page.charts("history") and page.charts("cases")


def test_every_warning_shows(readbench, page):
    cases = {"a": {"placement_faults": "on node 1"}, "b": {"skipped": "no pages"}, "c": {"failed": "wrong bytes"}}
    page.open(write_pair(readbench.folder, {"a": 1, "d": "nan"}, warnings=["powersave"], cases=cases, complete=False))
    listed = page.texts("#warnings li")
    causes = ["powersave", "was stopped", "Left out", "on node 1", "wrong bytes", "no pages"]
    assert len(listed) == len(causes) and all(cause in text for cause, text in zip(causes, listed))
    assert page.text("header .notice").startswith("5 warnings: powersave")


@pytest.mark.parametrize("text", ['</script><script>window.ran = 1</script>', "<!--<script>", "__proto__",
                                  '"\'><img src=x onerror="window.ran = 1"> &amp; \\ \u2028 {{runs}} ${x} µ'])
def test_names_show_as_text(readbench, page, text):
    for name in "old", "<b>":
        write_pair(readbench.folder, {text: {"time(s)": 1, text: 2}}, name=name, tags={text: text}, warnings=[text],
                   host={"cpu_model": text}, summary=text, command=text)
    page.open("run_old.csv", "run_<b>.csv")
    assert page.charts("cases")[0]["labels"] == [text]
    for selector in ["#rows th .name", "#rows td", "#setup dt", "#setup dd", "#history h3", "#history button",
                     ".answer p"]:
        assert text in page.texts(selector), selector
    assert page.text("#warnings li").startswith(text)
    assert page.browser.evaluate("window.ran") is None
    assert page.texts("img, b") == [] and len(page.texts("script")) == 3


def test_a_hundred_runs_keep_every_row_within_reach(readbench, page):
    for run in range(100):
        cases = {f"case-{i}-x": {"time(s)": 1 + run / 1000, "samples": run} for i in range(30)}
        write_pair(readbench.folder, cases, name=f"{run:03}")
    page.open(*sorted(readbench.folder.glob("run_*.csv")))
    assert len(page.charts("history")[0]["series"]["time(s)"]) == 100
    assert page.text("#rows [role=status]") == "6,000 rows"
    page.enter("#rows input", "SAMPLES case-7-")
    assert page.text("#rows [role=status]") == "100 rows"
    page.each("#rows .more", "it.click()")
    assert page.texts("#rows td.number") == [str(run) for run in reversed(range(100))]
    page.enter("#rows select", "042 · 2026-03-25 09:00")
    assert page.texts("#rows td") == ["samples", "42"]


def test_it_follows_the_theme_and_fits_a_phone(readbench, page):
    readbench("diagnose", *SMALL, "--name", "a")
    page.open("results", write_pair(readbench.folder, dict(readbench.cases()), command="diagnose"))
    light = page.browser.evaluate("Chart.defaults.color")
    page.browser.emulate(width=360, scheme="dark")
    page.browser.settle()
    assert page.browser.evaluate("Chart.defaults.color") != light
    assert page.browser.evaluate("document.documentElement.scrollWidth") == 360
    assert all(220 < chart["width"] < 360 for chart in page.charts("sections"))
    page.each("details", "it.open = true")
    page.browser.settle()
    assert "95% interval" in page.texts("#stages th")
    assert page.browser.evaluate("document.documentElement.scrollWidth") == 360
