"""Table declarations, one module per stage."""

import importlib
import pkgutil
from types import ModuleType

from voidly_assets.tables.declaration import Table


def tables_in(module: ModuleType) -> list[Table]:
    return [value for value in vars(module).values() if isinstance(value, Table)]


def _declared_in(package: str) -> dict[str, Table]:
    names = pkgutil.iter_modules(importlib.import_module(package).__path__)
    modules = (importlib.import_module(f"{package}.{module.name}") for module in names)
    return {table.name: table for module in modules for table in tables_in(module)}


def all_tables(with_sources: bool = True) -> list[Table]:
    """A source may declare tables in its own module, but to import the sources takes most of a second."""
    found = _declared_in(__name__) | (_declared_in("voidly_assets.sources") if with_sources else {})
    return [found[name] for name in sorted(found)]
