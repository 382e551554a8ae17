"""Every model in play, the user's included, and what they need."""

import importlib.util
import sys
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from voidly_assets.errors import InputError
from voidly_assets.features.declaration import FeatureSet, Fitted
from voidly_assets.models.atlas import FORECAST_V1, HONEST_FORECAST, atlas_models
from voidly_assets.models.baselines import baselines
from voidly_assets.models.declaration import ROLES, Model
from voidly_assets.models.onset import ONSET_MODELS
from voidly_assets.models.pooled import INCIDENT_POOLED
from voidly_assets.models.spike import SPIKE_V2
from voidly_assets.models.targets import Target
from voidly_assets.settings import Settings


@dataclass(frozen=True)
class Catalog:
    built_in: tuple[Model, ...]
    custom: tuple[Model, ...] = ()

    @property
    def models(self) -> tuple[Model, ...]:
        return self.built_in + self.custom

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


def first_champion(target: str) -> str:
    """Who holds a target until a challenger earns it: the published model, or else a baseline."""
    published = {model.target.name: model.name for model in (FORECAST_V1, HONEST_FORECAST)}
    return published.get(target, "country_base_rate")


def _models_in(path: Path) -> list[Model]:
    # A fixed module name lets a stored model find the classes that the file defines.
    spec = importlib.util.spec_from_file_location(f"voidly_models_{path.stem}", path)
    if spec is None or spec.loader is None or not path.is_file():
        raise InputError(f"run.model_files: {path} is not a Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        models = list(module.MODELS)
    except Exception as error:
        raise InputError(f"{path} must define a list MODELS: {type(error).__name__}: {error}") from error
    if not all(isinstance(model, Model) for model in models):
        raise InputError(f"{path}: every entry of MODELS must be a Model")
    return models


def load_catalog(settings: Settings, data: Path) -> Catalog:
    custom = tuple(model for file in settings.run.model_files for model in _models_in(data / file))
    catalog = Catalog((*atlas_models(settings.targets), INCIDENT_POOLED, SPIKE_V2, *ONSET_MODELS), custom)
    names = [model.name for model in (*catalog.models, *baselines(FORECAST_V1.target))]
    names += [f.name for f in {f for model in catalog.models for f in model.features}]
    names += catalog.targets
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two models, targets or feature sets are named {repeated[0]}")
    return catalog
