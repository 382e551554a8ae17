"""The ASN label, the GNN and its promote floor."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from voidly_assets.countries import country_code
from voidly_assets.settings.forecast import Share
from voidly_assets.settings.section import Section


class AsnSettings(Section):
    source: str | None = None
    """The one source that labels networks. Unset, the current one that measures the most networks enough."""
    window_days: PositiveInt = 180
    """Days of evidence behind a label, ending on the source's last day."""
    min_measurements: PositiveInt = 20
    """Measurements that a network needs before it is labelled."""
    strong_signal: Share = 0.5
    """Blocked share at which one network, domain and day counts as blocked."""
    positive_share: float = Field(default=0.60, gt=0, le=1)
    """Blocked share from which a network is labelled as censoring."""
    negative_share: float = Field(default=0.25, ge=0, lt=1)
    """Blocked share up to which it is labelled clean."""
    risk_tiers: dict[Annotated[str, AfterValidator(country_code)], NonNegativeInt] = Field(
        default_factory=dict
    )
    """Your own tier per country, 0 (the default) being the lowest risk. Empty uses the shutdown lists."""
    tier_years: PositiveInt = 3
    """Years of listed shutdowns behind a risk tier."""
    tier_shutdowns: tuple[PositiveInt, ...] = (1, 3, 10)
    """A country's tier is how many of these counts of listed shutdowns it reaches."""
    density_auc: Share = 0.90
    """AUC from measurement counts alone at which the label is flagged as a density artefact."""
    hidden_units: PositiveInt = 16
    """Width of GraphSAGE's hidden layer."""
    dropout: float = Field(default=0.5, ge=0, lt=1)
    """Dropout on that layer."""
    learning_rate: float = Field(default=0.01, gt=0)
    """Adam's step size."""
    weight_decay: float = Field(default=5e-4, ge=0)
    """Adam's weight decay."""
    epochs: PositiveInt = 60
    """Full-batch training steps."""
    draws: int = Field(default=5000, ge=100)
    """Draws behind each test and interval."""
    seed: NonNegativeInt = 0
    """Seeds the weights, the dropout and the draws."""
    min_auc: Share = 0.65
    """Promote floor: the country-out AUC needed."""
    max_p: Share = 0.05
    """Promote floor: what the p-value must be under."""
    min_per_class: PositiveInt = 10
    """Labelled networks of each class below which the verdict is `insufficient_evidence`."""
    min_countries: PositiveInt = 8
    """The same for countries with a labelled network."""
    max_age_days: PositiveInt = 62
    """Age above which the evidence or the AS graph gets a caveat; organisations get three times as long."""

    @model_validator(mode="after")
    def _classes_do_not_overlap(self) -> Self:
        if self.negative_share >= self.positive_share:
            raise ValueError("negative_share must be below positive_share")
        return self
