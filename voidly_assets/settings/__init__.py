"""One typed settings object, read from `voidly.toml` in the data folder."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from voidly_assets.errors import InputError
from voidly_assets.settings.alerts import AlertSettings
from voidly_assets.settings.asn import AsnSettings
from voidly_assets.settings.demo import DemoSettings
from voidly_assets.settings.detector import DetectorSettings
from voidly_assets.settings.evidence import EvidenceSettings
from voidly_assets.settings.forecast import BacktestSettings, GateSettings, TargetSettings, WatchSettings
from voidly_assets.settings.live import LiveSettings
from voidly_assets.settings.section import Section
from voidly_assets.settings.uncertainty import UncertaintySettings


class RunSettings(Section):
    executor: Literal["in_process", "dask"] = "in_process"
    """Where steps run. `dask` needs the `cluster` extra."""
    dask_scheduler: str = "tcp://127.0.0.1:8786"
    """Address of the Dask scheduler."""
    model_files: tuple[str, ...] = ()
    """Python files, relative to the data folder, that each define a `MODELS` list of your own."""


class Settings(Section):
    run: RunSettings = Field(default_factory=RunSettings)
    evidence: EvidenceSettings = Field(default_factory=EvidenceSettings)
    live: LiveSettings = Field(default_factory=LiveSettings)
    demo: DemoSettings = Field(default_factory=DemoSettings)
    watch: WatchSettings = Field(default_factory=WatchSettings)
    detector: DetectorSettings = Field(default_factory=DetectorSettings)
    targets: TargetSettings = Field(default_factory=TargetSettings)
    backtest: BacktestSettings = Field(default_factory=BacktestSettings)
    gate: GateSettings = Field(default_factory=GateSettings)
    asn: AsnSettings = Field(default_factory=AsnSettings)
    uncertainty: UncertaintySettings = Field(default_factory=UncertaintySettings)
    alerts: AlertSettings = Field(default_factory=AlertSettings)


SCORING = ("interval", "min_positives", "barely_beats_points", "few_positives")
"""Keys of `[gate]` that shape scores too. They count apart, so that changing a rule retrains nothing."""
GROUPS = (*(name for name in Settings.model_fields if name not in ("run", "demo")), "scoring")
"""The units in which a step declares the settings that it reads."""


def group_values(settings: Settings, group: str) -> dict[str, Any]:
    values: dict[str, Any] = getattr(settings, "gate" if group == "scoring" else group).model_dump(
        mode="json"
    )
    if group in ("gate", "scoring"):
        return {key: value for key, value in values.items() if (key in SCORING) == (group == "scoring")}
    return values


def only(settings: Settings, groups: Collection[str]) -> Settings:
    """A copy that lacks all else, so that reading an undeclared setting is an error."""
    kept = settings.model_copy(update={"gate": settings.gate.model_copy()})
    for key in type(settings.gate).model_fields:
        if ("scoring" if key in SCORING else "gate") not in groups:
            del vars(kept.gate)[key]
    for section in Settings.model_fields.keys() - {*groups, "gate"}:
        del vars(kept)[section]
    return kept


def validated(values: Mapping[str, Any], where: object) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"{where}: {problems}") from None


def overridden(settings: Settings, overrides: Mapping[str, Mapping[str, Any]]) -> Settings:
    values = settings.model_dump()
    merged = {section: values.get(section, {}) | dict(keys) for section, keys in overrides.items()}
    return validated(values | merged, "the settings to try")


def read_toml(data: Path) -> tuple[dict[str, Any], list[str]]:
    """The file's settings, and apart from them its `alerts.urls`, which nothing may record or show."""
    path = data / "voidly.toml"
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    urls = values["alerts"].pop("urls", []) if isinstance(values.get("alerts"), dict) else []
    if not isinstance(urls, list) or not all(isinstance(url, str) and "://" in url for url in urls):
        raise InputError(f"{path}: alerts.urls must be a list of URLs")
    return values, urls


def load_settings(data: Path) -> Settings:
    return validated(read_toml(data)[0], data / "voidly.toml")
