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

from voidly_assets.pipeline.publish import republish
from voidly_assets.store import Store
from voidly_assets.tables.incidents import INCIDENTS
from voidly_assets_tests.publish.reading import report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")
MARKUP = "<img src=x onerror=alert(1)></td></table><script>alert(2)</script>"
PHONE = 360
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@contextmanager
def watched_tab(browser, inside):
    """Fails on any console message or error, and on a request to an address not under `inside`."""
    tab, faults = browser.new_page(viewport={"width": PHONE, "height": 700}), []
    for event in ("console", "pageerror"):
        tab.on(event, faults.append)
    tab.on("request", lambda request: request.url.startswith(inside) or faults.append(request.url))
    yield tab
    tab.close()
    assert faults == []


def heading(tab):
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE, f"{tab.url} is too wide"
    return tab.inner_text("h1")


def test_a_reader_walks_from_the_overview_to_a_country_and_a_decision(browser, demo_copy):
    store, day = Store(demo_copy, demo_copy), pd.Timestamp("2025-12-30")
    known = {"country": "NA", "start_day": day, "end_day": day, "known_at": day, "grade": "likely"}
    planted = [
        known | {"origin": "detected", "kind": "blocking", "what": f"domain {MARKUP}"},
        known | {"origin": MARKUP, "kind": "report", "what": f"Title {MARKUP}"},
    ]
    store.write(INCIDENTS, pd.concat([store.read(INCIDENTS), pd.DataFrame(planted)]))
    republish(demo_copy)
    folder = report(demo_copy).as_uri()
    with watched_tab(browser, folder) as tab:
        tab.goto(f"{folder}/index.html")
        assert "What is blocked" in heading(tab)
        tab.get_by_role("link", name="Namibia").first.click()
        assert heading(tab) == "Namibia"
        assert all(
            f"{start} {MARKUP}" in tab.inner_text("main") for start in ("domain", "Title", "Listed by")
        )
        assert tab.locator("img, script").count() == 0
        assert tab.get_by_role("img", name="looked blocked").first.bounding_box()["width"] > PHONE / 2
        tab.click("nav >> text=Decisions")
        assert "believe" in heading(tab)
        tab.get_by_role("link", name="onset_v1", exact=True).click()
        assert heading(tab) == "onset_v1 against country_base_rate"
        for marked in ("predict_yesterday (sees the future)", "shuffled (leaks)"):
            assert tab.get_by_text(marked).first.is_visible()
        for name, words in {"Models": "can tell", "Benchmark": "baselines", "Networks": "AS graph"}.items():
            tab.click(f"nav >> text={name}")
            assert words in heading(tab)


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
        assert "What is blocked" in heading(tab)
        tab.goto(f"{served}/docs")
        assert heading(tab) == "Voidly assets API"
        assert tab.locator("section").count() == len(
            tab.request.get(f"{served}/openapi.json").json()["paths"]
        )
        example = tab.get_by_role("link", name="Try IR").first.get_attribute("href")
        assert tab.request.get(f"{served}/{example}").json()["country_name"] == "Iran"
