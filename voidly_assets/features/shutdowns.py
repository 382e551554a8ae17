"""Features from a curated shutdown list and the election calendar alone."""

import numpy as np

from voidly_assets.features import shutdown_list as listed
from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.history import Grid, History
from voidly_assets.features.regions import same_region
from voidly_assets.features.starts import YEAR, anniversaries
from voidly_assets.features.windows import days_to_events, shaped, weighted_mean

LIST_INPUTS = ("watched_countries", "incidents", "curated_incidents", "elections")
ELECTION_SEASON_DAYS = 21
RECENT_DAYS = 90


def shutdown_features(history: History) -> dict[str, Grid]:
    """Each is a source of risk that is 0 where it does not apply, and unknown before there is a list."""
    asked, age = listed.asked_countries(history), listed.list_age(history)
    exams = listed.covered_starts(history, listed.EXAMS)
    unscheduled = listed.covered_starts(history, other_than=listed.SCHEDULED)
    weeks, months = (listed.first_of_each(period, unscheduled) for period in ("W", "M"))

    def weekly_rate(half_life: int) -> Grid:
        share = listed.faded_count(weeks, half_life, history) / (
            listed.faded_days(half_life, history) / 7 + 1
        )
        return -np.log1p(-share.clip(upper=0.95))

    def in_region(grid: Grid) -> Grid:
        others = weighted_mean(grid.where(asked == 1).to_numpy(), same_region(asked.columns))
        return shaped(others, asked).fillna(0.0)

    # Only what holds both lately and over years is likely to outlast the list.
    pace = np.minimum(weekly_rate(180), weekly_rate(1460))
    covered_months = listed.faded_days(365, history) * 12 / YEAR
    active_months = (listed.faded_count(months, 365, history) / (covered_months + 0.5)).clip(upper=1)
    quarters = listed.faded_count(listed.first_of_each("Q", listed.covered_starts(history)), 730, history)
    record = listed.has_record(history, asked)
    region_record = in_region(record)
    until, since = days_to_events(history.elections, asked)
    # Blocks often begin on the eve of a vote.
    election, election_season = until <= 8, np.minimum(until, since) <= ELECTION_SEASON_DAYS
    features = {
        "pace": pace,
        "steady_pace": pace * active_months,
        "active_months": active_months,
        "recent_pace": weekly_rate(RECENT_DAYS) * 0.5 ** (age / RECENT_DAYS),
        "record": record,
        "record_list_age": record * np.minimum(age / YEAR, 2),
        "region_activity": in_region(quarters.clip(upper=1)),
        "election_with_record": election * record,
        "election_in_region_with_record": election * region_record,
        "election_season": election_season * (record + region_record),
        # Exams keep their season but move by a week or two.
        "exam_season": anniversaries(exams, asked, 14, history.coverage),
        "anniversary": anniversaries(unscheduled, asked, 3, history.coverage),
    }
    has_list = shaped(np.isfinite(age), asked) == 1
    return {name: grid.where(has_list) for name, grid in features.items()}


def _moving_average(history: History) -> dict[str, Grid]:
    return {"moving_average_chance": -np.expm1(-7 * listed.last_years_rate(history))}


SHUTDOWN_RECORD = FeatureSet(
    "shutdown_record",
    shutdown_features,
    "Each country's reported shutdowns, the list's age, exam seasons and the election calendar.",
    LIST_INPUTS,
)
SHUTDOWN_AVERAGE = FeatureSet(
    "shutdown_average",
    _moving_average,
    "The chance of a start within a week, at the pace of the list's last year.",
    LIST_INPUTS,
    asset=SHUTDOWN_RECORD.name,
)
