"""Reports of one run in headless Chromium. Every test also ends with no console message and no request."""

import itertools

import pytest
from page import values
from report_samples import write_benchmark_json, write_pair

SMALL = ["--shape", "1x1x2048x1", "--time", "0.1", "--quiet"]


def arms_of(readbench):
    return {name.split("/arm:")[1]: figures for name, figures in readbench.cases().items()}


def test_diagnose_opens_with_its_verdict_and_shows_stages_and_bytes(readbench, page):
    answer = readbench.json("diagnose", *SMALL, "--target-fps", "2000", "--observed", "3ms")
    page.open("results")
    arms = arms_of(readbench)
    assert answer["summary"].startswith(page.text("h1")) and page.text("h1") == readbench.config()["headline"]
    assert page.texts(".finding") == readbench.config()["findings"] != []
    explained = dict(zip(page.texts("#stages dt"), page.texts("#stages dd")))
    assert all(explained[name] for name in [*arms, "destination", "generate", "copy", "strip"])

    stages = page.charts("stages")[0]
    assert stages["labels"] == list(arms)
    assert {"destination", "generate", "copy", "strip"} == set(stages["series"])
    for stage, seconds in stages["series"].items():
        assert seconds == pytest.approx([figures[f"{stage}_time(s)"] for figures in arms.values()])
    drawn = {text for chart in page.charts("stages") for text in chart["texts"]}
    assert {"target: 500 µs (2,000 frames/s)", "observed: 3.00 ms"} <= drawn

    (moved,) = page.charts("bytes")
    bars = dict(zip(moved["labels"], zip(moved["series"]["useful"], moved["series"]["padding"])))
    assert bars["strip-after"] == (4096, 31 * 4096) and bars["remove-padding"] == (4096, 0)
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


def test_the_fastest_mode_is_shown_for_each_size_and_count(readbench, page):
    winners = [{"bytes": size, "count": 8, "mode": mode, "time_s": 1e-6, "sure": sure}
               for size, mode, sure in [(65536, "per-core", False), (64, "gather", True)]]
    crossovers = [{"count": 8, "bytes": 2048, "below": "gather", "above": "per-core"}]
    page.open(write_pair(readbench.folder, {"a": 1}, verdict={"winners": winners, "crossovers": crossovers}))
    assert page.texts("#winners td") == ["64 B", "gather1.00 µs", "64 KiB", "per-core?1.00 µs"]
    assert page.text("#winners li") == "With 8 pieces, use gather under 2 KiB, and from there per-core."


def test_stages_of_repetitions_add_up_to_the_median(readbench, page):
    figures = {"time(s)": [9, 2, 4, 1], "copy_time(s)": [1, 1.5, 3, 1], "strip_time(s)": [8, 0.5, 1, 0]}
    page.open(write_pair(readbench.folder, {"padding/readback/workload:w/strategy:strip-after": figures}))
    assert page.charts("stages")[0]["series"] == {"copy": [2.25], "strip": [0.75]}


def readback_arm(arm, seconds, speedup, **more):
    figures = {"time(s)": seconds, "copy_time(s)": seconds, "speedup": speedup, "moved_bytes": 32e6,
               "useful_bytes": 1e6, "frames_per_second": 1 / seconds, **more}
    return {f"padding/readback/workload:w/strategy:{arm}/arm:{arm}": figures}


def test_a_time_spent_elsewhere_meets_no_target_and_promises_no_gain(readbench, page):
    cases = {**readback_arm("baseline", 0.02, 1), **readback_arm("all", 1e-4, 200, overall_speedup=1.01)}
    arms = [{"name": "baseline"}, {"name": "all", "frame_s": 2.97, "about": "the lot", "how": "call this\nthen that"}]
    page.open(write_pair(readbench.folder, cases, command="diagnose", summary="Elsewhere.", findings=["One.", "Two."],
                         arms=arms, verdict={"fix": "all", "meets_target": []},
                         given={"observed_s": 3, "target_fps": 100}))
    assert page.texts("h1, .finding, header pre") == ["Elsewhere.", "One.", "Two.", "call this\nthen that"]
    assert page.texts(".tile")[1].endswith("2.97 sa gain of 1.01×") and page.texts(".tile")[2].endswith("not met")
    linear, logarithmic = page.charts("stages")
    assert "2.97 s · 1.01×" in linear["texts"] and "✓" not in "".join(linear["texts"])
    assert {"time per readback (log scale)", "observed: 3.00 s"} <= set(logarithmic["texts"])
    assert page.texts("#stages dd")[0].startswith("the lot")


def test_a_released_file_keeps_its_conclusion_on_the_observed_time(readbench, page):
    cases = {**readback_arm("baseline", 0.02, 1), **readback_arm("all", 1e-4, 200)}
    page.open(write_pair(readbench.folder, cases,
                         command="diagnose", summary="Bottleneck: copy.", given={"observed_s": 3, "target_fps": 100},
                         verdict={"meets_target": ["all"], "explained_by": [], "unexplained_s": 2.98}))
    assert page.text("h1") == "Bottleneck: copy." and page.texts(".figures td")[-2:] == ["unexplained", "2.98 s"]
    assert page.texts(".tile") == ["Today3.00 sa frame", "With all fixes2.98 sa gain of 1.01×",
                                   "Target: 100 frames/s10.0 msnot met"]


