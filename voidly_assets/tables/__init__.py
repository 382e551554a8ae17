"""Table declarations, one module per stage."""

import importlib
import pkgutil

from voidly_assets.tables.declaration import Table


def all_tables() -> list[Table]:
    modules = (importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__))
    found = {t.name: t for module in modules for t in vars(module).values() if isinstance(t, Table)}
    return [found[name] for name in sorted(found)]
