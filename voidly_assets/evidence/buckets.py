"""Weeks and months, which OONI labels with their first day, in the same column as a day."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from itertools import pairwise
from statistics import median

BUSIER = 3  # Times a day's usual volume.
# The day after the period that a day starts, if it starts one. Weeks start on Sunday or Monday.
_PERIODS: dict[str, Callable[[date], date | None]] = {
    "monthly": lambda day: (day + timedelta(31)).replace(day=1) if day.day == 1 else None,
    "weekly": lambda day: day + timedelta(7) if day.isoweekday() in (1, 7) else None,
}


def long_buckets(volumes: Mapping[date, float]) -> dict[str, list[date]]:
    """The labels that stand for more than a day, by what they stand for."""
    days = sorted(volumes)
    found = {}
    for grain, end in _PERIODS.items():
        if len(days) > 1 and all(map(end, days)) and (grain == "monthly" or _one_weekday(days)):
            return {grain: days}
        # Beside days, they follow each other outside the days' range, and each holds several days' volume.
        spaced = {day for pair in pairwise(days) if end(pair[0]) == pair[1] for day in pair}
        if plain := [day for day in days if day not in spaced]:
            usual = median(volumes[day] for day in plain)
            busy = [d for d in spaced if not plain[0] < d < plain[-1] and volumes[d] >= BUSIER * usual]
            if len(busy) > 1:
                found[grain] = sorted(busy)
    return found


def _one_weekday(days: list[date]) -> bool:
    return len({day.weekday() for day in days}) == 1
