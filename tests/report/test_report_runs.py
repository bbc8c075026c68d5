"""Reports of several runs in headless Chromium: histories, and hosts side by side."""

import random
from datetime import datetime, timezone

import pytest
from page import values
from report_samples import write_benchmark_json, write_pair


def march(day):
    return datetime(2026, 3, day, tzinfo=timezone.utc).timestamp() * 1000


def write_fleet(folder, hosts, nights, slowdown):
    noise = random.Random(1)
    for host in range(hosts):
        for night in range(1, nights + 1):
            factor = slowdown(host, night)
            write_pair(folder / f"h{host}", {"copy": factor * noise.gauss(1, 0.01), "issue": noise.gauss(2, 0.02)},
                       name=night, start=f"2026-03-{night:02}T00:00:00+0000",
                       host={"name": f"h{host}", "cpu_model": "Zen", "kernel": "6.11" if factor == 1.25 else "6.8"})
    return folder


def test_a_fleet_shows_what_trend_finds(readbench, page):
    fleet = write_fleet(readbench.folder / "fleet", 11, 12,
                        lambda host, night: 1.3 if host == 7 else 1.25 if host == 10 and night >= 7 else 1)
    page.open(fleet, "--all")
    assert page.text("h1") == "1 of 11 hosts is slower than it was. 1 of 11 hosts is slower than its peers."
    step, slow = page.texts(".finding")
    printed = " ".join(readbench("trend", fleet, code=1).stdout.split())
    assert "h7" in slow and "h10" in step and "6.11" in step and slow[2:] in printed and step[2:] in printed

    (hosts,) = page.charts("hosts")
    assert hosts["labels"] == ["h7", "h10", "h0", "h1", "h2", "h3", "h4", "h5", "h6", "h8", "h9"]
    assert sum(text.startswith("▲") for text in hosts["texts"]) == 2
    (history,) = page.charts("history")
    assert history["title"] == "copy" and list(values(history["series"]["slower"])) == [march(7)]
    assert list(values(history["series"]["h3"])) == [march(night) for night in range(1, 13)]
    assert {"h7", "h10", "other hosts"} <= set(history["texts"]) and "h3" not in history["texts"]


def test_one_night_of_a_fleet_is_no_history_and_its_slow_host_leads(readbench, page):
    page.open(write_fleet(readbench.folder / "fleet", 12, 1, lambda host, night: 1.4 if host == 2 else 1), "--all")
    assert page.text("h1") == "1 of 12 hosts is slower than its peers."
    assert page.charts("hosts")[0]["labels"][0] == "h2" and page.texts("#history") == []


def test_a_step_that_is_too_small_for_compare_leads_on_one_host(readbench, page):
    page.open(write_fleet(readbench.folder / "fleet", 1, 12, lambda host, night: 1.25 if night >= 7 else 1), "--all")
    assert page.text("h1") == "1 of 2 figures is slower than it was."


def trend_headline(readbench, folder):
    return " ".join(readbench("trend", folder, code=None).stdout.split("\nFrom ")[0].split())


def test_two_slow_nights_lead_and_a_recovered_host_does_not(readbench, page):
    fleet = write_fleet(readbench.folder / "fleet", 11, 12, lambda host, night:
                        2 if host == 1 and night > 10 else 3 if host == 10 and 4 <= night < 9 else 1)
    write_pair(fleet / "h0", {"other": 1}, name="unrelated", host={"name": "h0"}, command="diagnose", summary="Mine.")
    page.open(fleet, "--all")
    assert page.text("h1").startswith("1 of 11 hosts is slower than it was.")
    assert page.text("h1") == trend_headline(readbench, fleet) and "Mine." in page.text(".answer")
    (hosts,) = page.charts("hosts")
    assert hosts["labels"][:2] == ["h1", "h0"] and sum(text.startswith("▲") for text in hosts["texts"]) == 1
    assert page.text("#history .alarm").endswith("slower from 2026-03-11")

    for typed, shown in ("h10", "h10: recovered on 2026-03-09"), ("H1 copy", "▲\xa0h1: "), ("h2", "h2: same"):
        page.enter("#history input", typed)
        assert page.texts("#history td:nth-child(2)")[0].startswith(shown)
        assert page.texts("#history td:nth-child(2) p") == []
    page.enter("#rows input", "h1")
    assert page.text("#rows [role=status]") == "24 rows"
    page.enter("#history input", "h1 h2")
    assert "No case" in page.text("#history .nothing")


def test_rented_runners_are_one_history_although_a_name_recurs(readbench, page):
    for night in range(1, 13):
        write_pair(readbench.folder / "runs", {"a": 3 if night > 9 else 1}, name=night,
                   start=f"2026-03-{night:02}T00:00:00+0000", host={"name": f"runner{night % 11}", "cpu_model": "Zen"})
    page.open("runs", "--all")
    assert page.text("h1") == trend_headline(readbench, "runs") == "1 of 1 figure is slower than it was."
    assert values(page.charts("history")[0]["series"]["slower"]) == {march(10): 3}


