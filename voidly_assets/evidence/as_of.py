"""The last complete day of evidence."""

from datetime import date
from statistics import median

from duckdb import DuckDBPyRelation

from voidly_assets.database import connect
from voidly_assets.evidence.ooni import OONI
from voidly_assets.evidence.overlaps import current
from voidly_assets.evidence.sql import literal
from voidly_assets.evidence.totals import COUNTS_FOR_COUNTRY, UNFILTERED, country_days

USUAL_REACH_DAYS = 365
USUAL_VOLUME_DAYS = 14


def last_complete_day(rows: DuckDBPyRelation, source: str, share: float, limit: date) -> date | None:
    """Judged on the watched source's country totals, else on anyone's, else on any count at all."""
    totals = f"{UNFILTERED} AND {COUNTS_FOR_COUNTRY}"
    watched = f"source = {literal(source)} AND {totals}"
    for wanted in (f"{watched} AND (test IS NOT NULL OR source != '{OONI}')", watched, totals, "true"):
        judged = rows.filter(f"day <= '{limit}' AND {wanted}")
        if days := _days_most_countries_reach(judged, share):
            recent = days[-USUAL_VOLUME_DAYS - 1 :]
            within = judged.filter(f"day BETWEEN '{recent[0]}' AND '{recent[-1]}'")
            counts = current(connect().from_arrow(within.to_arrow_table()), recent[-1])
            volumes = country_days(counts, 1).aggregate("day, sum(measured)")
            *earlier, last = [volume for _, volume in sorted(volumes.fetchall())] or [0]
            # Only the very last day can have been exported before it ended; a longer slump is news.
            return days[-2] if earlier and last < share * median(earlier) else days[-1]
    return None


def _days_most_countries_reach(rows: DuckDBPyRelation, share: float) -> list[date]:
    """All days, less any at the end that only a stray file reaches."""
    reach = sorted(rows.project("day, country").distinct().aggregate("day, count(*)").fetchall())
    while len(reach) > 1 and reach[-1][1] < share * median(n for _, n in reach[-USUAL_REACH_DAYS - 1 : -1]):
        reach.pop()
    return [day for day, _ in reach]
