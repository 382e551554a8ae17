"""The addresses that alerts go to. They hold secrets, so nothing else reads or shows them."""

import hashlib
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Event, Thread

from voidly_assets.errors import InputError
from voidly_assets.settings import read_toml

URLS_VARIABLE = "VOIDLY_ALERT_URLS"


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    name: str
    """Where the user finds it, for messages."""

    @cached_property
    def id(self) -> str:
        """A slow hash, since a password in the address may be short enough to guess."""
        return hashlib.pbkdf2_hmac("sha256", self.url.encode(), b"voidly alerts", 100_000).hex()[:16]

    def send(self, title: str, body: str, timeout: float) -> str | None:
        """Returns the trouble, if any, in our own words: a library's may quote the address."""
        import apprise

        for library in ("apprise", "urllib3", "requests_oauthlib"):
            log = logging.getLogger(library)
            log.handlers, log.propagate = [logging.NullHandler()], False
        service, taken = None, Event()
        with suppress(Exception):
            # With a time limit of its own, Apprise would leave a thread that keeps the process from ending.
            asset = apprise.AppriseAsset(async_mode=False, service_timeout=0)
            service = apprise.Apprise.instantiate(self.url, asset)
        if service is None:
            return "is not a URL that Apprise knows"
        service.socket_connect_timeout = service.socket_read_timeout = timeout

        def notify() -> None:
            with suppress(Exception):
                if apprise.Apprise(service, asset).notify(body, title, body_format="text"):
                    taken.set()

        (sending := Thread(target=notify, daemon=True)).start()
        sending.join(timeout)
        return None if taken.is_set() else "did not answer, or refused"


def endpoints(data: Path) -> list[Endpoint]:
    """Those of voidly.toml, then the environment's, each once."""
    in_file: Sequence[str] = ()
    with suppress(InputError):  # The run reports a broken file, and the environment's can be told of it.
        in_file = read_toml(data)[1]
    found: dict[str, Endpoint] = {}
    for place, urls in (("alerts.urls", in_file), (URLS_VARIABLE, os.environ.get(URLS_VARIABLE, "").split())):
        for number, url in enumerate(urls, 1):
            found.setdefault(url, Endpoint(url, f"address {number} of {place}"))
    return list(found.values())