def test_values_hold_the_speedup_and_what_is_useful_and_keep_their_names_in_view(readbench, page):
    cases = {**readback_arm("strip-after", 0.004, 1), **readback_arm("strip-fused", 0.001, 4)}
    page.open(write_pair(readbench.folder, cases), width=390)
    page.each("figcaption details", "it.open = true")
    page.browser.settle()
    assert page.texts("#stages th") == ["", "time per readback", "frame", "gain", "useful rate", "copy"]
    assert page.texts("#stages tr:last-child td") == ["strip-fused", "1.00 ms", "1.00 ms", "4.00×", "1.00 GB/s",
                                                      "1.00 ms"]
    assert page.texts("#bytes th") == ["", "bytes moved", "useful share", "useful", "padding"]
    assert "3.1%" in page.texts("#bytes td")
    assert page.each("#stages .scroll", "(it.scrollLeft = 999, it.scrollLeft)")[0] > 20
    lefts = page.each("#stages .scroll, #stages td.name", "it.getBoundingClientRect().left")
    assert len(lefts) == 3 and max(lefts) - min(lefts) < 1


def test_conditions_have_words_and_the_filter_knows_them(readbench, page):
    cases = {f"hugepage/copy/bytes:{size}/kernel:{kernel}/arm:dest-huge-{kernel}":
             {"time(s)": 1, "moved_bytes": size, "moved(GB/s)": 1}
             for size in (4096, 65536) for kernel in ("memcpy", "library")}
    arms = [{"name": "dest-huge-memcpy", "about": "memcpy, destination on huge pages"}]
    page.open(write_pair(readbench.folder, cases, name="nightly", command="ceiling", arms=arms))
    assert page.charts("bandwidth")[0]["labels"] == ["destination on huge pages"] * 2
    for typed, count in [("memcpy 4 KiB", "3 rows"), ("64KiB, time", "2 rows"), ("Huge pages", "6 rows"),
                         ("memcpy 4 KiB bandwidth", "1 row"), ("nightly library", "6 rows"), ("weekly", "0 rows")]:
        page.enter("#rows input", typed)
        assert page.text("#rows [role=status]") == count, typed
    assert "No row" in page.text("#rows .nothing")


BOXES = """[...document.querySelectorAll("canvas")].map((canvas) => {
  const chart = Chart.getChart(canvas);
  const boxes = [];
  chart.ctx.fillText = (text, x, y) => {
    const size = chart.ctx.measureText(text);
    if (chart.ctx.getTransform().isIdentity) {
      boxes.push([text, x - size.actualBoundingBoxLeft, x + size.actualBoundingBoxRight, y]);
    }
  };
  chart.draw();
  delete chart.ctx.fillText;
  return [chart.width, boxes];
})"""

TOOLTIPS = """[...document.querySelectorAll("canvas")].map((canvas) => {
  const chart = Chart.getChart(canvas);
  chart.tooltip.setActiveElements([{datasetIndex: 0, index: chart.data.datasets[0].data.length - 1}], {x: 0, y: 0});
  const {left, right} = canvas.nextElementSibling.getBoundingClientRect();
  return [left, right];
})"""


def test_on_a_phone_no_figure_is_covered_or_out_of_view(readbench, page):
    for day in range(1, 9):
        cases = {f"a benchmark with a very long name, which is number {i} of its kind": 8.57e-3 * (1 + (day > 4))
                 for i in range(3)}
        write_pair(readbench.folder, cases, name=f"the nightly run of day {day}", start=f"2026-03-0{day}T00:00:00+0000")
    page.open(".", "--all", width=390)
    for width, boxes in page.browser.evaluate(BOXES):
        assert boxes and all(-1 <= left and right <= width + 1 for _, left, right, _ in boxes)
        for first, second in itertools.combinations(boxes, 2):
            assert abs(first[3] - second[3]) > 12 or first[2] + 2 < second[1] or second[2] + 2 < first[1]
    assert all(0 < left < right < 390 for left, right in page.browser.evaluate(TOOLTIPS))
    page.each("figcaption details", "it.open = true")
    page.browser.settle()
    rights = page.each("figure tbody tr:first-child td:nth-child(2)", "it.getBoundingClientRect().right")
    assert len(rights) == 2 and max(rights) < 390


def test_bars_that_span_orders_of_magnitude_get_a_log_scale(readbench, page):
    page.open(write_benchmark_json(readbench.folder / "b.json", {"BM_a": 1e9, "BM_b": 5}))
    assert "time (log scale)" in page.charts("cases")[0]["texts"]
    assert page.browser.evaluate("Chart.getChart(document.querySelector('canvas')).getDatasetMeta(0).data[1].width") > 9
    assert page.text(".placement") == "Placement verified: not recorded."


@pytest.mark.parametrize("pinned, facts, answer", [
    (1, {}, "yes, in 2 of 2 cases"), (0, {}, "no, not in 1 of 2 cases"),
    (1, {"placement_faults": "on node 1"}, "no, not in 1 of 2 cases")])
def test_it_says_whether_placement_was_verified(readbench, page, pinned, facts, answer):
    cases = {name: {"time(s)": 1, "threads": 1, "threads_pinned": count} for name, count in [("a", 1), ("b", pinned)]}
    page.open(write_pair(readbench.folder, cases, cases={"a": {"pages": "thp"}, "b": facts, "c": {"skipped": "why"}}))
    assert page.text(".placement") == f"Placement verified: {answer}."


def test_every_warning_shows(readbench, page):
    cases = {"a": {"placement_faults": "on node 1"}, "b": {"skipped": "no pages"}, "c": {"failed": "wrong bytes"}}
    page.open(write_pair(readbench.folder, {"a": 1, "d": "nan"}, warnings=["powersave"], cases=cases, complete=False))
    listed = page.texts("#warnings li")
    causes = ["powersave", "was stopped", "Left out", "on node 1", "wrong bytes", "no pages"]
    assert len(listed) == len(causes) and all(cause in text for cause, text in zip(causes, listed))
    assert page.text("header .warnings").startswith("5 warnings: powersave")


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
