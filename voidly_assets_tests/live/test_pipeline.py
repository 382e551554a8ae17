"""From the servers to the tables: fetching gives what the same world gives when read from files."""

import json
import sys
from dataclasses import replace
from datetime import date
from itertools import count, cycle, repeat

import pandas as pd
import pytest

from voidly_assets.live.client import Client
from voidly_assets.pipeline import evidence, live
from voidly_assets.simulate.inbox import write_inbox
from voidly_assets.tables.evidence import (
    ASN_DAY,
    COUNTRY_DAY,
    COUNTRY_HOUR,
    CURATED_INCIDENTS,
    ELECTIONS,
    IODA_EVENTS,
    IODA_SIGNALS,
    REJECTED_FILES,
    SERIES_DAY,
)
from voidly_assets.tables.live import SOURCE_STATUS
from voidly_assets_tests.live.server import dropped_connection, half_a_body, instead, unreachable_url
from voidly_assets_tests.support import scratch_run, voidly

LAST_DAY = date(2025, 12, 31)
DAYS = 10


def materialize(run, steps):
    return {step.name: step.run(run) for step in steps}


def live_run(upstream, **options):
    run = scratch_run(upstream.data, live=True, requested_as_of=LAST_DAY)
    return replace(run, settings=upstream.settings(**options))


def recent(run, table, days=DAYS):
    rows = run.store.read(table)
    if time := next((name for name in ("day", "hour", "start_time") if name in rows), None):
        rows = rows[rows[time] > pd.Timestamp(LAST_DAY) - pd.Timedelta(days=days - 1, seconds=1)]
    return rows.reset_index(drop=True)


@pytest.fixture(scope="module")
def from_files(world, tmp_path_factory):
    run = scratch_run(tmp_path_factory.mktemp("files"), requested_as_of=LAST_DAY)
    write_inbox(world, run.inbox)
    materialize(run, evidence.STEPS)
    return run


def assert_same(run, from_files, tables):
    assert run.store.read(REJECTED_FILES).to_dict("records") == []
    for table in tables:
        assert len(recent(run, table))
        pd.testing.assert_frame_equal(recent(run, table), recent(from_files, table), obj=table.name)


def test_live_equals_files_through_faults_and_resumptions(upstream, from_files):
    run = live_run(upstream, history_days=DAYS, hourly_days=DAYS, censored_planet_days=DAYS)
    faults = [
        instead(b"", 500),
        None,
        half_a_body,
        dropped_connection,
        None,
        None,
        instead(b"", 429, Retry_After=0),
    ]
    for server in upstream.servers.values():
        server.inject(cycle(faults))
    upstream["ooni"].inject(cycle([*faults, *[None] * 9, instead({"error": "quota exceeded"}, 429)]))
    states = []
    while states[-1:] != [{"complete"}]:
        assert len(states) < 30
        upstream["ooni"].service.quota = 12
        materialize(run, live.STEPS)
        states.append(set(run.store.read(SOURCE_STATUS)["state"]))
    assert "paused" in states[0]

    materialize(run, evidence.STEPS)
    assert_same(
        run, from_files, [COUNTRY_DAY, SERIES_DAY, COUNTRY_HOUR, IODA_SIGNALS, IODA_EVENTS, ELECTIONS]
    )
    last_day = recent(run, COUNTRY_DAY, 1).query("source == 'ooni'")
    assert run.store.read(ASN_DAY).query("source == 'ooni'")["measured"].sum() == last_day["measured"].sum()
    assert run.store.read(CURATED_INCIDENTS)["country"].tolist() == ["NA"]


def test_a_killed_run_leaves_whole_days_and_resumes(upstream, from_files, monkeypatch):
    run = live_run(
        upstream, history_days=DAYS, censored_planet_days=DAYS, sources=["ooni", "censored_planet"]
    )
    upstream["ooni"].service.row_cap = 4 * 4  # with four countries, totals then come two days at a time
    with monkeypatch.context() as patch:
        send, sent = Client._send, count()
        patch.setattr(Client, "_send", lambda *a: send(*a) if next(sent) < 4 else sys.exit())
        with pytest.raises(SystemExit):
            materialize(run, live.STEPS)
    materialize(run, [live.source_status, *evidence.STEPS])
    assert run.store.read(SOURCE_STATUS)["state"].tolist() == ["interrupted"]
    whole_days = recent(from_files, COUNTRY_DAY, 4).query("source == 'ooni'").reset_index(drop=True)
    pd.testing.assert_frame_equal(run.store.read(COUNTRY_DAY), whole_days)

    upstream["ooni"].service.row_cap = 51_000
    materialize(run, [*live.STEPS, *evidence.STEPS])
    assert_same(run, from_files, [COUNTRY_DAY])


