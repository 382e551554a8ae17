"""Rows as CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

FORMULA_STARTS = ("=", "+", "-", "@")
NUMBERS = {int, float, type(None)}
FLAT = {*NUMBERS, str, bool}


def as_text(value: Any) -> Any:
    """A leading quote keeps a spreadsheet from running text as a formula."""
    runs = isinstance(value, str) and (value[:1] in ("\t", "\r") or value.lstrip().startswith(FORMULA_STARTS))
    return f"'{value}" if runs else value


@lru_cache(maxsize=1024, typed=True)
def _cell(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else as_text(value)


def _columns(row: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _columns(value, f"{prefix}{name}.")
        elif isinstance(value, list | tuple) and name.endswith(("interval", "window")):
            yield from zip((f"{prefix}{name}.from", f"{prefix}{name}.to"), value, strict=True)
        elif isinstance(value, list | tuple):
            yield prefix + name, " | ".join(map(str, value))
        else:
            yield prefix + name, value


def _cells(rows: Iterable[Mapping[str, Any]], name: str, default: Any) -> Iterable[Any]:
    values = [row.get(name, default) for row in rows]
    return values if NUMBERS.issuperset(map(type, values)) else map(_cell, values)


def as_csv(rows: Iterable[Mapping[str, Any]], stamp: Mapping[str, Any]) -> str:
    """A file travels without its page, so each row says its day and whether it is simulated."""
    flat = [row if FLAT.issuperset(map(type, row.values())) else dict(_columns(row)) for row in rows]
    label = {"as_of": stamp["as_of"], "simulated": stamp["simulated"]}
    header = list(dict.fromkeys(chain(*flat, label)))
    text = io.StringIO()
    out = csv.writer(text)
    out.writerow(map(_cell, header))
    out.writerows(zip(*(_cells(flat, name, label.get(name)) for name in header), strict=True))
    # Without the byte order mark, Excel garbles names such as Türkiye.
    return "\N{BYTE ORDER MARK}" + text.getvalue()
