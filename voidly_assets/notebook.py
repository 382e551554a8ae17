"""A data folder in Python, as `voidly_assets.open` gives it. Models are imported only when asked for."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import numpy as np
import pandas as pd

from voidly_assets.errors import InputError
from voidly_assets.files import read_json
from voidly_assets.folder import open_folder
from voidly_assets.opening import open_store, run_query
from voidly_assets.pipeline.step import Run
from voidly_assets.settings import load_settings, validated
from voidly_assets.store import Store
from voidly_assets.tables import all_tables
from voidly_assets.tables.features import FEATURES
from voidly_assets.tables.forecast import LABELS

if TYPE_CHECKING:
    from voidly_assets.evaluation.difference import Difference
    from voidly_assets.models.backtest import TrainedModel
    from voidly_assets.models.catalog import Catalog
    from voidly_assets.models.declaration import Model


class DataFolder:
    """Each call reads the folder as it is then."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self._store = open_store(self.path)
        self.simulated = open_folder(self.path).simulated
        """If true, its figures say nothing about the world."""

    def __repr__(self) -> str:
        return f"<DataFolder {self.path}{', simulated' if self.simulated else ''}>"

    @property
    def as_of(self) -> date:
        """The last day of evidence used."""
        return self._run.as_of

    @property
    def _run(self) -> Run:
        store, tried = self._store, self._store.work / "settings.json"
        settings = validated(read_json(tried), tried) if store.is_trial else load_settings(store.data)
        return Run(store, settings, open_folder(store.data).inbox_of(store.data), self.simulated)

    @property
    def _catalog(self) -> Catalog:
        from voidly_assets.models.catalog import load_catalog

        return load_catalog(self._run.settings, self._store.data)

    def table(self, name: str) -> pd.DataFrame:
        """All its rows and columns."""
        tables = {table.name: table for table in all_tables()}
        if name not in tables:
            raise InputError(f"there is no table {name!r}; there are {', '.join(tables)}")
        if not tables[name].record and not self._store.files(tables[name]):
            raise InputError(f"{name} is not built yet: run `voidly run`")
        return self._store.relation(tables[name]).df()

    def sql(self, query: str) -> pd.DataFrame:
        """DuckDB's SQL, with every table as a view. It can neither write nor read any other file."""
        try:
            return run_query(self._store, query).df()
        except duckdb.Error as error:
            raise InputError(str(error)) from None

    def model(self, name: str) -> FittedModel:
        """The model's fit in use."""
        from voidly_assets.models.fits import fit_path, load_fit
        from voidly_assets.pipeline.compare import caveat, find_model, why_unscored
        from voidly_assets.pipeline.inputs import fits_in_use

        run, model = self._run, find_model(self._catalog, name)
        fit = fits_in_use(run).get(name)
        if not fit or not (path := fit_path(run.store.work, name, fit["fit_id"])).exists():
            raise InputError(f"{name} has no fit: {why_unscored(run, name)}")
        if doubt := caveat(run, model):
            warnings.warn(doubt, stacklevel=2)
        return FittedModel(name, fit["fit_id"], fit["trained_as_of"], model, load_fit(path, model), run.store)

    def compare(self, a: str, b: str, target: str | None = None) -> Difference:
        """Two models or baselines of one target, paired on the same rows. Two baselines need `target`."""
        from voidly_assets.pipeline.compare import compare

        return compare(self._run, self._catalog, a, b, target)

    def own_models(self) -> dict[str, str]:
        """For each of your models, a sentence on how it does against its target's champion."""
        from voidly_assets.pipeline.compare import against_champions

        return {name: sentence for name, sentence, _ in against_champions(self._run, self._catalog)}


@dataclass(frozen=True)
class FittedModel:
    name: str
    fit_id: str
    trained_as_of: date
    _model: Model = field(repr=False)
    _trained: TrainedModel = field(repr=False)
    _store: Store = field(repr=False)

    @property
    def features(self) -> list[str]:
        return list(self._trained.features)

    def inputs(self, day: date | str | None = None) -> pd.DataFrame:
        """`day`, `hour`, `country` and the features, for one day or for all."""
        from voidly_assets.models.backtest import assemble

        model, read = self._model, self._store.read
        data = assemble(
            model, read(LABELS, model.target.name), [read(FEATURES, f.name) for f in model.features]
        )
        rows = data.inputs[data.rows["covered"]]
        return (rows if day is None else rows[rows["day"] == pd.Timestamp(day)]).reset_index(drop=True)

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        """As in scikit-learn, two columns: the chance of a 0, and of a 1."""
        from voidly_assets.features.declaration import END_OF_DAY, KEY
        from voidly_assets.models.backtest import predict

        if missing := [name for name in ("day", "country", *self.features) if name not in rows]:
            raise InputError(f"{self.name} needs the columns {', '.join(missing)}: start from its inputs()")
        own = {features.name for features in self._model.features}
        if "feature_set" in rows and (len(own) != 1 or not rows["feature_set"].isin(own).all()):
            raise InputError(
                f"these rows of `features` are not the sets that {self.name} reads: start from its inputs()"
            )
        if rows.empty:
            return np.empty((0, 2))
        rows = rows.assign(day=pd.to_datetime(rows["day"]), hour=rows.get("hour", END_OF_DAY))
        if (rows["day"] < pd.Timestamp(self.trained_as_of)).any():
            warnings.warn(
                f"{self.name} was trained up to {self.trained_as_of}, so it may have seen the outcomes "
                "of earlier days. Score it on the table `predictions`, which is out of sample.",
                stacklevel=2,
            )
        p = predict(self._trained.learner, rows[KEY + self.features].reset_index(drop=True))
        return np.column_stack([1 - p, p])
