"""IODA's hourly connectivity signals and its outage events."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import partial

from voidly_assets.live.client import Client, Refused, Reply, Transient
from voidly_assets.live.series import Page, Series, Window, batches, countries
from voidly_assets.settings import Settings

# Not `gtr-norm`: it is scaled by the maximum of the window asked for, which leaks the future.
SIGNALS = ("bgp", "ping-slash24", "merit-nt")
HOUR = 3600
PAGE_SIZE = 500
MOST_PAGES = 100


def series(settings: Settings) -> list[Series]:
    days, codes = settings.live.hourly_days, countries(settings)
    signals = [Series(name, partial(_signal, name, codes), days, 90, scope=codes) for name in SIGNALS]
    return [*signals, Series("events", partial(_events, codes), days, 90, scope=codes)]


def _signal(name: str, codes: Sequence[str], client: Client, window: Window) -> Iterator[Page]:
    until = _epoch(window.stop)
    for batch in batches(codes):
        start = _epoch(window.first)
        while start < until:
            params = {"from": start, "until": until, "datasource": name, "maxPoints": (until - start) // HOUR}
            reply = client.ask(f"/signals/raw/country/{','.join(batch)}", _ends, params=params)
            if ends := _ends(reply):
                yield Page(f"ioda/{name}_{batch[0]}-{batch[-1]}_{start}_{until}.json", reply.body)
            # A series can stop early at a storage boundary: go on from there.
            start = min((hour for end in ends if (hour := end - end % HOUR) > start), default=until)


def _ends(reply: Reply) -> list[int]:
    """Where each series in the reply stops. No data is `[[]]`; a bare `[]` is a backend failure."""
    with suppress(LookupError, TypeError, ValueError):
        if entities := reply.field("data"):
            return [int(found["until"]) for entity in entities for found in entity]
    raise reply.error(Transient)


def _events(codes: Sequence[str], client: Client, window: Window) -> Iterator[Page]:
    params = {"from": _epoch(window.first), "until": _epoch(window.stop) - 1, "limit": PAGE_SIZE}
    for page in range(MOST_PAGES):
        query = {**params, "entityType": "country", "entityCode": ",".join(codes), "page": page}
        reply = client.ask("/outages/events", lambda reply: reply.field("data"), params=query)
        if events := reply.field("data"):
            yield Page(f"ioda/events_{window}_{page}.json", reply.body)
        # Nothing says that a reply was cut at the limit, so only a short page is the last.
        if len(events) < PAGE_SIZE:
            return
    raise Refused(f"over {MOST_PAGES} pages of events")


def _epoch(day: date) -> int:
    return int(datetime.combine(day, time(), UTC).timestamp())
