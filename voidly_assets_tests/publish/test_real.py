"""Whole runs on the real data, where it is at hand."""

import shutil

import pytest

from voidly_assets.pipeline.gate import write_champions
from voidly_assets.pipeline.publish import republish
from voidly_assets.store import Store
from voidly_assets_tests.publish.reading import (
    BY_COUNTRY,
    GENERAL,
    broken_links,
    client,
    decide_again,
    every_path,
    get,
    page,
    pages,
)
from voidly_assets_tests.support import REAL, needs_real, voidly

pytestmark = [needs_real, pytest.mark.slow]
TARGET = "shutdown_onset_7day"


def test_every_path_answers_and_every_page_credits_its_sources(tmp_path):
    voidly("run", "--inbox", REAL / "inbox", "--as-of", "2022-12-30", "--data", tmp_path)
    api = client(tmp_path)
    for path in every_path(api, "ir"):
        reply = get(api, path)
        assert reply["credits"] and not reply["simulated"], path
    for path, html in pages(tmp_path).items():
        assert "CC BY-NC-SA" in html and "Simulated" not in html, path
    assert "no hourly OONI counts" in page(tmp_path, "benchmark")
    assert broken_links(tmp_path) == []


def test_a_curated_list_alone_is_published(tmp_path):
    shutil.copytree(REAL / "inbox" / "incidents", tmp_path / "inbox" / "incidents")
    voidly("run", "--data", tmp_path)
    api = client(tmp_path)
    assert all(get(api, path)["credits"] for path in GENERAL)
    assert all(get(api, path.format("IR"), 404)["detail"] for path in BY_COUNTRY)
    assert "There is no 7-day incident forecast" in page(tmp_path, "index")
    assert 'id="shutdown_onset_v1"' in page(tmp_path, "models")
    assert broken_links(tmp_path) == []

    decide_again(tmp_path, TARGET, "shutdown_onset_v1", "2026-05-02", verdict="promote", promotes=True)
    write_champions(Store(tmp_path, tmp_path), [TARGET])
    republish(tmp_path)
    assert "countries/IN.html" in page(tmp_path, "index")
    assert "On whether a listed shutdown starts" in page(tmp_path, "countries/IN")
    assert "forecast_v1 skipped" in get(api, "/v1/forecast/IN/7day", 404)["detail"]
    assert broken_links(tmp_path) == []
