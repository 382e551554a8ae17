"""The fields that replies promise. A reply may hold more."""

from datetime import date, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")


class Problem(BaseModel):
    detail: str = Field(description="The cause")


class Stamped(Open):
    as_of: date = Field(description="Last day of evidence used")
    simulated: bool = Field(description="If true, the figures say nothing about the world")
    credits: list[dict[str, str]] = Field(description="Each source, with its terms")


class OfCountry(Stamped):
    country: str = Field(description="ISO 3166 alpha-2 code")
    country_name: str = Field(description="Its name in English")


class Predicted(OfCountry):
    model_version: str = Field(description="The model's name")
    scope: str = Field(description="What the model can and cannot tell. Quote it with the number")
    day: date = Field(description="The day on which the forecast was made")
    track_record: dict[str, Any] = Field(description="How often past forecasts like this one came true")
    threshold: float = Field(description="The probability at which the model alerts")


class SevenDays(Predicted):
    risk_7day: float = Field(description="The champion's chance of a detected incident in the next 7 days")
    aci: dict[str, Any] | None = Field(
        description="Its conformal interval for the outcome; null with too few known outcomes"
    )
    forecast: list[dict[str, Any]] = Field(description="The trajectory model's chance for each single day")
    forecast_scope: list[str] = Field(description="The scope sentences of `forecast`")
    summary: dict[str, Any] = Field(description="Peak and mean of `forecast`, and the champion's drivers")
    confidence: float | None = Field(description="1 less the uncertainty score: a rule of thumb")
    generated_at: datetime = Field(description="When it was published")


class Classified(Predicted):
    score: float = Field(description="The chance that the day turns out to be part of a detected incident")
    alert: bool = Field(description="The score reaches the country's threshold")


def problems(*statuses: int, csv: bool = False) -> dict[int | str, dict[str, Any]]:
    """A path's replies other than its JSON."""
    causes = {404: "Not found; `detail` names the cause", 503: "Nothing is published yet"}
    replies: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}} if csv else {}
    return replies | {status: {"model": Problem, "description": causes[status]} for status in statuses}
