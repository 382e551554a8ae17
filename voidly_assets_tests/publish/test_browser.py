"""The report in headless Chromium, from disk and from `voidly serve`."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from voidly_assets.store import Store
from voidly_assets.tables.incidents import INCIDENTS
from voidly_assets_tests.publish.reading import publish_again, report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")
MARKUP = "<img src=x onerror=alert(1)></td></table><script>alert(2)</script>"
PHONE = 360
pytestmark = [pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH"), pytest.mark.slow]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@contextmanager
def watched_tab(browser, inside, **options):
    """Fails on any console message or error, and on a request to an address not under `inside`."""
    tab, faults = browser.new_page(viewport={"width": PHONE, "height": 700}, **options), []
    for event in ("console", "pageerror"):
        tab.on(event, faults.append)
    tab.on("request", lambda request: request.url.startswith(inside) or faults.append(request.url))
    yield tab
    tab.close()
    assert faults == []


def heading(tab):
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE, f"{tab.url} is too wide"
    return tab.inner_text("h1")


def column(table, number):
    return table.locator(f"tbody tr > :nth-child({number})").all_inner_texts()


def test_a_reader_finds_a_country_by_any_name_and_walks_to_a_decision(browser, demo_copy):
    store, day = Store(demo_copy, demo_copy), pd.Timestamp("2025-12-30")
    known = {"country": "TR", "start_day": day, "end_day": day, "known_at": day, "grade": "likely"}
    planted = [
        known | {"incident_id": "a", "origin": "detected", "kind": "blocking", "what": f"domain {MARKUP}"},
        known | {"incident_id": "b", "origin": "list", "kind": "report", "what": f"Title {MARKUP}"},
    ]
    store.write(INCIDENTS, pd.concat([store.read(INCIDENTS), pd.DataFrame(planted)]))
    publish_again(demo_copy)
    folder = report(demo_copy).as_uri()
    with watched_tab(browser, folder) as tab:
        for typed, name in {
            "ivory": "Côte d'Ivoire",
            "niger": "Niger",
            "UK": "United Kingdom",
            "Turkey": "Türkiye",
        }.items():
            tab.goto(f"{folder}/index.html")
            assert "Internet censorship" in heading(tab)
            tab.get_by_role("searchbox").fill(typed)
            with tab.expect_navigation():
                tab.keyboard.press("Enter")
            assert heading(tab) == name
        assert all(f"{start} {MARKUP}" in tab.inner_text("main") for start in ("domain", "Title"))
        assert tab.locator("img, main script").count() == 0
        for name in (
            "Countries",
            "Incidents",
            "Watchlist",
            "Methods",
            "Models",
            "Benchmark",
            "Uncertainty",
            "Networks",
            "Decisions",
        ):
            tab.click(f"nav >> text={name}")
            assert heading(tab)
        tab.get_by_role("link", name="onset_v1", exact=True).click()
        assert heading(tab) == "onset_v1 against baseline_onset_7day"
        for marked in ("predict_yesterday (sees the future)", "shuffled (leaks)"):
            assert tab.get_by_text(marked).first.is_visible()
        tab.goto(f"{folder}/countries/IR.html")
        assert heading(tab) == "Iran"
        assert tab.get_by_role("img", name="by topic").bounding_box()["width"] > PHONE / 2


def test_tables_sort_either_way_with_the_undefined_last(browser, demo):
    with watched_tab(browser, report(demo).as_uri()) as tab:
        tab.goto((report(demo) / "benchmark.html").as_uri())
        for descending in (True, False):
            tab.get_by_role("button", name="AUC").click()
            shown = column(tab.locator("table"), 4)
            known = sorted((auc for auc in shown if auc != "–"), key=float, reverse=descending)
            assert shown[: len(known)] == known != []


def test_without_its_script_the_first_screen_still_names_countries_and_nothing_is_dead(browser, demo):
    with watched_tab(browser, report(demo).as_uri(), java_script_enabled=False) as tab:
        tab.goto((report(demo) / "index.html").as_uri())
        assert tab.locator(".started a").first.bounding_box()["y"] < 300
        assert tab.locator("input:visible, button").count() == 0
        tab.click("nav >> text=Countries")
        assert tab.locator("tbody tr:visible").count() == 250
        assert "Turkey" in tab.inner_text("main")


@pytest.fixture
def served(demo):
    command = [Path(sys.executable).with_name("voidly"), "serve", "--data", demo, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            yield next(filter(None, addresses))[0]
        finally:
            server.terminate()


def test_the_served_report_and_api_docs_ask_no_other_host(browser, served):
    with watched_tab(browser, served) as tab:
        tab.goto(served)
        assert "Internet censorship" in heading(tab)
        with tab.expect_download() as download:
            tab.get_by_role("link", name="Download as CSV").first.click()
        assert "topic,share" in download.value.path().read_text(encoding="utf-8")
        tab.goto(f"{served}/docs")
        assert heading(tab) == "Voidly assets API"
        assert tab.locator("section").count() == len(
            tab.request.get(f"{served}/openapi.json").json()["paths"]
        )
