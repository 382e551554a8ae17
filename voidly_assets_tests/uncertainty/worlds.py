"""Calibrated forecasts with their outcomes, stored as the upstream steps would leave them on any day."""

import numpy as np
import pandas as pd

from voidly_assets.files import read_json
from voidly_assets.models.atlas import CLASSIFIER_V3_3, MULTI_HORIZON
from voidly_assets.models.catalog import Catalog
from voidly_assets.pipeline.uncertainty import steps
from voidly_assets.publish import names
from voidly_assets.store import WHOLE
from voidly_assets.tables.evidence import AS_OF, COUNTRY_DAY
from voidly_assets.tables.features import WATCHED_COUNTRIES
from voidly_assets.tables.forecast import LABELS, LATEST_PREDICTIONS, PREDICTIONS
from voidly_assets.tables.gate import CHAMPIONS
from voidly_assets.tables.uncertainty import FORECASTS

COUNTRIES = ("DE", "IR", "NA", "PK", "RU", "TR")
MODELS = {
    "forecast_v1": ("incident_7day", 10),
    "forecast_1d": ("incident_1day", 4),
    "forecast_7d": ("incident_7day", 10),
    "forecast_30d": ("incident_30day", 33),
    "classifier_v3_3": ("incident_today", 3),
    "forecast_v2_momentum": ("incident_7day", 10),
}
TODAY = 150
CATALOG = Catalog((*MULTI_HORIZON, CLASSIFIER_V3_3))
STEPS = forecasts, _, uncertainty = steps(CATALOG)


def day(number):
    return pd.Timestamp("2024-01-01").as_unit("us") + pd.to_timedelta(number, unit="D")


def calibrated(days=200, wait=10, seed=0, countries=COUNTRIES):
    generator = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product([day(range(days)), countries], names=["day", "country"])
    p = generator.beta(1, 5, len(rows))
    rows = rows.to_frame(index=False).assign(p=p, y=(generator.random(len(p)) < p).astype(float))
    return rows.assign(known_at=rows["day"] + pd.Timedelta(days=wait))


WORLD = pd.concat(
    calibrated(wait=wait).assign(model=model, target=target, hour=23, threshold=0.3)
    for model, (target, wait) in MODELS.items()
)


def write(run, table, rows, part=WHOLE):
    run.store.write(table, rows.assign(**{name: None for name in table.names if name not in rows}), part)


def definitions(run):
    return {name: target.definition(run.settings) for name, target in CATALOG.targets.items()}


def stage(
    run,
    number=TODAY,
    world=WORLD,
    models=MODELS,
    watched=COUNTRIES,
    silent=(),
    champion="forecast_v1",
    late=0,
):
    """`silent` countries have had no evidence for a week, and all evidence is `late` by some days."""
    today = day(number)
    labels = world.drop_duplicates(["target", "day", "country"])
    write(run, LABELS, labels[labels["known_at"] <= today])
    world = world[world["model"].isin(models) & world["country"].isin(watched)]
    past = world[world["known_at"] <= today]
    protocols = [
        past.assign(protocol="rolling"),
        past[past["known_at"] > day(number - 60)].assign(protocol="holdout"),
        past.assign(protocol="shuffled", p=past["y"]),
    ]
    for model, rows in pd.concat(protocols).groupby("model"):
        write(run, PREDICTIONS, rows, model)
    latest = world[world["day"] == today].assign(drivers="[]", scope="Says where.")
    write(run, LATEST_PREDICTIONS, latest.assign(definition=latest["target"].map(definitions(run))))
    write(run, CHAMPIONS, pd.DataFrame({"target": ["incident_7day"], "model": [champion]}))
    days = calibrated(number + 1).assign(source="ooni", rate=0.1)
    write(run, COUNTRY_DAY, days[~(days["country"].isin(silent) & (days["day"] > day(number - 7)))])
    write(run, WATCHED_COUNTRIES, pd.DataFrame({"country": list(watched)}))
    write(run, AS_OF, pd.DataFrame({"as_of": [today], "today": [day(number + late)]}))


def refresh(run, number=TODAY, steps=STEPS, **options):
    """Returns the last step's summary."""
    stage(run, number, **options)
    return [step.run(run) for step in steps][-1]


def logged(run):
    return run.store.read(FORECASTS).sort_values(list(FORECASTS.key), ignore_index=True)


def sidecar(run):
    return read_json(run.store.published / names.UNCERTAINTY)
