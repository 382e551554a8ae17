"""The daily step that says where a shutdown may start."""

from voidly_assets.errors import Skipped
from voidly_assets.features.shutdowns import LIST_INPUTS
from voidly_assets.gate.explain import markdown_table
from voidly_assets.models.questions import SHUTDOWN_ONSET_7DAY
from voidly_assets.models.watchlist import watchlist as with_reasons
from voidly_assets.pipeline.inputs import load_history
from voidly_assets.pipeline.step import Run, Step, Summary, step
from voidly_assets.tables.forecast import LATEST_PREDICTIONS
from voidly_assets.tables.gate import CHAMPIONS
from voidly_assets.tables.watchlist import WATCHLIST

SHOWN = 20


@step("uncertainty", deps=["latest_predictions", "champions", *LIST_INPUTS], tables=[WATCHLIST])
def watchlist(run: Run) -> Summary:
    forecasts = run.store.read(LATEST_PREDICTIONS).merge(run.store.read(CHAMPIONS)[["target", "model"]])
    forecasts = forecasts[forecasts["target"] == SHUTDOWN_ONSET_7DAY.name]
    if forecasts.empty:
        raise Skipped(f"no champion of {SHUTDOWN_ONSET_7DAY.name} has a forecast for {run.as_of}")
    rows = with_reasons(load_history(run), forecasts)
    run.store.write(WATCHLIST, rows)
    highest = [(row.country, f"{row.p:.1%}", row.reasons) for row in rows.head(SHOWN).itertuples()]
    return Summary(
        {"countries": len(rows), "list_age_days": int(rows["list_age_days"].max())},
        {"highest": markdown_table(("Country", "Chance", "Reasons"), highest)},
    )


STEPS: list[Step] = [watchlist]
