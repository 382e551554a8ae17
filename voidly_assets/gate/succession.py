"""From one day's verdicts on a target to its champion."""

from collections.abc import Sequence

from voidly_assets.gate.champions import Champion
from voidly_assets.gate.ledger import Entry
from voidly_assets.models.baselines import is_baseline


def settle(
    entries: Sequence[Entry], incumbent: Champion, current: Champion
) -> tuple[list[Entry], Entry | None]:
    """At most one entry promotes. Returns them all, and the change of champion if there is one.

    `promotes` comes in as whether an entry passed. `incumbent` is whom the day's challengers faced, and
    `current` differs from it if the day has been decided before.
    """
    passed = [entry for entry in entries if entry["promotes"] and entry["challenger"] not in incumbent.barred]
    best = max(
        passed, key=lambda entry: (not is_baseline(entry["challenger"]), entry["merit"] or 0), default=None
    )
    settled = [entry if entry is best else _passed_over(entry, incumbent) for entry in entries]
    winner = best["challenger"] if best else incumbent.model
    if winner == current.model:
        return settled, None
    cause = "withdrawal" if best is None else "demotion" if is_baseline(winner) else "promotion"
    return settled, {
        "model": winner,
        "replaces": current.model,
        "cause": cause,
        "by": winner if best else current.model,
    }


def _passed_over(entry: Entry, incumbent: Champion) -> Entry:
    if not entry["promotes"]:
        return entry
    word = "barred" if entry["challenger"] in incumbent.barred else "outranked"
    return entry | {"promotes": False, "verdict": word if entry["verdict"] == "promote" else entry["verdict"]}
