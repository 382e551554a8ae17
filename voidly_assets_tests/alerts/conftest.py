import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from voidly_assets.alerts.endpoints import URLS_VARIABLE


class Webhook(ThreadingHTTPServer):
    """On loopback. Its `state` is `up`, `down`, `silent`, or `dripping` a reply that never ends."""

    secret = "s3cret-token"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.state, self.messages, self.requests = "up", [], 0
        self.called, self.closing = threading.Event(), threading.Event()
        self.url = f"json://127.0.0.1:{self.server_port}/{self.secret}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def titles(self):
        return [message["title"] for message in self.messages]

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        hook, state = self.server, self.server.state
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        hook.requests += 1
        hook.called.set()
        if state == "silent":
            hook.closing.wait(600)
            return
        if state == "up":
            hook.messages.append(message)
        self.send_response(503 if state == "down" else 200)
        self.end_headers()
        with suppress(OSError):
            for _ in range(600 if state == "dripping" else 0):
                self.wfile.write(b".")
                if hook.closing.wait(0.1):
                    break

    def log_message(self, *_):
        pass


@pytest.fixture
def hook(monkeypatch):
    """It is named in the environment."""
    server = Webhook()
    monkeypatch.setenv(URLS_VARIABLE, server.url)
    yield server
    server.close()


@pytest.fixture
def other_hook():
    server = Webhook()
    yield server
    server.close()
