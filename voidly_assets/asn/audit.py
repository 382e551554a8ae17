"""The audit that keeps the label out of the features."""

from collections.abc import Callable

import numpy as np
import pandas as pd


class SignalLeak(Exception):
    """A feature knows what was blocked. That is a fault in the code, so nothing is trained on it."""


def audited_features(build: Callable[[pd.DataFrame], pd.DataFrame], window: pd.DataFrame) -> pd.DataFrame:
    """`build(window)`, if it comes out the same whatever was blocked.

    This tests behaviour, not names, so it also catches a risk tier computed from the measurements.
    """
    features = build(window)
    at_random = np.random.default_rng(0).integers(0, window["measured"], endpoint=True)
    others = [build(window.assign(blocked=blocked)) for blocked in (0, window["measured"], at_random)]
    leaking = [name for name in features if not all(features[name].equals(o.get(name)) for o in others)]
    if leaking:
        raise SignalLeak(f"derived from the blocking signal, and so refused: {', '.join(map(str, leaking))}")
    return features
