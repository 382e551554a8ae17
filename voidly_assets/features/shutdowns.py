"""Features from a curated shutdown list and the election calendar alone."""

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.fading import fading
from voidly_assets.features.history import Grid, History, count_events
from voidly_assets.features.regions import same_region
from voidly_assets.features.starts import start_features
from voidly_assets.features.windows import shaped, trailing, weighted_mean

LIST_INPUTS = ("watched_countries", "incidents", "curated_incidents", "elections")


def list_grid(history: History) -> Grid:
    """Zeros for every country in the list, from the first year that it covers."""
    years = [year for year in history.covered_years if year <= history.as_of.year]
    if history.shutdowns.empty or not years:
        raise Skipped("no curated shutdown list")
    days = pd.date_range(f"{years[0]}-01-01", history.as_of, unit="us")
    return pd.DataFrame(0.0, days, sorted(set(history.shutdowns["country"])))


def known_starts(history: History) -> Grid:
    """Shutdown starts, each on the day that it was reported."""
    return count_events(history.shutdowns, "known_at", list_grid(history)).clip(upper=1)


def shutdown_features(history: History) -> dict[str, Grid]:
    known = known_starts(history)
    record = start_features(history.shutdowns, known, history.elections)
    # Against what the country's pace alone would put in any 17 days, the width of that season.
    in_season = np.log((record["anniversary_season"] + 0.1) / (17 * fading(known, 730) + 0.1))
    # A country counts from its first report: sooner would reveal that one is coming.
    listed = in_season.where(known.cumsum() > 0).to_numpy()
    region = shaped(weighted_mean(listed, same_region(known.columns)), known)
    return record | {"region_in_season": region.fillna(0.0)}


def _moving_average(history: History) -> dict[str, Grid]:
    return {"moving_average_chance": -np.expm1(-7 * trailing(known_starts(history), 365).mean())}


SHUTDOWN_RECORD = FeatureSet(
    "shutdown_record",
    shutdown_features,
    "Each country's reported shutdowns, their anniversaries and the election calendar.",
    LIST_INPUTS,
)
SHUTDOWN_AVERAGE = FeatureSet(
    "shutdown_average",
    _moving_average,
    "The chance of a start within a week, at the pace of the past year's reports.",
    LIST_INPUTS,
    asset=SHUTDOWN_RECORD.name,
)
