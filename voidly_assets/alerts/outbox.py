"""An alert is recorded first and sent afterwards, so neither a kill nor a dead endpoint can lose it."""

import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Any

import pandas as pd
from filelock import FileLock

from voidly_assets.alerts.endpoints import Endpoint, endpoints
from voidly_assets.alerts.feed import atom
from voidly_assets.alerts.news import Alert, News, Sighting
from voidly_assets.database import as_dicts
from voidly_assets.files import write_text
from voidly_assets.publish import names
from voidly_assets.settings.alerts import AlertSettings
from voidly_assets.store import Store
from voidly_assets.tables.alerts import ALERT_DELIVERIES, ALERT_SIGHTINGS, ALERTS, FAILURE

LONGEST = 900
"""Characters of a body or a cause; together they fit the chat services' limits."""
SENDING_SECONDS = 20
"""After this, the rest of a backlog waits for the next pass."""
SAME_FAILURE = timedelta(days=1)


@dataclass(frozen=True)
class Outbox:
    store: Store
    settings: AlertSettings
    simulated: bool

    def __post_init__(self) -> None:
        assert not self.store.is_trial, "a trial never alerts"

    @cached_property
    def endpoints(self) -> list[Endpoint]:
        return endpoints(self.store.data)

    def alerts(self) -> list[dict[str, Any]]:
        """Oldest first."""
        return as_dicts(self.store.relation(ALERTS).order("sequence"))

    def look(
        self,
        kind: str,
        as_of: date,
        news: Callable[[Sequence[Sighting]], News],
        first_is_history: bool = True,
    ) -> int:
        """Record what `news` sees and the alerts that it raises, all or none. Returns how many it raised."""
        with self.store.journal.locked():
            rows = self.store.relation(ALERT_SIGHTINGS).filter(f"kind = '{kind}'").fetchall()
            seen = {Sighting(*row) for row in rows}
            found = list(news([sighting for sighting in seen if sighting.subject]))
            if not seen:
                found = [(sighting, None if first_is_history else alert) for sighting, alert in found]
                found.append((Sighting(kind, "", None, None, as_of, as_of), None))
            alerts = [alert for _, alert in found if alert]
            self._record(as_of, alerts, [sighting for sighting, _ in found if sighting not in seen])
        return len(alerts)

    def run_failed(self, run: str, started_at: datetime, cause: str) -> None:
        """A rerun that fails in the same way within a day is no news."""
        since, cause = started_at.astimezone(UTC).replace(tzinfo=None) - SAME_FAILURE, self._clean(cause)
        body = f"{run}, started at {started_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC, failed."
        alert = Alert(FAILURE, "A run failed", f"{body} What is published may be out of date.", cause=cause)
        try:
            with self.store.journal.locked():
                if not any(sent["cause"] == cause and sent["raised_at"] > since for sent in self.alerts()):
                    self._record(started_at.date(), [alert], [])
        except Exception:
            # A full disk or damaged records fail the run and this too. Unrecorded is better than unsent.
            for endpoint in self.endpoints:
                endpoint.send(
                    self._labelled(alert.title), f"{alert.body}\n{cause}", self.settings.timeout_seconds
                )
            raise

    def _labelled(self, text: str) -> str:
        return f"[Simulated] {self._clean(text)}" if self.simulated else self._clean(text)

    def _clean(self, text: str) -> str:
        """Without any address, or any character that XML forbids."""
        for endpoint in self.endpoints:
            text = text.replace(endpoint.url, f"({endpoint.name})")
        text = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
        return text if len(text) <= LONGEST else f"{text[: LONGEST - 1]}…"

    def _reached(self) -> dict[str, int]:
        return dict(self.store.relation(ALERT_DELIVERIES).aggregate("endpoint, max(sequence)").fetchall())

    def _record(self, as_of: date, alerts: Sequence[Alert], sightings: Sequence[Sighting]) -> None:
        last, reached = len(self.alerts()), self._reached()
        now = datetime.now(UTC).replace(tzinfo=None)
        raised = [
            asdict(alert)
            | {"title": self._labelled(alert.title), "body": self._labelled(alert.body)}
            | {"sequence": sequence, "simulated": self.simulated, "raised_at": now}
            for sequence, alert in enumerate(alerts, last + 1)
        ]
        # A new address is owed what is raised from now on, and none of the past.
        joined = [{"endpoint": e.id, "sequence": last} for e in self.endpoints if e.id not in reached]
        parts = {ALERTS: raised, ALERT_SIGHTINGS: list(map(asdict, sightings)), ALERT_DELIVERIES: joined}
        self.store.record(
            as_of, [(table, None, table.conform(pd.DataFrame(rows))) for table, rows in parts.items() if rows]
        )

    def flush(self) -> list[str]:
        """Bring the feed up to date, and send each address what it is owed. Returns any trouble."""
        with self.store.journal.locked():
            self._write_feed()
        # A run and a sensor may both come here, and only one may send.
        with FileLock(self.store.data / ".alerts.lock"), ThreadPoolExecutor() as pool:
            return list(filter(None, pool.map(self._send_owed, self.endpoints)))

    def _write_feed(self) -> None:
        path = self.store.published / names.FEED
        for first in self.store.journal.commits()[:1]:
            text = atom(self.alerts(), json.dumps(first), first["recorded_at"], self.simulated)
            if not path.exists() or path.read_bytes() != text.encode():
                write_text(path, text)

    def _send_owed(self, endpoint: Endpoint) -> str | None:
        """In order, and no further than the first that fails, so a dead endpoint costs one wait."""
        with self.store.journal.locked():
            alerts = self.alerts()
            owed = alerts[self._reached().get(endpoint.id, len(alerts)) :]
        deadline = time.monotonic() + SENDING_SECONDS
        for done, alert in enumerate(owed):
            body = "\n".join(filter(None, (alert["body"], alert["cause"])))
            if time.monotonic() > deadline:
                return f"{endpoint.name} is slow; alerts kept for it: {len(owed) - done}"
            if trouble := endpoint.send(alert["title"], body, self.settings.timeout_seconds):
                return f"{endpoint.name} {trouble}; alerts kept for it: {len(owed) - done}"
            sent = pd.DataFrame([{"endpoint": endpoint.id, "sequence": alert["sequence"]}])
            self.store.record(alert["raised_at"].date(), [(ALERT_DELIVERIES, None, sent)])
        return None
