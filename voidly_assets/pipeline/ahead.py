"""Building steps before their turn, which then finds them up to date.

A second process takes whichever heads the longest chain of work, and so does this one while it waits for the
second. Nothing depends on that: what was not built ahead, or failed to be, is built in its turn and reported
there.
"""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from voidly_assets.models.parallel import PROCESSES
from voidly_assets.pipeline import lineage
from voidly_assets.pipeline.execution import execute, is_worth_trying, try_to_build
from voidly_assets.pipeline.step import Run, Step, Summary
from voidly_assets.second_process import HAS_A_CORE, STARTED_EARLY, SecondProcess


class WorkAhead:
    def __init__(self, run: Run, steps: Sequence[Step], selected: Collection[str]) -> None:
        self.run, self.unfinished = run, set(selected)
        longest_first = sorted(steps, key=lambda step: -step.typical_seconds - step.downstream_seconds)
        eligible = (step for step in longest_first if HAS_A_CORE and step.ahead)
        self.waiting = {step.name: step for step in eligible if step.name in selected}
        self.second = STARTED_EARLY.get()
        self.in_the_second: str | None = None
        """The step that the second process is building."""
        self.changed = threading.Condition()
        self.dispatcher = threading.Thread(target=self._dispatch, daemon=True)
        self.dispatcher.start()

    def execute(self, step: Step, run: Run) -> tuple[Summary, lineage.Build]:
        """In its turn."""
        while other := self._while_waiting_for(step):
            with self._sharing_the_cores():
                self._finish(other, try_to_build(other, self.run))
        with self._sharing_the_cores():
            result = execute(step, run)
        self._finish(step, lineage.is_built(run.store, step.name))
        return result

    def close(self) -> None:
        with self.changed:
            self.waiting.clear()
            self.changed.notify_all()
            if self.second:
                self.second.process.kill()
        self.dispatcher.join()
        if self.second:
            self.second.close()

    @contextmanager
    def _sharing_the_cores(self) -> Iterator[None]:
        token = PROCESSES.set(2 if self.in_the_second else 1)
        try:
            yield
        finally:
            PROCESSES.reset(token)

    def _finish(self, step: Step, is_built: bool) -> None:
        with self.changed:
            if is_built:
                self.unfinished.discard(step.name)
            self.changed.notify_all()

    def _is_due(self, step: Step) -> bool:
        """Its inputs are final, and it is out of date."""
        if not self.unfinished.isdisjoint(step.upstream):
            return False
        if not (is_due := is_worth_trying(step, self.run)):
            del self.waiting[step.name]
            self.changed.notify_all()
        return is_due

    def _while_waiting_for(self, step: Step) -> Step | None:
        """Another to build meanwhile. None once the second process has finished this one, or never will."""
        with self.changed:
            if not (step.preload and self.second and step.name in self.waiting and self._is_due(step)):
                self.waiting.pop(step.name, None)
            while step.name in (self.in_the_second, *self.waiting):
                ours = [other for other in self.waiting.values() if not other.preload]
                if self.in_the_second and (other := next(filter(self._is_due, ours), None)):
                    return self.waiting.pop(other.name)
                self.changed.wait()
        return None

    def _first_due(self) -> Step | None:
        """Waits for one. None once there can be no more."""
        while not (step := next(filter(self._is_due, list(self.waiting.values())), None)) and self.waiting:
            self.changed.wait()
        return step

    def _claim(self) -> Step | None:
        with self.changed:
            if step := self._first_due():
                self.in_the_second = self.waiting.pop(step.name).name
                self.changed.notify_all()
            return step

    def _keep_the_second_busy(self) -> None:
        with self.changed:
            if not (self.second or self._first_due()):
                return
            second = self.second = self.second or SecondProcess()
            names = list(self.waiting)
        second.ask((self.run, names))
        while step := self._claim():
            is_built = second.ask(step.name)
            with self.changed:
                self.in_the_second = None
                self._finish(step, is_built)

    def _dispatch(self) -> None:
        with suppress(Exception):
            self._keep_the_second_busy()
        with self.changed:
            self.in_the_second, self.waiting = None, {}
            self.changed.notify_all()


def execute_working_ahead(steps: Sequence[Step], run: Run) -> dict[str, Summary]:
    """As `execute_all`, for steps of the folder's whole catalog, which is what the second process loads."""
    with closing(WorkAhead(run, steps, [step.name for step in steps])) as work:
        return {step.name: work.execute(step, run)[0] for step in steps}
