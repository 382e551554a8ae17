"""Timing one piece of work in a process of its own, so that its peak memory is its own."""

import os
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    result: Any = None

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_megabytes:,.0f} MB"


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def _timed(work: Callable[..., Any], *arguments: object) -> Cost:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Progress is not part of the table.
    start, cpu_start = time.perf_counter(), time.process_time()
    result = work(*arguments)
    return Cost(time.perf_counter() - start, time.process_time() - cpu_start, peak_megabytes(), result)


def measure(work: Callable[..., Any], *arguments: object) -> Cost:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_timed, work, *arguments).result()
