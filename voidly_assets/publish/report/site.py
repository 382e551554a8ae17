"""Writing the report."""

from functools import partial
from pathlib import Path

from voidly_assets.files import read_json, write_text
from voidly_assets.publish import names
from voidly_assets.publish.briefings import KEPT, briefing_days
from voidly_assets.publish.decisions import in_view
from voidly_assets.publish.folder import (
    Document,
    grouped,
    read_if_published,
    records,
    remove_others,
    skill_document,
)
from voidly_assets.publish.report import datasets, figures, plots
from voidly_assets.publish.report.briefing import Briefing, as_markdown
from voidly_assets.publish.report.pages import Pages
from voidly_assets.publish.report.rendering import design_version, markdown_image
from voidly_assets.publish.report.topics import weekly_topics
from voidly_assets.settings import Settings
from voidly_assets.store import Store
from voidly_assets.tables.asn import ASN_SCORES
from voidly_assets.tables.benchmark import BENCHMARK_HISTORY
from voidly_assets.tables.evidence import COUNTRY_DAY
from voidly_assets.tables.incidents import DETECTOR_SCORE

TOP_NETWORKS, TOP_COUNTRIES = 25, 10
PAGES = (
    *("countries", "incidents", "watchlist", "briefings", "evidence"),
    *("decisions", "models", "benchmark", "uncertainty", "networks", "index"),
)


def _context(store: Store, settings: Settings) -> Document:
    published = store.published
    today, situation = read_json(published / names.FORECASTS), read_json(published / names.SITUATION)
    networks = store.relation(ASN_SCORES).filter("basis <> 'unmeasured'").order("score DESC, asn")
    return {
        "stamp": situation,
        "situation": situation,
        "briefing": Briefing(situation),
        "today": today,
        "forecasts": datasets.forecast_rows(today),
        "settings": settings,
        "has_feed": not store.is_trial,
        "days": sorted({situation["as_of"], *briefing_days(published)}, reverse=True)[:KEPT],
        "decisions": (decisions := read_json(published / names.DECISIONS)["decisions"]),
        "paged": in_view(decisions, store),
        "skill": skill_document(published),
        "benchmark": read_if_published(published / names.BENCHMARK),
        "gnn": read_if_published(published / names.GNN),
        "uncertainty": read_if_published(published / names.UNCERTAINTY),
        "history": records(store.relation(BENCHMARK_HISTORY).order("as_of, model")),
        "networks": records(networks.limit(TOP_NETWORKS)),
        "detector": records(store.relation(DETECTOR_SCORE)),
    }


def _write_decisions(pages: Pages, published: Path) -> None:
    """A page opens with a mark of all that it depends on, so that an unchanged one is left alone."""
    paged = pages.context["paged"]
    for listed in (entry for entry in pages.context["decisions"] if entry["decision_id"] in paged):
        page, previous = f"decisions/{listed['decision_id']}.html", listed["previous"]
        mark = f"<!-- {design_version()[:16]} {previous} {previous in paged} -->\n"
        if (pages.folder / page).exists():
            with (pages.folder / page).open(encoding="utf-8") as written:
                if written.readline() == mark:
                    continue
        entry = read_json(published / names.decision_file(listed["decision_id"]))
        stamp = entry | {"credits": entry["credits"] or pages.context["stamp"]["credits"]}
        pages.write(page, "decision.html", mark, stamp=stamp, entry=entry)


def _write_countries(pages: Pages, store: Store) -> None:
    context = pages.context
    situation, first_source = context["situation"], context["settings"].watch.source
    days = store.relation(COUNTRY_DAY).filter("rate IS NOT NULL").order("day")
    rates = days.project("country, source, day::VARCHAR AS day, measured, blocked, rate").to_arrow_table()
    by_country = {
        "rates": grouped(sorted(rates.to_pylist(), key=lambda day: day["source"] != first_source), "country"),
        "weeks": weekly_topics(store, situation["as_of"]),
        "incidents": grouped(situation["incidents"], "country"),
        "own_forecasts": grouped(context["forecasts"], "country"),
        "watched": grouped(situation["watchlist"], "country"),
    }
    for code, country in situation["countries"].items():
        own = {name: rows[code] for name, rows in by_country.items()}
        pages.write(f"countries/{code}.html", "country.html", country=country, **own)


def _key_plots(context: Document) -> dict[str, str]:
    """As Markdown."""
    today, gnn, shown = context["today"], context["gnn"], {}
    image = partial(markdown_image, simulated=today["simulated"])
    target = today["seven_day_target"]
    if answers := [row for row in context["forecasts"] if row["answers"] and row["target"] == target]:
        highest = sorted(answers, key=lambda row: -row["p"])[:TOP_COUNTRIES]
        picture = image(f"Highest forecasts of {target}", figures.ranking(highest))
        shown["forecast"] = f"{picture}\n\n{highest[0]['scope']}"
    models = context["skill"]["models"]
    if gated := {name: model for name, model in models.items() if model["shuffled"] and not model["leaks"]}:
        shown["skill"] = image(figures.FORWARD_SKILL, figures.forward_skill(gated))
    if gnn and (held_out := gnn["leave_one_country_out"])["n"]:
        plot = plots.null_distribution(held_out["null_country"], held_out["auc"])
        shown["gnn"] = image("The GNN's country-out AUC against chance", plot)
    return shown


def write_report(store: Store, settings: Settings) -> dict[str, str]:
    """Returns the key plots. A page is written before any that lists it, and removed after."""
    folder, context = store.published / names.REPORT, _context(store, settings)
    pages, as_of = Pages(folder, context), context["stamp"]["as_of"]
    _write_decisions(pages, store.published)
    _write_countries(pages, store)
    pages.write(f"briefings/{as_of}.html", "index.html", past=True)
    write_text(store.published / names.BRIEFINGS / f"{as_of}.md", as_markdown(context["briefing"]))
    for page in PAGES:
        pages.write(f"{page}.html", f"{page}.html", past=False)
    remove_others(folder / "decisions", context["paged"])
    remove_others(folder / "data", pages.downloads)
    remove_others(store.published / names.BRIEFINGS, set(context["days"]))
    return _key_plots(context)
