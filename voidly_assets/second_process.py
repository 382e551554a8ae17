"""Starting the process that works ahead, and talking to it. It imports no library, so it can start first."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from subprocess import DEVNULL, PIPE

COMMAND = [sys.executable, "-P", "-m", "voidly_assets.pipeline.worker"]
HAS_A_CORE = (os.cpu_count() or 1) > 1


class SecondProcess:
    def __init__(self) -> None:
        same_modules = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        self.process = subprocess.Popen(
            COMMAND, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=same_modules, bufsize=0
        )

    def ask(self, request: object) -> bool:
        assert self.process.stdin and self.process.stdout
        pickle.dump(request, self.process.stdin)
        return bool(pickle.load(self.process.stdout))

    def close(self) -> None:
        with self.process:
            self.process.kill()


STARTED_EARLY = ContextVar[SecondProcess | None]("started_early", default=None)


@contextmanager
def started_early() -> Iterator[None]:
    """So that it loads its libraries while this process loads Dagster."""
    if not HAS_A_CORE:
        yield
        return
    with closing(SecondProcess()) as second:
        token = STARTED_EARLY.set(second)
        try:
            yield
        finally:
            STARTED_EARLY.reset(token)
