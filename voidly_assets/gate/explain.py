"""A decision in words, from its record alone, so that it reads the same after the tables have moved on."""

from collections.abc import Iterable, Sequence
from typing import Any

from voidly_assets.gate.ledger import Entry, Ledger

RESULTS = {True: "pass", False: "FAIL", None: "undefined"}
COMPARISONS = {">=": "at least", ">": "above", "<": "below"}
MOST_NAMED = 8


def markdown_table(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    def text(cell: Any) -> str:
        return "".join(f"\\{c}" if c in "\\|<[" else c for c in " ".join(str(cell).split()))

    cells = [list(header), *([text(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def headline(entry: Entry) -> str:
    if entry["verdict"] == "rollback":
        return f"{entry['target']}: rolled back from {entry['incumbent']} to {entry['challenger']}"
    return (
        f"{entry['target']}: {entry['challenger']} against {entry['incumbent'] or 'the floor'}: "
        f"verdict {entry['verdict']}, published verdict {entry['published_verdict']}"
    )


def rules_table(entry: Entry) -> str:
    return markdown_table(
        ("Rule", "Result", "Value", "Interval", "Needs", "Passes when", "Detail"),
        (
            (
                rule["id"],
                RESULTS[rule["passed"]],
                _number(rule["value"]),
                "–" if rule["lower"] is None else f"{_number(rule['lower'])} to {_number(rule['upper'])}",
                f"{'lower end ' * (rule['on'] == 'lower')}"
                f"{COMPARISONS[rule['comparison']]} {rule['threshold']:g}",
                rule["passes_when"],
                rule["detail"],
            )
            for rule in entry["rules"]
        ),
    )


def _few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def _named(what: str, paths: Sequence[str]) -> list[str]:
    quoted = [f"`{path.replace('`', ' ')}`" for path in paths]
    return [f"{what}: {_few(quoted, MOST_NAMED)}"] if paths else []


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        f"{section}.{key}": value for section, values in settings.items() for key, value in values.items()
    }


def differences(before: Entry, after: Entry) -> list[str]:
    """What one decision has that another did not."""
    found = [
        f"{field}: {before[field]} → {after[field]}"
        for field in ("as_of", "incumbent", "verdict", "published_verdict", "code_version")
        if before[field] != after[field]
    ]
    old_rules = {rule["id"]: rule for rule in before["rules"]}
    for rule in after["rules"]:
        old = old_rules.get(rule["id"], {"value": None, "passed": None})
        was, now = (f"{_number(r['value'])} ({RESULTS[r['passed']]})" for r in (old, rule))
        found += [f"rule {rule['id']}: {was} → {now}"] * (was != now)
    old_settings = _flat(before["settings"])
    found += [
        f"setting {name}: {old_settings[name]} → {value}"
        for name, value in _flat(after["settings"]).items()
        if old_settings.get(name, value) != value
    ]
    old, new = ({file["path"]: file["sha256"] for file in entry["raw_files"]} for entry in (before, after))
    found += _named("raw files added", [path for path in new if path not in old])
    found += _named("raw files revised", [path for path in new if old.get(path, new[path]) != new[path]])
    return found + _named("raw files removed", [path for path in old if path not in new])


def previous_decision(ledger: Ledger, entry: Entry) -> Entry | None:
    """The last one about the same challenger."""
    earlier = [
        other
        for other in ledger.entries(entry["target"])
        if other["challenger"] == entry["challenger"]
        and other["verdict"] != "rollback"
        and (other["as_of"], other["sequence"]) < (entry["as_of"], entry["sequence"])
    ]
    return (
        ledger.get(max(earlier, key=lambda e: (e["as_of"], e["sequence"]))["decision_id"])
        if earlier
        else None
    )


def _records_table(records: Sequence[dict[str, Any]] | dict[str, Any]) -> str:
    if isinstance(records, dict):
        return markdown_table(("", "Value"), records.items())
    return markdown_table(list(records[0]), (record.values() for record in records)) if records else "None."


def explain(ledger: Ledger, entry: Entry, every_file: bool = False) -> str:
    """Markdown that also reads well in a terminal."""
    facts = f"Decision `{entry['decision_id']}`, as of {entry['as_of']}, recorded {entry['recorded_at']}."
    parts = [f"## {headline(entry)}", "**Simulated data.** " * entry["simulated"] + facts]
    if entry["verdict"] == "rollback":
        return "\n\n".join([*parts, markdown_table(["Reason"], [[entry["reason"]]])])
    previous, files = previous_decision(ledger, entry), entry["raw_files"]
    changes = differences(previous, entry) if previous else []
    lineage = [
        (build["asset"], build["data_version"], build["code_version"], _few(list(build["inputs"]), 4))
        for build in reversed(entry["lineage"])
    ]
    shown = files if every_file else files[:MOST_NAMED]
    return "\n\n".join(
        [
            *parts,
            f"The {entry['policy']} policy binds. Code `{entry['code_version']}`, run `{entry['run_id']}`."
            + " A later day had been decided already, so this moved no champion." * entry["backfill"],
            rules_table(entry),
            f"### Since decision `{previous['decision_id']}`" if previous else "### No earlier decision",
            *(["\n".join(f"- {change}" for change in changes)] if changes else []),
            "### Split",
            _records_table(entry["split"]),
            "### Lineage",
            markdown_table(("Asset", "Data version", "Code version", "Built from"), lineage),
            f"### Raw files ({len(shown)} of {len(files)})",
            markdown_table(("Path", "SHA-256"), ((file["path"], file["sha256"]) for file in shown)),
        ]
    )
