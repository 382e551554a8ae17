"""OONI's counts."""

from voidly_assets.evidence.counts import COUNTS
from voidly_assets.evidence.ooni import read_ooni
from voidly_assets.evidence.readers import Reader
from voidly_assets.live.ooni import series
from voidly_assets.live.series import Fetcher
from voidly_assets.sources.declaration import Source, credits_of

SOURCE = Source(
    "OONI aggregation exports",
    Reader(COUNTS, read_ooni),
    fetchers=(Fetcher("ooni", "https://api.ooni.io", series),),
    credits=credits_of("ooni"),
)
