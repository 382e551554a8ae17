"""Writing the report's pages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from voidly_assets.files import read_json, write_text
from voidly_assets.publish import names
from voidly_assets.publish.folder import Document, read_if_published, records, remove_others, skill_document
from voidly_assets.publish.report import figures, plots
from voidly_assets.publish.report.rendering import design_version, markdown_image, render
from voidly_assets.settings import Settings
from voidly_assets.store import Store
from voidly_assets.tables.asn import ASN_SCORES
from voidly_assets.tables.benchmark import BENCHMARK_HISTORY
from voidly_assets.tables.evidence import COUNTRY_DAY, REJECTED_FILES
from voidly_assets.tables.incidents import ANOMALIES, BLOCKING_LEVELS, DETECTED, DETECTOR_SCORE, INCIDENTS

TOP_NETWORKS, TOP_COUNTRIES = 25, 10


def _grouped(rows: Iterable[Document], key: str) -> dict[str, list[Document]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups


def _rankings(today: Document) -> dict[str, list[tuple[Document, Document]]]:
    """For each target whose champion forecasts, the countries with their forecasts, highest first."""
    pairs = defaultdict(list)
    for country in today["countries"].values():
        for target, forecast in country["champions"].items():
            pairs[target].append((country, forecast))
    return {
        target: sorted(pairs[target], key=lambda pair: -pair[1]["p"])
        for target in today["champions"]
        if target in pairs
    }


def _rates(store: Store, first_source: str) -> dict[str, dict[str, pd.DataFrame]]:
    """By country and source."""
    days = store.relation(COUNTRY_DAY).filter("rate IS NOT NULL")
    rows = days.project("*, day - DATE '0001-01-01' + 1 AS ordinal").order("source, day").df()
    found: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    groups = sorted(rows.groupby(["country", "source"]), key=lambda group: group[0][1] != first_source)
    for (country, source), own in groups:
        found[country][source] = own
    return found


def _write_decision_pages(published: Path, index: Sequence[Document], credits: list[Document]) -> None:
    """A page opens with a mark of all that it depends on, so that an unchanged one is left alone."""
    for listed in index:
        path = published / names.REPORT / "decisions" / f"{listed['decision_id']}.html"
        mark = f"<!-- {design_version()[:16]} {listed['previous'] or 'first'} -->\n"
        if path.exists():
            with path.open(encoding="utf-8") as page:
                if page.readline() == mark:
                    continue
        entry = read_json(published / names.decision_file(listed["decision_id"]))
        stamp = entry | {"credits": entry["credits"] or credits}
        write_text(path, mark + render("decision.html", root="../", stamp=stamp, entry=entry))


def _context(store: Store, settings: Settings) -> Document:
    published = store.published
    today = read_json(published / names.FORECASTS)
    uncertainty = read_if_published(published / names.UNCERTAINTY)
    incidents = records(store.relation(INCIDENTS).order("start_day DESC, origin, kind, evidence, end_day"))
    levels = store.relation(BLOCKING_LEVELS).filter(f"day = '{today['as_of']}'")
    networks = store.relation(ASN_SCORES).filter("basis <> 'unmeasured'").order("score DESC, asn")
    return {
        "root": "",
        "stamp": today,
        "today": today,
        "settings": settings,
        "rankings": _rankings(today),
        "decisions": read_json(published / names.DECISIONS)["decisions"],
        "skill": skill_document(published),
        "benchmark": read_if_published(published / names.BENCHMARK),
        "gnn": read_if_published(published / names.GNN),
        "uncertainty": uncertainty,
        "doubts": uncertainty["countries"] if uncertainty else {},
        "incidents": _grouped(incidents, "country"),
        "open_incidents": {
            i["country"]: i for i in incidents if i["origin"] == DETECTED and not i["closed_at"]
        },
        "anomalies": _grouped(records(store.relation(ANOMALIES).order("start_day DESC")), "country"),
        "levels": {row["country"]: row for row in records(levels.order("score DESC, country"))},
        "weeks": _grouped(records(store.relation(BENCHMARK_HISTORY).order("as_of")), "model"),
        "networks": records(networks.limit(TOP_NETWORKS)),
        "detector": records(store.relation(DETECTOR_SCORE)),
        "rejected": records(store.relation(REJECTED_FILES).order("path, line")),
    }


def _key_plots(context: Document) -> dict[str, str]:
    """As Markdown."""
    today, gnn, shown = context["today"], context["gnn"], {}
    image = partial(markdown_image, simulated=today["simulated"])
    for target, ranked in list(context["rankings"].items())[:1]:
        picture = image(f"Highest forecasts of {target}", figures.ranking(ranked[:TOP_COUNTRIES]))
        shown["forecast"] = f"{picture}\n\n{today['champions'][target]['scope']}"
    models = context["skill"]["models"]
    if gated := {name: model for name, model in models.items() if model["shuffled"] and not model["leaks"]}:
        shown["skill"] = image(figures.FORWARD_SKILL, figures.forward_skill(gated))
    if gnn and (held_out := gnn["leave_one_country_out"])["n"]:
        plot = plots.null_distribution(held_out["null_country"], held_out["auc"])
        shown["gnn"] = image("The GNN's country-out AUC against chance", plot)
    return shown


def write_report(store: Store, settings: Settings) -> dict[str, str]:
    """Returns the key plots. A page is written before any that links to it, and removed after."""
    folder, context = store.published / names.REPORT, _context(store, settings)
    countries, rates = context["today"]["countries"], _rates(store, settings.watch.source)
    _write_decision_pages(store.published, context["decisions"], context["today"]["credits"])
    for code, country in countries.items():
        own = {"root": "../", "country": country, "rates": rates[code]}
        write_text(folder / "countries" / f"{code}.html", render("country.html", **context | own))
    for page in ("decisions.html", "models.html", "benchmark.html", "networks.html", "index.html"):
        write_text(folder / page, render(page, **context))
    remove_others(folder / "countries", countries)
    remove_others(folder / "decisions", {entry["decision_id"] for entry in context["decisions"]})
    return _key_plots(context)
