"""A range from the Launchpad reaches the fetchers."""

from dataclasses import replace

import pytest

from voidly_assets.definitions.live import LiveSources
from voidly_assets.errors import InputError
from voidly_assets.pipeline.live import STEPS
from voidly_assets_tests.support import scratch_run


@pytest.fixture
def run(upstream):
    return replace(scratch_run(upstream.data, live=True), settings=upstream.settings())


def test_a_backfill_asks_for_its_range_and_sources_only(upstream, run):
    backfill = LiveSources(since="2025-11-10", until="2025-11-11", sources=["ooni"]).applied_to(run)
    for step in STEPS:
        step.run(backfill)
    assert {row["measurement_start_day"] for row in upstream.rows("days_*", "result")} == {
        "2025-11-10",
        "2025-11-11",
    }
    assert [name for name, server in upstream.servers.items() if server.requests] == ["ooni"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"since": "last week"}, "sources.since"),
        ({"since": "2025-02-01", "until": "2025-01-01"}, "is after until"),
        ({"sources": ["thor"]}, "'ooni'"),
    ],
)
def test_a_wrong_range_is_named(run, config, message):
    with pytest.raises(InputError, match=message):
        LiveSources(**config).applied_to(run)


def test_a_backfill_never_makes_a_folder_live(run):
    offline = replace(run, live=False)
    assert LiveSources().applied_to(offline) is offline
    with pytest.raises(InputError, match="--live"):
        LiveSources(since="2025-01-01").applied_to(offline)
