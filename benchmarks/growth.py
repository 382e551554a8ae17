"""Daily and weekly runs on a small simulated world, with its largest file exported again each day.

python -m benchmarks.growth DATA [DAYS]    # DATA is a new folder
"""

import os
import sys
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.graph import simulate
from benchmarks.measure import VOIDLY, cost_of_command
from voidly_assets.settings import load_settings

SMALL_WORLD = "[demo]\ncountries = 8\ndays = {days}\nnetworks = 300\n"
HISTORY_DAYS = 330
PARTS = ("dagster_home", "published", "records", "raw", "models", "cache", "tables")


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def main(data: Path, days: int, world: Path) -> None:
    (world / "voidly.toml").write_text(SMALL_WORLD.format(days=HISTORY_DAYS + days))
    simulate(world)
    exported = max(world.glob("inbox/ooni/**/*.csv"), key=os.path.getsize)
    rows, first = pd.read_csv(exported, dtype=str, keep_default_na=False), load_settings(world).demo.last_day
    first -= timedelta(days)
    print(f"| Day | Run | Cost | MB in all | {' | '.join(PARTS)} |\n{'|---' * (4 + len(PARTS))}|")
    for number in range(days + 1):
        day, is_weekly = first + timedelta(number), number % 7 == 0
        rows[rows["measurement_start_day"].str[:10] <= str(day)].to_csv(exported, index=False)
        selection = () if is_weekly else ("--select", "tag:cadence=daily")
        cost = cost_of_command(
            VOIDLY, "run", "--data", data, "--inbox", world / "inbox", "--as-of", day, *selection
        )
        sizes = " | ".join(f"{megabytes(data / part):.1f}" for part in ("", *PARTS))
        print(f"| {number} | {'weekly' if is_weekly else 'daily'} | {cost} | {sizes} |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 91, Path(folder))
