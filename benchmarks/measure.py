"""Timing one piece of work in a process of its own, so that its peak memory is its own."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import psutil

VOIDLY = Path(sys.executable).with_name("voidly")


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


def cost_of_command(*command: object) -> Cost:
    """Its memory is that of all its processes together, with what they share counted once."""
    start, before, peak = time.perf_counter(), os.times(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            held = [member.memory_info() for member in (process, *process.children(recursive=True))]
            peak = max(peak, sum(m.rss - m.shared for m in held) + max(m.shared for m in held))
        time.sleep(0.1)
    assert process.returncode == 0, f"{command} failed"
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return Cost(time.perf_counter() - start, cpu, peak / 1e6)
