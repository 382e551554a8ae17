"""Trained models on disk, in skops' format: unlike a pickle, it runs no code when opened."""

import sys
from pathlib import Path

from voidly_assets.files import replacing
from voidly_assets.models.backtest import TrainedModel
from voidly_assets.models.declaration import Model

TRUSTED_PACKAGES = {"voidly_assets", "sklearn", "sksurv", "xgboost", "numpy", "scipy"}


def model_path(work: Path, model: Model) -> Path:
    return work / "models" / f"{model.name}.skops"


def save_model(work: Path, model: Model, trained: TrainedModel) -> None:
    from skops import io

    with replacing(model_path(work, model)) as partial:
        io.dump(trained, partial)


def _outside(types: list[str], packages: set[str]) -> list[str]:
    return [name for name in types if name.partition(".")[0] not in packages and name != "builtins.bytearray"]


def load_model(work: Path, model: Model) -> TrainedModel:
    from skops import io

    path = model_path(work, model)
    types = io.get_untrusted_types(file=path)
    if foreign := _outside(types, TRUSTED_PACKAGES):
        # What the declaration itself is built from is code that the user already runs.
        declared = {name.partition(".")[0] for name in io.get_untrusted_types(data=io.dumps(model.learner()))}
        if undeclared := _outside(foreign, declared - sys.stdlib_module_names):
            raise ValueError(f"{path} holds types that {model.name} does not declare: {undeclared}")
    trained: TrainedModel = io.load(path, trusted=types)
    return trained
