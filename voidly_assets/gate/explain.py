"""A decision in words, from its record alone, so that it reads the same after the tables have moved on."""

from collections.abc import Iterable, Sequence
from typing import Any

from voidly_assets.gate.ledger import Entry, Ledger

RESULTS = {True: "pass", False: "FAIL", None: "undefined"}
COMPARISONS = {">=": "at least", ">": "above", "<": "below"}
MOST_NAMED = 8


class Link(str):
    """Markdown of our own, which a table leaves as it is."""


def markdown_table(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    def text(cell: Any) -> str:
        if isinstance(cell, Link):
            return cell
        return "".join(f"\\{c}" if c in "\\|<[" else c for c in " ".join(str(cell).split()))

    cells = [list(header), *([text(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:z.3f}"


def headline(entry: Entry) -> str:
    if entry["verdict"] == "rollback":
        return f"{entry['target']}: rolled back from {entry['incumbent']} to {entry['challenger']}"
    return (
        f"{entry['target']}: {entry['challenger']} against {entry['incumbent'] or 'the floor'}: "
        f"verdict {entry['verdict']}, published verdict {entry['published_verdict']}"
    )


def binding_rules(entry: Entry) -> list[Entry]:
    """The leakage audit binds under any policy."""
    return [rule for rule in entry["rules"] if entry["policy"] in rule["policies"] or rule["id"] == "E"]


def deciding_sentence(entry: Entry) -> str:
    """What decided it, from the rules that bound."""
    name, rival = entry["challenger"], entry["incumbent"] or "the floor"
    binding = binding_rules(entry)
    if entry["promotes"]:
        passed = "; ".join(rule["passes_when"][0].lower() + rule["passes_when"][1:] for rule in binding)
        return f"{name} was promoted over {rival}, as it passed every binding rule: {passed}."
    unmet = [rule for rule in binding if rule["passed"] is False] or [
        rule for rule in binding if not rule["passed"]
    ]
    if not unmet:
        why = {"barred": "it had been rolled back", "outranked": "another challenger did better"}
        return f"{name} passed every binding rule, but {why.get(entry['verdict'], 'moved no champion')}."
    rule = unmet[0]
    if rule["passed"] is None:
        return f"{name} was not promoted, as rule {rule['id']} could not be judged: {rule['detail']}."
    figures = _number(rule["value"]) + (
        "" if rule["lower"] is None else f", from {_number(rule['lower'])} to {_number(rule['upper'])}"
    )
    worse = rule["on"] == "lower" and rule["upper"] is not None and rule["upper"] < 0
    found = rule["detail"] if rule["id"] == "E" else f"it is clearly worse: {figures}" if worse else figures
    return f"{name} was not promoted, as it failed rule {rule['id']}, “{rule['passes_when']}” ({found})."


def rules_table(entry: Entry) -> str:
    return markdown_table(
        ("Rule", "Binds", "Result", "Value", "Interval", "Needs", "Passes when", "Detail"),
        (
            (
                rule["id"],
                "yes" if rule in binding_rules(entry) else "no",
                RESULTS[rule["passed"]],
                _number(rule["value"]),
                "–" if rule["lower"] is None else f"{_number(rule['lower'])} to {_number(rule['upper'])}",
                f"{'lower end ' if rule['on'] == 'lower' else ''}"
                f"{COMPARISONS[rule['comparison']]} {rule['threshold']:g}",
                rule["passes_when"],
                rule["detail"],
            )
            for rule in entry["rules"]
        ),
    )


def _few(names: Sequence[str], most: int) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def _code(path: str) -> str:
    """So that no part of a file's name becomes a link."""
    return f"`{path.replace('`', ' ')}`"


def _named(what: str, paths: Sequence[str]) -> list[str]:
    return [f"{what}: {_few(list(map(_code, paths)), MOST_NAMED)}"] if paths else []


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
        if was != now:
            found.append(f"rule {rule['id']}: {was} → {now}")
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


def explain(ledger: Ledger, entry: Entry) -> str:
    """Markdown that also reads well in a terminal."""
    return "\n\n".join(sections(ledger, entry).values())


def shown_in_the_ui(ledger: Ledger, entry: Entry, name: str) -> dict[str, str]:
    """Dagster opens long Markdown at its end, so each section is an entry of its own."""
    return {
        name if title == "verdict" else f"{name}/{title}": text
        for title, text in sections(ledger, entry, linked=True).items()
    }


def _verdict(ledger: Ledger, entry: Entry, run: str) -> list[str]:
    previous = previous_decision(ledger, entry)
    return [
        f"**{deciding_sentence(entry)}**",
        f"The {entry['policy']} policy binds. "
        f"Release {entry['release']}, code `{entry['code_version']}`, run {run or 'unknown'}.",
        rules_table(entry),
        f"### Since decision `{previous['decision_id']}`" if previous else "### No earlier decision",
        "\n".join(f"- {change}" for change in differences(previous, entry)) if previous else "",
    ]


def sections(ledger: Ledger, entry: Entry, linked: bool = False) -> dict[str, str]:
    """If `linked`, assets and runs link into the Dagster UI."""

    def link(text: str, page: str) -> str:
        return Link(f"[{text}](/{page})") if linked and text else text

    def asset(name: str) -> str:
        return link(name, f"assets/{name}")

    def run(run_id: str | None) -> str:
        return link((run_id or "")[:8], f"runs/{run_id}")

    facts = f"Decision `{entry['decision_id']}`, as of {entry['as_of']}, recorded {entry['recorded_at']}."
    opening = [f"## {headline(entry)}", f"**Simulated data.** {facts}" if entry["simulated"] else facts]
    if entry["verdict"] == "rollback":
        return {"verdict": "\n\n".join([*opening, markdown_table(["Reason"], [[entry["reason"]]])])}

    runs = {build["asset"]: run(build.get("run_id")) for build in entry["lineage"]}
    fits = [
        (asset(name), fit["fit_id"], fit["trained_as_of"], fit["definition"], runs.get(name, ""))
        for name, fit in entry["fits"].items()
    ]
    lineage = [
        (asset(build["asset"]), build["data_version"], runs[build["asset"]], _few(list(build["inputs"]), 4))
        for build in reversed(entry["lineage"])
    ]
    files = [(_code(file["path"]), file["sha256"]) for file in entry["raw_files"]]
    fits_table = markdown_table(("Model", "Fit", "Trained as of", "Target's definition", "Run"), fits)
    parts = {
        "verdict": [*opening, *_verdict(ledger, entry, run(entry["run_id"]))],
        "fits_and_split": [
            f"### Fits\n\n{fits_table}" if fits else "",
            "### Split",
            _records_table(entry["split"]),
        ],
        "lineage": ["### Lineage", markdown_table(("Asset", "Data version", "Run", "Built from"), lineage)],
        "raw_files": [f"### All {len(files)} raw files", markdown_table(("Path", "SHA-256"), files)],
    }
    return {title: "\n\n".join(filter(None, texts)) for title, texts in parts.items()}
