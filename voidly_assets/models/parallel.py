"""Fits run side by side, one thread each: that is faster than threads within a fit, and repeatable."""

from collections.abc import Callable, Sequence
from typing import Any


def run_all(function: Callable[..., Any], calls: Sequence[tuple[Any, ...]], heavy: bool) -> list[Any]:
    if not heavy:
        return [function(*call) for call in calls]
    from joblib import Parallel, delayed
    from threadpoolctl import threadpool_limits

    def single_threaded(call: tuple[Any, ...]) -> Any:
        with threadpool_limits(1, "openmp"):
            return function(*call)

    with threadpool_limits(1):
        return list(Parallel(n_jobs=-1, prefer="threads")(delayed(single_threaded)(call) for call in calls))
