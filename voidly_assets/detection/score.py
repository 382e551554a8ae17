"""The detector against curated shutdown lists, beside what the same alarms would score by chance."""

from collections.abc import Iterable
from datetime import date

import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.settings.detector import DetectorSettings
from voidly_assets.tables.incidents import DETECTED


def score_detector(
    incidents: pd.DataFrame,
    country_day: pd.DataFrame,
    coverage: pd.DataFrame,
    as_of: date,
    settings: DetectorSettings,
) -> pd.DataFrame:
    """Rows of `detector_score`. `country_day` is that of the source which the detector read."""
    # A blackout has no rate itself, so a day has evidence if it or one shortly before has a rate.
    days = _shifted(country_day.dropna(subset="rate"), range(settings.match_days + 1)).to_frame(index=False)
    days = days[days["day"] <= pd.Timestamp(as_of)].sort_values(["country", "day"])
    starts = incidents.rename(columns={"start_day": "day"})
    detected = starts[starts["origin"] == DETECTED]

    rows = []
    for origin, listed_days in coverage.groupby("origin")["day"]:
        covered = days[days["day"].isin(listed_days)]
        if covered.empty:
            continue
        listed = starts[(starts["origin"] == origin) & (starts["kind"] == "shutdown")]
        for measure, own, other in (("recall", listed, detected), ("precision", detected, listed)):
            agreement = _agreement(own, other, covered, settings.match_days)
            rows.append({"origin": origin, "measure": measure, **agreement})
    if not rows:
        raise Skipped("no shutdown list covers a day that has evidence")
    score = pd.DataFrame(rows)
    return score.assign(
        share=score["matched"] / score["starts"], share_by_chance=score["matched_by_chance"] / score["starts"]
    )


def _agreement(own: pd.DataFrame, other: pd.DataFrame, days: pd.DataFrame, within: int) -> dict[str, float]:
    """Chance is reckoned country by country, so that knowing where shutdowns happen earns nothing."""
    index = pd.MultiIndex.from_frame(days)
    near = pd.Series(index.isin(_shifted(other, range(-within, within + 1))), index)
    is_start = index.isin(_shifted(own, [0]))
    return {
        "countries": days["country"][is_start].nunique(),
        "starts": int(is_start.sum()),
        "matched": int(near[is_start].sum()),
        "matched_by_chance": float(near.groupby("country").transform("mean")[is_start].sum()),
    }


def _shifted(rows: pd.DataFrame, offsets: Iterable[int]) -> pd.MultiIndex:
    """The distinct country-days that lie at one of `offsets` from a row."""
    moved = [rows[["country"]].assign(day=rows["day"] + pd.Timedelta(days=offset)) for offset in offsets]
    return pd.MultiIndex.from_frame(pd.concat(moved).drop_duplicates())
