"""One source's HTTP client: retries, quotas and limits. It returns a whole reply or raises."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import Any

import httpx
import tenacity

from voidly_assets.settings.live import LiveSettings

MEGABYTE = 1_000_000
TIMEOUTS = (408, 504, 524)


class FetchError(Exception):
    """A request failed, and asking again at once would not help."""


class Transient(FetchError):
    """A network error, a server error or a broken reply: worth another try."""


class Unreachable(Transient):
    """No request was made, so the fault says nothing about any."""


class Refused(FetchError):
    """The source would not answer for so much at once, but may for a shorter window."""


class Paused(Exception):
    """The source's quota is spent. That is no failure: a later run resumes."""

    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait
        """Seconds, where the source says how long."""


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes

    def error(self, kind: type[FetchError] = FetchError) -> FetchError:
        excerpt = " ".join(self.body[:200].decode(errors="replace").split())
        return kind(f"HTTP {self.status}: {excerpt}")

    def content(self) -> bytes:
        if self.status != httpx.codes.OK:
            raise self.error()
        return self.body

    def field(self, *path: str) -> list[Any]:
        """The list at `path` in a JSON reply. Some sources send errors and cut-off JSON with a 200."""
        try:
            found = json.loads(self.content())
            for key in path:
                found = found[key]
        except (ValueError, LookupError, TypeError):
            raise self.error(Transient) from None
        if not isinstance(found, list):
            raise self.error(Transient)
        return found


class Client:
    def __init__(self, http: httpx.Client, settings: LiveSettings) -> None:
        self.http = http
        self.settings = settings
        self.limit = int(settings.max_reply_megabytes * MEGABYTE)
        self.quota_spent = False

    def ask(self, path: str, check: Callable[[Reply], Any], method: str = "GET", **request: Any) -> Reply:
        """Send a request until `check` accepts the reply, or raises anything but `Transient`."""

        def attempt() -> Reply:
            reply = self._send(method, path, request)
            check(reply)
            return reply

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._worth_retrying),
            stop=tenacity.stop_after_attempt(self.settings.attempts),
            wait=self._pause,
            reraise=True,
        )(attempt)

    def _worth_retrying(self, error: BaseException) -> bool:
        if isinstance(error, Paused):
            return error.wait is not None and error.wait <= self.settings.max_wait_seconds
        return isinstance(error, Transient)

    def _pause(self, state: tenacity.RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked = error.wait if isinstance(error, Paused) else None
        return max(asked or 0, tenacity.wait_exponential(self.settings.retry_seconds)(state))

    def _send(self, method: str, path: str, request: dict[str, Any]) -> Reply:
        if self.quota_spent:
            raise Paused("the quota is spent")
        try:
            with self.http.stream(method, path, **request) as response:
                if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
                    raise Paused("the quota is spent (HTTP 429)", _retry_after(response.headers))
                remaining = response.headers.get("X-RateLimit-Remaining", "")
                self.quota_spent = remaining == "0" or remaining.startswith("-")
                reply = Reply(response.status_code, self._read(response))
        except httpx.ReadTimeout:
            raise self._too_slow() from None
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unreachable(f"cannot connect: {error}") from None
        except httpx.RequestError as error:
            raise Transient(f"the connection failed: {error}") from None
        # Wikidata tells of its timeout in a stack trace, after a 200 or a 500.
        if reply.status in TIMEOUTS or b"concurrent.TimeoutException" in reply.body:
            raise Refused(f"the server timed out (HTTP {reply.status})")
        if response.is_server_error:
            raise reply.error(Transient)
        return reply

    def _too_slow(self) -> Refused:
        return Refused(f"the reply took over {self.settings.timeout_seconds:g} s")

    def _read(self, response: httpx.Response) -> bytes:
        too_large = Refused(f"the reply is over {self.settings.max_reply_megabytes:g} MB")
        if int(response.headers.get("Content-Length", 0)) > self.limit:
            raise too_large
        # httpx times each read, so a reply that trickles would never time out.
        deadline = time.monotonic() + self.settings.timeout_seconds
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > self.limit:
                raise too_large
            if time.monotonic() > deadline:
                raise self._too_slow()
        return bytes(body)


def connect(base_url: str, settings: LiveSettings) -> httpx.Client:
    contact = f" ({settings.contact})" if settings.contact else ""
    agent = f"voidly-assets/{version('voidly-assets')}{contact} httpx/{httpx.__version__}"
    return httpx.Client(base_url=base_url, headers={"User-Agent": agent}, timeout=settings.timeout_seconds)


def _retry_after(headers: httpx.Headers) -> float | None:
    """The header holds seconds, or a date by the server's own clock."""
    value = headers.get("Retry-After", "")
    try:
        now = parsedate_to_datetime(headers["Date"]) if "Date" in headers else datetime.now(UTC)
        wait = timedelta(seconds=int(value)) if value.isdigit() else parsedate_to_datetime(value) - now
    except (ValueError, TypeError, OverflowError):
        return None
    return max(wait.total_seconds(), 0)
