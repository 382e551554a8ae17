"""Steps that fetch from the live sources into `fetched/`, where the raw steps find the files."""

from datetime import UTC, datetime
from typing import get_args

from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, always, step
from voidly_assets.settings.live import Source
from voidly_assets.tables.live import SOURCE_STATUS

FETCHED_BY = {
    "ooni": ("fetch_ooni",),
    "incidents": ("fetch_ooni",),
    "censored_planet": ("fetch_censored_planet",),
    "ioda": ("fetch_ioda",),
    "caida": ("fetch_caida",),
    "elections": ("fetch_wikidata",),
}
"""The steps that the raw step of each inbox folder waits for."""
FRESH = Check("sources_are_fresh", "Whether every live source answered its last fetch and is up to date.")


def _fetch_step(source: Source) -> Step:
    doc = f"Fetches what is due from {source}, resuming where it stopped. Only a live run does so."

    @step(
        "sources",
        name=f"fetch_{source}",
        doc=doc,
        deps=["data_folder"],
        settings=["live", "watch", "targets"],
        kinds=["python"],
        outside=always,
    )
    def fetch_source(run: Run) -> Summary | None:
        if not run.live or source not in run.settings.live.sources:
            return None
        from voidly_assets.live.fetch import fetch

        live = run.settings.live
        if not live.until and run.requested_as_of:
            live = live.model_copy(update={"until": run.requested_as_of})
        settings = run.settings.model_copy(update={"live": live})
        done = fetch(source, settings, run.store.data / "fetched", datetime.now(UTC))
        remaining = {f"{name} days remaining": days for name, days in done.remaining.items()}
        return Summary(metrics={"state": done.state, "detail": done.detail, **remaining})

    return fetch_source


FETCH_STEPS = [_fetch_step(source) for source in get_args(Source)]


@step(
    "sources",
    deps=[fetch.name for fetch in FETCH_STEPS],
    settings=["live"],
    tables=[SOURCE_STATUS],
    checks=[FRESH],
    outside=always,
)
def source_status(run: Run) -> Summary:
    from voidly_assets.live.status import status, troubles

    live = run.settings.live
    rows = status(run.store.data / "fetched", live, run.requested_as_of or datetime.now(UTC).date())
    run.store.write(SOURCE_STATUS, rows)
    lines = troubles(rows, live)
    return Summary(
        metrics={"days remaining": int(rows["remaining"].sum())},
        findings={FRESH.name: Finding(not lines, "\n".join(lines))},
    )


STEPS: list[Step] = [*FETCH_STEPS, source_status]
