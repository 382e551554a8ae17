"""Trained models on disk, in skops' format: unlike a pickle, it runs no code when opened."""

from pathlib import Path

from voidly_assets.errors import InputError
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


def load_model(work: Path, model: Model) -> TrainedModel:
    from skops import io

    path = model_path(work, model)
    # Whatever the declaration itself is built from is code that the user already runs.
    declared = io.get_untrusted_types(data=io.dumps(model.learner())) if model.family == "custom" else []
    packages = TRUSTED_PACKAGES | {name.partition(".")[0] for name in declared} - {"builtins", "os", "posix"}
    types = io.get_untrusted_types(file=path)
    if foreign := [t for t in types if t.partition(".")[0] not in packages and t != "builtins.bytearray"]:
        raise InputError(f"{path} holds types that {model.name} does not declare: {foreign}")
    trained: TrainedModel = io.load(path, trusted=types)
    return trained
