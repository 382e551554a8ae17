"""Fits run side by side, one thread each: that is faster than threads within a fit, and repeatable."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

Job = Callable[[], Any]
PROCESSES = ContextVar("processes", default=1)
"""How many are sharing the cores. More threads than cores only fight over the interpreter."""


def run_all(jobs: Sequence[Job]) -> list[Any]:
    from joblib import Parallel, cpu_count, delayed
    from threadpoolctl import ThreadpoolController

    pools, threads = ThreadpoolController(), max(cpu_count() // PROCESSES.get(), 1)

    def single_threaded(job: Job) -> Any:
        with pools.limit(limits=1, user_api="openmp"):
            return job()

    with pools.limit(limits=1):
        return list(Parallel(threads, prefer="threads")(map(delayed(single_threaded), jobs)))
