"""What each series means to a reader, and what its rise says about the cause."""

from collections.abc import Sequence

Series = tuple[str, str]
"""A dimension and a name, as in `series_day`."""

# The codes are those of Citizen Lab's test lists, by which OONI groups sites.
SENSITIVE = {
    "NEWS": "news sites",
    "POLR": "political sites",
    "HUMR": "human rights sites",
    "GRP": "social media",
    "COMT": "messaging services",
    "MMED": "media-sharing sites",
    "ANON": "VPN services",
    "LGBT": "LGBTQ+ sites",
    "REL": "religious sites",
}
"""What governments block to control speech."""
FILTERED = {
    "PORN": "pornography",
    "GMB": "gambling sites",
    "DATE": "dating sites",
    "FILE": "file-sharing sites",
    "ALDR": "alcohol or drug sites",
    "XED": "sex education sites",
    "PROV": "lingerie sites",
    "HACK": "hacking sites",
    "HATE": "hate speech sites",
    "MILX": "militant sites",
    "GAME": "gaming sites",
}
"""What the filter of a school, an office or a household blocks, and some governments too."""
NEUTRAL = {
    "ECON": "economics sites",
    "ENV": "environmental sites",
    "PUBH": "health sites",
    "IGO": "intergovernmental sites",
    "CTRL": "control sites",
    "CULTR": "culture sites",
    "COMM": "shopping sites",
    "HOST": "hosting platforms",
    "SRCH": "search engines",
}
"""Seldom blocked, so their failures show how well the volunteers' networks work."""
BYSTANDERS = ("LGBT", "REL")
"""Blocked for years or not at all. Probes test them early, so a short run on a broken network shows here."""
SLOW_TARGETS = ("POLR", "HUMR")
"""Many small sites, which are blocked one by one, and never for just a day."""
CIRCUMVENTION = ("ANON", "tor", "psiphon")
APPS = {
    "whatsapp": "WhatsApp",
    "telegram": "Telegram",
    "signal": "Signal",
    "facebook_messenger": "Facebook Messenger",
    "tor": "Tor",
    "psiphon": "Psiphon",
}
_CATEGORIES = SENSITIVE | FILTERED | NEUTRAL | {"GOVT": "government sites", "MISC": "assorted sites"}


def topic(series: Series) -> str:
    dimension, name = series
    if dimension == "total":
        return "websites"
    if dimension == "category":
        return _CATEGORIES.get(name, f"sites of the category {name}")
    return APPS.get(name, f"the {name} test") if dimension == "test" else name.removeprefix("www.")


def in_words(names: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and c", or "a, b and 3 more"."""
    names = list(dict.fromkeys(names))
    *first, last = names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    return f"{', '.join(first)} and {last}" if first else last


def capitalized(words: str) -> str:
    """A domain that opens a sentence keeps its spelling."""
    return words if "." in words.partition(" ")[0] else words[:1].upper() + words[1:]


def source_name(source: str) -> str:
    return source.upper() if source in ("ooni", "ioda") else source.replace("_", " ").title()
