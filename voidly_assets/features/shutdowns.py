"""Features from a curated shutdown list and the election calendar alone."""

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.history import Grid, History, count_events
from voidly_assets.features.windows import days_to_events, steps_since, trailing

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
    known, lag = known_starts(history), history.settings.targets.curated_lag_days
    to_election, since_election = days_to_events(history.elections, known)
    # Reports that arrived `lag` days after the coming week's dates in earlier years.
    same_week = [trailing(known, 15).sum().shift(365 * n - lag - 11) for n in (1, 2, 3) if 365 * n > lag + 11]
    return {
        **{f"starts{n}": np.log1p(trailing(known, n).sum()) for n in (30, 90, 365, 1095)},
        "days_since_start": np.log1p(steps_since(known)),
        "same_week_in_past_years": sum((year.fillna(0.0) > 0 for year in same_week), 0 * known),
        "election_this_week": to_election <= 8,
        "election_just_held": since_election <= 7,
    }


SHUTDOWN_RECORD = FeatureSet(
    "shutdown_record",
    shutdown_features,
    "Each country's reported shutdowns, their anniversaries and the election calendar.",
    LIST_INPUTS,
)
