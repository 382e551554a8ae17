"""A table of text under known column names, whatever format it came from."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from voidly_assets.evidence.kinds import BY_HEADERS
from voidly_assets.evidence.problems import MOST_REPORTED, Unreadable
from voidly_assets.evidence.values import identifier

Record = Mapping[str, Any]
HEADER_WITHIN = 50  # Rows, to allow for titles and notes above it.


@dataclass(frozen=True)
class Form:
    """The columns that a reader wants, each with the headers that it may have, best first."""

    required: Mapping[str, Sequence[str]]
    optional: Mapping[str, Sequence[str]]
    flatten: Callable[[Record], Record] = lambda record: record
    """Turns a nested JSON record into a row."""

    def with_headers(self, own: Mapping[str, str]) -> "Form":
        """Also taking the user's headers, each in place of the accepted one that it stands for."""

        def extended(columns: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
            return {
                name: (*(h for h in own if _squeezed(own[h]) in map(_squeezed, spellings)), *spellings)
                for name, spellings in columns.items()
            }

        return replace(self, required=extended(self.required), optional=extended(self.optional))

    def locate(self, header: Iterable[object]) -> dict[str, int]:
        found = [_squeezed(str(cell)) for cell in header]
        places = {}
        for name, spellings in {**self.required, **self.optional}.items():
            if spelling := next((s for s in spellings if _squeezed(s) in found), None):
                places[name] = found.index(_squeezed(spelling))
        return places

    def missing(self, header: Iterable[object]) -> list[str]:
        found = {_squeezed(str(cell)) for cell in header}
        return [name for name, headers in self.required.items() if found.isdisjoint(map(_squeezed, headers))]

    def refusal(self, rows: Iterable[Iterable[object]]) -> Unreadable:
        """Why none of the rows that might have been the header will do."""
        headers = [[text for cell in row if (text := str(cell).strip())] for row in rows]
        if kind := next(filter(None, map(known_kind, headers)), None):
            return Unreadable(kind)
        nearest = min(headers, key=lambda row: (len(self.missing(row)), -len(row)), default=[])
        wanted = "; ".join(f"{name} ({', '.join(self.required[name])})" for name in self.missing(nearest))
        return Unreadable(
            f"no column for {wanted}. The headers found are: {', '.join(nearest)[:600] or 'none'}. "
            "Rename a header to one in brackets, or map it in the setting evidence.columns"
        )


def known_kind(header: Iterable[str]) -> str | None:
    """What a file with this header is, if it is a kind that people put in the wrong place."""
    found = set(map(_squeezed, header))
    return next((kind for keys, kind in BY_HEADERS.items() if found.issuperset(map(_squeezed, keys))), None)


@lru_cache(maxsize=10_000)
def _squeezed(header: str) -> str:
    return re.sub("_utc$|_", "", identifier(header))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip()


class Sheet:
    """Columns are dictionary-encoded, so each distinct text is parsed once however many rows hold it."""

    def __init__(
        self,
        columns: Mapping[str, pa.DictionaryArray],
        form: Form,
        lines: Callable[[], Sequence[int] | None],
        name: str = "",
        open_column: str | None = None,
    ) -> None:
        self.name = name
        self._open_column = open_column
        """The column in which the file stops without ending its line, so that its last cell may be cut."""
        self._lines = lines
        self._texts = {n: [_tidy(text) for text in c.dictionary.to_pylist()] for n, c in columns.items()}
        self._codes = {n: column.indices.to_numpy() for n, column in columns.items()}
        self._rows = np.arange(len(next(iter(self._codes.values()))), dtype=np.int32)
        self._faults: dict[int, str] = {}
        """The first reason against each of the first few faulty rows."""
        self._drop_where(dict.fromkeys(columns, lambda text: not text))
        # Files that were joined end to end repeat their header.
        first, spellings = next(iter(form.required.items()))
        headers = {_squeezed(spelling) for spelling in spellings}
        self._drop_where({first: lambda text: not text[:1].isdigit() and _squeezed(text) in headers})
        self.usable = np.ones(len(self), bool)

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def distinct(self, name: str) -> list[str]:
        return self._texts.get(name, [])

    def texts(self, name: str) -> list[str]:
        return [self._texts[name][code] for code in self._codes[name]] if name in self else [""] * len(self)

    def parse(self, name: str, parser: Callable[[str], Any], kind: pa.DataType) -> pa.Array:
        """A column's values, and null in the rows that it rejects. Text stays dictionary-encoded."""
        values, reasons = [], {}
        for code, text in enumerate(self._texts[name]):
            try:
                values.append(parser(text))
            except ValueError as error:
                values.append(None)
                reasons[code] = f"{name}: {error if text else 'the cell is empty'}"
        codes = self._codes[name]
        if reasons:
            self._reject(np.isin(codes, list(reasons)), lambda row: reasons[codes[row]], name)
        array = pa.array(values, kind)
        array = array.dictionary_encode() if kind == pa.string() else array
        return pc.take(array, codes, boundscheck=False)

    def reject(self, wrong: np.ndarray, reason: str) -> None:
        """Mark rows as unusable for what their cells say together."""
        if wrong.any():
            self._reject(wrong, lambda _: reason, self._open_column)

    def _reject(self, wrong: np.ndarray, reason: Callable[[int], str], column: str | None) -> None:
        if column and column == self._open_column and wrong[-1] and self.usable[-1] and len(self) > 1:
            raise self.problem(len(self) - 1, f"the last row looks cut off: {reason(len(self) - 1)}")
        rows = np.flatnonzero(wrong & self.usable)
        self._faults |= {int(row): reason(row) for row in rows[:MOST_REPORTED]}
        self.usable[rows] = False

    def dropped_rows(self) -> list[Unreadable]:
        """Why rows are unusable. Raises if most are."""
        if not (count := np.count_nonzero(~self.usable)):
            return []
        first = sorted(self._faults)[:MOST_REPORTED]
        if count > len(self) / 2:
            raise self.problem(first[0], self._faults[first[0]])
        problems = [self.problem(row, self._faults[row]).of_one_row() for row in first]
        more = count - len(first)
        return problems + ([Unreadable(f"row dropped: and {more:,} more")] if more else [])

    def ends_in_a_stub(self, name: str) -> bool:
        """Whether the last cell is only the start of the one above it, and is like no other."""
        codes = self._codes[name]
        above, last = (self._texts[name][code] for code in codes[[-2, -1]]) if len(codes) > 3 else ("", "")
        return above != last and above.startswith(last) and np.count_nonzero(codes == codes[-1]) == 1

    def problem(self, row: int, reason: str) -> Unreadable:
        place = int(self._rows[row])
        if (lines := self._lines()) is None:
            return Unreadable(f"record {place + 1}: {reason}")
        where = f"sheet {self.name!r}: " if self.name else ""
        return Unreadable(where + reason, lines[place] if place < len(lines) else None)

    def keep(self, wanted: np.ndarray) -> None:
        """Forget the other rows, before any is parsed."""
        self._rows = self._rows[wanted]
        self.usable = np.ones(len(self), bool)
        for name, codes in self._codes.items():
            used, self._codes[name] = np.unique(codes[wanted], return_inverse=True)
            self._texts[name] = [self._texts[name][code] for code in used]

    def _drop_where(self, tests: Mapping[str, Callable[[str], bool]]) -> None:
        """Drop the rows that pass every test."""
        passed = []
        for name, test in tests.items():
            if not any(by_text := [test(text) for text in self._texts[name]]):
                return
            passed.append(np.array(by_text)[self._codes[name]])
        self.keep(~np.logical_and.reduce(passed))
