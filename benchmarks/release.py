"""A first run, an idle one, a daily refresh and the next week's run, beside another install's `voidly`.

python -m benchmarks.release OTHER_VOIDLY small | demo | INBOX LAST_DAY    # small is 20 simulated countries
"""

import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from benchmarks.graph import simulate
from benchmarks.measure import VOIDLY, cost_of_command
from voidly_assets.settings import Settings

WORLDS = {"small": "[demo]\ncountries = 20\ndays = 500\nnetworks = 300\n", "demo": ""}
RUNS = {
    "First run": (7, ()),
    "Nothing new": (7, ()),
    "Daily refresh": (6, ("--select", "tag:cadence=daily")),
    "Next week's run": (0, ()),
}
"""Each one's days before the last, and its options."""


def main(other: Path, inbox: Path, last_day: date, scratch: Path) -> None:
    print("| Run | Ours | The other | Times faster |\n|---|---|---|--:|")
    for name, (days_before, options) in RUNS.items():
        day = last_day - timedelta(days_before)
        ours, theirs = (
            cost_of_command(
                voidly, "run", "--data", scratch / folder, "--inbox", inbox, "--as-of", day, *options
            )
            for folder, voidly in (("ours", VOIDLY), ("other", other))
        )
        print(f"| {name} | {ours} | {theirs} | {theirs.seconds / ours.seconds:.1f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if len(sys.argv) > 3:
            inbox, last_day = Path(sys.argv[2]), date.fromisoformat(sys.argv[3])
        else:
            Path(folder, "voidly.toml").write_text(WORLDS[sys.argv[2]])
            simulate(Path(folder))
            inbox, last_day = Path(folder, "inbox"), Settings().demo.last_day
        main(Path(sys.argv[1]), inbox, last_day, Path(folder))
