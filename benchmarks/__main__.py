"""Every speed benchmark, each beside its baseline. It takes about half an hour on two cores."""

import subprocess
import sys
import tempfile

with tempfile.TemporaryDirectory() as data:
    for module, *arguments in (
        ("graph", data, "--scale"),
        ("backtest", data),
        ("ingest",),
        ("gnn", "--loop-folds", "10"),
    ):
        print(f"\n## {module}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *arguments], check=True)
