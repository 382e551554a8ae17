"""The day of a listed event, where the row's other cells complete it or take it back."""

import re
from collections.abc import Mapping

_CALLED_OFF = re.compile(
    r"\W*(cancel|postpon|called off|not held|retract|false|tentative|(date )?(not |un)confirmed$|tb[acd]\b)",
    re.I,
)
# Wikidata numbers its precisions: 9 is a year, 10 a month and 11 a day.
_COARSE = re.compile(r"\d|10|(month|quarter|year)(ly| only)?", re.I)
_MONTH_OR_YEAR = re.compile(r"([^\W\d]+\W+|\d\d?/)?\d{4}|\d{4}-\d\d(-00.*)?")
_DAY_OF_MONTH = re.compile(r"(\d{0,2})(\.0)?")


class NoDay(ValueError):
    """The row is sound, but gives no day on which anything happens."""


def event_day(cells: Mapping[str, str], column: str) -> str:
    if _CALLED_OFF.match(cells["status"]):
        raise NoDay(f"its status is {cells['status']!r}")
    text = joined(cells, column)
    if _COARSE.fullmatch(cells["precision"]) or _MONTH_OR_YEAR.fullmatch(text):
        raise NoDay(f"{text!r} is known only to the month or year")
    return text


def joined(cells: Mapping[str, str], column: str) -> str:
    """A date's text, put together if its month and year have columns of their own."""
    month, year = (cells[f"{column}_{part}"].removesuffix(".0") for part in ("month", "year"))
    if not (year and (day := _DAY_OF_MONTH.fullmatch(cells[column]))):
        return cells[column]
    parts = [part for part in (year, month, day[1]) if part.strip("0")]
    if all(map(str.isdigit, parts)):
        return "-".join(part.zfill(2) for part in parts)
    return " ".join(reversed(parts))
