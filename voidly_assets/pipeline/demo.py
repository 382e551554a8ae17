"""Filling a data folder's inbox with the simulated world."""

from pathlib import Path

from voidly_assets.files import read_json, write_json
from voidly_assets.pipeline.step import log
from voidly_assets.settings.demo import DemoSettings
from voidly_assets.simulate.inbox import write_inbox
from voidly_assets.simulate.world import simulate


def ensure_demo(data: Path, settings: DemoSettings) -> None:
    """Written once for each set of demo settings. The note comes last, so a killed run starts over."""
    note, wanted = data / "simulated_world.json", settings.model_dump(mode="json")
    if note.exists() and read_json(note) == wanted and any((data / "inbox").rglob("simulated_*")):
        return
    log.info("Simulating %d countries over %d days", settings.countries, settings.days)
    note.unlink(missing_ok=True)
    for path in list((data / "inbox").rglob("*simulated*")):
        path.unlink()
    write_inbox(simulate(settings), data / "inbox")
    write_json(note, wanted)
