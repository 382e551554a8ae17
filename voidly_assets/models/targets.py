"""What is predicted, and when each answer could first be known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.features.declaration import stack
from voidly_assets.features.history import DAY, Grid, History
from voidly_assets.features.windows import shaped, trailing
from voidly_assets.tables.forecast import LABELS

HARD_ONSET_DAYS = 30


@dataclass(frozen=True)
class Outcomes:
    y: Grid
    wait: int
    """Rows of the grid that pass before `y` is known."""
    under_way: Grid
    """Whether the event was known to be happening."""
    happened: Grid
    """Whether it was, in hindsight. Only ever used to cut scores."""
    asked: Grid | None = None
    """The rows for which the question makes sense, decided from what was known then."""
    outcome: Grid | None = None
    outcome_wait: Grid | None = None
    """Days until `outcome` was final, if not when `y` was; NaN while it is still open."""


@dataclass(frozen=True)
class Target:
    name: str
    question: str
    horizon: int
    outcomes: Callable[[History], Outcomes]
    hourly: bool = False
    is_duration: bool = False

    @property
    def horizon_name(self) -> str:
        return f"{self.horizon}{'h' if self.hourly else 'd'}"

    @property
    def reach(self) -> pd.Timedelta:
        """How far past its own row a label looks."""
        return self.horizon * DAY / (24 if self.hourly else 1)

    def labels(self, history: History) -> pd.DataFrame:
        found = self.outcomes(history)
        per_day = 24 if self.hourly else 1
        # An hourly label may be used from the start of the day after it resolves.
        ready = (found.y.index + found.wait * DAY / per_day).normalize() + int(self.hourly) * DAY
        y = found.y.where(shaped((ready <= history.as_of)[:, None], found.y) == 1)
        rows = stack(
            {
                "y": y,
                "asked": shaped(1, y) if found.asked is None else found.asked,
                "calm": found.under_way != 1,
                "hard": trailing(found.happened, HARD_ONSET_DAYS * per_day).max() != 1,
                "previous_y": found.y.shift(1).ffill(),
                "known_y": found.y.shift(found.wait).ffill(),
                "outcome": shaped(np.nan, y) if found.outcome is None else found.outcome,
                "outcome_wait": y * 0 + found.wait if found.outcome_wait is None else found.outcome_wait,
            }
        )
        rows = rows.assign(
            target=self.name,
            known_at=ready.repeat(y.shape[1]),
            outcome_known_at=rows["day"] + pd.to_timedelta(rows["outcome_wait"], unit="D").dt.as_unit("us"),
        ).astype({"calm": bool, "hard": bool})
        return rows.loc[rows["asked"] == 1, LABELS.names].reset_index(drop=True)

    def among(self, name: str, countries: frozenset[str]) -> "Target":
        """The same question for some countries only, with baselines of its own."""
        return replace(
            self,
            name=f"{self.name}_{name}",
            question=f"{self.question} ({name.replace('_', ' ')} only)",
            outcomes=partial(_among, self, name, countries),
        )


def _among(target: Target, name: str, countries: frozenset[str], history: History) -> Outcomes:
    found = target.outcomes(history)
    inside = found.y.columns.isin(countries)
    if not inside.any():
        raise Skipped(f"no watched country is in {name}")
    return replace(found, y=found.y.loc[:, inside])


def any_ahead(event: Grid, steps: int) -> Grid:
    """The largest value in the next `steps` rows; NaN unless most of them could be judged."""
    return event.rolling(steps, min_periods=steps // 2 + 1).max().shift(-steps)
