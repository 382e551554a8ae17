"""Putting an earlier champion back, on the record."""

from voidly_assets.errors import InputError
from voidly_assets.gate.champions import champion_on
from voidly_assets.gate.ledger import Entry, Ledger
from voidly_assets.models.baselines import holder_name
from voidly_assets.pipeline.official_days import last_official_day
from voidly_assets.store import Store
from voidly_assets.tables.asn import TARGET as NETWORKS


def roll_back(store: Store, target: str, reason: str, to: str | None = None) -> Entry:
    """Restores `to`, or the champion before this one. Only a former champion can be restored."""
    ledger, reached = Ledger(store), last_official_day(store)
    targets = sorted({entry["target"] for entry in ledger.entries()} - {NETWORKS})
    if target not in targets:
        raise InputError(f"{target!r} has no champion; these have: {', '.join(targets) or 'none'}")
    if not reason.strip():
        raise InputError("a rollback needs a reason")
    current, last = champion_on(ledger, target), ledger.entries(target)[-1]
    former = [holder_name(target), *(change["model"] for change in ledger.changes(target))]
    former = [model for model in former if model != current.model]
    choices = former if to else [model for model in former if model not in current.barred]
    if not choices or (to and to not in choices):
        names = ", ".join(sorted(set(former))) or "none"
        raise InputError(f"{current.model} holds {target}; the former champions that --to can name: {names}")
    restored = to or choices[-1]
    entry = {
        "as_of": str(reached.as_of) if reached else last["as_of"],
        "target": target,
        "challenger": restored,
        "incumbent": current.model,
        "verdict": "rollback",
        "promotes": True,
        "simulated": last["simulated"],
        "reason": reason,
    }
    change = {"model": restored, "replaces": current.model, "cause": "rollback", "by": restored}
    return ledger.add([entry | {"identity": entry}], change)[0]
