"""National election days from Wikidata."""

from collections.abc import Iterator, Sequence
from functools import partial

from voidly_assets.live.client import Client
from voidly_assets.live.series import Page, Series, Window, batches, countries
from voidly_assets.settings import Settings

# Presidential, general and legislative elections whose jurisdiction is a country. Precision 11 is a day:
# without it, an election known only by its year would fall on 1 January.
QUERY = """SELECT DISTINCT ?election ?iso ?kind ?date WHERE {{
  VALUES ?iso {{ {codes} }}
  VALUES ?kind {{ wd:Q858439 wd:Q1076105 wd:Q2618461 }}
  ?country wdt:P297 ?iso .
  ?election wdt:P1001 ?country ; wdt:P31/wdt:P279* ?kind ; p:P585 ?statement .
  ?statement a wikibase:BestRank ; psv:P585 ?value .
  ?value wikibase:timeValue ?date ; wikibase:timePrecision ?precision .
  FILTER(?precision >= 11 && YEAR(?date) >= 2010)
}}"""


def series(settings: Settings) -> list[Series]:
    codes = countries(settings)
    return [Series("elections", partial(_elections, codes), every_days=7, scope=codes)]


def _elections(codes: Sequence[str], client: Client, _: Window) -> Iterator[Page]:
    for number, batch in enumerate(batches(codes)):
        params = {"format": "json", "query": QUERY.format(codes=" ".join(f'"{code}"' for code in batch))}
        reply = client.ask("/sparql", lambda reply: reply.field("results", "bindings"), params=params)
        if reply.field("results", "bindings"):
            yield Page(f"elections/wikidata_{number}.json", reply.body)
