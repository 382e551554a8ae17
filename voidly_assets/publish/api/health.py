"""Whether what is published is fresh, and the feed of alerts."""

from datetime import UTC, date, datetime, timedelta
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from voidly_assets.publish import names
from voidly_assets.publish.api.published import Published
from voidly_assets.publish.folder import Document

router = APIRouter(tags=["alerts"])


class Health(BaseModel):
    status: Literal["ok", "stale"] = Field(description="`ok` if both parts are fresh")
    simulated: bool = Field(description="If true, the figures say nothing about the world")
    stale_days: int | None = Field(description="The greatest fresh age; null where age means nothing")
    evidence: Document = Field(description="The last day read: `as_of`, `age_days` and `fresh`")
    publication: Document = Field(description="The same for the last day published")


def health_on(yesterday: date, evidence: Document, publication: Document) -> Document:
    """Simulated data and yearly lists have no `stale_days`: there, publishing need only keep up."""
    limit, reached = evidence["stale_days"], date.fromisoformat(evidence["as_of"])
    oldest_fresh = reached if limit is None else yesterday - timedelta(days=limit)
    parts = {
        name: {"as_of": str(day), "age_days": (yesterday - day).days, "fresh": day >= oldest_fresh}
        for name, day in (("evidence", reached), ("publication", date.fromisoformat(publication["as_of"])))
    }
    status = "ok" if all(part["fresh"] for part in parts.values()) else "stale"
    return {"status": status, "simulated": evidence["simulated"], "stale_days": limit, **parts}


@router.get("/health", response_model=Health)
def health(published: Published) -> JSONResponse:
    """Whether the publication and its evidence are fresh: 200 if both are, else 503."""
    yesterday = datetime.now(UTC).date() - timedelta(days=1)
    found = health_on(yesterday, published.read(names.FRESHNESS), published.read(names.FORECASTS))
    return JSONResponse(found, 200 if found["status"] == "ok" else 503, {"Cache-Control": "no-store"})


@router.get(f"/{names.FEED}", include_in_schema=False)
def feed(published: Published) -> Response:
    """The newest alerts, as an Atom feed."""
    return Response(published.path(names.FEED).read_bytes(), media_type="application/atom+xml")
