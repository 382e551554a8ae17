"""All the sources on loopback, with settings that point at them and nowhere else."""

import json
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from voidly_assets.live.fetch import fetch
from voidly_assets.settings import Settings
from voidly_assets.settings.demo import DemoSettings
from voidly_assets.simulate.world import simulate
from voidly_assets.sources import FETCHERS
from voidly_assets_tests.live.server import serving
from voidly_assets_tests.live.services import SERVICES

NOW = datetime(2026, 1, 1, 6, tzinfo=UTC)


class Upstream:
    def __init__(self, world, data, stack):
        self.servers = {name: stack.enter_context(serving(make(world))) for name, make in SERVICES.items()}
        assert set(self.servers) == set(FETCHERS), "a fetcher without a server here would ask the real one"
        self.data = data
        self.fetched = data / "fetched"
        self.sections = {"watch": {"countries": world.countries}}
        self.live = {f"{name}_url": server.url for name, server in self.servers.items()}
        self.live |= {"history_days": 3, "hourly_days": 2, "asn_days": 1, "retry_seconds": 0}

    def __getitem__(self, source):
        return self.servers[source]

    def settings(self, **live):
        return Settings.model_validate({**self.sections, "live": self.live | live})

    def fetch(self, source, days_later=0, **live):
        self[source].requests.clear()
        return fetch(FETCHERS[source], self.settings(**live), self.fetched, NOW + timedelta(days_later))

    def files(self, pattern="*"):
        found = sorted(path for path in self.fetched.glob(f"[a-z]*/**/{pattern}") if path.is_file())
        return {str(path.relative_to(self.fetched)): path.read_bytes() for path in found}

    def rows(self, pattern, key):
        return [row for body in self.files(pattern).values() for row in json.loads(body)[key]]


@pytest.fixture(scope="session")
def world():
    return simulate(DemoSettings(countries=4, days=60, hourly_days=10, networks=0))


@pytest.fixture
def upstream(world, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as stack:
        yield Upstream(world, tmp_path / "live", stack)
