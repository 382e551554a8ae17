"""One typed settings object, read from `voidly.toml` in the data folder."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from voidly_assets.errors import InputError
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


def load_settings(data: Path) -> Settings:
    path = data / "voidly.toml"
    if not path.exists():
        return Settings()
    try:
        return Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"{path}: {problems}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
