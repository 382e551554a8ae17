"""Replies that are broken, too large or slow to come: nothing is stored, and earlier data is kept."""

import gzip
import re
from datetime import UTC, datetime, timedelta
from itertools import repeat

import pytest
from pydantic import ValidationError

from voidly_assets.errors import InputError
from voidly_assets.live.checkpoint import checkpoint_file
from voidly_assets.settings.live import LiveSettings
from voidly_assets_tests.live.server import dropped_connection, half_a_body, instead


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("ooni", instead({"msg": "Axis X and Y cannot be the same", "v": 0})),
        ("ooni", half_a_body),
        ("ooni", dropped_connection),
        ("ooni", instead(b"<html>Sign in to this network</html>")),
        ("ooni", instead(b"", 301, Location="/elsewhere")),
        ("censored_planet", instead({"errors": [{"message": "database"}], "data": None})),
        ("ioda", instead({"error": None, "data": []})),
        ("ioda", instead({"error": "bad parameter", "data": None}, 400)),
        ("ioda", instead({"error": None, "data": [[{"no": "until"}]]})),
        ("wikidata", instead(b'{"results": {"bindings": [{"iso": java.util.concurrent.TimeoutException')),
        ("caida", instead(b"Service Unavailable", 503)),
    ],
)
def test_a_bad_reply_is_a_failed_fetch(upstream, source, fault):
    assert upstream.fetch(source, history_days=1).state == "complete"
    earlier = upstream.files()
    upstream[source].inject(repeat(fault))
    done = upstream.fetch(source, days_later=7, until="2025-12-31", attempts=2)
    assert done.state == "failed"
    assert upstream.files() == earlier != {}


def test_replies_are_saved_unchanged(upstream):
    body = b'{ "results" : {"bindings":[ {"iso": {"value": "NA"}} ]} }\r\n'
    upstream["wikidata"].inject([instead(body)])
    upstream.fetch("wikidata", contact="me@example.org")
    assert next(iter(upstream.files().values())) == body
    assert re.fullmatch(
        r"voidly-assets/\S+ \(me@example.org\) httpx/\S+", upstream["wikidata"].requests[0].agent
    )


@pytest.mark.parametrize(
    "fault",
    [
        instead(b"{}", Content_Length=10**12),
        instead(gzip.compress(b" " * 2_000_000), Content_Encoding="gzip"),
    ],
)
def test_a_reply_over_the_limit_is_refused_at_once(upstream, fault):
    upstream.sections = {"watch": {"countries": ["IR"]}}
    upstream["wikidata"].inject([fault])
    assert "over 1 MB" in upstream.fetch("wikidata", max_reply_megabytes=1).detail
    assert (len(upstream["wikidata"].requests), upstream.files()) == (1, {})


def test_a_short_retry_after_is_waited_out(upstream):
    upstream["wikidata"].inject([instead(b"", 429, Retry_After=1)])
    started = datetime.now(UTC)
    assert upstream.fetch("wikidata").state == "complete"
    assert datetime.now(UTC) - started >= timedelta(seconds=1)


@pytest.mark.parametrize("header", ["7200", "Thu, 01 Jan 2026 08:00:00 GMT"], ids=["seconds", "date"])
def test_a_long_retry_after_binds_later_runs_too(upstream, header):
    upstream["wikidata"].inject([instead(b"", 429, Retry_After=header, Date="Thu, 01 Jan 2026 06:00:00 GMT")])
    assert upstream.fetch("wikidata").state == "paused"
    assert upstream.fetch("wikidata", days_later=1 / 24).state == "paused"
    assert upstream["wikidata"].requests == []
    assert upstream.fetch("wikidata", days_later=3 / 24).state == "complete"


def test_a_damaged_checkpoint_is_named(upstream):
    upstream.fetch("wikidata")
    checkpoint_file(upstream.fetched, "wikidata").write_text("{")
    with pytest.raises(InputError, match=r"wikidata\.json is damaged"):
        upstream.fetch("wikidata")


@pytest.mark.parametrize(
    "wrong", [{"ooni_url": "127.0.0.1"}, {"since": "2025-02-01", "until": "2025-01-01"}, {"contact": "a\nb"}]
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(ValidationError):
        LiveSettings.model_validate(wrong)
