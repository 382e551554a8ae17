"""The sources as their published code describes them, answering from a simulated world."""

import bz2
import gzip
import re
from collections import defaultdict
from datetime import date, timedelta

from voidly_assets.countries import country_name
from voidly_assets.files import plain
from voidly_assets.simulate import witnesses
from voidly_assets.simulate.measurements import OUTCOMES
from voidly_assets.simulate.ooni import TIME, daily_rows, hourly_rows
from voidly_assets_tests.live.server import Answer

COUNTS = (*OUTCOMES, "measurement_count")
FILTERS = ("probe_cc", "test_name", "domain")
FINDING = {
    "id": "1",
    "title": "An invented block",
    "event_type": "incident",
    "CCs": ["NA"],
    "ASNs": [],
    "domains": [],
    "start_time": "2025-12-01T00:00:00.000000Z",
    "end_time": None,
    "create_time": "2025-12-10T00:00:00.000000Z",
}


class Ooni:
    def __init__(self, world):
        self.quota = 10**6
        self.row_cap = 51_000
        self.seconds_per_day = 0.001
        web = {"test_name": "web_connectivity"}
        axes = ("category_code", "test_name", "domain", "blocking_type")
        self.rows = {axis: [web | row for row in daily_rows(world, axis).to_pylist()] for axis in axes}
        self.rows["hour"] = [web | row for row in hourly_rows(world).to_pylist()]
        self.rows["probe_asn"] = [
            row
            | {"probe_asn": 64500 + 2 * world.countries.index(row["probe_cc"]) + bool(row["blocking_type"])}
            for row in self.rows["blocking_type"]
        ]
        self.rows["test_name"] += self.rows["blocking_type"]

    def __call__(self, request):
        if request.path == "/api/v1/incidents/search":
            return Answer({"incidents": [FINDING]})
        if self.quota <= 0:
            return Answer({"error": "quota exceeded"}, 429)
        query = request.query
        days = (date.fromisoformat(query["until"]) - date.fromisoformat(query["since"])).days
        seconds = min(days * self.seconds_per_day, 30)
        self.quota -= max(round(100 * seconds), 1)
        return Answer(*self.aggregate(query, days, seconds), {"X-RateLimit-Remaining": max(self.quota, 0)})

    def aggregate(self, query, days, seconds):
        axes = [query["axis_x"], query["axis_y"]]
        grains = ("hour", "day") if days <= 7 else ("day", "week")
        grain = query.get("time_grain", "auto").replace("auto", grains[0])
        if axes[0] == axes[1]:
            return {"msg": "same axes", "v": 0}, 200
        if grain not in grains or days <= 0:
            return {"msg": "bad grain or span", "v": 0}, 400
        slicing = "hour" if grain == "hour" else next((a for a in axes if a in self.rows), "test_name")
        filters = {name: query[name].split(",") for name in FILTERS if name in query}
        groups = defaultdict(list)
        for row in self.rows[slicing]:
            if query["since"] <= row[TIME] < query["until"] and all(row[k] in v for k, v in filters.items()):
                groups[tuple(row[axis] for axis in axes)].append(row)
        if seconds >= 30 or len(groups) > self.row_cap:
            return {"detail": "Database query error"}, 400
        result = [
            dict(zip(axes, key, strict=True)) | {count: sum(row[count] for row in rows) for count in COUNTS}
            for key, rows in sorted(groups.items())
        ]
        return {"v": 0, "dimension_count": 2, "db_stats": {"elapsed_seconds": seconds}, "result": result}, 200


class CensoredPlanet:
    def __init__(self, world):
        self.longest = timedelta(181)
        self.rows = {
            country_name(code): witnesses.dashboard_rows(world, place)
            for place, code in enumerate(world.countries)
        }

    def __call__(self, request):
        query, variables = request.json["query"], request.json["variables"]
        if "interferenceRateByCountry" in query:
            return Answer({"data": {"interferenceRateByCountry": [{"country": name} for name in self.rows]}})
        wanted = variables["filter"]
        if set(wanted) != {"country", "domains", "source", "startDate", "endDate"}:
            return Answer({"errors": [{"message": "every filter field is required"}]}, 422)
        span = date.fromisoformat(wanted["endDate"]) - date.fromisoformat(wanted["startDate"])
        if span > self.longest or not 1 <= len(wanted["domains"]) <= 10:
            return Answer({"errors": [{"message": "too much at once"}], "data": None})
        fields = re.search(r"\{([\w\s]+)\}", query)[1].split()
        rows = [
            {field: row[field] for field in fields}
            for row in self.rows.get(wanted["country"], [])
            if wanted["startDate"] <= row["date"] <= wanted["endDate"]
            and row["domain"] in wanted["domains"]
            and row["source"] == wanted["source"]
        ]
        return Answer({"data": {"dashboard": rows}})


