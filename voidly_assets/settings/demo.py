"""The simulated world."""

from datetime import date

from pydantic import Field, NonNegativeInt, field_validator

from voidly_assets.settings.section import Section


class DemoSettings(Section):
    seed: NonNegativeInt = 0
    """The same settings give the same files, byte for byte."""
    countries: int = Field(default=60, ge=2, le=240)
    """Countries in the world. Their codes are real; which of them censor is drawn at random."""
    days: int = Field(default=1461, ge=60)
    """Days of history."""
    last_day: date = date(2025, 12, 31)
    """The last day of that history."""
    predictable: bool = True
    """False makes all countries alike and all episodes one day long, independent and unannounced."""
    episodes_per_year: float = Field(default=3.5, gt=0, le=50)
    """Blocking episodes in the average country."""
    hourly_days: int = Field(default=56, ge=1)
    """Recent days that also get hourly counts and IODA signals."""
    networks: NonNegativeInt = 7060
    """Nodes in the AS graph, at least 20; 0 writes no graph and no ASN evidence."""

    @field_validator("networks")
    @classmethod
    def _none_or_a_graph(cls, nodes: int) -> int:
        if 0 < nodes < 20:
            raise ValueError("use 0, or at least 20")
        return nodes
