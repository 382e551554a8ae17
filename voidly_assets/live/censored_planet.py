"""Censored Planet's GraphQL dashboard, for the watched domains."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import product
from typing import Any

from voidly_assets.countries import country_code
from voidly_assets.live.client import Client, Refused, Reply
from voidly_assets.live.series import Page, Series, Window, batches, countries
from voidly_assets.settings import Settings

COUNTRIES = "query($range: DateRange!) { interferenceRateByCountry(range: $range) { country } }"
DASHBOARD = """query($filter: FilterDashboard!) {
  dashboard(filter: $filter) { country source date domain subNetwork outcome count unexpectedCount }
}"""
Names = Callable[[Client, Window], dict[str, str]]
log = logging.getLogger("voidly")


def series(settings: Settings) -> list[Series]:
    live, domains = settings.live, settings.targets.domains
    scope = (*domains, *live.censored_planet_protocols)
    names = cache(partial(_country_names, settings.watch.countries))
    # Six calendar months are at least 181 days. Scans are weekly.
    return [
        Series(
            "scans",
            partial(_scans, settings, code, names),
            live.censored_planet_days,
            longest=180,
            every_days=7,
            scope=scope,
            country=code,
        )
        for code in countries(settings)
    ]


def _scans(settings: Settings, code: str, names: Names, client: Client, window: Window) -> Iterator[Page]:
    if not (name := names(client, window).get(code)):
        return
    batched = enumerate(batches(settings.targets.domains))
    for protocol, (batch, domains) in product(settings.live.censored_planet_protocols, batched):
        wanted = {**_dates(window), "country": name, "source": protocol, "domains": domains}
        reply = _query(client, DASHBOARD, "dashboard", filter=wanted)
        if reply.field("data", "dashboard"):
            yield Page(f"censored_planet/{window}_{protocol.lower()}{batch}_{code}.json", reply.body)


def _dates(window: Window) -> dict[str, str]:
    return {"startDate": str(window.first), "endDate": str(window.last)}


def _country_names(watched: tuple[str, ...], client: Client, window: Window) -> dict[str, str]:
    """The dashboard answers any spelling but its own with no rows, so ask it how it spells them."""
    field = "interferenceRateByCountry"
    listed = {
        row.get("country")
        for row in _query(client, COUNTRIES, field, range=_dates(window)).field("data", field)
    }
    names = {}
    for name in sorted(filter(None, listed)):
        with suppress(ValueError):
            names[country_code(name)] = name
    if missing := set(watched) - set(names) if watched else listed - set(names.values()):
        log.warning("censored_planet: no country matches %s", ", ".join(sorted(map(str, missing))))
    return names


def _query(client: Client, query: str, field: str, **variables: Any) -> Reply:
    def check(reply: Reply) -> None:
        # Limits and database failures arrive with a 200, possibly beside partial data.
        if reply.status == 200 and b'"errors":' in reply.body:
            raise reply.error(Refused)
        reply.field("data", field)

    return client.ask("/query", check, "POST", json={"query": query, "variables": variables})
