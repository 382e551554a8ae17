"""The detector and the alert step, on a plain world that moves on a day at a time."""

import logging
import subprocess
import sys
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from voidly_assets.alerts.endpoints import URLS_VARIABLE
from voidly_assets.errors import InputError
from voidly_assets.pipeline.alerts import DELIVERED, incident_alerts
from voidly_assets.pipeline.incidents import incidents
from voidly_assets.pipeline.monitoring import check_on
from voidly_assets.pipeline.official_days import OfficialDay, record_day
from voidly_assets.pipeline.review import record_review
from voidly_assets.settings import load_settings
from voidly_assets.store import Store
from voidly_assets.tables import evidence, tables_in
from voidly_assets.tables.incidents import ANOMALIES, INCIDENTS
from voidly_assets_tests.detection.worlds import GMB, GRP, Plain, day
from voidly_assets_tests.support import scratch_run

ATOM = "{http://www.w3.org/2005/Atom}"


@dataclass
class Newsroom:
    data: Path
    world: Plain = field(default_factory=lambda: Plain(days=100))
    simulated: bool = False

    @property
    def run(self):
        return replace(scratch_run(self.data, simulated=self.simulated), settings=load_settings(self.data))

    def block(self, first, last, country=0, series=GRP):
        self.world.rate[first : last + 1, series, country] = 0.8

    def on(self, number, today=None):
        run, tables = self.run, self.world.tables()
        tables = {name: rows[rows["day"] <= day(number)] for name, rows in tables.items()}
        tables["as_of"] = pd.DataFrame({"as_of": [day(number)], "today": [day(today or number)]})
        for table in tables_in(evidence):
            if table.name in tables or not run.store.files(table):
                run.store.write(table, table.conform(tables.get(table.name, pd.DataFrame())))
        record_day(run.store, OfficialDay(day(number).date(), "ooni", True))
        incidents.run(run)
        return incident_alerts.run(run)

    @property
    def feed(self):
        return ElementTree.parse(self.data / "published" / "feed.xml").getroot()


@pytest.fixture
def room(tmp_path):
    return Newsroom(tmp_path)


def test_a_new_incident_is_sent_once_and_history_and_anomalies_never(room, hook):
    room.block(36, 44, country=1)
    room.block(50, 60)
    room.block(50, 60, country=2, series=GMB)
    room.on(40)
    assert list(room.run.store.read(INCIDENTS)["country"]) == ["BR"] and not hook.messages
    for number in (52, 52, 70):
        room.on(number)
    assert list(room.run.store.read(ANOMALIES)["country"]) == ["DE"]
    (message,) = hook.messages
    assert message["title"].startswith("Namibia: ") and "started on 2020-02-20" in message["message"]


def test_an_incident_that_changes_its_id_is_no_news_but_the_next_one_is(room, hook):
    room.on(40)
    room.block(50, 60)
    room.on(51)
    (before,) = room.run.store.read(INCIDENTS)["incident_id"]
    room.world.rate[50:54] = 0.02
    room.on(56)
    assert list(room.run.store.read(INCIDENTS)["incident_id"]) not in ([], [before])
    assert len(hook.messages) == 1
    room.block(80, 85)
    room.on(82)
    assert len(hook.messages) == 2


def test_late_evidence_of_an_old_incident_is_history(room, hook):
    room.on(80)
    room.block(40, 44)
    room.on(81)
    assert len(room.run.store.read(INCIDENTS)) == 1 and not hook.messages


@pytest.mark.parametrize("state", ["down", "silent", "dripping"])
def test_a_dead_endpoint_gets_its_alerts_later_and_holds_up_no_other(room, hook, other_hook, state):
    (room.data / "voidly.toml").write_text(f'[alerts]\nurls = ["{other_hook.url}"]\ntimeout_seconds = 2')
    room.on(40)
    room.block(50, 60)
    room.block(50, 60, country=1)
    hook.state, started = state, time.monotonic()
    finding = room.on(52).findings[DELIVERED.name]
    assert time.monotonic() - started < 30
    assert finding.detail == f"address 1 of {URLS_VARIABLE} did not answer, or refused; alerts kept for it: 2"
    assert (hook.requests, len(other_hook.messages)) == (1, 2)
    hook.state = "up"
    assert check_on(room.data, day(52).date()) == []
    assert hook.messages == other_hook.messages and len(hook.messages) == 2


