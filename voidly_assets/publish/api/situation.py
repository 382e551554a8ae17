"""What is blocked, what has started, and where a shutdown may start."""

from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from voidly_assets.publish import names
from voidly_assets.publish.api import fields
from voidly_assets.publish.api.published import (
    CountryCode,
    CountryFilter,
    Format,
    Published,
    country_filter,
    country_in,
    listing,
    stamp,
)
from voidly_assets.publish.api.replies import problems
from voidly_assets.publish.folder import Document
from voidly_assets.publish.report.briefing import Briefing
from voidly_assets.publish.report.datasets import country_rows
from voidly_assets.tables.incidents import CONFIRMED, LIKELY

router = APIRouter(prefix="/v1", tags=["Countries"])
COUNTED = (LIKELY, CONFIRMED)


@router.get("/countries", response_model=fields.Countries, responses=problems(csv=True))
def countries(published: Published, format: Format = "json") -> Document | Response:
    """What is blocked in every country, with the most blocking first. `unknown` does not mean open."""
    situation = published.read(names.SITUATION)
    return listing(stamp(situation), "countries", country_rows(situation["countries"].values()), format)


@router.get("/countries/{cc}", response_model=fields.Country, responses=problems(404))
def country(cc: CountryCode, published: Published) -> Document:
    """What is blocked in one country, what has happened there, and its place on the watchlist."""
    situation = published.read(names.SITUATION)
    entry = country_in(situation, cc)
    own = [i for i in situation["incidents"] if i["country"] == entry["country"] and not i["hindsight"]]
    return {
        **stamp(situation),
        **entry,
        "incidents": [incident for incident in own if incident["grade"] in COUNTED],
        "anomalies": [incident for incident in own if incident["grade"] not in COUNTED],
        "watchlist": next((r for r in situation["watchlist"] if r["country"] == entry["country"]), None),
    }


@router.get("/incidents", response_model=fields.Incidents, responses=problems(csv=True))
def incidents(
    published: Published,
    country: CountryFilter = None,
    since: Annotated[date | None, Query(description="Only those that started on or after this day")] = None,
    open: Annotated[bool | None, Query(description="Only those that are open, or are not")] = None,
    origin: Annotated[str | None, Query(description="`detected`, or a list's name")] = None,
    grade: Annotated[
        Literal["likely", "confirmed", "unconfirmed", "dismissed"] | None,
        Query(description="Only this grade. `unconfirmed` and `dismissed` give anomalies, not incidents"),
    ] = None,
    hindsight: Annotated[bool, Query(description="Add entries that a list published after `as_of`")] = False,
    format: Format = "json",
) -> Document | Response:
    """Likely and confirmed incidents, detected or listed, newest first."""
    situation = published.read(names.SITUATION)
    wanted = {"country": country_filter(country), "open": open, "origin": origin}
    rows = [
        incident
        for incident in situation["incidents"]
        if incident["grade"] in ((grade,) if grade else COUNTED)
        and incident["start_day"] >= str(since or "")
        and (hindsight or not incident["hindsight"])
        and all(value in (None, incident[name]) for name, value in wanted.items())
    ]
    return listing(stamp(situation), "incidents", rows, format)


@router.get("/watchlist", response_model=fields.Watchlist, responses=problems(csv=True))
def watchlist(
    published: Published,
    limit: Annotated[int | None, Query(ge=1, description="How many countries; by default, all")] = None,
    format: Format = "json",
) -> Document | Response:
    """Each country's chance that a listed shutdown starts in the next 7 days, highest first."""
    situation = published.read(names.SITUATION)
    about = {"notes": Briefing(situation).watchlist_notes, "model": situation["watchlist_model"]}
    return listing(stamp(situation) | about, "watchlist", situation["watchlist"][:limit], format)
