"""Censored Planet's GraphQL dashboard, for the watched domains."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

from voidly_assets.countries import country_code
from voidly_assets.live.client import Client, Refused, Reply
from voidly_assets.live.series import Page, Series, Window, batches
from voidly_assets.settings import Settings

COUNTRIES = "query($range: DateRange!) { interferenceRateByCountry(range: $range) { country } }"
DASHBOARD = """query($filter: FilterDashboard!) {
  dashboard(filter: $filter) { country source date domain subNetwork outcome count unexpectedCount }
}"""
log = logging.getLogger("voidly")


def series(settings: Settings) -> list[Series]:
    live, domains = settings.live, settings.targets.domains
    scope = (*settings.watch.countries, *domains, *live.censored_planet_protocols)
    # Six calendar months are at least 181 days. Scans are weekly.
    return [Series("scans", partial(_scans, settings), live.censored_planet_days, 180, 7, scope=scope)]


def _scans(settings: Settings, client: Client, window: Window) -> Iterator[Page]:
    dates = {"startDate": str(window.first), "endDate": str(window.last)}
    for (code, name), protocol, (batch, domains) in product(
        _country_names(client, dates, settings.watch.countries).items(),
        settings.live.censored_planet_protocols,
        enumerate(batches(settings.targets.domains)),
    ):
        wanted = {**dates, "country": name, "source": protocol, "domains": domains}
        reply = _query(client, DASHBOARD, "dashboard", filter=wanted)
        if reply.field("data", "dashboard"):
            yield Page(f"censored_planet/{window}_{protocol.lower()}{batch}_{code}.json", reply.body)


def _country_names(client: Client, dates: dict[str, str], watched: tuple[str, ...]) -> dict[str, str]:
    """The dashboard answers any spelling but its own with no rows, so ask it how it spells them."""
    field = "interferenceRateByCountry"
    listed = {
        row.get("country") for row in _query(client, COUNTRIES, field, range=dates).field("data", field)
    }
    names = {}
    for name in sorted(filter(None, listed)):
        with suppress(ValueError):
            names[country_code(name)] = name
    if missing := set(watched) - set(names) if watched else listed - set(names.values()):
        log.warning("censored_planet: no country matches %s", ", ".join(sorted(map(str, missing))))
    return {code: name for code, name in names.items() if code in watched or not watched}


def _query(client: Client, query: str, field: str, **variables: Any) -> Reply:
    def check(reply: Reply) -> None:
        # Limits and database failures arrive with a 200, possibly beside partial data.
        if reply.status == 200 and b'"errors":' in reply.body:
            raise reply.error(Refused)
        reply.field("data", field)

    return client.ask("/query", check, "POST", json={"query": query, "variables": variables})
