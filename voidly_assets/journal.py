"""The one way into `records/`: files that are written once, listed in a journal that is chained by hash."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from voidly_assets import __version__
from voidly_assets.errors import InputError
from voidly_assets.files import file_hash

Commit = dict[str, Any]
PENDING = ".pending"


@dataclass(frozen=True)
class Journal:
    """A commit is one line. Its files wait under other names until that line is on disk, so a run that is
    killed has recorded all of a commit or none of it."""

    records: Path

    @property
    def path(self) -> Path:
        return self.records / "journal.jsonl"

    def pending(self, name: str) -> Path:
        file = self.records / name
        return file.with_name(f".{file.name}{PENDING}")

    def _lines(self) -> list[bytes]:
        """Without a last one that was cut off before its end, and so never committed."""
        return self.path.read_bytes().split(b"\n")[:-1] if self.path.exists() else []

    def _parse(self, number: int, line: bytes) -> Commit:
        try:
            return _commit_of(line)
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.path}, line {number}, is damaged: restore it from a backup") from None

    def commits(self) -> list[Commit]:
        return [self._parse(number, line) for number, line in enumerate(self._lines(), 1)]

    def files(self) -> dict[str, str]:
        """Each recorded file's hash, by its path within `records/`, oldest first."""
        return {name: sha256 for commit in self.commits() for name, sha256 in commit["files"].items()}

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold it from deciding what to add until it is added. It first finishes what a kill left."""
        self.records.mkdir(parents=True, exist_ok=True)
        with FileLock(self.records.resolve() / ".lock", is_singleton=True) as lock:
            if lock.lock_counter == 1 and (left := list(self.records.glob(f"*/.*{PENDING}"))):
                self._put_in_place([name for commit in self.commits()[-1:] for name in commit["files"]])
                for path in left:
                    path.unlink(missing_ok=True)
            yield

    def commit(self, as_of: date | str, names: Sequence[str]) -> None:
        """Each of `names` is written under its `pending` name, or, in a migration, in place already."""
        lines, hashes = self._lines(), {}
        for name in names:
            final, pending = self.records / name, self.pending(name)
            if final.exists() and pending.exists():
                raise InputError(
                    f"{final} is there already, and a record is never replaced: run `voidly check`"
                )
            hashes[name] = file_hash(pending if pending.exists() else final)
        commit = {
            "previous": _hash(lines[-1]) if lines else None,
            "as_of": str(as_of),
            "recorded_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "release": __version__,
            "files": hashes,
        }
        with self.path.open("ab") as journal:
            journal.truncate(sum(map(len, lines)) + len(lines))
            journal.write(json.dumps(commit | {"hash": _hash(json.dumps(commit).encode())}).encode() + b"\n")
            journal.flush()
            os.fsync(journal.fileno())
        self._put_in_place(names)

    def _put_in_place(self, names: Sequence[str]) -> None:
        for name in names:
            if self.pending(name).exists() and not (self.records / name).exists():
                self.pending(name).replace(self.records / name)

    def problems(self, folders: Sequence[str] = ("*",)) -> list[str]:
        """Every edit, gap and stray file: in the journal, and in these folders of `records/`."""
        lines, found = self._lines(), []
        for number, (line, before) in enumerate(zip(lines, [None, *lines], strict=False), 1):
            commit = self._parse(number, line)
            if not _matches_its_hash(line):
                found.append(f"{self.path}, line {number}, has been altered")
            elif commit["previous"] != (before and _hash(before)):
                found.append(f"{self.path} has lost or changed what came before line {number}")
        recorded = {
            self.records / name: sha256
            for name, sha256 in self.files().items()
            if "*" in folders or name.partition("/")[0] in folders
        }
        present = {path for folder in folders for path in self.records.glob(f"{folder}/[!.]*")}
        strays = [f"{path} is not in the journal" for path in sorted(present - recorded.keys())]
        damaged = [
            f"{path} {'has been altered' if path.exists() else 'is missing'}"
            for path, sha256 in recorded.items()
            if not path.exists() or file_hash(path) != sha256
        ]
        return found + damaged + strays


@cache
def _commit_of(line: bytes) -> Commit:
    """A run reads the journal some hundred times, and it gains 2,000 lines a year."""
    commit = json.loads(line)
    return {name: commit[name] for name in ("previous", "as_of", "recorded_at", "release", "files")}


@cache
def _matches_its_hash(line: bytes) -> bool:
    return bool(json.loads(line).get("hash") == _hash(json.dumps(_commit_of(line)).encode()))


def _hash(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()
