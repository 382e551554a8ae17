"""One cell's text as a value. Each parser raises ValueError, naming the text, rather than guess."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from urllib.parse import urlsplit

from dateutil import parser as dateutil

from voidly_assets.settings.evidence import DateOrder

MAX_COUNT = 10**12
MAX_ASN = 2**32 - 1
YEARS = range(1990, 2100)
SPREADSHEET_EPOCH = datetime(1899, 12, 30)

_WHOLE = re.compile(r"\+?(\d+)(?:[.,]0{1,2}|[.,]0{4,})?")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:[,\s'\u2019]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.00?)?")
_DOTTED = re.compile(r"([1-9]\d{0,2}(?:\.\d{3})+)(?:,00?)?")
_SCIENTIFIC = re.compile(r"\d(\.\d+)?e\+?\d\d?", re.I)
_YEAR_LAST = re.compile(r"(\d\d?)[/.-] ?(\d\d?)[/.-] ?(\d{4}|\d\d)(?!\d)(.*)")


def count(text: str) -> int:
    """A count has no fraction, so a mark before three digits can only group thousands."""
    if text.isdecimal():  # Nearly always, and far quicker than a pattern.
        number = int(text)
    elif match := _WHOLE.fullmatch(text) or _GROUPED.fullmatch(text) or _DOTTED.fullmatch(text):
        number = int(re.sub(r"\D", "", match[1]))
    elif _SCIENTIFIC.fullmatch(text) and float(text).is_integer():
        number = int(float(text))
    else:
        raise ValueError(f"{text!r} is not a count")
    if number > MAX_COUNT:
        raise ValueError(f"{text!r} is too large for a count")
    return number


def asn(text: str) -> int:
    """`123`, `AS123` or `AS123 - Name`. Blank is 0, the unknown network."""
    digits = re.sub(r"^ASN? ?(\d+)(\s\D.*)?$", r"\1", text or "0", flags=re.I | re.S)
    with suppress(ValueError):
        if (number := count(digits)) <= MAX_ASN:
            return number
    raise ValueError(f"{text!r} is not an AS number")


def host(text: str) -> str:
    return (urlsplit(text).netloc if "://" in text else text).lower()


def identifier(text: str) -> str:
    """`Web Connectivity` as `web_connectivity`."""
    return "_".join(re.findall(r"[^\W_]+", text.casefold()))


def name(text: str) -> str:
    if not (found := identifier(text)):
        raise ValueError(f"{text!r} is not a name")
    return found


def time_parser(texts: Iterable[str], order: DateOrder) -> Callable[[str], datetime]:
    """A parser to UTC for `texts`, which between them may show whether the day or the month comes first."""
    pairs = [(int(m[1]), int(m[2])) for text in texts if (m := _YEAR_LAST.match(text))]
    day_first = any(second <= 12 < first <= 31 for first, second in pairs)
    month_first = any(first <= 12 < second <= 31 for first, second in pairs)
    if day_first != month_first:
        order = "day_first" if day_first else "month_first"
    return lambda text: _only_reading(text, order)


@lru_cache(maxsize=50_000)  # Hundreds of files hold the same days.
def _only_reading(text: str, order: DateOrder) -> datetime:
    readings = []
    for spelling in _spellings(text):
        with suppress(ValueError, OverflowError):
            time = _time(spelling)
            readings.append(time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time)
    if not readings:
        raise ValueError(f"{text!r} is not a date")
    if order == "auto" and len(set(readings)) > 1:
        raise ValueError(
            f"{text!r} could have the day or the month first: "
            'write YYYY-MM-DD, or set evidence.date_order to "day_first" or "month_first"'
        )
    time = readings[0 if order == "day_first" else -1]
    if time.year not in YEARS:
        raise ValueError(f"{text!r} is not a date between {YEARS[0]} and {YEARS[-1]}")
    return time


def _spellings(text: str) -> list[str]:
    """With the year in front: first as if the day came first, then as if the month did."""
    if not (match := _YEAR_LAST.match(text)):
        return [text]
    first, second, year, rest = match.groups()
    if len(year) == 2:
        year = str(datetime.strptime(year, "%y").year)
    return [f"{year}-{month:0>2}-{day:0>2}{rest}" for day, month in ((first, second), (second, first))]


def _time(text: str) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    if re.fullmatch(r"\d{10}(\d{3})?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    # dateutil fills what is missing from a default, so two defaults expose "April 2017".
    one, other = (dateutil.parse(text, default=datetime(2000 + n, n, n), tzinfos=_zone) for n in (1, 3))
    # It also takes a thirteenth month for a day.
    month = re.match(r"\d{4}\D(\d+)", text)
    if one != other or (month and int(month[1]) != one.month):
        raise ValueError(text)
    return one


def _zone(label: str | None, offset: int | None) -> int | None:
    if label and offset is None:
        raise ValueError(label)  # IST is India, Israel or Ireland.
    return offset
