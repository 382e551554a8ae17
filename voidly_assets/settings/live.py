"""The live fetchers."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    HttpUrl,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from voidly_assets.settings.section import Section

Source = Literal["ooni", "censored_planet", "ioda", "caida", "wikidata"]
BaseUrl = Annotated[str, AfterValidator(lambda url: str(HttpUrl(url)).rstrip("/"))]


class LiveSettings(Section):
    sources: tuple[Source, ...] = ("ooni", "censored_planet", "ioda", "caida", "wikidata")
    """The sources to fetch."""
    ooni_url: BaseUrl = "https://api.ooni.io"
    """Base of OONI's API, for counts and Findings."""
    censored_planet_url: BaseUrl = "https://data.censoredplanet.org"
    """Base of Censored Planet's GraphQL API."""
    ioda_url: BaseUrl = "https://api.ioda.inetintel.cc.gatech.edu/v2"
    """Base of IODA's API."""
    caida_url: BaseUrl = "https://publicdata.caida.org/datasets"
    """Folder that holds CAIDA's public datasets."""
    wikidata_url: BaseUrl = "https://query.wikidata.org"
    """Base of Wikidata's query service."""
    contact: str = Field(default="", pattern="^[ -~]*$")
    """Your e-mail or web address, sent in the User-Agent, as Wikidata asks."""

    since: date | None = None
    """First day to fetch. By default each series goes back as far as its own setting says."""
    until: date | None = None
    """Last day to fetch, inclusive. By default the as-of day, and never later than yesterday."""
    history_days: PositiveInt = 1100
    """Days of daily OONI counts."""
    hourly_days: PositiveInt = 56
    """Days of hourly OONI counts, and of IODA's signals and events."""
    asn_days: PositiveInt = 180
    """Days of OONI counts per network."""
    censored_planet_days: PositiveInt = 360
    """Days of Censored Planet scans."""
    censored_planet_protocols: tuple[Literal["HTTPS", "HTTP", "ECHO", "DISCARD", "DNS"], ...] = ("HTTPS",)
    """Scans to fetch; each costs a request per country and window."""
    refetch_days: NonNegativeInt = 7
    """A day is fetched again daily until it is this old, since uploads arrive late."""
    settle_days: NonNegativeInt = 90
    """And then monthly until it is this old."""
    stale_days: PositiveInt = 10
    """Age of a source's newest fetched day beyond which it fails its check."""

    attempts: PositiveInt = 4
    """Tries for a request that meets a network error, a server error or a broken reply."""
    retry_seconds: NonNegativeFloat = 2.0
    """Pause before the second try; it doubles each time."""
    max_wait_seconds: NonNegativeFloat = 120.0
    """Longest `Retry-After` that is waited out. A longer one pauses the source until a later run."""
    quota_wait_minutes: NonNegativeFloat = 15.0
    """How long a run waits for the quota that the run before it spent."""
    first_run_minutes: NonNegativeFloat = 130.0
    """How long the first run may go on waiting for OONI's quota, until it has the days for a forecast."""
    max_failures: PositiveInt = 3
    """Failed windows in a row after which a source is left until the next run."""
    timeout_seconds: PositiveFloat = 120.0
    """Time allowed for one reply."""
    slow_query_seconds: PositiveFloat = 15.0
    """OONI server time at which the next window is halved; OONI gives up at 30."""
    max_reply_megabytes: PositiveFloat = 200.0
    """Largest reply, after decompression."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"since ({self.since}) is after until ({self.until})")
        return self
