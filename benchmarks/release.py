"""A first run, an idle one, a daily refresh and the next week's run, beside another install's `voidly`.

python -m benchmarks.release OTHER_VOIDLY [INBOX LAST_DAY]    # by default, 20 simulated countries
"""

import os
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from benchmarks.graph import simulate
from benchmarks.measure import Cost
from voidly_assets.settings import Settings

SMALL_WORLD = "[demo]\ncountries = 20\ndays = 500\nnetworks = 300\n"
RUNS = {
    "First run": (7, ()),
    "Nothing new": (7, ()),
    "Daily refresh": (6, ("--select", "tag:cadence=daily")),
    "Next week's run": (0, ()),
}
"""Each one's days before the last, and its options."""


def cost(*command: object) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{command} failed"
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3)


def main(other: Path, inbox: Path, last_day: date, scratch: Path) -> None:
    print("| Run | Ours | The other | Times faster |\n|---|---|---|--:|")
    for name, (days_before, options) in RUNS.items():
        day = last_day - timedelta(days_before)
        ours, theirs = (
            cost(voidly, "run", "--data", scratch / folder, "--inbox", inbox, "--as-of", day, *options)
            for folder, voidly in (("ours", Path(sys.executable).with_name("voidly")), ("other", other))
        )
        print(f"| {name} | {ours} | {theirs} | {theirs.seconds / ours.seconds:.1f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if len(sys.argv) > 2:
            inbox, last_day = Path(sys.argv[2]), date.fromisoformat(sys.argv[3])
        else:
            Path(folder, "voidly.toml").write_text(SMALL_WORLD)
            simulate(Path(folder))
            inbox, last_day = Path(folder, "inbox"), Settings().demo.last_day
        main(Path(sys.argv[1]), inbox, last_day, Path(folder))
