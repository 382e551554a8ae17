"""Whether a listed shutdown starts in the coming week, and when a list first said so."""

import numpy as np
import pandas as pd

from voidly_assets.features.history import DAY, History, count_events, to_grid
from voidly_assets.features.shutdown_list import asked_countries
from voidly_assets.features.windows import same_everywhere, trailing
from voidly_assets.models.targets import Outcomes, Version

WEEK = 7


def onset(history: History) -> Outcomes:
    asked = asked_countries(history)
    days = asked.index
    covered_at = (history.coverage.reindex(days) - days[0]) / DAY
    starts = count_events(history.shutdowns, "start_day", asked).clip(upper=1)
    starts = starts.where(same_everywhere(covered_at.notna(), asked) == 1)
    y = trailing(starts, WEEK, least=WEEK).max().shift(-WEEK)

    # A label waits until a list covers its whole week, which is tomorrow at best if none does yet.
    today = np.arange(len(days))
    ready = covered_at.rolling(WEEK).max().shift(-WEEK).fillna(len(days))
    wait = np.maximum(ready.to_numpy(int) - today, WEEK)

    # Each label is 0 until the first report of a start in its week, even one that comes after that wait.
    reports = history.shutdowns.assign(reported=(history.shutdowns["known_at"] - days[0]) / DAY)
    reported = to_grid(reports, "reported", days, asked.columns, "start_day")
    first_report = trailing(reported, WEEK).min().shift(-WEEK)
    until = pd.DataFrame(days[0] + first_report.to_numpy() * DAY.to_timedelta64(), days, asked.columns)
    return Outcomes(y, wait, 0 * asked, starts, asked, earlier=(Version(0 * y, until),))
