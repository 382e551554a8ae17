"""Numbers that may have a fraction, in which a dot or a comma may mark it or may group thousands."""

import math
import re
from collections.abc import Callable, Sequence

from voidly_assets.evidence.problems import Unreadable

MISSING = re.compile(r"#?n/?a|nan|null|none|nil|[-–—.?]*", re.I)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_OTHER = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{other}]\d{{2,3}})*[{other}]\d{{3}})([{mark}]\d+)?(e[+-]?\d+)?"
    )
    for mark, other in _OTHER.items()
}


def looks_numeric(text: str) -> bool:
    return any(_is_number(_bare(text), mark) for mark in _OTHER)


def decimal_mark(columns: Sequence[Sequence[str]]) -> str | None:
    """The mark that the cells show to be the decimal one, if they agree."""
    proven, implied = set(), set()
    for column in columns:
        texts = [_bare(text) for text in column]
        has_whole_numbers = any(text.lstrip("+-").isdecimal() for text in texts)
        for text in (text for text in texts if not text.isdecimal()):
            if len(marks := [mark for mark in _OTHER if _is_number(text, mark)]) == 1:
                proven.add(marks[0])
            # What writes 29 without a fraction would not pad one to 1.060.
            elif has_whole_numbers and text.endswith("0") and (either := _EITHER.fullmatch(text)):
                implied.add(_OTHER[either[1]])
    shown = proven or implied
    return shown.pop() if len(shown) == 1 else None


def decimal_parser(mark: str | None) -> Callable[[str], float | None]:
    """To a number, or None for a missing one. Without a `mark`, a cell must read only one way."""

    def parse(text: str) -> float | None:
        if MISSING.fullmatch(text):
            return None
        bare = _bare(text)
        readings = {
            float(bare.replace(_OTHER[one], "").replace(one, "."))
            for one in (mark or _OTHER)
            if _is_number(bare, one)
        }
        if len(readings) > 1:
            # Dropping only such rows would keep a series' small values and lose its large ones.
            raise Unreadable(
                f'{text!r} could be a fraction or thousands: set evidence.decimal_mark to "." or ","'
            )
        if not readings or not math.isfinite(number := readings.pop()):
            raise ValueError(f"{text!r} is not a number")
        return number / 100 if text.endswith("%") else number

    return parse


def _bare(text: str) -> str:
    ungrouped = re.sub(r"(?<=\d)[ '\u2019](?=\d{3})", "", text.removesuffix("%").strip())
    return ungrouped.replace("−", "-").lower()


def _is_number(bare: str, mark: str) -> bool:
    return bool(re.match(r"[+-]?[.,]?\d", bare) and _NUMBER[mark].fullmatch(bare))
