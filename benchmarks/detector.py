"""The detector against the truth planted in simulated worlds: python -m benchmarks.detector"""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.paired import print_table
from voidly_assets.pipeline.graph import all_steps, with_upstream
from voidly_assets.pipeline.step import Run
from voidly_assets.settings import Settings
from voidly_assets.settings.demo import DemoSettings
from voidly_assets.simulate.inbox import write_inbox
from voidly_assets.simulate.world import simulate
from voidly_assets.store import Store
from voidly_assets.tables.evidence import COUNTRY_DAY
from voidly_assets.tables.incidents import ANOMALIES, DETECTED, INCIDENTS

SEEDS = range(1000, 1010)
"""Never used in choosing a rule or a default."""
CENSORSHIP = ("block", "blackout")
WELL_MEASURED = 1_500


def detect(settings: DemoSettings, data: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The planted truth and what was found, each matched to the other, by way of the ordinary readers."""
    world, run = simulate(settings), Run(Store(data, data), Settings(), data / "inbox", simulated=True)
    write_inbox(world, run.inbox)
    for step in with_upstream(all_steps(run.settings, data), ["incidents"]):
        step.run(run)
    incidents = run.store.read(INCIDENTS).query(f"origin == '{DETECTED}'").assign(incident=True)
    found = pd.concat([incidents, run.store.read(ANOMALIES).assign(incident=False)], ignore_index=True)
    truth = world.truth.dropna(subset="country")

    pairs = truth.reset_index().merge(found.reset_index(), on="country", suffixes=("", "_found"))
    pairs = pairs.query("start_day_found <= end_day and end_day_found >= start_day")
    real = pairs[pairs["kind"].isin(CENSORSHIP)]
    # A mishap that falls within a real episode is not what was found.
    pairs = pairs[pairs["kind"].isin(CENSORSHIP) | ~pairs["index_found"].isin(real["index_found"])]
    first = pairs[pairs["incident"]].groupby("index")["known_at"].min()
    volume = run.store.read(COUNTRY_DAY).query("source == 'ooni'").groupby("country")["measured"].median()
    truth = truth.assign(
        shown=truth.index.isin(pairs["index"]),
        delay=(first.reindex(truth.index) - truth["start_day"]).dt.days.clip(lower=0),
        well_measured=truth["country"].map(volume) >= WELL_MEASURED,
    )
    return truth, found.assign(real=found.index.isin(real["index_found"]))


def main() -> None:
    worlds = []
    for seed in SEEDS:
        with TemporaryDirectory() as data:
            worlds.append(detect(DemoSettings(seed=seed, countries=40, days=730, networks=0), Path(data)))
    truth, found = (pd.concat(parts) for parts in zip(*worlds, strict=True))
    rows = [
        ["Incidents" if incident else "Anomalies", f"{len(own):,}", f"{own['real'].mean():.1%}"]
        for incident, own in found.groupby("incident")
    ]
    print_table(["Found", "Count", "Planted censorship (precision)"], rows[::-1])
    rows = [
        [
            f"`{kind}`, {'at least' if well else 'under'} {WELL_MEASURED:,} tests a day",
            f"{len(own):,}",
            f"{own['delay'].notna().mean():.1%}",
            f"{own['shown'].mean():.1%}",
            f"{own['delay'].median():.0f}, {own['delay'].quantile(0.9):.0f}" if kind in CENSORSHIP else "",
        ]
        for (kind, well), own in truth.groupby(["kind", "well_measured"])
    ]
    print_table(
        ["Planted", "Count", "An incident", "At least an anomaly", "Delay in days: median, 90%"], rows
    )


if __name__ == "__main__":
    main()
