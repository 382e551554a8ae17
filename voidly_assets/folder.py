"""A data folder: what kind it is, and who may write to it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from voidly_assets.errors import InputError, UsageError
from voidly_assets.files import read_json, write_json

FORMAT = 2
DATA_VARIABLE = "VOIDLY_DATA"
DEFAULT_DATA = "data"
RUN_LOCK = ".run.lock"


@dataclass(frozen=True)
class Folder:
    """Remembered in `folder.json`, so that the UI and the schedules carry on as the last command did."""

    format: int = FORMAT
    simulated: bool = False
    inbox: str | None = None
    """If not `inbox/` in the data folder."""
    live: bool = False
    trial: bool = False
    """It is a trial's workspace, in `trials/` of a data folder."""

    def inbox_of(self, data: Path) -> Path:
        return data / (self.inbox or "inbox")


def open_folder(data: Path) -> Folder:
    path = data / "folder.json"
    if not path.exists():
        unjournalled = (
            any(data.glob("records/*/*.parquet")) and not (data / "records" / "journal.jsonl").exists()
        )
        return Folder(1 if unjournalled else FORMAT)
    try:
        stored = read_json(path)
        if stored["format"] > FORMAT:
            raise InputError(
                f"{data} is in format {stored['format']}, and this release reads up to {FORMAT}: "
                "upgrade voidly-assets"
            )
        return Folder(**stored)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error!r}") from None


def is_simulated(inbox: Path) -> bool:
    """The simulator names its files so. A stray note of that name, which no reader takes, is not one."""
    return any(path.suffix in (".csv", ".json") for path in inbox.glob("*/**/simulated_*"))


def claim_folder(data: Path, demo: bool = False, inbox: Path | None = None, live: bool = False) -> Folder:
    """Settle where evidence comes from. A folder is simulated or real, never both."""
    folder = before = open_folder(data)
    if folder.trial:
        raise InputError(f"{data} is a trial, which can be read but not run: use its data folder")
    if demo or inbox or live:
        kept = before.inbox if live and not before.simulated else None
        folder = Folder(
            before.format, simulated=demo, inbox=str(inbox.resolve()) if inbox else kept, live=live
        )
    source = folder.inbox_of(data)
    # The simulator's files stay simulated wherever they are copied.
    folder = replace(folder, simulated=folder.simulated or is_simulated(source))
    holds_real = not before.simulated and any(data.glob("raw/*/*"))
    holds_real |= demo and not is_simulated(source) and any(path.is_file() for path in source.rglob("*"))
    if folder.simulated and holds_real:
        raise UsageError(f"{data} holds real data: give simulated data a folder of its own with --data")
    if (before.simulated and not folder.simulated) or (folder.simulated and live):
        raise UsageError(f"{data} holds simulated data: give real data a folder of its own with --data")
    save_folder(data, folder)
    return folder


def save_folder(data: Path, folder: Folder) -> None:
    write_json(data / "folder.json", asdict(folder))


@contextmanager
def writing(data: Path) -> Iterator[None]:
    """One run writes at a time; readers never wait. The system frees the lock if the run dies."""
    data.mkdir(parents=True, exist_ok=True)
    lock = FileLock(data.resolve() / RUN_LOCK, is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        logging.getLogger("voidly").warning("Waiting for another run in %s to finish", data)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
