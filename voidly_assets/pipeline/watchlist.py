"""The daily step that says where a shutdown may start."""

from voidly_assets.errors import Skipped
from voidly_assets.features.shutdowns import LIST_INPUTS
from voidly_assets.gate.explain import markdown_table
from voidly_assets.models.questions import SHUTDOWN_ONSET_7DAY
from voidly_assets.models.watchlist import watchlist as with_reasons
from voidly_assets.pipeline.inputs import DEFINING, load_history
from voidly_assets.pipeline.step import Run, Step, Summary, step
from voidly_assets.tables.forecast import LATEST_PREDICTIONS
from voidly_assets.tables.watchlist import WATCHLIST

SHOWN = 20


@step("publish", deps=["latest_predictions", *LIST_INPUTS], settings=DEFINING, tables=[WATCHLIST])
def watchlist(run: Run) -> Summary:
    latest = run.store.read(LATEST_PREDICTIONS)
    forecasts = latest[latest["answers"] & (latest["target"] == SHUTDOWN_ONSET_7DAY.name)]
    if forecasts.empty:
        raise Skipped("no model forecasts shutdowns today: it takes a shutdown list and a weekly run")
    rows = with_reasons(load_history(run), forecasts)
    run.store.write(WATCHLIST, rows)
    highest = [(row.country, f"{row.p:.1%}", row.reasons) for row in rows.head(SHOWN).itertuples()]
    return Summary(
        {"countries": len(rows), "list_age_days": int(rows["list_age_days"].max())},
        {"highest": markdown_table(("Country", "Chance", "Reasons"), highest)},
    )


STEPS: list[Step] = [watchlist]
