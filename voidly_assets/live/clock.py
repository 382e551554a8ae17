"""The time during a fetch."""

import time
from datetime import datetime, timedelta


class Clock:
    """Runs on from the moment at which the fetch was asked for."""

    def __init__(self, start: datetime) -> None:
        self._start, self._started = start, time.monotonic()

    def now(self) -> datetime:
        return self._start + timedelta(seconds=time.monotonic() - self._started)

    def sleep_until(self, moment: datetime) -> None:
        time.sleep(max((moment - self.now()).total_seconds(), 0))
