"""Steps from predictions to decisions and champions."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.evaluation.scorecard import scorecards
from voidly_assets.files import plain
from voidly_assets.gate.champions import champion_on
from voidly_assets.gate.explain import shown_in_the_ui
from voidly_assets.gate.forecast_gate import INCUMBENT, UNUSABLE, Contest
from voidly_assets.gate.ledger import Entry, Ledger
from voidly_assets.gate.rules import Outcome
from voidly_assets.gate.succession import settle
from voidly_assets.models.baselines import holder_name
from voidly_assets.models.catalog import Catalog, published_model
from voidly_assets.models.declaration import Model
from voidly_assets.pipeline.audit import audited
from voidly_assets.pipeline.deciding import DECIDED_FROM, LEDGER, decision_entry, is_recorded, show_decisions
from voidly_assets.pipeline.inputs import DEFINING, fits_in_use, load_predictions, load_splits, scored
from voidly_assets.pipeline.step import Run, Step, Summary, step
from voidly_assets.tables.forecast import SCORES
from voidly_assets.tables.gate import CHAMPIONS, DECISIONS, LATEST_DECISIONS

SHARED = ("baselines", "splits", "leakage_audit")


def decision_asset(target: str) -> str:
    return f"decision_{target}"


def _why_unusable(run: Run, name: str, models: Sequence[Model], all_loaded: bool) -> str | None:
    """A champion whose retraining failed is not: its last good fit carries on."""
    model = next((model for model in models if model.name == name), None)
    if model is None:
        return f"{name} is no longer declared" if all_loaded else None
    if audited(run, model)[0] is False:
        return f"{name} failed the leakage audit"
    fit = fits_in_use(run).get(name)
    return (
        None
        if fit and fit["definition"] == model.target.definition(run.settings)
        else f"{name} has no fit for this target"
    )


def _entries(run: Run, models: Sequence[Model], incumbent: str, all_loaded: bool) -> Iterator[Entry]:
    """One for each challenger, and one for the baseline, which challenges any model that holds the target."""
    target, ledger, ready = models[0].target, Ledger(run.store), scored(run, models)
    holder, cards, fits = holder_name(target.name), scorecards(run.store.read(SCORES)), fits_in_use(run)
    predictions = load_predictions(run, target, [model.name for model in ready])
    if holder not in predictions:
        raise Skipped(f"{target.name} could not be scored")
    unusable = _why_unusable(run, incumbent, models, all_loaded)
    rival = holder if unusable else incumbent
    split = load_splits(run, target).drop(columns="target").to_dict("records")

    for model in (model for model in ready if model.name != incumbent):
        contest = Contest(model.name, predictions, run.settings, ledger.tries(model.name, run.as_of))
        published = published_model(target.name) if rival == holder else rival
        published = published if published and published != model.name else rival
        if model.name != holder:
            outcomes = contest.judge(rival, published, audited(run, model))
        else:
            outcomes = [
                Outcome(UNUSABLE, 1, 1, detail=unusable) if unusable else contest.beats(INCUMBENT, rival)
            ]
        shown = [n for n in dict.fromkeys([model.name, incumbent, published, holder]) if n in predictions]
        compared = list(dict.fromkeys([*shown, incumbent]))
        yield decision_entry(
            run,
            asset=decision_asset(target.name),
            target=target.name,
            challenger=model.name,
            incumbent=incumbent,
            outcomes=outcomes,
            rests_on=[*shown, *SHARED],
            details={
                "merit": None if math.isnan(outcomes[0].value) else outcomes[0].value,
                "question": target.question,
                "compared": compared,
                "fits": {name: plain(fits[name]) for name in compared if name in fits},
                "split": split,
                "scores": {
                    name: cards[name, target.name] for name in (model.name, incumbent) if name in shown
                },
            },
        )


def _decision_step(models: Sequence[Model], all_loaded: bool) -> Step:
    target = models[0].target

    @step(
        "gate",
        name=decision_asset(target.name),
        doc=f"Each challenger against the champion and the baselines, on whether {target.question}.",
        deps=[*(model.name for model in models), *SHARED],
        records=DECIDED_FROM,
        outside=partial(is_recorded, target.name),
        settings=[*DEFINING, "backtest", "scoring", "gate"],
        tables=[LATEST_DECISIONS, DECISIONS],
        parts=[target.name],
        typical_seconds=1,
        kinds=["python"],
        main_process_only=True,
        weekly=True,
    )
    def decide(run: Run) -> Summary:
        ledger = Ledger(run.store)
        incumbent = champion_on(ledger, target.name, run.as_of, before_its_gate=True)
        if not (entries := list(_entries(run, models, incumbent.model, all_loaded))):
            raise Skipped("no challenger was scored")
        return show_decisions(run, ledger.add(*settle(entries, incumbent, champion_on(ledger, target.name))))

    return decide


def _champions_step(at_the_gate: dict[str, list[str]]) -> Step:
    @step(
        "gate",
        deps=["evidence"],
        stored=[
            *map(decision_asset, at_the_gate),
            *(name for names in at_the_gate.values() for name in names),
        ],
        records=LEDGER,
        tables=[CHAMPIONS],
        kinds=["python"],
    )
    def champions(run: Run) -> Summary:
        ledger, fits = Ledger(run.store), fits_in_use(run)
        decided = [
            target for target in sorted(at_the_gate) if ledger.entries(target) or holder_name(target) in fits
        ]
        held = {target: champion_on(ledger, target) for target in decided}
        rows = [
            (target, own.model, own.since, own.decision_id, fits.get(own.model, {}).get("fit_id"))
            for target, own in held.items()
        ]
        run.store.write(CHAMPIONS, pd.DataFrame(rows, columns=CHAMPIONS.names))
        why: dict[str, str] = {}
        for target, own in held.items():
            if own.decision_id:
                why |= shown_in_the_ui(ledger, ledger.get(own.decision_id), f"why/{target}")
        return Summary({target: own.model for target, own in held.items()}, why)

    return champions


def steps(catalog: Catalog) -> list[Step]:
    by_target = defaultdict(list)
    for model in catalog.models:
        if model.role in ("contender", "holder"):
            by_target[model.target.name].append(model)
    names = {target: [model.name for model in models] for target, models in by_target.items()}
    return [
        *(_decision_step(models, not catalog.broken_files) for models in by_target.values()),
        _champions_step(names),
    ]
