"""Steps from predictions to decisions and champions."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.evaluation.scorecard import scorecards
from voidly_assets.gate.forecast_gate import D, judge
from voidly_assets.gate.ledger import Ledger
from voidly_assets.gate.reigns import reign_on, tries_by
from voidly_assets.models.catalog import Catalog, first_champion
from voidly_assets.models.declaration import Model
from voidly_assets.pipeline.deciding import describe_decisions, record_decision
from voidly_assets.pipeline.inputs import load_predictions, load_splits
from voidly_assets.pipeline.scrutiny import audited
from voidly_assets.pipeline.step import Run, Step, Summary, step
from voidly_assets.store import Store
from voidly_assets.tables.forecast import SCORES
from voidly_assets.tables.gate import CHAMPIONS, DECISIONS


def decision_asset(target: str) -> str:
    return f"decision_{target}"


def _decision_step(contenders: Sequence[Model]) -> Step:
    target, names = contenders[0].target, [model.name for model in contenders]
    asset, shared = decision_asset(target.name), ["baselines", "leakage_audit"]

    @step(
        "gate",
        name=asset,
        doc=f"Each challenger against the champion and the baselines, on whether {target.question}.",
        deps=[*names, *shared],
        tables=[DECISIONS],
        kinds=["python"],
        weekly=True,
    )
    def decide(run: Run) -> Summary:
        as_of, earlier = run.as_of, Ledger(run.store).entries(target.name)
        incumbent = reign_on(earlier, first_champion(target.name), as_of - timedelta(days=1)).model
        assert incumbent is not None
        predictions = load_predictions(run, target, names)
        split = load_splits(run, target).drop(columns="target").to_dict("records")
        cards = scorecards(run.store.read(SCORES))
        entries = []
        for model in (m for m in contenders if m.name != incumbent and m.name in predictions):
            tries = tries_by(earlier, model.name, as_of)
            outcomes = judge(model.name, incumbent, predictions, audited(run, model), run.settings, tries)
            pair = [name for name in (model.name, incumbent) if name in predictions]
            details = {
                "question": target.question,
                "split": split,
                "scores": {name: cards[name, target.name] for name in pair},
            }
            entries.append(
                record_decision(
                    run,
                    asset=asset,
                    target=target.name,
                    challenger=model.name,
                    incumbent=incumbent,
                    outcomes=outcomes,
                    rests_on=[*(name for name in pair if name in names), *shared],
                    merit=next(outcome.value for outcome in outcomes if outcome.rule is D),
                    details=details,
                )
            )
        if not entries:
            raise Skipped("no challenger was scored")
        return describe_decisions(run, entries)

    return decide


def write_champions(store: Store, targets: Sequence[str]) -> pd.DataFrame:
    """A target has a champion once it has a decision."""
    entries = Ledger(store).entries()
    reigns = {
        target: reign_on(own, first_champion(target))
        for target in sorted(targets)
        if (own := [entry for entry in entries if entry["target"] == target])
    }
    rows = [(target, reign.model, reign.since, reign.decision_id) for target, reign in reigns.items()]
    champions = pd.DataFrame(rows, columns=CHAMPIONS.names)
    store.write(CHAMPIONS, champions)
    return champions


def steps(catalog: Catalog) -> list[Step]:
    by_target = defaultdict(list)
    for model in catalog.contenders:
        by_target[model.target.name].append(model)

    @step("gate", deps=[decision_asset(target) for target in by_target], tables=[CHAMPIONS], kinds=["python"])
    def champions(run: Run) -> Summary:
        rows = write_champions(run.store, list(by_target))
        return Summary(dict(zip(rows["target"], rows["model"], strict=True)))

    return [*map(_decision_step, by_target.values()), champions]
