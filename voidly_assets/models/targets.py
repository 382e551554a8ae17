"""What is predicted, and when each answer could first be known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.features.declaration import stack
from voidly_assets.features.history import DAY, Grid, History
from voidly_assets.features.windows import shaped, trailing
from voidly_assets.files import json_hash
from voidly_assets.settings import Settings
from voidly_assets.settings.section import Section
from voidly_assets.tables.forecast import SUPERSEDED_LABELS

HARD_ONSET_DAYS = 30


@dataclass(frozen=True)
class Version:
    """`y` as it stood before the day in `until`, which has one for each country or each label."""

    y: Grid
    until: pd.Series | Grid


@dataclass(frozen=True)
class Outcomes:
    y: Grid
    wait: int | np.ndarray
    """Rows of the grid that pass before `y` is known: one number, or one for each row."""
    under_way: Grid
    """Whether the event was known to be happening."""
    happened: Grid
    """Whether it was, in hindsight. Only ever used to cut scores."""
    asked: Grid | None = None
    """The rows for which the question makes sense, decided from what was known then."""
    outcome: Grid | None = None
    outcome_wait: Grid | None = None
    """Days until `outcome` was final, if not when `y` was; NaN while it is still open."""
    earlier: tuple[Version, ...] = ()
    """Oldest first, if `y` has been revised."""


@dataclass(frozen=True)
class Target:
    name: str
    question: str
    horizon: int
    outcomes: Callable[[History], Outcomes]
    hourly: bool = False
    is_duration: bool = False
    defined_by: tuple[str, ...] = ("watch.source", "evidence.min_measurements", "detector", "targets")
    """The sections and keys of the settings that decide what a 1 means."""
    revision: int = 1
    """Raise it when the code comes to mean something else by a 1."""

    def definition(self, settings: Settings) -> str:
        """Forecasts and outcomes belong together only if this is the same."""
        values = [attrgetter(path)(settings) for path in self.defined_by]
        values = [value.model_dump() if isinstance(value, Section) else value for value in values]
        return json_hash([self.name, self.revision, values])[:12]

    @property
    def horizon_name(self) -> str:
        return f"{self.horizon}{'h' if self.hourly else 'd'}"

    @property
    def reach(self) -> pd.Timedelta:
        """How far past its own row a label looks."""
        return self.horizon * DAY / (24 if self.hourly else 1)

    def labels(self, history: History) -> pd.DataFrame:
        """Today's labels, then those that they superseded."""
        found = self.outcomes(history)
        if not np.isin(found.y.fillna(0).to_numpy(), (0, 1)).all():
            raise ValueError("a label must be 0, 1 or NaN")
        per_day = 24 if self.hourly else 1
        wait = np.broadcast_to(found.wait, len(found.y))
        # An hourly label may be used from the start of the day after it resolves.
        ready = (found.y.index + wait * DAY / per_day).normalize() + int(self.hourly) * DAY
        y = found.y.where(shaped((ready <= history.as_of)[:, None], found.y) == 1)
        first_y, known_at, superseded = _revisions(found, ready.to_numpy().repeat(y.shape[1]))
        rows = stack(
            {
                "y": y,
                "asked": shaped(1, y) if found.asked is None else found.asked,
                "calm": found.under_way != 1,
                "hard": trailing(found.happened, HARD_ONSET_DAYS * per_day).max() != 1,
                "previous_y": found.y.shift(1).ffill(),
                "known_y": _newest_known(first_y, wait),
                "outcome": shaped(np.nan, y) if found.outcome is None else found.outcome,
                "outcome_wait": y * 0 + wait[:, None] if found.outcome_wait is None else found.outcome_wait,
            }
        )
        rows = rows.assign(
            target=pd.Categorical.from_codes(np.zeros(len(rows), np.int8), [self.name]),
            calm=rows["calm"].astype(bool),
            hard=rows["hard"].astype(bool),
            known_at=known_at,
            outcome_known_at=rows["day"] + pd.to_timedelta(rows["outcome_wait"], unit="D").dt.as_unit("us"),
            superseded_at=np.datetime64("NaT", "us"),
        )
        rows = pd.concat([rows, *(rows.loc[old.index].assign(**old) for old in superseded if len(old))])
        return rows.loc[rows["asked"] == 1, SUPERSEDED_LABELS.names].reset_index(drop=True)

    def among(self, name: str, countries: frozenset[str]) -> "Target":
        """The same question for some countries only, with baselines of its own."""
        return replace(
            self,
            name=f"{self.name}_{name}",
            question=f"{self.question} ({name.replace('_', ' ')} only)",
            outcomes=partial(_among, self, name, countries),
        )


def _newest_known(y: Grid, wait: np.ndarray) -> Grid:
    rows = np.arange(len(y))
    newest = pd.Series(rows).groupby(rows + wait).max().cummax().reindex(rows, method="ffill")
    return y.ffill().set_axis(rows).reindex(newest).set_axis(y.index)


def _revisions(found: Outcomes, ready: np.ndarray) -> tuple[Grid, np.ndarray, list[pd.DataFrame]]:
    """Each label as it was first known, the day on which it took today's value, and the values between."""
    grids = [*(version.y for version in found.earlier), found.y]
    values = [grid[found.y.columns].to_numpy().ravel() for grid in grids]
    first, known_at, superseded = values[0], ready, []
    for version, before, after in zip(found.earlier, values, values[1:], strict=False):
        until = np.broadcast_to(
            version.until[found.y.columns].to_numpy("datetime64[us]"), found.y.shape
        ).ravel()
        revised = ~np.isclose(before, after, equal_nan=True) & (known_at < until)
        was = pd.DataFrame({"y": before, "known_at": known_at, "superseded_at": until})
        superseded.append(was[revised & np.isfinite(before)])
        first, known_at = np.where(ready >= until, after, first), np.where(revised, until, known_at)
    return shaped(first.reshape(found.y.shape), found.y), known_at, superseded


def current(labels: pd.DataFrame) -> pd.DataFrame:
    is_current = labels["superseded_at"].isna()
    return labels if is_current.all() else labels[is_current]


def in_force(labels: pd.DataFrame, day: pd.Timestamp) -> np.ndarray:
    """Whether each label was the known one on `day`."""
    is_known, is_superseded = (
        labels[at].to_numpy() <= day.to_datetime64() for at in ("known_at", "superseded_at")
    )
    return np.asarray(is_known & ~is_superseded)


def _among(target: Target, name: str, countries: frozenset[str], history: History) -> Outcomes:
    found = target.outcomes(history)
    inside = found.y.columns.isin(countries.intersection(history.countries))
    if not inside.any():
        raise Skipped(f"no watched country is in {name}")
    return replace(found, y=found.y.loc[:, inside])


def any_ahead(event: Grid, steps: int) -> Grid:
    """The largest value in the next `steps` rows; NaN unless most of them could be judged."""
    return trailing(event, steps, least=steps // 2 + 1).max().shift(-steps)