def test_a_reply_without_end_does_not_keep_the_process_alive(hook):
    hook.state = "dripping"
    code = (
        f"from voidly_assets.alerts.endpoints import Endpoint; Endpoint({hook.url!r}, '').send('a', 'b', 2)"
    )
    subprocess.run([sys.executable, "-c", code], timeout=40, check=True)
    assert hook.requests == 1


def test_a_new_address_gets_no_past_alerts(room, hook, other_hook):
    room.on(40)
    room.block(50, 60)
    room.on(52)
    (room.data / "voidly.toml").write_text(f'[alerts]\nurls = ["{other_hook.url}", "{hook.url}"]')
    room.block(54, 60, country=1)
    room.on(56)
    assert len(hook.titles) == 2 and other_hook.titles == hook.titles[1:]


def test_no_address_is_logged_or_shown_even_if_it_is_wrong(room, hook, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    (room.data / "voidly.toml").write_text(f'[alerts]\nurls = ["nonsense://{hook.secret}"]')
    room.on(40)
    room.block(50, 60)
    hook.state = "down"
    summary = room.on(52)
    assert "address 1 of alerts.urls is not a URL that Apprise knows" in str(summary)
    assert hook.secret not in f"{summary}{caplog.text}{capfd.readouterr()}{room.run}"
    (room.data / "voidly.toml").write_text(f'[alerts]\nurls = "{hook.url}"')
    with pytest.raises(InputError, match="must be a list") as refusal:
        load_settings(room.data)
    assert hook.secret not in str(refusal.value)


def test_the_feed_is_atom_that_keeps_text_as_text_and_says_what_is_simulated(room, hook):
    room.simulated = True
    room.block(50, 60, series=GMB)
    room.on(52)
    assert [room.feed.find(ATOM + tag) is not None for tag in ("updated", "entry")] == [True, False]
    record_review(room.run, "NA", "confirmed", "<script>a & b</script>\x0b]]>")
    room.on(52)
    (entry,) = room.feed.findall(f"{ATOM}entry")
    for part in (room.feed, entry):
        assert part.findtext(f"{ATOM}id").startswith("urn:uuid:")
        assert part.findtext(f"{ATOM}title").startswith("[Simulated] ")
        assert pd.Timestamp(part.findtext(f"{ATOM}updated")).tzname() == "UTC"
    assert room.feed.findtext(f"{ATOM}author/{ATOM}name")
    assert "<script>a & b</script> ]]>" in entry.findtext(f"{ATOM}content")
    assert hook.titles == [entry.findtext(f"{ATOM}title")]


def test_a_trial_never_alerts(room, hook):
    room.on(40)
    trial = replace(room.run, store=Store(room.data, room.data / "trials" / "one"))
    assert incident_alerts.run(trial).skipped == "a trial never alerts"
    assert not trial.store.work.exists()


def test_stale_evidence_is_told_once_a_spell_with_or_without_a_run(room, hook):
    room.on(40)
    check_on(room.data, day(43).date())
    assert not hook.messages
    check_on(room.data, day(44).date())
    check_on(room.data, day(45).date())
    room.on(41, today=46)
    room.on(50)
    room.on(50, today=60)
    assert hook.titles == ["No new evidence since 2020-02-10", "No new evidence since 2020-02-20"]


def test_a_first_run_on_an_archive_is_not_told_that_it_is_old(room, hook):
    room.on(40, today=900)
    check_on(room.data, day(901).date())
    assert not hook.messages
