"""Steps that fetch from the live sources into `fetched/`, where the raw steps find the files."""

from datetime import UTC, datetime

from voidly_assets.live.fetch import fetch
from voidly_assets.live.series import Fetcher
from voidly_assets.live.status import status, troubles
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, always, step
from voidly_assets.sources import FETCHERS, chosen_fetchers
from voidly_assets.tables.live import SOURCE_STATUS

FRESH = Check("sources_are_fresh", "Whether every live source answered its last fetch and is up to date.")


def _fetch_step(fetcher: Fetcher) -> Step:
    doc = f"Fetches what is due from {fetcher.name}, resuming where it stopped. Only a live run does so."

    @step(
        "evidence",
        name=f"fetch_{fetcher.name}",
        doc=doc,
        deps=["data_folder"],
        settings=["live", "watch", "targets"],
        kinds=["python"],
        outside=always,
    )
    def fetch_source(run: Run) -> Summary | None:
        if not run.live or fetcher.name not in chosen_fetchers(run.settings.live):
            return None
        live = run.settings.live
        if not live.until and run.requested_as_of:
            live = live.model_copy(update={"until": run.requested_as_of})
        settings = run.settings.model_copy(update={"live": live})
        done = fetch(fetcher, settings, run.store.data / "fetched", datetime.now(UTC))
        remaining = {f"{name} days remaining": days for name, days in done.remaining.items()}
        return Summary(metrics={"state": done.state, "detail": done.detail, **remaining})

    return fetch_source


FETCH_STEPS = [_fetch_step(fetcher) for fetcher in FETCHERS.values()]


@step(
    "evidence",
    deps=[one.name for one in FETCH_STEPS],
    settings=["live"],
    tables=[SOURCE_STATUS],
    checks=[FRESH],
    outside=always,
)
def source_status(run: Run) -> Summary:
    live = run.settings.live
    today = run.requested_as_of or datetime.now(UTC).date()
    rows = status(run.store.data / "fetched", chosen_fetchers(live), today)
    run.store.write(SOURCE_STATUS, rows)
    lines = troubles(rows, live)
    return Summary(
        metrics={"days remaining": int(rows["remaining"].sum())},
        findings={FRESH.name: Finding(not lines, "\n".join(lines))},
    )


STEPS: list[Step] = [*FETCH_STEPS, source_status]
