"""Figures and names as a reader sees them. An undefined figure is a dash, never a zero."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

from markupsafe import Markup, escape

from voidly_assets.countries import country_name
from voidly_assets.detection.topics import capitalized, in_words, topic

UNDEFINED = "–"
METHODS = {
    "dns": "false DNS answers",
    "tcp_ip": "refused connections",
    "http_failure": "broken web requests",
    "http_diff": "substitute pages",
}
PLAIN_NAMES = {
    "conformal_interval_width": "Width of the interval",
    "data_age_factor": "Age of the evidence",
    "calibration_drift_factor": "Recent miscalibration",
    "sample_size_factor": "Short track record",
    "cross_model_disagreement": "Models disagree",
    "under_predicting": "Lately too low",
    "over_predicting": "Lately too high",
    "insufficient_data": "Too little data",
    "rollback": "Restored by rollback",
    "ooni": "OONI",
    "keepiton": "Access Now's #KeepItOn",
    "censored_planet": "Censored Planet",
}


def number(value: float | None, style: str = ".2f") -> str:
    if value is None:
        return UNDEFINED
    # What rounds to zero has no sign.
    return re.sub(r"^[-+](?=[0.]+%?$)", "", format(value, style)).replace("-", "−")


def signed(value: float | None) -> str:
    return number(value, "+.2f")


def percent(value: float | None) -> str:
    return number(value, ".0%")


def chance(p: float) -> str:
    """No forecast is printed as impossible or certain."""
    return "<1%" if p < 0.01 else ">99%" if p > 0.99 else percent(p)


def with_interval(figures: Mapping[str, Any], metric: str, style: str = ".2f") -> str:
    interval = figures.get(f"{metric}_interval")
    return number(figures.get(metric), style) + (f" ({between(interval, style)})" if interval else "")


def between(interval: list[float | None] | None, style: str = ".2f") -> str:
    return " to ".join(number(end, style) for end in interval) if interval else UNDEFINED


def long_day(day: str) -> str:
    parsed = date.fromisoformat(day[:10])
    return f"{parsed.day} {parsed:%b %Y}".replace(" ", "\N{NO-BREAK SPACE}")


def span(first: str, last: str | None) -> str:
    return long_day(first) if last in (None, first) else f"{long_day(first)} to {long_day(str(last))}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def sentence(words: str) -> str:
    return capitalized(words).removesuffix(".") + "." if words else ""


def asked(question: str) -> str:
    """A target's question, without the codes of sites, apps and methods."""

    def named(found: re.Match[str]) -> str:
        kind, name = found.groups()
        if kind == "method":
            return f"blocking by {METHODS.get(name, name)}"
        return topic(("test" if kind == "platform" else kind, name))

    return capitalized(re.sub(r"^the (domain|platform|method) (\S+)", named, question))


def plain_name(name: str) -> str:
    return PLAIN_NAMES.get(name) or name.replace("_", " ").capitalize()


def backticks(words: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(words))))


def breakable(name: str) -> Markup:
    """Lets a long identifier wrap at its underscores."""
    return Markup("_<wbr>").join(name.split("_"))


FILTERS: dict[str, Callable[..., str]] = {
    function.__name__: function
    for function in (
        *(number, signed, percent, chance, with_interval, between, long_day, span, counted),
        *(sentence, asked, capitalized, in_words, plain_name, backticks, breakable, country_name),
    )
}
