"""National election days from Wikidata."""

from collections.abc import Iterator
from functools import partial

from voidly_assets.live.client import Client
from voidly_assets.live.series import Page, Series, Window, countries
from voidly_assets.settings import Settings

# Presidential, general and legislative elections whose jurisdiction is a country. Precision 11 is a day:
# without it, an election known only by its year would fall on 1 January.
QUERY = """SELECT DISTINCT ?election ?iso ?kind ?date ?precision WHERE {{
  VALUES ?iso {{ "{code}" }}
  VALUES ?kind {{ wd:Q858439 wd:Q1076105 wd:Q2618461 }}
  ?country wdt:P297 ?iso .
  ?election wdt:P1001 ?country ; wdt:P31/wdt:P279* ?kind ; p:P585 ?statement .
  ?statement a wikibase:BestRank ; psv:P585 ?value .
  ?value wikibase:timeValue ?date ; wikibase:timePrecision ?precision .
  FILTER(?precision >= 11 && YEAR(?date) >= 2010)
}}"""


def series(settings: Settings) -> list[Series]:
    # One country at a time, since the largest take all the time that a query is allowed.
    return [
        Series("elections", partial(_elections, code), every_days=7, country=code)
        for code in countries(settings)
    ]


def _elections(code: str, client: Client, _: Window) -> Iterator[Page]:
    params = {"format": "json", "query": QUERY.format(code=code)}
    reply = client.ask("/sparql", lambda reply: reply.field("results", "bindings"), params=params)
    if reply.field("results", "bindings"):
        yield Page(f"elections/wikidata_{code}.json", reply.body)
