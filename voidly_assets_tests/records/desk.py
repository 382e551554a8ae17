"""A tiny folder with three small models of one target, run in this process in a second or two."""

import contextlib
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from click.testing import CliRunner

from voidly_assets.cli import main
from voidly_assets.gate.champions import champion_on
from voidly_assets.gate.ledger import Ledger
from voidly_assets.models.catalog import load_catalog
from voidly_assets.pipeline import graph
from voidly_assets.pipeline.execution import execute_all
from voidly_assets.pipeline.rollback import roll_back
from voidly_assets.pipeline.runs import Request, locked_folder, plan
from voidly_assets.store import Store
from voidly_assets_tests.support import query

TARGET, BASELINE = "spike_7day", "baseline_spike_7day"
COUNTRIES = ("BD", "IR", "KZ", "NA", "PK", "RU", "TR", "UG")
FIRST, START, LAST = date(2022, 1, 1), date(2022, 10, 5), date(2024, 12, 31)
SETTINGS = {
    "run": {"model_files": ["models.py"]},
    "backtest": {"folds": 2, "fold_days": 45, "holdout_days": 45, "draws": 100, "placebo_draws": 1},
}
MODELS = """
from pathlib import Path

from sklearn.tree import DecisionTreeClassifier

from voidly_assets.features.declaration import FeatureSet
from voidly_assets.models.declaration import Model
from voidly_assets.models.questions import SPIKE_7DAY


def tree():
    if Path(__file__).with_name("out_of_memory").exists():
        raise MemoryError
    return DecisionTreeClassifier(max_depth=2, min_samples_leaf=20, random_state=0)


def model(name, feature):
    return Model(name, SPIKE_7DAY, (FeatureSet(f"{name}_sign", lambda h: {name: feature(h)}),), tree)


MODELS = [
    model("keen", lambda history: history.measured),
    model("fair", lambda history: (history.measured > 5000) * 1.0),
    model("dull", lambda history: history.measured % 2),
]
"""


def _measurements():
    """In the week before a spike, people test more; before most, much more."""
    generator, days = np.random.default_rng(0), pd.date_range(FIRST, LAST)
    frames = []
    for country in COUNTRIES:
        spikes = np.cumsum(generator.integers(18, 30, len(days) // 30))
        measured, rate = 1000 + generator.integers(0, 50, len(days)), np.full(len(days), 0.05)
        for spike in spikes:
            measured[spike - 7 : spike] += generator.choice([2000, 8000], p=[0.3, 0.7])
        rate[spikes] = 0.6
        counts = {"measured": measured, "blocked": (measured * rate).astype(int)}
        frames.append(pd.DataFrame({"country": country, "day": days, **counts}))
    return pd.concat(frames).assign(source="ooni", test="web_connectivity")


MEASUREMENTS = _measurements()


@dataclass(frozen=True)
class Desk:
    data: Path

    @classmethod
    def new(cls, data, prefix="simulated_"):
        (data / "inbox" / "evidence").mkdir(parents=True)
        (data / "models.py").write_text(MODELS)
        desk = cls(data)
        desk.set()
        desk.deliver(FIRST, START, prefix)
        return desk

    @property
    def store(self):
        return Store(self.data, self.data)

    @property
    def ledger(self):
        return Ledger(self.store)

    @property
    def champion(self):
        return champion_on(self.ledger, TARGET).model

    def query(self, sql):
        return query(self.data, sql)

    def set(self, **sections):
        """The folder's settings: the usual ones, but for these."""
        lines = []
        for name in {*SETTINGS, *sections}:
            values = SETTINGS.get(name, {}) | sections.get(name, {})
            lines += [f"[{name}]", *(f"{key} = {value!r}" for key, value in values.items())]
        (self.data / "voidly.toml").write_text("\n".join(lines))

    def deliver(self, first, last, prefix="simulated_", more_blocked=0):
        rows = MEASUREMENTS[MEASUREMENTS["day"].between(pd.Timestamp(first), pd.Timestamp(last))]
        path = self.data / "inbox" / "evidence" / f"{prefix}{first}_{last}_{more_blocked}.csv"
        rows.assign(blocked=rows["blocked"] + more_blocked).to_csv(path, index=False)
        return path

    def deliver_days(self, days):
        """From the start on."""
        return self.deliver(START, START + timedelta(days))

    @contextlib.contextmanager
    def locked_with_own_models(self, request=None):
        """Holds the folder, with the built-in models left out for speed."""

        def own(settings, data):
            return replace(load_catalog(settings, data), built_in=())

        with patch.object(graph, "load_catalog", own), locked_folder(self.data, request or Request()):
            yield

    def run(self, weekly=True, upto="forecasts", **request):
        """Returns the run, and each asset's summary."""
        with self.locked_with_own_models(Request(**request)):
            run = plan(self.data, Request(**request))
            steps = graph.all_steps(run.settings, self.data, [upto])
            return run, execute_all([step for step in steps if weekly or not step.weekly], run)

    def refresh(self, **request):
        return self.run(weekly=False, **request)

    def roll_back(self, to=None):
        with locked_folder(self.data, Request()):
            return roll_back(self.store, TARGET, "the probes were faulty", to)

    def contents(self, *folders):
        """Every file's bytes, by its path."""
        files = (path for folder in folders for path in self.data.glob(f"{folder}/**/[!.]*"))
        return {path: path.read_bytes() for path in files if path.is_file()}

    @contextlib.contextmanager
    def unchanged(self, *folders):
        before = self.contents(*folders or ("records", "tables", "models", "published", "lineage"))
        yield
        after = self.contents(*folders or ("records", "tables", "models", "published", "lineage"))
        assert [path for path in {*before, *after} if before.get(path) != after.get(path)] == []


def command(desk, name, *arguments):
    done = CliRunner().invoke(main, [name, "--data", str(desk.data), *arguments], catch_exceptions=False)
    return done.exit_code, done.output
