"""A model with signals added, to be compared with the model itself."""

from dataclasses import replace

from voidly_assets.features.signals import signal
from voidly_assets.models.declaration import Model


def with_signals(parent: Model, *signals: str, name: str | None = None) -> Model:
    """The same target, learner and folds, so that any difference is the signals' doing."""
    if parent.target.hourly:
        raise ValueError(f"{parent.name} forecasts by the hour, and signals are daily")
    return replace(
        parent,
        name=name or f"{parent.name}_signals",
        features=tuple(dict.fromkeys([*parent.features, *map(signal, signals)])),
        doc=f"`{parent.name}` with the signals {', '.join(signals)}.",
        family="custom",
        variant_of=parent.name,
    )
