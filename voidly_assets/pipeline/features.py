"""Steps from country-days to features, labels and splits."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd

from voidly_assets.errors import InputError, Skipped
from voidly_assets.features.declaration import DAILY_INPUTS, HISTORY_INPUTS, FeatureSet, Fitted
from voidly_assets.features.history import watched_countries as choose_countries
from voidly_assets.models.catalog import Catalog
from voidly_assets.models.splits import forward_splits
from voidly_assets.models.targets import Target, current
from voidly_assets.pipeline.inputs import DEFINING, load_history, load_labels
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, step
from voidly_assets.tables.evidence import COUNTRY_DAY
from voidly_assets.tables.features import FEATURES, WATCHED_COUNTRIES
from voidly_assets.tables.forecast import LABELS, OMISSIONS, SPLITS, SUPERSEDED_LABELS

NO_OVERLAP = Check("no_overlap", "Whether every training label ends before its fold starts.", blocking=True)


@contextmanager
def _noting_omission(name: str, omissions: list[tuple[str, str, str]], custom: bool) -> Iterator[None]:
    """What cannot be built costs only the models that need it. A fault in our own code stops the run."""
    try:
        yield
    except Skipped as reason:
        omissions.append((name, "skipped", str(reason)))
    except Exception as error:
        if not custom or isinstance(error, InputError | OSError):
            raise
        omissions.append((name, "failed", f"{name}: {type(error).__name__}: {error}"))


@step("features", deps=["country_day"], settings=["watch"], tables=[WATCHED_COUNTRIES])
def watched_countries(run: Run) -> None:
    rows = choose_countries(run.store.read(COUNTRY_DAY), run.settings)
    run.store.write(WATCHED_COUNTRIES, rows)


def _fitted_step(fitted: Fitted) -> Step:
    @step("features", name=fitted.table.name, deps=DAILY_INPUTS, settings=DEFINING, tables=[fitted.table])
    def fit(run: Run) -> None:
        run.store.write(fitted.table, fitted.fit(load_history(run)))

    return fit


def _features_step(asset: str, sets: Sequence[FeatureSet], own: set[str]) -> Step:
    @step(
        "features",
        name=asset,
        doc=" ".join(dict.fromkeys(features.doc for features in sets)),
        deps=[dep for s in sets for dep in (*s.inputs, *(fitted.table.name for fitted in s.fitted))],
        tables=[FEATURES, OMISSIONS],
        settings=DEFINING,
        parts=[features.name for features in sets],
        built_in=not own,
        main_process_only=bool(own),
        typical_seconds=0.2,
    )
    def build(run: Run) -> Summary:
        history, columns, reasons = load_history(run), 0, []
        for features in sets:
            rows, omissions = pd.DataFrame(), list[tuple[str, str, str]]()
            custom = features.name in own
            with _noting_omission(features.name, omissions, custom):
                # A user's code gets grids of its own, in case it changes them.
                rows = features.rows(
                    replace(history) if custom else history,
                    [run.store.read(fitted.table) for fitted in features.fitted],
                )
            run.store.write(FEATURES, rows.assign(feature_set=features.name), features.name)
            run.store.write(OMISSIONS, pd.DataFrame(omissions, columns=OMISSIONS.names), features.name)
            columns += len(rows.columns.difference(FEATURES.names))
            reasons += [reason for *_, reason in omissions]
        run.store.write_all_columns(FEATURES)
        return Summary(metrics={"features": columns}, skipped=None if columns else reasons[0])

    return build


def _labels_step(targets: Mapping[str, Target], own: set[str]) -> Step:
    @step(
        "features",
        deps=HISTORY_INPUTS,
        settings=DEFINING,
        tables=[LABELS, SUPERSEDED_LABELS, OMISSIONS],
        parts=list(targets),
        main_process_only=bool(own),
        typical_seconds=1,
    )
    def labels(run: Run) -> Summary:
        history, rates = load_history(run), {}
        for name, target in targets.items():
            rows, omissions = pd.DataFrame(columns=SUPERSEDED_LABELS.names), list[tuple[str, str, str]]()
            with _noting_omission(name, omissions, name in own):
                rows = target.labels(history)
                if rows["y"].notna().any():
                    rates[f"positive_rate/{name}"] = float(current(rows)["y"].mean())
            run.store.write(LABELS, current(rows), name)
            run.store.write(SUPERSEDED_LABELS, rows.dropna(subset="superseded_at"), name)
            run.store.write(OMISSIONS, pd.DataFrame(omissions, columns=OMISSIONS.names), name)
        return Summary(metrics=rates)

    return labels


def _split_step(targets: Mapping[str, Target]) -> Step:
    @step(
        "features",
        deps=["labels"],
        tables=[SPLITS, OMISSIONS],
        settings=["backtest"],
        parts=["splits"],
        checks=[NO_OVERLAP],
        weekly=True,
    )
    def splits(run: Run) -> Summary:
        folds, omissions = [], list[tuple[str, str, str]]()
        for name, target in targets.items():
            if run.store.read(OMISSIONS, name).empty:
                with _noting_omission(name, omissions, custom=False):
                    folds.append(forward_splits(target, load_labels(run, name), run.settings.backtest))
        run.store.write(SPLITS, folds, "splits")
        run.store.write(OMISSIONS, pd.DataFrame(omissions, columns=OMISSIONS.names), "splits")
        overlapping = {
            fold.target
            for fold in run.store.read(SPLITS, "splits").itertuples()
            if fold.train_end + targets[fold.target].reach > fold.test_start
        }
        return Summary(
            metrics={"targets": len(folds)},
            findings={NO_OVERLAP.name: Finding(not overlapping, ", ".join(sorted(overlapping)))},
        )

    return splits


def steps(catalog: Catalog) -> list[Step]:
    by_asset = defaultdict(list)
    for features in catalog.feature_sets.values():
        by_asset[features.asset_name].append(features)
    own = {*catalog.feature_sets, *catalog.targets} - catalog.built_in_inputs
    return [
        watched_countries,
        *map(_fitted_step, catalog.fitted.values()),
        *(
            _features_step(asset, sets, own.intersection(s.name for s in sets))
            for asset, sets in by_asset.items()
        ),
        _labels_step(catalog.targets, own.intersection(catalog.targets)),
        _split_step(catalog.targets),
    ]
