"""Putting an earlier champion back, on the record."""

from voidly_assets.errors import InputError
from voidly_assets.gate.ledger import Entry, Ledger
from voidly_assets.gate.reigns import reign_on
from voidly_assets.models.catalog import first_champion
from voidly_assets.pipeline.gate import write_champions
from voidly_assets.store import Store
from voidly_assets.tables.gate import CHAMPIONS


def roll_back(store: Store, target: str, reason: str, to: str | None = None) -> Entry:
    """Restores `to`, or the champion before this one. Only a former champion can be restored."""
    targets = [name for (name,) in store.relation(CHAMPIONS).project("target").fetchall()]
    if target not in targets:
        raise InputError(f"{target!r} has no champion; these have: {', '.join(targets) or 'none'}")
    if not reason.strip():
        raise InputError("a rollback needs a reason")
    entries, first = Ledger(store).entries(target), first_champion(target)
    current = reign_on(entries, first)
    former = [first, *(reign_on(entries[: n + 1], first).model for n in range(len(entries)))]
    former = [model for model in former if model != current.model]
    choices = former if to else [model for model in former if model not in current.barred]
    if not choices or (to and to not in choices):
        names = ", ".join(sorted(set(map(str, former)))) or "none"
        raise InputError(f"{current.model} holds {target}; the former champions that --to can name: {names}")
    entry = {
        "as_of": max(entry["as_of"] for entry in entries),
        "target": target,
        "challenger": to or choices[-1],
        "incumbent": current.model,
        "verdict": "rollback",
        "promotes": True,
        "simulated": entries[-1]["simulated"],
        "reason": reason,
    }
    recorded = Ledger(store).add(entry, [entry, len(entries)])
    write_champions(store, targets)
    return recorded
