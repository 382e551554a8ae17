"""Whatever is done to a folder, in whatever order, its record holds."""

import contextlib
import random
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from unittest.mock import patch

import pytest

from voidly_assets.errors import InputError
from voidly_assets.pipeline import weeks
from voidly_assets.pipeline.check import check
from voidly_assets.pipeline.graph import all_steps
from voidly_assets.pipeline.weeks import backfill, thursday_after
from voidly_assets.tables.gate import CHAMPIONS
from voidly_assets_tests.records.desk import BASELINE, COUNTRIES, START, Desk
from voidly_assets_tests.records.kills import killed_at

SETTINGS = [
    {},
    {"gate": {"min_brier_skill": 1.0}},
    {"gate": {"policy": "published"}},
    {"targets": {"spike_min_rise": 0.3}},
    {"watch": {"countries": list(COUNTRIES[2:])}},
]


@dataclass
class Operator:
    """Each method that returns true has brought the tables up to date."""

    desk: Desk
    chance: random.Random
    days: int = 0

    def new_days(self, most):
        last = self.days + self.chance.randint(1, most)
        self.desk.deliver(START + timedelta(self.days + 1), START + timedelta(last))
        self.days = last

    def refresh(self):
        self.new_days(2)
        return self.desk.refresh()

    def weekly_run(self):
        self.new_days(4)
        return self.desk.run()

    def trial(self):
        past = {"as_of": START - timedelta(self.chance.randint(1, 30))}
        with self.desk.unchanged("records", "tables", "published"):
            self.desk.run(**self.chance.choice([past, {"settings": {"gate": {"min_positives": 11}}}]))

    def backfill(self):
        champion = self.desk.champion
        thursday = thursday_after(START + timedelta(self.chance.randint(-30, self.days - 7)))
        steps = partial(all_steps, needed_for=["baseline_benchmark"])
        with self.desk.locked_with_own_models(), patch.object(weeks, "all_steps", steps):
            assert len(backfill(self.desk.data, thursday).rows)
        assert self.desk.champion == champion

    def change_a_setting(self):
        self.desk.set(**self.chance.choice(SETTINGS))

    def roll_back(self):
        former = [change["model"] for change in self.desk.ledger.changes()]
        with contextlib.suppress(InputError):  # The model named may be champion already.
            assert (
                self.desk.roll_back(self.chance.choice([None, *former]))["challenger"] == self.desk.champion
            )

    def late_file(self):
        last = START + timedelta(self.chance.randint(-60, self.days))
        self.desk.deliver(last - timedelta(5), last, more_blocked=self.chance.randint(1, 400))

    def kill(self):
        act, writes = self.chance.choice([(self.refresh, 60), (self.weekly_run, 180), (self.roll_back, 3)])
        with killed_at(self.chance.randrange(writes)):
            act()


ACTS = {
    Operator.refresh: 5,
    Operator.weekly_run: 2,
    Operator.trial: 0.5,
    Operator.backfill: 0.5,
    Operator.change_a_setting: 3,
    Operator.roll_back: 3,
    Operator.late_file: 3,
    Operator.kill: 4,
}


@pytest.mark.slow
def test_no_record_changes_and_the_champion_is_the_ledgers(desk):
    chance, kept, journal = random.Random(1), {}, desk.store.journal.path
    operator = Operator(desk, chance)
    for act in [*chance.choices(list(ACTS), list(ACTS.values()), k=300), Operator.weekly_run]:
        is_up_to_date = act(operator)

        assert check(desk.store) == []
        # A raw file may be compressed, but `check` has read it back.
        now = desk.contents("records") | dict.fromkeys(path.stem for path in desk.contents("raw"))
        assert now[journal].startswith(kept.pop(journal, b""))
        assert [path for path in kept if path not in now or now[path] != kept[path]] == []
        kept = now

        champion = BASELINE
        for change in desk.ledger.changes():
            assert change["replaces"] == champion
            champion = change["model"]
        assert desk.champion == champion
        if is_up_to_date:
            assert list(desk.store.relation(CHAMPIONS).project("model").fetchall()) == [(champion,)]
    assert desk.query("FROM forecasts").duplicated(["model", "definition", "country", "day"]).sum() == 0
