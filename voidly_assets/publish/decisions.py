"""The ledger as published: an index, and a file for each entry."""

import json

from voidly_assets.files import write_text
from voidly_assets.gate.explain import differences
from voidly_assets.gate.ledger import Entry, Ledger
from voidly_assets.publish import names
from voidly_assets.publish.folder import read_if_published
from voidly_assets.sources import credits_for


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


def publish_entries(ledger: Ledger) -> list[Entry]:
    """Returns the index. An entry never changes, so it is rewritten only if a backfill lands before it."""
    published, index = ledger.store.published, _index(ledger)
    before = (read_if_published(published / names.DECISIONS) or {}).get("decisions", [])
    written = {(entry["decision_id"], entry["previous"]) for entry in before}
    for entry in index:
        path = published / names.decision_file(entry["decision_id"])
        if (entry["decision_id"], entry["previous"]) not in written or not path.exists():
            write_text(path, json.dumps(_in_full(ledger, entry), allow_nan=False, separators=(",", ":")))
    return index
