"""Changes of champion, and the top of the watchlist."""

from datetime import date, timedelta
from functools import partial

import pandas as pd
import pytest

from voidly_assets.alerts.news import watchlist_news
from voidly_assets.alerts.outbox import Outbox
from voidly_assets.settings.alerts import AlertSettings
from voidly_assets.store import Store
from voidly_assets.tables.alerts import WATCHLIST_ENTRY
from voidly_assets_tests.records.desk import BASELINE, START, TARGET, Desk


@pytest.mark.slow
def test_a_change_of_champion_is_sent_once_and_no_file_holds_the_address(tmp_path, other_hook):
    desk = Desk.new(tmp_path)
    desk.set(alerts={"urls": [other_hook.url]})
    run = partial(desk.run, upto="forecast_alerts")
    official, _ = run()
    assert desk.champion != BASELINE and not official.store.is_trial and not other_hook.messages
    desk.roll_back()
    trial, _ = run(as_of=START - timedelta(days=1))
    assert trial.store.is_trial and not other_hook.messages
    run(weekly=False)
    run(weekly=False)
    assert other_hook.titles == [f"[Simulated] {BASELINE} is now the champion of {TARGET}"]

    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    texts = {
        path.name: pd.read_parquet(path).to_csv().encode()
        if path.suffix == ".parquet" and "records" in path.parts
        else path.read_bytes()
        for path in files
    }
    assert [name for name, text in texts.items() if other_hook.secret.encode() in text] == ["voidly.toml"]


def test_a_country_is_news_when_it_enters_the_top_after_an_absence(tmp_path):
    outbox = Outbox(Store(tmp_path, tmp_path), AlertSettings(watchlist_top=2), False)

    def entered(days, **chances):
        rows = pd.DataFrame(chances.items(), columns=["country", "p"]).assign(
            model="m", reasons="an election"
        )
        rows["rank"] = rows["p"].rank(method="min", ascending=False).astype(int)
        as_of, before = date(2022, 1, 1) + timedelta(days), len(outbox.alerts())
        outbox.look(WATCHLIST_ENTRY, as_of, partial(watchlist_news, rows, as_of, outbox.settings))
        return [alert["country"] for alert in outbox.alerts()[before:]]

    assert entered(0, IN=0.9, MM=0.5, NA=0.1) == []
    assert entered(1, IN=0.9, MM=0.1, NA=0.5) == ["NA"]
    assert entered(1, IN=0.9, MM=0.1, NA=0.5) == []
    assert entered(2, IN=0.9, MM=0.5, NA=0.1) == [], "it was out for only a day"
    assert entered(3, IN=0.9, DE=0.1, FR=0.1) == [], "a tie singles nobody out"
    assert entered(90, IN=0.9, MM=0.5, NA=0.1) == [], "a pause in the runs is no absence"
    assert entered(91, IN=0.9, MM=0.1, NA=0.5) == ["NA"]
    assert "a 50% chance" in outbox.alerts()[0]["body"]
