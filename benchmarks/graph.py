"""The whole graph as users run it: in full, without Dagster, for one new day, and on more evidence.

python -m benchmarks.graph DATA [--scale]    # DATA is a new folder; the demo is left in it
"""

import shutil
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from benchmarks.measure import VOIDLY, measure
from voidly_assets.folder import claim_folder
from voidly_assets.pipeline.demo import ensure_demo
from voidly_assets.settings import load_settings
from voidly_assets.store import Store
from voidly_assets.tables.forecast import MODEL_RUNS

LARGER = {"Ten times the evidence: 200 countries, 12 years": (200, 4383)}


def simulate(data: Path) -> None:
    claim_folder(data, demo=True)
    ensure_demo(data, load_settings(data).demo)


def command(*arguments: object) -> None:
    from voidly_assets.cli import main

    main([str(argument) for argument in arguments], standalone_mode=False)


def without_dagster(data: Path, as_of: object) -> None:
    from voidly_assets.pipeline.execution import execute_all
    from voidly_assets.pipeline.graph import all_steps
    from voidly_assets.pipeline.step import Run

    run = Run(Store(data, data), load_settings(data), data / "inbox", True, requested_as_of=as_of)
    execute_all(all_steps(run.settings, data), run)


def best_of_three(*command: object) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        return time.perf_counter() - start

    return min(once() for _ in range(3))


def main(data: Path, scale: bool) -> None:
    print("| Work | Cost | Against the full run |\n|---|---|--:|")
    simulated, demo = measure(simulate, data), load_settings(data).demo
    yesterday = demo.last_day - timedelta(days=1)
    with tempfile.TemporaryDirectory() as scratch:
        bare = measure(without_dagster, shutil.copytree(data, Path(scratch) / "bare"), yesterday)
    full = measure(command, "run", "--data", data, "--as-of", yesterday)
    print(f"| Simulating the demo's files | {simulated} | |\n| The full run | {full} | |")
    print(f"| In one process, without Dagster | {bare} | {bare.seconds / full.seconds:.1f} times as long |")
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(data, Path(scratch) / "daily")
        new_day = f"source,country,day,measured,blocked\ncensored_planet,IR,{demo.last_day},100,9\n"
        (copy / "inbox" / "evidence" / "new_day.csv").write_text(new_day)
        daily = measure(command, "run", "--data", copy, "--select", "tag:cadence=daily")
    print(
        f"| The daily refresh after one new day | {daily} | {full.seconds / daily.seconds:.1f} times faster |"
    )
    load = "from voidly_assets.definitions import defs"
    for name, quick in {
        "Loading the definitions": (
            sys.executable,
            "-c",
            f"{load}; defs().get_repository_def().get_all_jobs()",
        ),
        "`voidly sql`": (
            VOIDLY,
            "sql",
            "--data",
            data,
            "SELECT country, avg(rate) FROM country_day GROUP BY 1",
        ),
        "`voidly --help`": (VOIDLY, "--help"),
    }.items():
        print(f"| {name} | {best_of_three(*quick):.2f} s | |", flush=True)
    for name, (countries, days) in LARGER.items() if scale else ():
        with tempfile.TemporaryDirectory() as scratch:
            (Path(scratch) / "voidly.toml").write_text(f"[demo]\ncountries = {countries}\ndays = {days}\n")
            measure(simulate, Path(scratch))
            large = measure(command, "run", "--data", scratch)
            runs = Store(Path(scratch), Path(scratch)).read(MODEL_RUNS)
            assert set(runs["status"]) == {"scored"}, "a run that skips models is no measure of speed"
        growth = (
            f"{countries * days / (demo.countries * demo.days):.1f}× the data, "
            f"{large.seconds / full.seconds:.1f}× the time, "
            f"{large.peak_megabytes / full.peak_megabytes:.1f}× the memory"
        )
        print(f"| {name} | {large} | {growth} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--scale" in sys.argv)
