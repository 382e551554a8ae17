"""A few lines in the terminal while a run goes on. Each asset's own time is in the UI."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from voidly_assets.pipeline.execution import STEP_LOG
from voidly_assets.pipeline.step import log

SECONDS_BETWEEN_LINES = 5


@contextmanager
def showing_progress(total: int) -> Iterator[None]:
    started = shown = time.monotonic()
    done = 0

    def count(record: logging.LogRecord) -> bool:
        nonlocal done, shown
        if (now := time.monotonic()) - shown >= SECONDS_BETWEEN_LINES:
            log.info("%3d of %d assets in %.0f s, now %s", done, total, now - started, record.getMessage())
            shown = now
        done += 1
        return False

    STEP_LOG.setLevel(logging.DEBUG)
    STEP_LOG.addFilter(count)
    try:
        yield
    finally:
        STEP_LOG.removeFilter(count)
        STEP_LOG.setLevel(logging.NOTSET)
