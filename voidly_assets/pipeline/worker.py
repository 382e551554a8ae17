"""The process that works ahead. It is sent the run and then names of steps, and says if each was built."""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from queue import SimpleQueue
from typing import Any

from voidly_assets.process import tune_for_the_pipeline

FORECASTING = ("sklearn", "xgboost", "voidly_assets.models.skops_io")
"""Slow to import, and needed at the end of a run, when steps can no longer run side by side."""


def _listen(requests: SimpleQueue[Any]) -> None:
    """It ends with its parent, however that ends: the folder is then no longer locked."""
    with suppress(EOFError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


def main() -> None:
    tune_for_the_pipeline()
    # Whatever a step prints must not pass for a reply.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    from voidly_assets.models.parallel import PROCESSES
    from voidly_assets.pipeline.execution import try_to_build
    from voidly_assets.pipeline.graph import all_steps

    PROCESSES.set(2)
    requests = SimpleQueue[Any]()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    preloads: list[Callable[[], object]] = [partial(import_module, name) for name in FORECASTING]

    def next_request() -> Any:
        while preloads and requests.empty():
            with suppress(Exception):
                preloads.pop(0)()
        return requests.get()

    run, names = next_request()
    steps, is_built = {step.name: step for step in all_steps(run.settings, run.store.data)}, True
    if not any(steps[name].weekly for name in names):  # Or the fits are about to be replaced.
        preloads += [partial(preload, run) for name in names if (preload := steps[name].preload)]
    while True:
        pickle.dump(is_built, replies)
        is_built = try_to_build(steps[next_request()], run)


if __name__ == "__main__":
    main()
