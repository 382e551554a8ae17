"""Shutdown forecasts, ranked and put beside what was known about each country on their day."""

from bisect import bisect_left
from calendar import month_name
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

import pandas as pd

from voidly_assets.features.history import History
from voidly_assets.features.shutdown_list import EXAMS, SCHEDULED, covered_starts, list_end
from voidly_assets.features.shutdowns import ELECTION_SEASON_DAYS
from voidly_assets.features.starts import MIDWEEK, YEAR, YEARS_REMEMBERED
from voidly_assets.tables.watchlist import WATCHLIST

EXAM_DRIFT = timedelta(days=14)
NUMBERS = ("no", "one", "two", "three", "four", "five", "six")
Days = Sequence[date]


def watchlist(history: History, forecasts: pd.DataFrame) -> pd.DataFrame:
    """Rows of `watchlist` from `country`, `day`, `p` and `model`, for any days up to the as-of day.

    The reasons are facts that were known on each row's day, whichever model gave its chance.
    """
    rows = WATCHLIST.conform(forecasts)
    ends = list_end(history).reindex(rows["day"]).reset_index(drop=True)
    record, exams = _Starts(history.shutdowns), _Starts(covered_starts(history, EXAMS))
    unscheduled = _Starts(covered_starts(history, other_than=SCHEDULED))
    elections = {code: sorted(days.dt.date) for code, days in history.elections.groupby("country")["day"]}

    def reasons(country: str, day: date, end: date) -> Iterator[str]:
        yield from _elections(elections.get(country, []), day)
        if pd.isna(end):
            yield "no list had been published"
            return
        yield from _exam_seasons(exams.known_on(day, country), day)
        yield from _anniversaries(unscheduled.known_on(day, country), day)
        yield _record(record.known_on(day, country), end)
        yield f"the list ends on {_day_and_month(end)} {end.year}, {_days((day - end).days)} earlier"

    rows = rows.assign(
        rank=rows.groupby("day")["p"].rank(ascending=False, method="min").astype(int),
        reasons=[
            "; ".join(reasons(country, day.date(), end.date()))
            for country, day, end in zip(rows["country"], rows["day"], ends, strict=True)
        ],
        list_age_days=(rows["day"] - ends).dt.days.astype("Int32"),
    )
    return rows.sort_values(["day", "rank", "country"], ignore_index=True)


class _Starts:
    def __init__(self, starts: pd.DataFrame) -> None:
        self.by_country: dict[str, list[tuple[date, date]]] = defaultdict(list)
        for row in starts.sort_values("start_day").itertuples():
            self.by_country[row.country].append((row.start_day.date(), row.known_at.date()))

    def known_on(self, day: date, country: str) -> Days:
        return [start for start, known_at in self.by_country[country] if known_at <= day]


def _elections(elections: Days, day: date) -> Iterator[str]:
    for election in elections:
        if abs((election - day).days) <= ELECTION_SEASON_DAYS:
            yield f"election {'held ' if election < day else ''}on {_day_and_month(election)}"


def _exam_seasons(starts: Days, day: date) -> Iterator[str]:
    midweek = day + timedelta(days=MIDWEEK)
    for year, month in sorted({(d.year, d.month) for d in (midweek - EXAM_DRIFT, midweek + EXAM_DRIFT)}):
        years = sorted({s.year for s in starts if s.month == month and 0 < year - s.year <= YEARS_REMEMBERED})
        if len(years) > 1 and years == list(range(years[0], year)):
            yield f"exam shutdowns in each of the last {NUMBERS[len(years)]} {month_name[month]}s"
        elif years:
            yield f"exam shutdowns in {month_name[month]} {_listed(years)}"


def _anniversaries(starts: Days, day: date) -> Iterator[str]:
    years = []
    for ago in range(YEARS_REMEMBERED, 0, -1):
        first = day + timedelta(days=1 - round(ago * YEAR))
        if week := starts[bisect_left(starts, first) : bisect_left(starts, first + timedelta(days=7))]:
            years.append(week[0].year)
    if len(set(years)) > 1:
        yield f"shutdowns began in the same week of {_listed(sorted(set(years)))}"


def _record(starts: Days, end: date) -> str:
    if not starts:
        return "no listed shutdown"
    if recent := sum(0 <= (end - start).days < 365 for start in starts):
        return f"shutdowns began on {_days(recent)} in the list's last 12 months"
    return f"the last listed shutdown began in {month_name[starts[-1].month]} {starts[-1].year}"


def _day_and_month(day: date) -> str:
    return f"{day.day} {month_name[day.month]}"


def _days(count: int) -> str:
    return "1 day" if count == 1 else f"{count} days"


def _listed(years: Sequence[int]) -> str:
    *earlier, last = map(str, years)
    return f"{', '.join(earlier)} and {last}" if earlier else last
