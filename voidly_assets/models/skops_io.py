"""skops' functions. On import it walks all of scikit-learn, whose adapters would load PyTorch and Dask."""

import sys

_adapters = {f"sklearn.externals.array_api_compat.{name}" for name in ("torch", "dask")} - {*sys.modules}
sys.modules.update(dict.fromkeys(_adapters))  # type: ignore[arg-type]  # None refuses an import.
try:
    from skops.io import dumps, get_untrusted_types, loads
finally:
    for _name in _adapters:
        del sys.modules[_name]

__all__ = ["dumps", "get_untrusted_types", "loads"]
