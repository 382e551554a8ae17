"""Order, quota, windows and refetching, against OONI's rules."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import chain, repeat

from voidly_assets.live.fetch import fetch
from voidly_assets.simulate.ooni import TIME
from voidly_assets_tests.live.conftest import NOW
from voidly_assets_tests.live.server import instead


def asked(upstream, axis=None, grain="day"):
    queries = [request.query for request in upstream["ooni"].requests if request.query]
    return [
        (query["since"], query["until"])
        for query in queries
        if axis is None or (query["axis_y"], query["time_grain"]) == (axis, grain)
    ]


def spans(upstream):
    return [(date.fromisoformat(b) - date.fromisoformat(a)).days for a, b in asked(upstream, TIME)]


def test_the_main_forecast_comes_first_and_newest_first_and_today_never(upstream):
    done = upstream.fetch("ooni", history_days=2)
    order = [(r.query["axis_y"], r.query["since"][-2:]) for r in upstream["ooni"].requests if r.query]
    assert order == [
        (TIME, "30"),
        (TIME, "30"),
        *[(axis, day) for day in ("31", "30") for axis in ("category_code", "test_name")],
        *[(axis, day) for day in ("31", "30") for axis in ("domain", "blocking_type")],
        ("probe_asn", "31"),
    ]
    assert max(until for _, until in asked(upstream)) == "2026-01-01"
    assert (done.state, sum(done.remaining.values())) == ("complete", 0)


def test_a_spent_quota_stops_before_any_429_and_the_next_run_resumes(upstream):
    upstream["ooni"].service.quota = 4
    paused, before = upstream.fetch("ooni"), asked(upstream)
    assert (paused.state, len(before)) == ("paused", 4)
    assert [paused.remaining[name] for name in ("totals", "category_code", "test_name")] == [0, 2, 2]

    assert upstream.fetch("ooni").detail == "the quota is spent (HTTP 429)"
    assert len(upstream["ooni"].requests) == 1

    upstream["ooni"].service.quota = 4000
    assert upstream.fetch("ooni").state == "complete"
    assert len(before) + len(asked(upstream)) == 1 + 1 + 4 * 3 + 1


def test_a_window_over_the_row_cap_is_halved_until_it_fits(upstream, world):
    upstream["ooni"].service.row_cap = 4 * 24 * 2
    assert upstream.fetch("ooni", hourly_days=7).state == "complete"
    hours = upstream.rows("hours_*", "result")
    assert sum(row["measurement_count"] for row in hours) == world.hours.counts[:, -7:].sum()


def test_a_shrunk_window_is_remembered_so_timeouts_cannot_eat_every_quota(upstream):
    service, tried = upstream["ooni"].service, []
    service.seconds_per_day = 1
    for _ in range(3):
        service.quota = 3000
        upstream.fetch("ooni", history_days=60)
        tried += spans(upstream)
    assert tried == [60, 30, 15, 7, 7, 7]  # two timeouts, then a slow reply


def test_windows_grow_back_once_replies_are_quick(upstream):
    upstream["ooni"].inject([instead({"detail": "Database query error"}, 400)] * 3)
    upstream["ooni"].service.quota = 3
    upstream.fetch("ooni", history_days=8)
    upstream["ooni"].service.quota = 4
    upstream.fetch("ooni", history_days=8)
    upstream["ooni"].service.quota = 4000
    assert spans(upstream) == [1, 2, 4, 1]


def test_a_day_that_is_always_refused_does_not_hold_up_the_rest(upstream):
    upstream["ooni"].inject([None, None, None, instead({"detail": "Database query error"}, 400)])
    done = upstream.fetch("ooni")
    assert done.state == "failed"
    assert done.detail.startswith("category_code, 2025-12-31 to 2025-12-31: HTTP 400")
    assert {name: days for name, days in done.remaining.items() if days} == {"category_code": 1}
    upstream.fetch("ooni")
    assert asked(upstream) == [("2025-12-31", "2026-01-01")]


def test_a_bad_parameter_is_neither_retried_nor_halved(upstream):
    upstream["ooni"].inject(repeat(instead({"msg": "Invalid axis name", "v": 0}, 400)))
    assert "Invalid axis name" in upstream.fetch("ooni").detail
    assert spans(upstream) == [3]


def test_days_whose_totals_failed_get_no_finer_slicing_either(upstream):
    upstream["ooni"].inject([instead(b"", 500)])
    assert upstream.fetch("ooni", attempts=1).state == "failed"
    assert list(upstream.files()) == ["incidents/ooni_findings.json"]


def test_recent_days_are_fetched_again_daily_and_older_ones_monthly(upstream):
    def totals_asked(days_later):
        upstream["ooni"].service.quota = 1
        upstream.fetch("ooni", days_later, since=date(2025, 12, 1), until=date(2025, 12, 31))
        return asked(upstream, TIME)

    assert totals_asked(0) == [("2025-12-01", "2026-01-01")]
    assert totals_asked(0) == []
    assert totals_asked(1) == [("2025-12-26", "2026-01-01")]
    assert totals_asked(10) == [("2025-12-27", "2026-01-01")]
    assert totals_asked(11) == []
    assert totals_asked(100) == [("2025-12-01", "2026-01-01")]
    assert totals_asked(200) == []


def test_new_domains_refetch_only_the_domain_series(upstream):
    upstream.fetch("ooni")
    upstream.sections["targets"] = {"domains": ["twitter.com"]}
    upstream.fetch("ooni")
    assert [request.query["domain"] for request in upstream["ooni"].requests] == ["twitter.com"] * 3


def test_days_without_measurements_store_nothing_and_are_not_asked_for_again(upstream):
    before_the_world = {"since": date(2020, 1, 1), "until": date(2020, 1, 2)}
    assert upstream.fetch("ooni", **before_the_world).state == "complete"
    assert list(upstream.files()) == ["incidents/ooni_findings.json"]
    upstream.fetch("ooni", **before_the_world)
    assert upstream["ooni"].requests == []


def test_a_source_that_goes_down_midway_keeps_what_it_gave(upstream):
    upstream["ooni"].inject(chain([None], repeat(instead(b"Bad Gateway", 502))))
    done = upstream.fetch("ooni")
    assert (done.state, done.newest_day) == ("failed", date(2025, 12, 31))
    assert len(upstream.files()) == 1
    assert len(upstream["ooni"].requests) == 1 + 3 * 4  # it gives up after three windows of four tries


def test_two_runs_at_once_ask_for_each_window_once(upstream):
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(fetch, "ooni", upstream.settings(), upstream.fetched, NOW) for _ in range(2)]
    assert [run.result().state for run in runs] == ["complete", "complete"]
    assert len(asked(upstream)) == 1 + 1 + 4 * 3 + 1