def test_a_damaged_newest_run_leads(readbench, page):
    fleet = write_fleet(readbench.folder / "fleet", 1, 5, lambda host, night: 1)
    (fleet / "h0/measurement_5.csv").write_text("")
    page.open(fleet, "--all")
    assert page.text("h1") == trend_headline(readbench, fleet) == "1 of the newest runs cannot be read."


def test_long_names_are_shortened_to_what_tells_them_apart(readbench, page):
    shared = "padding/readback/workload:1x1x330x1024-bf16-row/mode:per-core/kernel:memcpy"
    for name, seconds in ("old", 1), ("new", 3):
        write_pair(readbench.folder, {f"{shared}/dest:fresh": seconds, f"{shared}/dest:reused": 1,
                                      f"{shared}/dest:fresh/arm:baseline": 1}, name=name)
    page.open("run_old.csv", "run_new.csv")
    assert page.text(".finding") == "▲ padding/readback/dest:fresh: 3.0x slower."
    assert page.texts("#history button.name") == [
        "padding/readback/dest:fresh", "padding/readback/arm:baseline", "padding/readback/dest:reused"]
    assert f"{shared}/dest:fresh" in page.text("#history figcaption")


def test_each_answer_stands_under_its_own_host_and_no_two_runs_share_a_label(readbench, page):
    for folder, host in ("x", "one"), ("y", "two"), ("z", "two"):
        write_pair(readbench.folder / folder, {"a": 1}, command="diagnose", summary=f"About {host}.",
                   host={"name": f"host-{host}", "cpu_model": f"CPU {host}"})
    page.open("x", "y", "z")
    assert "2 hosts · 2 CPU models" in page.text(".context")
    for answer, host in zip(page.texts(".answer"), ["two", "one"], strict=True):
        assert f"host-{host} · CPU {host}" in answer and answer.endswith(f"About {host}.")
    assert len(set(page.texts("#setup option"))) == 3


def test_a_gain_reads_as_one_and_the_focus_follows_the_chosen_case(readbench, page):
    for name, seconds in ("old", 100), ("new", 1):
        write_pair(readbench.folder, {f"case{i}": seconds for i in range(10)}, name=name)
    page.open("run_old.csv", "run_new.csv", height=500)
    assert set(page.texts("#history .faster")) == {"100x faster"}
    in_view = "(({top, bottom}) => top < innerHeight && bottom > 0)(document.activeElement.getBoundingClientRect())"
    page.each("#history tr:last-child button", "(it.focus(), it.click())")
    assert page.browser.evaluate(in_view)
    assert page.browser.evaluate("document.activeElement.querySelector('h3').textContent") == "case9"
    page.each("#history .back", "it.click()")
    assert page.browser.evaluate(in_view) and page.browser.evaluate("document.activeElement.textContent") == "case9"


def test_each_row_shows_the_change_between_the_figures_beside_it(readbench, page):
    for day, step in enumerate([1, 1, 1, 1.5, 1.5, 3, 3, 3], start=1):
        cases = {"steady": 1 + day / 1000, "step": step, "fresh" if day == 8 else "gone": 5}
        write_pair(readbench.folder, cases, name=day, start=f"2026-03-0{day}T00:00:00+0000")
    page.open(".", "--all")
    assert page.text("h1") == "1 of 4 figures is slower than it was. 1 of 4 figures is no longer measured."
    assert page.each("#history tbody tr", "[0, 1, 3].map((i) => it.cells[i].innerText.replace(/\\s+/g, ' '))") == [
        ["step", "▲ 3.0x slower from 2026-03-04", "1.00 s → 3.00 s 3.0x slower"],
        ["gone", "▲ missing after 2026-03-07", "5.00 s → none"],
        ["fresh", "new from 2026-03-08", "none → 5.00 s"],
        ["steady", "same", "1.00 s → 1.01 s 1.01x slower"]]
    assert values(page.charts("history")[0]["series"]["slower"]) == {march(4): 1.5}

    page.enter("#history input", "steady")
    page.each("#history button.name", "it.click()")
    (chart,) = page.charts("history")
    assert chart["title"] == "steady" and list(chart["series"]) == ["time(s)"]


def test_another_host_or_a_failed_case_is_no_regression(readbench, page):
    write_pair(readbench.folder, {"a": 1, "b": 1}, name="old", host={"cpu_model": "one"})
    write_pair(readbench.folder, {"a": 9}, name="new", host={"cpu_model": "two"}, cases={"b": {"failed": "bad"}})
    page.open("run_old.csv", "run_new.csv")
    assert page.text("h1") == "2 of 2 figures could not be compared."
    assert "CPU model differs" in page.text("#history .not-comparable")
    assert page.text("#history .missing") == "▲\xa0missing: failed: bad"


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
    page.enter("#cases select", "old · 2026-03-25 09:00:00")
    assert page.charts("cases")[0]["series"] == {"GB/s": [8]}


def test_public_results_open(page, public_data):
    page.open(*sorted(public_data.glob("tt-metal/pgm_dispatch_*.json")), public_data / "tt-metal/run_sample.csv")
    assert page.charts("history") and page.charts("cases")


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
    assert page.browser.evaluate("document.activeElement.closest('#rows tbody') !== null")
    page.enter("#rows select", "042 · 2026-03-25 09:00:00")
    assert page.texts("#rows td") == ["samples", "42"]
