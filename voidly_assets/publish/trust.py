"""How far to believe a forecast, in words that a reader can repeat, counted from the forecast log."""

from bisect import bisect_right
from collections.abc import Sequence

import pandas as pd

from voidly_assets.database import connect
from voidly_assets.evaluation.alerts import alert_scorecard
from voidly_assets.models.questions import INCIDENT_7DAY, ONSET_7DAY, SHUTDOWN_ONSET_7DAY, SPIKE_7DAY
from voidly_assets.publish.folder import Document, grouped, records
from voidly_assets.publish.report.words import counted, span
from voidly_assets.store import Store
from voidly_assets.tables.forecast import LATEST_PREDICTIONS
from voidly_assets.tables.uncertainty import FORECASTS, OUTCOMES

EDGES = (0.01, 0.03, 0.1, 0.3, 0.6)
"""Forecasts between the same two count as alike."""
BANDS = ("under 1%", "1% to 3%", "3% to 10%", "10% to 30%", "30% to 60%", "60% or more")
FEWEST_ALIKE = 30
TOP = 10
"""Places at the top of the watchlist. To stand there is its warning."""
WARNED_OF = {target.name: target for target in (INCIDENT_7DAY, ONSET_7DAY, SHUTDOWN_ONSET_7DAY, SPIKE_7DAY)}
BETTER, UNCLEAR, WORSE, UNJUDGED = (
    "clearly better",
    "no clear difference",
    "clearly worse",
    "cannot be judged",
)


def against_baseline(interval: Sequence[float | None] | None, figures: Document, few: int) -> str:
    """From the interval of a Brier skill. With `few` rows of either outcome, a win proves nothing."""
    lower, upper = interval or (None, None)
    if lower is None or upper is None:
        return UNJUDGED
    if upper < 0 and round(lower, 2):
        return WORSE
    if min(figures["positives"], figures["n"] - figures["positives"]) < few:
        return UNJUDGED
    return BETTER if lower > 0 and round(upper, 2) else UNCLEAR


def judged(scored: Document, few: int) -> Document:
    """`scored` is a model's entry in the onset-skill sidecar."""
    figures, placebo = scored.get("all") or {}, scored.get("placebo") or {}
    interval = None if scored.get("leaks") else figures.get("brier_skill_vs_strongest_interval")
    return {
        "against_baseline": against_baseline(interval, figures, few),
        "timing_skill": bool(placebo.get("timing_skill")),
    }


def track_records(store: Store) -> dict[str, Document]:
    """For each model that forecasts today, what came of its forecasts of the target as now defined."""
    session = connect()
    for table in (FORECASTS, OUTCOMES, LATEST_PREDICTIONS):
        session.register(table.name, store.relation(table, connection=session))
    session.execute(f"""
        CREATE TEMP TABLE settled AS
        SELECT model, country, day, p, threshold, kind, y,
            {" + ".join(f"(p >= {edge})::INT" for edge in EDGES)} AS band
        FROM forecasts SEMI JOIN latest_predictions USING (model, target, definition)
        JOIN outcomes USING (target, definition, country, day)""")
    bands = session.sql("""
        SELECT model, band, count(*) AS forecasts, sum(y)::INT AS came_true,
            count(DISTINCT country) AS countries, count_if(kind = 'live')::INT AS live,
            min(day) AS first_day, max(day) AS last_day
        FROM settled GROUP BY ALL ORDER BY ALL""")
    by_model = grouped(records(bands), "model")
    found: dict[str, Document] = {}
    models = session.sql("SELECT model, target, bool_or(answers) FROM latest_predictions GROUP BY ALL")
    for model, target, answers in models.fetchall():
        own = [band | {"band": BANDS[band["band"]]} for band in by_model[model]]
        found[model] = {"bands": own, "warnings": None}
        if own and answers and target in WARNED_OF:
            query = "SELECT country, day::TIMESTAMP AS day, p, threshold, y FROM settled WHERE model = ?"
            rows = session.sql(query, params=[model]).to_arrow_table().to_pandas()
            found[model]["warnings"] = _warnings(rows, target)
    return found


def _warnings(rows: pd.DataFrame, target: str) -> Document | None:
    by_place = target == SHUTDOWN_ONSET_7DAY.name
    if by_place:
        if rows["country"].nunique() <= 2 * TOP:  # Most of a short list is at its top.
            return None
        # Equal chances take their lowest place, so that a tie earns nothing.
        place = rows.groupby("day")["p"].rank(ascending=False, method="max")
        rows = rows.assign(threshold=rows["p"].where(place <= TOP))
    card = alert_scorecard(rows, WARNED_OF[target].horizon)
    events, caught, raised = (int(card[name]) for name in ("events", "events_caught", "alerts"))
    followed = round(raised * (1 - card["false_alarm_share"])) if raised else 0
    first, last = (f"{day:%Y-%m-%d}" for day in (rows["day"].min(), rows["day"].max()))
    if by_place:
        said = (
            f"{caught:,} of {counted(events, 'shutdown')} that followed a quiet week began in a country that "
            f"had been in the top {TOP} that week. Of {counted(raised, 'daily place')} in the top {TOP}, "
            f"a shutdown followed {followed:,}"
        )
    elif raised:
        said = (
            f"it warned ahead of {caught:,} of {counted(events, 'event')}. "
            f"Of its {counted(raised, 'daily warning')}, {raised - followed:,} came to nothing"
        )
    else:
        said = f"it gave no warning, and there {'was' if events == 1 else 'were'} {counted(events, 'event')}"
    counts = {"events": events, "warned_ahead": caught, "warnings": raised, "came_true": followed}
    return counts | {"window": [first, last], "sentence": f"In its record from {span(first, last)}, {said}."}


def forecasts_like(model: Document, p: float) -> Document:
    """What came of the model's past forecasts of about `p`. `model` has a track record's `bands`."""
    name = BANDS[bisect_right(EDGES, p)]
    band = next((band for band in model["bands"] if band["band"] == name), None)
    alike, true = (band["forecasts"], band["came_true"]) if band else (0, 0)
    if band is None or alike < FEWEST_ALIKE:
        said = f"Too few past forecasts of {name} have a known outcome to check this one ({alike})."
    else:
        said = (
            f"Of {alike:,} past forecasts like this one, {true:,} came true ({_in_100(true / alike)}). "
            f"They gave {name}, for {counted(band['countries'], 'country', 'countries')}, "
            f"from {span(band['first_day'], band['last_day'])}."
        )
    return {"band": name, "forecasts": alike, "came_true": true, "sentence": said}


def _in_100(share: float) -> str:
    if 0 < share < 0.01:
        return "under 1 in 100"
    return "over 99 in 100" if 0.99 < share < 1 else f"{100 * share:.0f} in 100"
