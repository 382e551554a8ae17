"""Reading evidence, beside DuckDB copying the same files to Parquet unchecked.

python -m benchmarks.ingest [ROWS]
"""

import sys
import tempfile
from pathlib import Path

import duckdb
import pycountry

from benchmarks.measure import Cost, measure
from voidly_assets.pipeline.evidence import STEPS
from voidly_assets.pipeline.step import Run
from voidly_assets.settings import Settings
from voidly_assets.simulate.inbox import write_inbox
from voidly_assets.simulate.world import simulate
from voidly_assets.store import Store

COUNTRIES, CATEGORIES = 200, 30
WEB = "inbox/ooni/test_name=web_connectivity"
HEADER = "probe_cc,measurement_start_day,measurement_count,anomaly_count,confirmed_count,failure_count"


def write_exports(folder: Path, rows: int, files: int) -> None:
    """Invented counts by country, day and category, in OONI's CSV form."""
    (folder / WEB).mkdir(parents=True)
    codes = sorted(country.alpha_2 for country in pycountry.countries)[:COUNTRIES]
    for file in range(files):
        duckdb.sql(f"""
            SELECT hash(i, 1) % 300 AS anomaly_count, 'C' || i % {CATEGORIES} AS category_code,
                hash(i, 2) % 20 AS confirmed_count, hash(i, 3) % 50 AS failure_count,
                hash(i, 4) % 5000 AS ok_count,
                anomaly_count + confirmed_count + failure_count + ok_count AS measurement_count,
                DATE '2025-12-31' - (i // {CATEGORIES * COUNTRIES})::INT AS measurement_start_day,
                {codes}[i // {CATEGORIES} % {COUNTRIES} + 1] AS probe_cc
            FROM range({rows * file // files}, {rows * (file + 1) // files}) AS numbers(i)
        """).write_csv(str(folder / WEB / f"{file}.csv"))


def write_demo(folder: Path) -> None:
    write_inbox(simulate(Settings().demo), folder / "inbox")


def copy_unchecked(folder: Path) -> None:
    duckdb.read_csv(str(folder / WEB / "*.csv")).write_parquet(str(folder / "copy.parquet"))


def run_steps(folder: Path, data: str, prefix: str = "") -> None:
    run = Run(Store(folder / data, folder / data), Settings(), folder / "inbox")
    for step in STEPS:
        if step.name.startswith(prefix):
            step.run(run)


def report(work: str, cost: Cost, baseline: Cost) -> None:
    ratio = cost.seconds / baseline.seconds
    print(
        f"| {work} | {cost.seconds:.1f} | {ratio:.2f} | {cost.cpu_seconds:.1f} | {cost.peak_megabytes:,.0f} |"
    )


def main(rows: int = 10_000_000) -> None:
    print("| Work | Seconds | × baseline | CPU seconds | Peak MB |\n|---|--:|--:|--:|--:|")
    for files in (1, 200):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            measure(write_exports, folder, rows, files)
            copy = measure(copy_unchecked, folder)
            report(f"Baseline: unchecked DuckDB copy of {rows:,} rows in {files} CSV", copy, copy)
            report("Hash, keep, read and check them", measure(run_steps, folder, "raw", "raw_"), copy)
            report("The same, and build every evidence table", measure(run_steps, folder, "all"), copy)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        measure(write_demo, folder)
        first = measure(run_steps, folder, "data")
        report("Baseline: every evidence table of the demo, from nothing", first, first)
        (folder / WEB / "new.csv").write_text(f"{HEADER}\nIR,{Settings().demo.last_day},500,20,0,0\n")
        report("The same after one new file", measure(run_steps, folder, "data"), first)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
