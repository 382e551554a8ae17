"""From overlapping exports to counts in which no measurement is there twice."""

from collections.abc import Sequence

from duckdb import DuckDBPyRelation

from voidly_assets.evidence.ooni import OONI, WEB
from voidly_assets.evidence.overlaps import current as current
from voidly_assets.evidence.sql import literal, select

METHODS = ("dns", "http-diff", "http-failure", "tcp_ip")
COMPARED_DAYS = "INTERVAL 28 DAYS"
UNFILTERED = "filtered_by = ''"
COUNTS_FOR_COUNTRY = f"(source != '{OONI}' OR test = '{WEB}' OR test IS NULL)"


def _once(evidence: DuckDBPyRelation, keys: str, where: str) -> str:
    """Counts for each key and test, from the best slicing that has them."""
    slicings = sorted(evidence.filter(where).project("slicing").distinct().fetchall()) or [(0,)]
    sums = _first_sums([f"slicing = {slicing}" for (slicing,) in slicings])
    by_category = f"arg_min(category IS NOT NULL AND source = '{OONI}', slicing) AS by_category"
    return f"SELECT {keys}, test, {sums}, {by_category} FROM evidence WHERE {where} GROUP BY ALL"


def _first_sums(choices: Sequence[str]) -> str:
    """Sum the rows of the first choice that a group has."""
    return ", ".join(
        f"coalesce({', '.join(f'sum(if({choice}, {name}, NULL))' for choice in choices)})::BIGINT AS {name}"
        for name in ("measured", "blocked")
    )


def _across_tests(evidence: DuckDBPyRelation, keys: str, where: str) -> str:
    """Counts for each key: all tests together if given, else their sum. OONI's are web_connectivity."""
    sums = _first_sums(("test IS NULL", "true"))
    # An OONI export of all tests serves only a country with nothing better: in one series with
    # web_connectivity, the change of tests would pass for a change in blocking.
    with_web = f"SELECT country FROM by_test WHERE source = '{OONI}' AND test IS NOT NULL"
    return f"""
        WITH by_test AS MATERIALIZED ({_once(evidence, keys, f"({where}) AND {COUNTS_FOR_COUNTRY}")})
        SELECT {keys}, {sums}, bool_or(by_category) AS by_category FROM by_test
        WHERE source != '{OONI}' OR test IS NOT NULL OR country NOT IN ({with_web}) GROUP BY ALL"""


def country_days(evidence: DuckDBPyRelation, min_measurements: int) -> DuckDBPyRelation:
    """A sum over categories weighs sites otherwise than a true total, so the step between them is no news."""
    query = f"""
        SELECT *, if(measured >= {min_measurements} AND by_category = bool_and(by_category) OVER lately,
            blocked / measured, NULL) AS rate
        FROM ({_across_tests(evidence, "source, country, day", UNFILTERED)})
        WINDOW lately AS (PARTITION BY source, country ORDER BY day RANGE {COMPARED_DAYS} PRECEDING)
        ORDER BY source, country, day"""
    return select(evidence, "evidence", query)


def country_hours(evidence: DuckDBPyRelation) -> DuckDBPyRelation:
    where = f"source = '{OONI}' AND hour IS NOT NULL AND {UNFILTERED}"
    query = f"""
        SELECT country, day + to_hours(hour) AS hour, measured, blocked
        FROM ({_across_tests(evidence, "source, country, day, hour", where)}) ORDER BY ALL"""
    return select(evidence, "evidence", query)


def series_days(evidence: DuckDBPyRelation, source: str, domains: Sequence[str]) -> DuckDBPyRelation:
    evidence = evidence.filter(f"source = {literal(source)}")

    def by(column: str, where: str) -> str:
        wanted = f"{column} IS NOT NULL AND filtered_by IN ('', '{column}') AND {where}"
        keys = f"country, day, {column}"
        # Only OONI's web_connectivity has sites, so there are no tests to add up.
        counts = _once(evidence, keys, f"{wanted} AND test = '{WEB}'") if source == OONI else None
        return f"""SELECT country, day, '{column}' AS dimension, {column} AS name, measured, blocked
            FROM ({counts or _across_tests(evidence, f"source, {keys}", wanted)})"""

    watched = ", ".join(literal(domain.lower()) for domain in domains) or "NULL"
    query = f"""
        WITH tests AS MATERIALIZED ({_once(evidence, "country, day", f"test IS NOT NULL AND {UNFILTERED}")}),
            methods AS MATERIALIZED ({by("method", UNFILTERED)})
        SELECT country, day, 'test' AS dimension, test AS name, measured, blocked FROM tests
        UNION ALL {by("category", "category != ''")}
        UNION ALL {by("domain", f"domain IN ({watched})")}
        UNION ALL
        SELECT country, day, 'method', name, web.measured, least(coalesce(methods.blocked, 0), web.measured)
        FROM (FROM tests WHERE test = '{WEB}') AS web SEMI JOIN methods AS sliced USING (country, day)
        CROSS JOIN (SELECT unnest({list(METHODS)}) AS name) LEFT JOIN methods USING (country, day, name)
        -- Any fixed order that keeps each series together will do, and hashes sort faster than text.
        ORDER BY hash(dimension), hash(name, country), day"""
    return select(evidence, "evidence", query)


def asn_days(evidence: DuckDBPyRelation) -> DuckDBPyRelation:
    """Where a network's day is there both by domain and whole, the row without a domain is the remainder."""
    keys = "source, country, day, asn"
    by_domain = "asn > 0 AND domain != '' AND NOT regexp_matches(filtered_by, 'category|method')"
    query = f"""
        WITH domains AS ({_across_tests(evidence, f"{keys}, domain", by_domain)}),
            whole AS ({_across_tests(evidence, keys, "asn > 0 AND filtered_by IN ('', 'asn')")}),
            named AS (SELECT {keys}, {_first_sums(["true"])} FROM domains GROUP BY ALL)
        SELECT * EXCLUDE (by_category) FROM domains
        UNION ALL
        SELECT {keys}, NULL, whole.measured - coalesce(named.measured, 0) AS rest,
            least(greatest(whole.blocked - coalesce(named.blocked, 0), 0), rest)
        FROM whole LEFT JOIN named USING ({keys}) WHERE named.measured IS NULL OR rest > 0
        ORDER BY ALL"""
    return select(evidence, "evidence", query)
