"""One cell's text as a value. Each parser raises ValueError, naming the text, rather than guess."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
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
_SCIENTIFIC = re.compile(r"\d(\.\d+)?e\+?\d\d?")
_YEAR_LAST = re.compile(r"(\d\d?)[/.-] ?(\d\d?)[/.-] ?(\d{4}|\d\d)(?!\d)(.*)")


def count(text: str) -> int:
    """A count has no fraction, so a mark before three digits can only group thousands."""
    if match := _WHOLE.fullmatch(text) or _GROUPED.fullmatch(text) or _DOTTED.fullmatch(text):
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
    match = re.fullmatch(r"(?:ASN? ?)?(\d{1,10})(?:\.0+)?(?: +(?!\d).*)?", text or "0", re.I)
    if not match or int(match[1]) > MAX_ASN:
        raise ValueError(f"{text!r} is not an AS number")
    return int(match[1])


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
    day_first = sum(second <= 12 < first <= 31 for first, second in pairs)
    month_first = sum(first <= 12 < second <= 31 for first, second in pairs)
    if bool(day_first) != bool(month_first):
        order = "day_first" if day_first else "month_first"

    def parse(text: str) -> datetime:
        try:
            time = _time(text, order)
            time = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
        except AmbiguousDate:
            raise
        except (ValueError, OverflowError):
            raise ValueError(f"{text!r} is not a date") from None
        if time.year not in YEARS:
            raise ValueError(f"{text!r} is not a date between {YEARS[0]} and {YEARS[-1]}")
        return time

    return parse


class AmbiguousDate(ValueError):
    pass


def _time(text: str, order: DateOrder) -> datetime:
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        return SPREADSHEET_EPOCH + timedelta(seconds=round(float(text) * 86_400))
    if re.fullmatch(r"\d{10}(\d{3})?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if match := _YEAR_LAST.match(text):
        first, second = int(match[1]), int(match[2])
        if order == "auto" and first != second and min(first, second) > 0 and max(first, second) <= 12:
            raise AmbiguousDate(
                f"{text!r} could have the day or the month first: "
                'write YYYY-MM-DD, or set evidence.date_order to "day_first" or "month_first"'
            )
        day_first = first > 12 or (order == "day_first" and second <= 12)
        day, month = (first, second) if day_first else (second, first)
        year = datetime.strptime(match[3], "%Y" if len(match[3]) == 4 else "%y").year
        text = f"{year}-{month:02}-{day:02}{match[4]}"
    # dateutil fills what is missing from a default, so two defaults expose "April 2017".
    one, other = (dateutil.parse(text, datetime(2000 + n, n, n), tzinfos=_zone) for n in (1, 3))
    if one != other or (re.match(r"\d{4}\D\d", text) and one.month != int(re.findall(r"\d+", text)[1])):
        raise ValueError(text)
    return one


def _zone(label: str | None, offset: int | None) -> int | None:
    if label and offset is None:
        raise ValueError(label)  # IST is India, Israel or Ireland.
    return offset
