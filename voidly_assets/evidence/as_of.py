"""The last complete day of evidence."""

from datetime import date
from statistics import median

from duckdb import ColumnExpression, ConstantExpression, DuckDBPyRelation

from voidly_assets.evidence.totals import country_days

USUAL_REACH_DAYS = 365
USUAL_VOLUME_DAYS = 14


def last_complete_day(evidence: DuckDBPyRelation, source: str, share: float) -> date | None:
    """Judged on the watched source's country totals, else on anyone's, else on any count at all."""
    watched = evidence.filter(ColumnExpression("source") == ConstantExpression(source))
    for rows in (lambda: country_days(watched, 1), lambda: country_days(evidence, 1), lambda: evidence):
        if days := rows().aggregate("day, count(DISTINCT country), sum(measured)").order("day").fetchall():
            return _last_complete(days, share)
    return None


def _last_complete(days: list[tuple[date, int, int]], share: float) -> date:
    # Days that few of the usual countries reach come from a stray file.
    while len(days) > 1 and days[-1][1] < share * median(d[1] for d in days[-USUAL_REACH_DAYS - 1 : -1]):
        days.pop()
    # Only the very last day can have been exported before it ended; a longer slump is news.
    if len(days) > 1 and days[-1][2] < share * median(d[2] for d in days[-USUAL_VOLUME_DAYS - 1 : -1]):
        days.pop()
    return days[-1][0]
