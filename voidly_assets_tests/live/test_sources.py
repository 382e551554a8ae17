"""What is peculiar to Censored Planet, IODA, CAIDA and Wikidata."""

import bz2
import json
from itertools import chain, repeat

import pytest

from voidly_assets.live.credits import credits_for
from voidly_assets_tests.live.server import half_a_body, instead


def scans(upstream):
    return [row for body in upstream.files().values() for row in json.loads(body)["data"]["dashboard"]]


def test_censored_planet_is_asked_in_its_own_names_and_within_its_limits(upstream, world):
    service = upstream["censored_planet"].service
    service.rows["Islamic Republic of Iran"] = service.rows.pop("Iran")
    service.longest /= 4
    others = [f"site{number}.example" for number in range(8)]
    upstream.sections["targets"] = {"domains": [*others, *upstream.settings().targets.domains]}
    assert upstream.fetch("censored_planet", censored_planet_days=60).state == "complete"
    assert sorted(map(str, scans(upstream))) == sorted(map(str, chain(*service.rows.values())))


def test_a_countrys_window_is_stored_for_every_protocol_or_for_none(upstream):
    upstream["censored_planet"].inject(chain([None] * 2, repeat(instead(b"", 500))))
    done = upstream.fetch(
        "censored_planet", censored_planet_days=60, censored_planet_protocols=["HTTPS", "DNS"]
    )
    assert (done.state, upstream.files()) == ("failed", {})


def test_without_watched_countries_all_are_fetched(upstream, world, caplog):
    upstream.sections = {}
    upstream["censored_planet"].service.rows["Atlantis"] = []
    upstream.fetch("censored_planet", censored_planet_days=60)
    assert len({row["country"] for row in scans(upstream)}) == len(world.countries)
    assert "no country matches Atlantis" in caplog.text
    assert upstream.fetch("ioda").state == "complete"
    assert {entity[0]["entityCode"] for entity in upstream.rows("bgp_*", "data")} == set(world.countries)


@pytest.mark.parametrize(("events", "pages"), [(0, 1), (499, 1), (500, 2), (501, 2), (1000, 3)])
def test_a_full_page_of_events_asks_for_the_next_and_an_empty_one_stops(upstream, events, pages):
    service = upstream["ioda"].service
    noon = service.series[0]["until"] - 12 * 3600
    service.events = [service.events[0] | {"start": noon + second} for second in range(events)]
    assert upstream.fetch("ioda").state == "complete"
    assert sum(request.path == "/outages/events" for request in upstream["ioda"].requests) == pages
    assert len(upstream.rows("events_*", "data")) == events


def test_a_signal_that_stops_at_a_storage_boundary_is_followed_up(upstream):
    service = upstream["ioda"].service
    service.storage_boundary = service.series[0]["until"] - 7 * 3600
    upstream.fetch("ioda")
    parts = [entity[0] for entity in upstream.rows("bgp_*", "data") if entity[0]["entityCode"] == "NA"]
    assert [len(part["values"]) for part in parts] == [41, 7]


def test_caida_gives_its_newest_dated_files(upstream):
    upstream.fetch("caida")
    assert list(upstream.files()) == ["caida/20251001.as-org2info.txt.gz", "caida/20251201.as-rel2.txt.bz2"]
    upstream.fetch("caida", days_later=6)
    assert upstream["caida"].requests == []


@pytest.mark.parametrize(
    "fault",
    [half_a_body, instead(b"<html>Moved</html>"), instead(b""), instead(bz2.compress(b"#" * 2_000_000))],
)
def test_a_broken_or_oversized_graph_is_not_stored(upstream, fault):
    upstream["caida"].inject([None, fault])
    assert upstream.fetch("caida", attempts=1, max_reply_megabytes=1).state == "failed"
    assert upstream.files("*.bz2") == {}


def test_every_fetched_file_has_its_credit(upstream):
    for source in upstream.servers:
        upstream.fetch(source, history_days=1, censored_planet_days=30)
    credits = {credit.source: credit for path in upstream.files() for credit in credits_for([path])}
    assert all(len(credits_for([path])) == 1 for path in upstream.files())
    assert set(credits) == set(upstream.servers)
    assert "non-commercial" in credits["ooni"].terms


def test_credit_goes_only_where_it_is_due():
    assert [credit.source for credit in credits_for(["incidents/KeepItOn_2020.csv"])] == ["keepiton"]
    assert credits_for(["incidents/periodal.csv"]) == []
    assert credits_for(["ooni/simulated_tests.csv", "caida/20251201.as-rel2.txt.bz2"]) == []
