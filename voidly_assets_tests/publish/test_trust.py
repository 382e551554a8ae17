"""Track records, on logs small enough to count by hand."""

import pandas as pd

from voidly_assets.live.credits import credits_for
from voidly_assets.publish.downloads import as_csv
from voidly_assets.publish.trust import forecasts_like, track_records
from voidly_assets.store import Store
from voidly_assets.tables.forecast import LATEST_PREDICTIONS
from voidly_assets.tables.uncertainty import FORECASTS, OUTCOMES

DAYS = pd.date_range("2025-01-01", periods=40)


def record_of(folder, target, chances, starts, today="new"):
    """`chances` is each country's constant forecast, and `starts` the day number of its one event."""
    rows = pd.DataFrame(
        {"country": country, "day": day, "p": p, "y": int(0 < starts.get(country, -1) - at <= 7)}
        for country, p in chances.items()
        for at, day in enumerate(DAYS)
    )
    rows = rows.assign(
        model="m", target=target, definition="new", threshold=0.5, kind="backtest", answers=True
    )
    store = Store(folder, folder)
    for table, own in (
        (FORECASTS, rows),
        (OUTCOMES, rows),
        (LATEST_PREDICTIONS, rows[:1].assign(definition=today)),
    ):
        store.folder(table).mkdir(parents=True)
        known = [name for name in table.names if name in own]
        own[known].assign(day=own["day"].dt.date).to_parquet(store.path(table))
    return track_records(store)["m"]


def test_it_counts_forecasts_alike_and_events_warned_of(tmp_path):
    record = record_of(tmp_path, "incident_7day", {"IR": 0.7, "DE": 0.05, "FR": 0.09}, {"IR": 20, "DE": 30})
    said = " ".join(forecasts_like(record, 0.04)["sentence"].split())
    assert said == (
        "Of 80 past forecasts like this one, 7 came true (9 in 100). "
        "They gave 3% to 10%, for 2 countries, from 1 Jan 2025 to 9 Feb 2025."
    )
    assert forecasts_like(record, 0.2)["sentence"].startswith("Too few")
    assert (
        "ahead of 1 of 2 events. Of its 40 daily warnings, 33 came to nothing"
        in record["warnings"]["sentence"]
    )


def test_forecasts_of_a_target_since_redefined_do_not_count(tmp_path):
    assert record_of(tmp_path, "incident_7day", {"IR": 0.7}, {"IR": 20}, "newer") == {
        "bands": [],
        "warnings": None,
    }


def test_a_tie_earns_no_place_at_the_top_of_the_watchlist(tmp_path):
    chances = {"IN": 0.2} | {f"C{number}": 0.01 for number in range(30)}
    warnings = record_of(tmp_path, "shutdown_onset_7day", chances, {"IN": 20, "C0": 20})["warnings"]
    assert [warnings[name] for name in ("events", "warned_ahead", "warnings", "came_true")] == [2, 1, 40, 7]


def test_no_text_opens_as_a_formula_and_numbers_stay_numbers():
    row = {"a": " =1", "b": ["@x", "y"], "c": -0.5, "=d": {"auc_interval": [-1, None]}}
    assert as_csv([row], {"as_of": "2025-01-01", "simulated": False}).splitlines() == [
        "\ufeffa,b,c,'=d.auc_interval.from,'=d.auc_interval.to,as_of,simulated",
        "' =1,'@x | y,-0.5,-1,,2025-01-01,false",
    ]


def test_the_credits_give_what_the_terms_ask_for():
    files = ("20250101.as-rel2.txt.bz2", "old/20240601.as-rel2.txt.bz2", "20201001.as-org2info.txt.gz")
    ooni, links, names = credits_for(["ooni/a.csv", *(f"caida/{file}" for file in files)])
    assert "©" in ooni.terms and "creativecommons.org/licenses/by-nc-sa/4.0" in ooni.terms
    assert links.name == "The CAIDA AS Relationships (serial-2) dataset, 2024-06-01 to 2025-01-01"
    assert names.url == "https://catalog.caida.org/dataset/as_organizations"
