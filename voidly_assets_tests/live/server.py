"""A loopback HTTP server that passes requests to a function, and misbehaves when told to."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Request:
    path: str
    query: dict
    json: dict | None
    agent: str


@dataclass(frozen=True)
class Answer:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)

    @property
    def bytes(self):
        return self.body if isinstance(self.body, bytes) else json.dumps(self.body).encode()


def half_a_body(answer):
    """Honest about its length, so only parsing shows that it is cut."""
    return replace(answer, body=answer.bytes[: len(answer.bytes) // 2])


def dropped_connection(answer):
    return replace(half_a_body(answer), headers={"Content-Length": len(answer.bytes)})


def instead(body, status=200, **headers):
    return lambda _: Answer(body, status, {name.replace("_", "-"): value for name, value in headers.items()})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            url.path, dict(parse_qsl(url.query)), json.loads(sent or "null"), self.headers["User-Agent"]
        )
        self.server.requests.append(request)
        answer = self.server.service(request)
        if fault := next(self.server.faults, None):
            answer = fault(answer)
        self.send_response_only(answer.status)
        for name, value in {"Content-Length": len(answer.bytes), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):  # the client hangs up on replies that are too large
            self.wfile.write(answer.bytes)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, service):
        super().__init__(("127.0.0.1", 0), Handler)
        self.service = service
        self.requests = []
        self.faults = iter(())
        self.url = f"http://127.0.0.1:{self.server_port}"

    def inject(self, faults):
        """Each alters one reply, in order; None lets a reply through."""
        self.faults = iter(faults)


@contextmanager
def serving(service):
    with Server(service) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.002,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def unreachable_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
