"""Reading a publication as its users do, and changing what it is made from."""

import re
from urllib.parse import urldefrag

from fastapi.testclient import TestClient

from voidly_assets.gate.ledger import Ledger
from voidly_assets.publish.api import create_app
from voidly_assets.store import Store

GENERAL = (
    "/v1/forecast/model/info",
    "/v1/forecast/v2-momentum/info",
    "/v1/forecast/onset-skill",
    "/v1/atlas/baseline-benchmark",
    "/v1/atlas/baseline-benchmark/info",
    "/v1/forecast/asn-gnn/info",
    "/v1/forecast/asn-gnn/coverage",
    "/v1/atlas/uncertainty/most-uncertain",
    "/v1/atlas/uncertainty/info",
    "/v1/decisions",
)
BY_COUNTRY = ("/v1/forecast/{}/7day", "/v1/classifier/score/{}", "/v1/atlas/uncertainty/{}")


def client(data):
    return TestClient(create_app(data / "published"))


def get(api, path, status=200, **filters):
    reply = api.get(path, params=filters)
    assert reply.status_code == status, reply.text
    return reply.json()


def every_path(api, country):
    asn = get(api, "/v1/forecast/asn-gnn/coverage", limit=1)["asns"][0]["asn"]
    decision = get(api, "/v1/decisions")["decisions"][0]["decision_id"]
    own = (f"/v1/forecast/asn-gnn/{asn}", f"/v1/decisions/{decision}")
    return [*GENERAL, *(path.format(country) for path in BY_COUNTRY), *own]


def report(data):
    return data / "published" / "report"


def page(data, name):
    return (report(data) / f"{name}.html").read_text(encoding="utf-8")


def pages(data):
    return {path: path.read_text(encoding="utf-8") for path in report(data).rglob("*.html")}


def broken_links(data):
    return [
        (path.name, link)
        for path, html in pages(data).items()
        for link in re.findall(r'<a [^>]*href="([^"]*)"', html)
        for file, anchor in [urldefrag(link)]
        if not (path.parent / file).is_file()
        or (anchor and f'id="{anchor}"' not in (path.parent / file).read_text(encoding="utf-8"))
    ]


def decide_again(data, target, challenger, as_of, **changes):
    """Records a copy of a decision for another day. Returns its id."""
    ledger = Ledger(Store(data, data))
    first = next(entry for entry in ledger.entries(target) if entry["challenger"] == challenger)
    entry = ledger.get(first["decision_id"]) | {"as_of": as_of, **changes}
    return ledger.add(entry, entry)["decision_id"]
