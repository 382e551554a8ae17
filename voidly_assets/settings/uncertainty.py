"""Conformal intervals, the drift monitor and the uncertainty score."""

import math
from typing import Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from voidly_assets.settings.section import Section


class UncertaintySettings(Section):
    alpha: float = Field(default=0.10, gt=0, le=0.5)
    """Share of outcomes that intervals and sets may miss."""
    aci_step: float = Field(default=0.02, ge=0, le=1)
    """How far one day's newly known outcomes move an adaptive alpha."""
    calibration_days: PositiveInt = 365
    """Intervals and sets are calibrated on the outcomes that became known in this many days."""
    min_calibration_rows: PositiveInt = 30
    """Outcomes that an interval needs, and that a set needs of each class."""
    drift_days: PositiveInt = 30
    """The drift monitor's window."""
    drift_points: float = Field(default=15.0, gt=0)
    """Gap between observed and predicted beyond which a country is flagged."""
    drift_min_predictions: PositiveInt = 15
    """Fewer in the window give `insufficient_data`."""
    age_scale_days: float = Field(default=7.0, gt=0)
    """Age of evidence at which `data_age_factor` reaches 0.63."""
    max_evidence_age_days: NonNegativeInt = 3
    """Older evidence fails the `evidence_age` check and leads the country's explanation."""
    sample_days: PositiveInt = 90
    """Window in which `sample_size_factor` counts forecasts."""
    weight_conformal_interval_width: float = Field(default=0.30, ge=0)
    """Weight of the interval's half-width. The five weights must sum to 1."""
    weight_data_age_factor: float = Field(default=0.20, ge=0)
    """Weight of the evidence's age."""
    weight_calibration_drift_factor: float = Field(default=0.20, ge=0)
    """Weight of calibration drift."""
    weight_sample_size_factor: float = Field(default=0.15, ge=0)
    """Weight of a short track record."""
    weight_cross_model_disagreement: float = Field(default=0.15, ge=0)
    """Weight of disagreement between models."""
    study_days: PositiveInt = 365
    """Days of past forecasts in the risk-coverage study."""
    study_refit_days: PositiveInt = 30
    """How often the study learns new weights, and the history that it first needs."""

    @property
    def weights(self) -> dict[str, float]:
        """By component."""
        return {name.removeprefix("weight_"): value for name, value in self if name.startswith("weight_")}

    @model_validator(mode="after")
    def _weights_sum_to_one(self) -> Self:
        if not math.isclose(total := sum(self.weights.values()), 1):
            raise ValueError(f"the five weights must sum to 1, not {total:g}")
        return self
