"""Censored Planet's remote scans."""

from voidly_assets.evidence.censored_planet import read_censored_planet
from voidly_assets.evidence.counts import COUNTS
from voidly_assets.evidence.readers import Reader
from voidly_assets.live.censored_planet import series
from voidly_assets.live.series import Fetcher
from voidly_assets.sources.declaration import Source, credits_of

SOURCE = Source(
    "Censored Planet dashboard replies and Hyperquack results",
    Reader(COUNTS, read_censored_planet),
    fetchers=(Fetcher("censored_planet", "https://data.censoredplanet.org", series),),
    credits=credits_of("censored_planet"),
)
