"""Table declarations, one module per stage."""

import importlib
import pkgutil
from types import ModuleType

from voidly_assets.tables.declaration import Table


def tables_in(module: ModuleType) -> list[Table]:
    return [value for value in vars(module).values() if isinstance(value, Table)]


def all_tables() -> list[Table]:
    modules = (importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__))
    found = {t.name: t for module in modules for t in tables_in(module)}
    return [found[name] for name in sorted(found)]