class Ioda:
    def __init__(self, world):
        self.series = [
            s for place in range(len(world.countries)) for s in witnesses.ioda_series(world, place)
        ]
        self.events = witnesses.ioda_events(world)
        self.storage_boundary = 0

    def __call__(self, request):
        query = request.query
        start, until = int(query["from"]), int(query["until"])
        if request.path == "/outages/events":
            limit = int(query.get("limit", 500))
            found = [
                event | {"duration": min(event["duration"], until - event["start"])}
                for event in self.events
                if event["start"] <= until and start <= event["start"] + event["duration"]
            ]
            page = found[int(query.get("page", 0)) * limit :][:limit]
            return Answer({"type": "outages.events", "error": None, "data": page})
        if until - start > 100 * 86400 or not 1800 < (until - start) / int(query["maxPoints"]) <= 3600:
            return Answer({"error": "at most 100 days; this server has hourly steps only", "data": None}, 400)
        until = self.storage_boundary if start < self.storage_boundary < until else until
        codes = request.path.removeprefix("/signals/raw/country/").split(",")
        data = [
            [part]
            for series in self.series
            if series["entityCode"] in codes and series["datasource"] == query["datasource"]
            if (part := self.between(series, start, until))["values"]
        ]
        return Answer({"type": "signals", "error": None, "data": plain(data) or [[]]})

    @staticmethod
    def between(series, start, until):
        start, until = max(start, series["from"]), min(until, series["until"])
        first, stop = (max(moment - series["from"], 0) // 3600 for moment in (start, until))
        return series | {"from": start, "until": until, "values": series["values"][first:stop]}


class Caida:
    def __init__(self, _):
        organisations = (
            b"# format:org_id|changed|org_name|country|source\nEX||Example|NA|SIM\n"
            b"# format:aut|changed|aut_name|org_id|opaque_id|source\n64500||EXAMPLE|EX||SIM\n"
        )
        self.files = {
            "/as-relationships/serial-2/20251201.as-rel2.txt.bz2": bz2.compress(b"64500|64501|-1|bgp\n"),
            "/as-relationships/serial-2/20251101.as-rel2.txt.bz2": bz2.compress(b"64500|64502|0|bgp\n"),
            "/as-organizations/20251001.as-org2info.txt.gz": gzip.compress(organisations),
            "/as-organizations/latest.as-org2info.txt.gz": gzip.compress(organisations),
        }

    def __call__(self, request):
        if request.path in self.files:
            return Answer(self.files[request.path])
        names = [path.removeprefix(request.path) for path in self.files if path.startswith(request.path)]
        return Answer(
            "".join(f'<a href="{name}">{name}</a>' for name in names).encode(), 200 if names else 404
        )


class Wikidata:
    def __init__(self, world):
        self.elections = witnesses.election_list(world).to_numpy().tolist()

    def __call__(self, request):
        if "voidly-assets" not in request.agent or request.query.get("format") != "json":
            return Answer(b"Forbidden", 403)
        bindings = [
            {
                "iso": {"type": "literal", "value": code},
                "date": {"type": "literal", "value": f"{day}T00:00:00Z"},
            }
            for code, day in self.elections
            if f'"{code}"' in request.query["query"]
        ]
        return Answer(
            {"head": {"vars": ["election", "iso", "kind", "date"]}, "results": {"bindings": bindings}}
        )


class Tor:
    def __init__(self, world):
        self.countries = [code.lower() for code in world.countries]
        self.newest = date(2025, 12, 29)

    def __call__(self, request):
        if not (export := re.fullmatch(r"/userstats-(relay|bridge)-country\.csv", request.path)):
            return Answer(b"<html>Not found</html>", 404)
        first, last = (date.fromisoformat(request.query[edge]) for edge in ("start", "end"))
        days = [first + timedelta(n) for n in range((min(last, self.newest) - first).days + 1)]
        columns, cells = ("lower,upper,frac", "900,,,60") if export[1] == "relay" else ("frac", "40,70")
        rows = [f"{day},{code},{cells}\n" for day in days for code in ("", "??", *self.countries)]
        return Answer(f"#\n# Simulated\n#\ndate,country,users,{columns}\n{''.join(rows)}".encode())


SERVICES = {
    "ooni": Ooni,
    "censored_planet": CensoredPlanet,
    "ioda": Ioda,
    "caida": Caida,
    "wikidata": Wikidata,
    "tor": Tor,
}
