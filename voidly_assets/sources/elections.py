"""Election calendars."""

from voidly_assets.evidence.lists import ELECTION_DAYS, read_elections
from voidly_assets.evidence.readers import Reader
from voidly_assets.live.series import Fetcher
from voidly_assets.live.wikidata import series
from voidly_assets.sources.declaration import Loader, Source
from voidly_assets.tables.evidence import ELECTIONS

SOURCE = Source(
    "Election calendars",
    Reader(ELECTION_DAYS, read_elections),
    loaders=(Loader((ELECTIONS,), lambda rows, *_: [rows.project("country, day").distinct().order("ALL")]),),
    fetchers=(Fetcher("wikidata", "https://query.wikidata.org", series),),
)
