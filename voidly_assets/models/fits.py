"""Fits on disk. Each is written once, under its id, in skops' format rather than as a pickle."""

import importlib
import platform
import sys
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED

from voidly_assets.files import replacing
from voidly_assets.models.declaration import Model

MODEL_PACKAGES = ("voidly_assets.models.", "sklearn.", "sksurv.", "xgboost.")
PLAIN_DATA = ("builtins.bytearray", "numpy.dtype", "scipy.sparse.")


@cache
def library_versions() -> dict[str, str]:
    names = [
        "numpy",
        "pandas",
        "scikit-learn",
        "scikit-survival",
        "scipy",
        "skops",
        "duckdb",
        "torch",
        "torch-geometric",
        "xgboost",
        "xgboost-cpu",
    ]
    installed = {name: found.version for name in names for found in distributions(name=name)}
    return installed | {"python": platform.python_version()}


def fit_path(work: Path, model: str, fit_id: str) -> Path:
    return work / "models" / model / f"{fit_id}.skops"


def pack(fitted: object) -> bytes:
    from voidly_assets.models.skops_io import dumps

    return bytes(dumps(fitted, compression=ZIP_DEFLATED, compresslevel=1))


def save_fit(path: Path, trained: object) -> None:
    if not path.exists():
        with replacing(path) as partial:
            partial.write_bytes(pack(trained))


def _is_a_class_of(packages: tuple[str, ...], name: str) -> bool:
    module, _, attribute = name.rpartition(".")
    return name.startswith(packages) and isinstance(
        getattr(importlib.import_module(module), attribute, None), type
    )


def unpack(packed: bytes, model: Model) -> Any:
    """It may hold classes of the modelling libraries, but no function that the model's declaration lacks."""
    from voidly_assets.models import skops_io as io

    types = io.get_untrusted_types(data=packed)
    if foreign := [name for name in types if not _is_a_class_of(MODEL_PACKAGES + PLAIN_DATA, name)]:
        # What the declaration itself is built from is code that the user already runs.
        declared = io.get_untrusted_types(data=io.dumps(model.learner()))
        own = {name.partition(".")[0] for name in declared} - {*sys.stdlib_module_names, "numpy", "scipy"}
        packages = tuple(f"{package}." for package in own)
        if undeclared := [
            name for name in foreign if name not in declared and not _is_a_class_of(packages, name)
        ]:
            raise ValueError(f"the fit holds types that {model.name} does not declare: {undeclared}")
    return io.loads(packed, trusted=types)


def load_fit(path: Path, model: Model) -> Any:
    return unpack(path.read_bytes(), model)
