"""Hours and weeks of scheduled fetches on a simulated clock, against servers that are slow or time out."""

import logging
from collections import Counter
from datetime import timedelta
from itertools import pairwise

import pytest

from voidly_assets.live.clock import Clock
from voidly_assets.live.fetch import fetch
from voidly_assets.live.ooni import FORECAST_DAYS
from voidly_assets.sources import FETCHERS
from voidly_assets_tests.live.conftest import NOW
from voidly_assets_tests.live.server import Answer, instead

HOUR = timedelta(hours=1)


class SimulatedClock(Clock):
    def __init__(self):
        self.time = NOW

    def now(self):
        return self.time

    def sleep_until(self, moment):
        self.time = max(self.time, moment)


class MovingQuota:
    """OONI with 40 seconds of server time, each charge expiring an hour after it was made."""

    def __init__(self, service, clock):
        self.service, self.clock, self.charges = service, clock, []
        service.seconds_per_day = 0.26
        service.rows = {axis: rows[-50:] for axis, rows in service.rows.items()}

    def __call__(self, request):
        before = 4000 - sum(cost for at, cost in self.charges if at + HOUR > self.clock.time)
        self.service.quota = before
        answer = self.service(request)
        cost = before - self.service.quota
        self.clock.time += timedelta(seconds=cost / 100 + 0.1)
        self.charges.append((self.clock.time, cost))
        return answer


@pytest.fixture
def clock(upstream):
    clock = SimulatedClock()
    upstream["ooni"].service = MovingQuota(upstream["ooni"].service, clock)
    return clock


def hourly(upstream, clock, source, hours, **live):
    """Each run's checkpoint and requests."""
    for hour in range(hours):
        clock.sleep_until(NOW + hour * HOUR)
        upstream[source].requests.clear()
        done = fetch(FETCHERS[source], upstream.settings(**live), upstream.fetched, clock.now(), clock)
        yield done, list(upstream[source].requests)


def test_the_first_run_waits_for_the_days_that_a_forecast_needs(upstream, clock, caplog):
    caplog.set_level(logging.INFO, "voidly")
    ((done, _),) = hourly(upstream, clock, "ooni", 1, history_days=1100)
    assert (done.state, 1100 - done.remaining["totals"] >= FORECAST_DAYS) == ("paused", True)
    assert HOUR < clock.now() - NOW < 2 * HOUR
    assert "waiting for the quota until 07:00 UTC; days to fetch: totals 920" in caplog.text


@pytest.mark.slow
def test_a_day_of_hourly_runs_uses_nearly_every_hours_quota(upstream, clock):
    runs = list(hourly(upstream, clock, "ooni", 24, history_days=1100, hourly_days=56, first_run_minutes=0))
    fetched = [0, *(sum(len(series.fetched_on) for series in done.series.values()) for done, _ in runs)]
    gains = [after - before for before, after in pairwise(fetched)]
    assert sum(gain >= 150 for gain in gains) >= 22
    assert runs[7][0].remaining["totals"] == runs[7][0].remaining["hours"] == 0


@pytest.mark.parametrize(("source", "slow"), [("wikidata", '"IR"'), ("censored_planet", "'Iran'")])
def test_a_country_that_always_times_out_costs_only_itself(upstream, world, source, slow):
    service = upstream[source].service
    upstream[source].service = lambda r: Answer(b"", 504) if slow in f"{r.query}{r.json}" else service(r)
    runs = list(hourly(upstream, SimulatedClock(), source, 24, censored_planet_days=60))
    first, _ = runs[0]
    assert {key[-2:] for key, s in first.series.items() if s.fetched_on} == set(world.countries) - {"IR"}
    assert all(done.state == "failed" and " IR, " in done.detail for done, _ in runs)
    later = Counter(str(r) for _, requests in runs[1:] for r in requests)
    assert 3 <= sum(bool(requests) for _, requests in runs[1:]) <= 6
    assert max(later.values()) <= 6

    upstream[source].service = service
    assert upstream.fetch(source, days_later=2, censored_planet_days=60).state == "complete"


def test_a_timeout_shrinks_the_window(upstream):
    upstream["censored_planet"].inject([None, instead(b"", 504)])
    assert upstream.fetch("censored_planet", censored_planet_days=60).state == "complete"
    assert any(name.startswith("censored_planet/2025-12-02_2025-12-31") for name in upstream.files())


def test_censored_planet_is_asked_once_a_week(upstream):
    asked = []
    for day in range(43):
        upstream.fetch("censored_planet", day, censored_planet_days=60)
        asked += [day] if upstream["censored_planet"].requests else []
    assert asked == [0, 7, 14, 21, 28, 35, 42]
