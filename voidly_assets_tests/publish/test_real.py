"""Whole runs on the real data, where it is at hand."""

import shutil

import pytest

from voidly_assets_tests.publish.reading import (
    BY_COUNTRY,
    GENERAL,
    broken_links,
    client,
    every_path,
    get,
    page,
    pages,
    text,
)
from voidly_assets_tests.support import REAL, needs_real, voidly

pytestmark = [needs_real, pytest.mark.slow]


def test_every_path_answers_and_every_page_credits_its_sources(tmp_path):
    voidly("run", "--inbox", REAL / "inbox", "--as-of", "2022-12-30", "--data", tmp_path)
    api = client(tmp_path)
    for path in every_path(api, "ir"):
        reply = get(api, path)
        assert reply["credits"] and not reply["simulated"], path
    for path, html in pages(tmp_path).items():
        assert "CC BY-NC-SA" in html and "Simulated" not in html, path
    assert "CAIDA AS to Organization Mappings dataset, 2020-10-01" in page(tmp_path, "index")
    assert "Iran severe News sites" in text(tmp_path, "index")
    assert "measurements are missing for Uganda" in text(tmp_path, "index")
    assert "Facebook, Twitter, Instagram, YouTube blocked Listed by Access Now's" in text(
        tmp_path, "countries/TR"
    )
    assert "Shown with hindsight" in text(tmp_path, "countries/TR")
    assert max(row["known_at"] for row in get(api, "/v1/incidents")["incidents"]) <= "2022-12-30"
    assert (
        get(api, "/v1/incidents", country="TR", hindsight=True)["incidents"][0]["start_day"] == "2022-11-13"
    )
    assert "no hourly OONI counts" in page(tmp_path, "benchmark")
    assert broken_links(tmp_path) == []


def test_a_curated_list_alone_is_published(tmp_path):
    shutil.copytree(REAL / "inbox" / "incidents", tmp_path / "inbox" / "incidents")
    voidly("run", "--data", tmp_path)
    api = client(tmp_path)
    assert all(get(api, path)["credits"] for path in GENERAL)
    assert all(get(api, path.format("IR"), 404)["detail"] for path in BY_COUNTRY)
    assert "No incident is open" not in text(tmp_path, "index")
    assert "No country is measured well enough" in text(tmp_path, "index")
    assert {row["country"] for row in get(api, "/v1/watchlist")["watchlist"][:2]} == {"IN", "MM"}
    assert "past forecasts like this one" in text(tmp_path, "countries/IN")
    assert 'id="shutdown_onset_v1"' in page(tmp_path, "models")
    assert broken_links(tmp_path) == []
