"""The ledger as published: an index, and a file for each entry."""

import gzip
import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta

from voidly_assets.files import replacing
from voidly_assets.gate.explain import differences
from voidly_assets.gate.ledger import Entry, Ledger
from voidly_assets.publish import names
from voidly_assets.publish.folder import grouped, read_if_published, remove_others
from voidly_assets.sources import credits_for
from voidly_assets.store import Store
from voidly_assets.tables.gate import CHAMPION_CHANGES

IN_VIEW = timedelta(weeks=13)


def in_view(index: list[Entry], store: Store) -> set[str]:
    """Each target's recent decisions, and all that changed a champion.

    With its page, one takes 170 kB. So the rest have no page, and their files are compressed.
    """
    found = {
        decision_id for (decision_id,) in store.relation(CHAMPION_CHANGES).project("decision_id").fetchall()
    }
    for own in grouped(index, "target").values():
        since = date.fromisoformat(max(entry["as_of"] for entry in own)) - IN_VIEW
        found.update(entry["decision_id"] for entry in own if entry["as_of"] >= str(since))
    return found


def _index(ledger: Ledger) -> list[Entry]:
    """Newest day first. Each decision names the one before it about the same challenger."""
    entries = sorted(ledger.entries(), key=lambda entry: (entry["as_of"], entry["sequence"]))
    last: dict[tuple[str, str], str] = {}
    for entry in entries:
        entry["previous"] = None
        if entry["verdict"] != "rollback":
            subject = entry["target"], entry["challenger"]
            entry["previous"], last[subject] = last.get(subject), entry["decision_id"]
    return entries[::-1]


def _in_full(ledger: Ledger, listed: Entry) -> Entry:
    entry, previous = ledger.get(listed["decision_id"]), listed["previous"]
    paths = [] if entry["simulated"] else [file["path"] for file in entry.get("raw_files", ())]
    return entry | {
        "previous": previous,
        "changes": differences(ledger.get(previous), entry) if previous else [],
        "credits": [vars(credit) for credit in credits_for(paths)],
    }


@contextmanager
def publishing_entries(ledger: Ledger) -> Iterator[list[Entry]]:
    """Gives the index to publish, and then removes the files that it no longer lists.

    An entry never changes, so it is rewritten only if a backfill lands before it.
    """
    published, index = ledger.store.published, _index(ledger)
    before = (read_if_published(published / names.DECISIONS) or {}).get("decisions", [])
    written = {(entry["decision_id"], entry["previous"]) for entry in before}
    uncompressed, kept = in_view(index, ledger.store), set()
    for entry in index:
        own = entry["decision_id"]
        path = published / names.decision_file(own, compressed=own not in uncompressed)
        kept.add(path.stem)
        if (own, entry["previous"]) not in written or not path.exists():
            text = json.dumps(_in_full(ledger, entry), allow_nan=False, separators=(",", ":")).encode()
            with replacing(path) as partial:
                partial.write_bytes(gzip.compress(text, mtime=0) if path.suffix == ".gz" else text)
    yield index
    remove_others(published / names.DECISION_FOLDER, kept)
