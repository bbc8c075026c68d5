"""The page of inspect in headless Chromium."""

import json
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parents[2] / "examples/pytorch-trace.json"


def open_inspection(readbench, page, trace, **looks):
    found = readbench.json("inspect", trace, "--html", "page.html")
    page.path = readbench.folder / "page.html"
    page.browser.open(page.path, **looks)
    return found


def test_it_shows_the_terminals_answer_and_tells_one_read_from_all(readbench, page):
    found = open_inspection(readbench, page, SAMPLE)
    assert f"{page.text('h1')} {page.text('.lead')}" == found["verdict"]["headline"]
    titles = page.texts("#sites .answer h3")
    assert all(site["name"] in title for site, title in zip(found["sites"], titles, strict=True))
    assert page.texts("#sites dt")[:2] == ["One read", f"All {found['sites'][0]['count']} reads"]


def test_on_a_phone_the_worst_burst_is_marked_with_its_own_length(readbench, page):
    open_inspection(readbench, page, SAMPLE, width=390)
    worst = json.loads(page.text("#data"))["inspection"]["worst"]
    whole, burst = page.each(".tracks, .burst", "it.getBoundingClientRect().width")
    assert burst / whole == pytest.approx(worst["length_s"] / (worst["length_s"] + 2 * worst["margin_s"]), rel=0.02)
    assert page.text(".burst") == "This burst: " + page.browser.evaluate(f"formatSeconds({worst['length_s']})")
    assert page.browser.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_name_in_the_trace_stays_text(readbench, page):
    name = "aten::</script><img src=x>"
    (readbench.folder / "trace.json").write_text(SAMPLE.read_text().replace("aten::item", name))
    open_inspection(readbench, page, "trace.json")
    assert any(name in title for title in page.texts("#sites h3")) and page.texts("img") == []
