"""A table of text under known column names, whatever format it came from."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from voidly_assets.evidence.problems import Unreadable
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

    def locate(self, header: Iterable[object]) -> dict[str, int]:
        found = [_squeezed(str(cell)) for cell in header]
        places = {}
        for name, spellings in {**self.required, **self.optional}.items():
            if spelling := next((s for s in spellings if _squeezed(s) in found), None):
                places[name] = found.index(_squeezed(spelling))
        return places

    def missing(self, header: Iterable[object]) -> list[str]:
        places = self.locate(header)
        return [spellings[0] for name, spellings in self.required.items() if name not in places]

    def refusal(self, headers: Iterable[Iterable[object]]) -> Unreadable:
        fewest = min(map(self.missing, headers), key=len, default=self.missing([]))
        return Unreadable(f"no column named {', '.join(fewest)}")


def _squeezed(header: str) -> str:
    return identifier(header).replace("_", "")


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
    ) -> None:
        self.name = name
        self._lines = lines
        self._texts = {n: [_tidy(text) for text in c.dictionary.to_pylist()] for n, c in columns.items()}
        self._codes = {n: column.indices.to_numpy() for n, column in columns.items()}
        self._rows = np.arange(len(next(iter(self._codes.values()))), dtype=np.int32)
        self._drop_where(dict.fromkeys(columns, lambda text: not text))
        # Files that were joined end to end repeat their header.
        first, spellings = next(iter(form.required.items()))
        headers = {_squeezed(spelling) for spelling in spellings}
        self._drop_where({first: lambda text: not text[:1].isdigit() and _squeezed(text) in headers})

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def distinct(self, name: str) -> list[str]:
        return self._texts.get(name, [])

    def texts(self, name: str) -> list[str]:
        return [self._texts[name][code] for code in self._codes[name]] if name in self else [""] * len(self)

    def parse(self, name: str, parser: Callable[[str], Any], kind: pa.DataType) -> pa.Array:
        """A column's values. Text stays dictionary-encoded."""
        values = []
        for code, text in enumerate(self._texts[name]):
            try:
                values.append(parser(text))
            except ValueError as error:
                row = int(np.argmax(self._codes[name] == code))
                raise self.problem(row, f"{name}: {error if text else 'the cell is empty'}") from None
        array = pa.array(values, kind)
        array = array.dictionary_encode() if kind == pa.string() else array
        return pc.take(array, self._codes[name], boundscheck=False)

    def ends_in_a_stub(self, name: str) -> bool:
        """Whether the last cell is only the start of the one above it, and is like no other."""
        codes = self._codes[name]
        above, last = (self._texts[name][code] for code in codes[[-2, -1]]) if len(codes) > 3 else ("", "")
        return above != last and above.startswith(last) and np.count_nonzero(codes == codes[-1]) == 1

    def refuse(self, wrong: np.ndarray, reason: str) -> None:
        if wrong.any():
            raise self.problem(int(wrong.argmax()), reason)

    def problem(self, row: int, reason: str) -> Unreadable:
        place = int(self._rows[row])
        if (lines := self._lines()) is None:
            return Unreadable(f"record {place + 1}: {reason}")
        where = f"sheet {self.name!r}: " if self.name else ""
        return Unreadable(where + reason, lines[place] if place < len(lines) else None)

    def keep(self, wanted: np.ndarray) -> None:
        self._rows = self._rows[wanted]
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
