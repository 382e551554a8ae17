"""The process that works ahead. It is sent the run and then names of steps, and says if each was built."""

import os
import pickle
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from voidly_assets.process import tune_for_the_pipeline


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
    from voidly_assets.pipeline.execution import execute
    from voidly_assets.pipeline.graph import all_steps

    PROCESSES.set(2)
    requests = SimpleQueue[Any]()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    run = requests.get()
    steps, built = {step.name: step for step in all_steps(run.settings, run.store.data)}, True
    needs_torch = "torch" in sys.modules  # A model file may.
    while True:
        pickle.dump((built, "torch" in sys.modules and not needs_torch), replies)
        try:
            built = execute(steps[requests.get()], run)[1]["fingerprint"] is not None
        except Exception:
            built = False


if __name__ == "__main__":
    main()