def test_a_day_fetched_again_replaces_its_counts_and_an_open_event_stays_one(upstream):
    ioda = upstream["ioda"].service
    ioda.events = [ioda.events[0] | {"start": ioda.series[0]["until"] - 30 * 3600, "duration": 28 * 3600}]
    run = live_run(upstream, history_days=2)
    for source in ("ooni", "ioda"):
        upstream.fetch(source, days_later=-1, history_days=1)
    materialize(run, evidence.STEPS)
    before = run.store.read(COUNTRY_DAY).set_index(["country", "day"])["measured"]

    for row in upstream["ooni"].service.rows["test_name"]:
        row["ok_count"] += row["measurement_count"] - row["failure_count"]
        row["measurement_count"] += row["measurement_count"] - row["failure_count"]
    for source in ("ooni", "ioda"):
        upstream.fetch(source, history_days=2)
    materialize(run, evidence.STEPS)
    after = run.store.read(COUNTRY_DAY).set_index(["country", "day"])["measured"]
    refetched = before.xs(pd.Timestamp("2025-12-30"), level="day", drop_level=False)
    assert after[refetched.index].tolist() == (2 * refetched).tolist()
    events = run.store.read(IODA_EVENTS)
    assert (events["end_time"] - events["start_time"]).tolist() == [pd.Timedelta(hours=28)]


def test_a_source_that_is_down_shows_its_age_and_the_others_carry_on(upstream):
    upstream.fetch("caida", days_later=-21)
    cached = upstream.files()
    upstream["wikidata"].inject(repeat(instead(b"Forbidden", 403)))
    with unreachable_url() as url:
        run = live_run(upstream, caida_url=url, censored_planet_days=DAYS)
        check = materialize(run, live.STEPS)["source_status"].findings["sources_are_fresh"]
    status = run.store.read(SOURCE_STATUS).set_index("source")
    assert status.query("state == 'complete'").index.tolist() == ["censored_planet", "ioda", "ooni", "tor"]
    assert not check.passed
    assert "caida: failed, 20 days old" in check.detail
    assert "wikidata: failed, nothing fetched yet" in check.detail
    assert cached.items() <= upstream.files().items()


def test_a_run_that_is_not_live_asks_nobody_but_still_shows_a_stale_source(upstream):
    run = replace(live_run(upstream), live=False)
    assert materialize(run, live.STEPS)["source_status"].findings["sources_are_fresh"].passed
    assert not any(server.requests for server in upstream.servers.values())
    assert run.store.read(SOURCE_STATUS).empty

    upstream.fetch("ooni", days_later=-15)
    check = materialize(run, live.STEPS)["source_status"].findings["sources_are_fresh"]
    assert (check.passed, check.detail) == (False, "ooni: complete, 15 days old.")


@pytest.mark.slow
def test_the_command_fetches_and_resumes_through_dagster(upstream, from_files):
    settings = upstream.live | {"history_days": DAYS}
    upstream.data.mkdir()
    (upstream.data / "voidly.toml").write_text(
        f"[watch]\ncountries = {json.dumps(list(upstream.sections['watch']['countries']))}\n[live]\n"
        + "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    )
    arguments = ("--data", upstream.data, "--as-of", LAST_DAY, "--select", "*country_day")
    voidly("run", "--live", *arguments)
    fetched, read = (
        recent(run, COUNTRY_DAY).query("source == 'ooni'") for run in (live_run(upstream), from_files)
    )
    assert len(fetched)
    pd.testing.assert_frame_equal(fetched.reset_index(drop=True), read.reset_index(drop=True))
    upstream["ooni"].requests.clear()
    voidly("run", *arguments)
    assert not upstream["ooni"].requests
