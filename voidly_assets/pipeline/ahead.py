"""A second process that builds lengthy steps before their turn, which then finds them up to date.

Nothing depends on it. Whatever it has not built, or failed to, is built in its turn and reported there.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

from voidly_assets.models.parallel import PROCESSES
from voidly_assets.pipeline import lineage
from voidly_assets.pipeline.execution import execute
from voidly_assets.pipeline.step import Run, Step, Summary

WORKER = [sys.executable, "-P", "-m", "voidly_assets.pipeline.worker"]


class Reply(NamedTuple):
    is_built: bool
    is_spent: bool
    """It has loaded PyTorch, which only a new process gets rid of."""


class WorkAhead:
    def __init__(self, run: Run, steps: Sequence[Step], selected: Collection[str]) -> None:
        self.run, self.unfinished = run, set(selected)
        # From the far end, so that the two processes meet as late as they can.
        self.waiting = [step for step in reversed(steps) if step.ahead and step.name in selected]
        self.building: Step | None = None
        self.worker: subprocess.Popen[bytes] | None = None
        self.changed = threading.Condition()
        self.dispatcher = threading.Thread(target=self._dispatch, daemon=True)
        self.dispatcher.start()

    def execute(self, step: Step, run: Run) -> tuple[Summary, lineage.Build]:
        """In its turn."""
        with self.changed:
            self.waiting = [other for other in self.waiting if other.name != step.name]
            self.changed.wait_for(lambda: not self.building or self.building.name != step.name)
        sharing = PROCESSES.set(2 if self.building else 1)
        try:
            result = execute(step, run)
        finally:
            PROCESSES.reset(sharing)
        with self.changed:
            if lineage.versions(run.store, [step.name])[step.name]:
                self.unfinished.discard(step.name)
            self.changed.notify_all()
        return result

    def close(self) -> None:
        with self.changed:
            self.waiting = []
            self.changed.notify_all()
            if self.worker:
                self.worker.kill()
        self.dispatcher.join()

    def _next(self) -> Step | None:
        """Waits for a step that is out of date, and whose inputs are final. None once there can be none."""
        while self.waiting:
            ready = [step for step in self.waiting if self.unfinished.isdisjoint(step.upstream)]
            if not ready:
                self.changed.wait()
            elif lineage.is_outdated(self.run, step := max(ready, key=lambda step: step.ahead)):
                return step
            else:
                self.waiting.remove(step)
        return None

    def _dispatch(self) -> None:
        try:
            with suppress(Exception):  # What is left is built in its turn, which reports any fault.
                while worker := self._start():
                    with worker:
                        is_spent = self._ask(self.run).is_spent
                        while not is_spent and (step := self._claim()):
                            is_built, is_spent = self._ask(step.name)
                            self._release(step.name if is_built else None)
        finally:
            self._release()

    def _start(self) -> subprocess.Popen[bytes] | None:
        with self.changed:
            if not self._next():
                return None
            same_modules = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
            self.worker = subprocess.Popen(WORKER, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=same_modules)
            return self.worker

    def _claim(self) -> Step | None:
        with self.changed:
            self.building = self._next()
            if self.building:
                self.waiting.remove(self.building)
            return self.building

    def _release(self, built: str | None = None) -> None:
        with self.changed:
            self.building = None
            self.unfinished -= {built}
            self.changed.notify_all()

    def _ask(self, request: Run | str) -> Reply:
        assert self.worker and self.worker.stdin and self.worker.stdout
        pickle.dump(request, self.worker.stdin)
        self.worker.stdin.flush()
        return Reply(*pickle.load(self.worker.stdout))
