"""The records in a JSON or JSON Lines file, out of whichever service's envelope holds them."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from voidly_assets.evidence.containers import MB, File
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import Record

SMALLEST_RECORD = 16  # Bytes.
_ENVELOPES = ("result", "incidents", "incident", "data", "dashboard", "results", "bindings")


def records(file: File) -> Iterator[Record]:
    _must_hold_data(file)
    for document in _documents(file):
        yield from _unwrapped(document)


def longest_list(envelope: Record) -> list[Record]:
    """The records in an envelope that is not known by name."""
    lists = [longest_list(inner) if isinstance(inner, dict) else inner for inner in envelope.values()]
    found = [items for items in lists if isinstance(items, list) and all(isinstance(i, dict) for i in items)]
    return max(found, key=len, default=[])


def _must_hold_data(file: File) -> None:
    """Each object or list takes far more memory than its two brackets, however little it holds."""
    with file.content.open("rb") as content:
        while block := content.read(MB):
            if block.count(b"{") + block.count(b"[") > MB / SMALLEST_RECORD:
                raise Unreadable("the JSON is malformed: it is mostly brackets, as no real export is")


def _documents(file: File) -> Iterator[Any]:
    limit = file.settings.max_document_mb * MB
    with file.content.open(encoding="utf-8-sig") as text:
        lines = (
            (n, line) for n, line in enumerate(iter(lambda: text.readline(limit), ""), 1) if line.strip()
        )
        opening = [line.strip() for _, line in islice(lines, 2)]
        text.seek(0)
        if len(opening) == 2 and opening[0].endswith("}") and opening[1].startswith("{"):
            for number, line in enumerate(iter(lambda: text.readline(limit), ""), 1):
                if line.strip():
                    yield _loaded(line.rstrip(), number)
        else:
            file.must_fit_in_memory()
            yield _loaded(text.read(), 1)


def _loaded(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise Unreadable(f"the JSON is cut off or malformed: {error.msg}", line) from None
    except ValueError:
        raise Unreadable("the JSON is malformed: a number has thousands of digits", first_line) from None


def _unwrapped(document: Any) -> Iterator[Record]:
    if isinstance(document, list):
        for item in document:
            yield from [item] if isinstance(item, dict) else _unwrapped(item)
        return
    if not isinstance(document, dict):
        raise Unreadable(f"expected JSON records, found {json.dumps(document)[:60]}")
    if error := next(filter(None, map(document.get, ("errors", "error", "msg", "detail"))), None):
        raise Unreadable(f"this is an error reply, not data: {json.dumps(error)[:200]}")
    if document.get("type") == "signals" and document.get("data") == []:
        raise Unreadable("an empty list of signals is IODA's sign of a failed query: fetch it again")
    envelope = next((key for key in _ENVELOPES if isinstance(document.get(key), list | dict)), None)
    yield from [document] if envelope is None else _unwrapped(document[envelope])
