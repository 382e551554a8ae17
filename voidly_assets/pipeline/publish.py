"""Steps that publish: the documents behind the API, and the report."""

import shutil

from voidly_assets.evidence.inbox import FOLDERS
from voidly_assets.files import replacing
from voidly_assets.gate.ledger import Ledger
from voidly_assets.pipeline.deciding import LEDGER
from voidly_assets.pipeline.sidecar import publish
from voidly_assets.pipeline.step import Run, Step, Summary, step
from voidly_assets.publish import names
from voidly_assets.publish.decisions import publishing_entries
from voidly_assets.publish.folder import skill_document
from voidly_assets.publish.forecasts import forecasts_document
from voidly_assets.publish.situation import situation_document
from voidly_assets.tables.asn import ASN_SCORES
from voidly_assets.tables.benchmark import BENCHMARK_HISTORY
from voidly_assets.tables.gate import CHAMPION_CHANGES
from voidly_assets.tables.uncertainty import FORECASTS, OUTCOMES


@step(
    "publish",
    deps=[
        *("latest_predictions", "forecasts", "champions", "watched_countries", "watchlist"),
        *("evidence", "country_day", "series_day", "blocking_levels", "incidents", "hindsight_incidents"),
        *(f"raw_{folder}" for folder in FOLDERS),
    ],
    stored=["onset_skill", "asn_scores", "as_links"],
    records=[*LEDGER, FORECASTS, OUTCOMES],
    settings=["watch", "scoring", "uncertainty"],
    outside=lambda run: len(list(run.store.published.glob(f"{names.DECISION_FOLDER}/*"))),
    publishes=[names.SITUATION, names.FORECASTS, names.DECISIONS, names.NETWORKS],
    kinds=["json"],
)
def api_documents(run: Run) -> Summary:
    """What the API serves beyond the sidecars: the three answers, forecasts, ledger and networks."""
    store = run.store
    today = forecasts_document(store, skill_document(store.published), run.settings.gate.few_positives)
    with publishing_entries(Ledger(store)) as index:
        publish(run, names.DECISIONS, {"champions": today["champions"], "decisions": index})
    publish(run, names.FORECASTS, today)
    publish(run, names.SITUATION, situation_document(store, run.settings, today["models"]))
    for scores in store.files(ASN_SCORES):
        with replacing(store.published / names.NETWORKS) as partial:
            shutil.copyfile(scores, partial)
    return Summary({"countries": len(today["countries"]), "decisions": len(index)})


def _compile_templates(_: Run) -> None:
    from voidly_assets.publish.report.rendering import compile_templates

    compile_templates()


@step(
    "publish",
    deps=["api_documents", "uncertainty", "country_day", "series_day", "blocking_levels", "detector_score"],
    stored=["forecast_v2_sidecars", "baseline_benchmark", "onset_skill", "asn_decision", "asn_scores"],
    records=[BENCHMARK_HISTORY, CHAMPION_CHANGES],
    settings=["watch", "scoring", "uncertainty", "backtest", "asn"],
    publishes=[names.FRONT_PAGE],
    kinds=["html"],
    typical_seconds=1,
    preload=_compile_templates,
)
def report(run: Run) -> Summary:
    """The briefing, a page for each country, the pages on the models, and their CSV. It opens from disk."""
    from voidly_assets.publish.report.site import write_report

    return Summary(markdown=write_report(run.store, run.settings))


STEPS: list[Step] = [api_documents, report]
