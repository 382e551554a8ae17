"""Reading a publication as its users do, and changing what it is made from."""

import csv
import html
import io
import re
from urllib.parse import urldefrag

from fastapi.testclient import TestClient

from voidly_assets.gate.ledger import Ledger
from voidly_assets.pipeline.graph import all_steps
from voidly_assets.pipeline.runs import Request, plan
from voidly_assets.publish.api import create_app
from voidly_assets.store import Store

LISTS = ("/v1/countries", "/v1/incidents", "/v1/watchlist", "/v1/forecasts")
GENERAL = (
    *LISTS,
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
    own = (f"/v1/countries/{country}", f"/v1/forecast/asn-gnn/{asn}", f"/v1/decisions/{decision}")
    return [*GENERAL, *(path.format(country) for path in BY_COUNTRY), *own]


def report(data):
    return data / "published" / "report"


def page(data, name):
    return (report(data) / f"{name}.html").read_text(encoding="utf-8")


def pages(data):
    return {path: path.read_text(encoding="utf-8") for path in report(data).rglob("*.html")}


def words(markup):
    """What a reader of the page's body sees, with everything unfolded."""
    body = re.sub(
        r"<svg.*?</svg>|</?wbr>", "", markup.partition("<main>")[2].partition("</main>")[0], flags=re.S
    )
    return re.sub(r" (?=[.,:])", "", " ".join(html.unescape(re.sub("<[^>]+>", " ", body)).split()))


def text(data, name):
    return words(page(data, name))


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def download(data, name):
    return rows_of((report(data) / f"{name}.csv").read_bytes())


def broken_links(data):
    """The feed is another asset's."""
    found = pages(data)
    return [
        (path.name, link)
        for path, markup in found.items()
        for link in set(re.findall(r'<a [^>]*href="([^"]*)"', markup))
        for file, anchor in [urldefrag(link)]
        for target in [(path.parent / file).resolve() if file else path]
        if target.name != "feed.xml"
        and (not target.is_file() or (anchor and f'id="{anchor}"' not in found[target]))
    ]


def publish_again(data):
    """From the tables as they stand, which a test may have changed. Returns the report's summary."""
    run = plan(data, Request())
    return [
        step.run(run) for step in all_steps(run.settings, data) if step.name in ("api_documents", "report")
    ][-1]


def decide_again(data, target, challenger, as_of, **changes):
    """Records a copy of a decision for another day. Returns its id."""
    ledger = Ledger(Store(data, data))
    first = next(entry for entry in ledger.entries(target) if entry["challenger"] == challenger)
    entry = ledger.get(first["decision_id"]) | {"as_of": as_of, **changes}
    return ledger.add([entry | {"identity": entry}])[0]["decision_id"]
