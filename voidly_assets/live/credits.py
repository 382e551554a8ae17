"""Whom to credit for each source and on what terms, for the published outputs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Credit:
    source: str
    name: str
    url: str
    terms: str


CREDITS = (
    Credit(
        "ooni",
        "Open Observatory of Network Interference (OONI)",
        "https://ooni.org",
        "© Open Observatory of Network Interference (OONI). Licensed under CC BY-NC-SA 4.0, "
        "https://creativecommons.org/licenses/by-nc-sa/4.0/: give credit, non-commercial use only, share "
        "alike. The figures here are derived from its counts.",
    ),
    Credit(
        "censored_planet",
        "Censored Planet",
        "https://censoredplanet.org",
        "Data licence not confirmed: ask before redistributing.",
    ),
    Credit("gdelt", "The GDELT Project", "https://www.gdeltproject.org", "Give credit, with a link."),
    Credit(
        "ioda",
        "IODA, Georgia Institute of Technology",
        "https://ioda.inetintel.cc.gatech.edu",
        "Copyright Georgia Tech Research Corporation, all rights reserved: ask before redistributing.",
    ),
    Credit("wikidata", "Wikidata", "https://www.wikidata.org", "CC0."),
    Credit(
        "keepiton",
        "Access Now and the #KeepItOn coalition, Shutdown Tracker Optimization Project",
        "https://www.accessnow.org/campaign/keepiton/",
        "Give credit, and ask before redistributing.",
    ),
    Credit("disguiser", "The Disguiser project", "https://github.com/e2ecensor", "GPL-2.0."),
)
CAIDA_DATASETS = {
    "as-rel": ("AS Relationships (serial-1)", "as_relationships_serial_1"),
    "as-rel2": ("AS Relationships (serial-2)", "as_relationships_serial_2"),
    "as-org2info": ("AS to Organization Mappings", "as_organizations"),
}
"""By the word in a file's name: the dataset's name, and its page in CAIDA's catalogue."""
CAIDA_TERMS = "CAIDA Public Acceptable Use Agreement: no redistribution. Report any publication to CAIDA."


def _caida_credits(named: str) -> Iterator[Credit]:
    """Its terms ask for each dataset by name, with its dates and its page."""
    for word, (name, page) in CAIDA_DATASETS.items():
        found = re.findall(rf"^caida/.*?(?:(\d{{4}})(\d\d)(\d\d)\W)?{word}(?![a-z0-9])", named, re.M)
        if found:
            days = sorted({"-".join(day) for day in found if all(day)})
            dates = " to ".join(dict.fromkeys(days[:1] + days[-1:])) or "undated"
            url = f"https://catalog.caida.org/dataset/{page}"
            yield Credit("caida", f"The CAIDA {name} dataset, {dates}", url, CAIDA_TERMS)


def credits_for(paths_or_sources: Iterable[str]) -> list[Credit]:
    """The credit of each source that is named, alone or within a path such as `raw_files.path`.

    A simulated inbox imitates the sources without coming from them, so it credits none.

    >>> [credit.source for credit in credits_for(["ioda", "incidents/KeepItOn_2020.csv"])]
    ['ioda', 'keepiton']
    """
    named = "\n".join(paths_or_sources).lower()
    if "/simulated_" in named:
        return []
    credits = [credit for credit in CREDITS if re.search(rf"(?<![a-z]){credit.source}(?![a-z])", named)]
    return [*credits, *_caida_credits(named)]
