"""Every model in play, the user's included, and what they need."""

import importlib.util
import inspect
import sys
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from voidly_assets.errors import InputError
from voidly_assets.evidence.signals import signal_name
from voidly_assets.features.declaration import FeatureSet, Fitted
from voidly_assets.models.atlas import FORECAST_V1, HONEST_FORECAST, atlas_models
from voidly_assets.models.baselines import baselines, holder, is_baseline
from voidly_assets.models.declaration import ROLES, Model
from voidly_assets.models.onset import ONSET_MODELS
from voidly_assets.models.pooled import INCIDENT_POOLED
from voidly_assets.models.spike import SPIKE_V2
from voidly_assets.models.targets import Target
from voidly_assets.models.variants import with_signals
from voidly_assets.settings import Settings


@dataclass(frozen=True)
class Catalog:
    built_in: tuple[Model, ...]
    custom: tuple[Model, ...] = ()
    broken_files: tuple[str, ...] = ()
    """Why each model file that could not be loaded was left out."""

    @cached_property
    def models(self) -> tuple[Model, ...]:
        declared = self.built_in + self.custom
        contested = {
            model.target.name: model.target for model in reversed(declared) if model.role == "contender"
        }
        return (*declared, *map(holder, reversed(contested.values())))

    def only(self, names: Collection[str]) -> "Catalog":
        """These models, and those that they are compared with."""
        needed = {
            other for m in self.models if m.name in names for other in (m.name, m.variant_of, m.at_least)
        }
        chosen = (
            tuple(model for model in own if model.name in needed) for own in (self.built_in, self.custom)
        )
        return (
            Catalog(next(chosen), next(chosen))
            if needed - {None} <= set(names)
            else self.only({*names, *filter(None, needed)})
        )

    @property
    def contenders(self) -> list[Model]:
        return [model for model in self.models if model.role == "contender"]

    @cached_property
    def targets(self) -> dict[str, Target]:
        return {model.target.name: model.target for model in reversed(self.models)}

    @cached_property
    def feature_sets(self) -> dict[str, FeatureSet]:
        return {features.name: features for model in self.models for features in model.features}

    @property
    def built_in_inputs(self) -> set[str]:
        """The names of the targets and feature sets that are ours, not the user's."""
        return {name for model in self.built_in for name in model.inputs}

    @property
    def fitted(self) -> dict[str, Fitted]:
        return {f.table.name: f for features in self.feature_sets.values() for f in features.fitted}

    def baselines(self, target: Target) -> list[Model]:
        """Run under every protocol that some model of the target is."""
        role = max((m.role for m in self.models if m.target.name == target.name), key=ROLES.index)
        return [replace(baseline, role=role) for baseline in baselines(target)]


def published_model(target: str) -> str | None:
    """Whom Voidly's own rules compare a challenger with, while only a baseline holds the target."""
    return {model.target.name: model.name for model in (FORECAST_V1, HONEST_FORECAST)}.get(target)


def _module_name(path: Path) -> str:
    """A fixed one lets a stored model find the classes that the file defines."""
    return f"voidly_models_{path.stem}"


def imported_by(path: Path) -> list[Path]:
    """The files of the modules that a loaded model file takes names from."""
    if (own := sys.modules.get(_module_name(path))) is None:
        return []
    modules = {inspect.getmodule(value) for value in vars(own).values()} - {own}
    files = (Path(getattr(module, "__file__", None) or "") for module in modules)
    return sorted(file for file in files if file.is_file())


def _models_in(path: Path) -> list[Model]:
    spec = importlib.util.spec_from_file_location(_module_name(path), path)
    if spec is None or spec.loader is None or not path.is_file():
        raise FileNotFoundError("there is no such Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    models = getattr(module, "MODELS", None)
    if not isinstance(models, list | tuple) or not all(isinstance(model, Model) for model in models):
        raise TypeError("it must define MODELS, a list of Model")
    return list(models)


def load_catalog(settings: Settings, data: Path) -> Catalog:
    """A model file that cannot be loaded costs only its own models."""
    custom, broken = [], []
    for file in settings.run.model_files:
        try:
            custom += _models_in(data / file)
        except Exception as error:
            broken.append(f"{file} could not be loaded: {type(error).__name__}: {error}")
    built_in = (*atlas_models(settings.targets), INCIDENT_POOLED, SPIKE_V2, *ONSET_MODELS)
    parents = {model.name: model for model in (*built_in, *custom) if model.family != "reference"}
    for name, signals in settings.run.signals.items():
        try:
            if name not in parents:
                raise ValueError(f"{name} is not a model that learns from features")
            custom.append(with_signals(parents[name], *map(signal_name, signals)))
        except ValueError as error:
            broken.append(f"run.signals: {error}")
    catalog = Catalog(built_in, tuple(custom), tuple(broken))
    if reserved := [model.name for model in custom if is_baseline(model.name)]:
        raise InputError(f"the name {reserved[0]} is kept for a baseline")
    names = [model.name for model in catalog.models]
    names += [f.name for f in {f for model in catalog.models for f in model.features}]
    names += catalog.targets
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two models, targets or feature sets are named {repeated[0]}")
    return catalog
