"""Whom to credit for each source and on what terms, for the published outputs."""

import re
from collections.abc import Iterable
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
        "CC BY-NC-SA 4.0: give credit, non-commercial use only, share alike.",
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
    Credit(
        "caida",
        "CAIDA AS Relationships and AS Organizations datasets",
        "https://catalog.caida.org",
        "CAIDA Public Acceptable Use Agreement: no redistribution. Cite each dataset's name, dates and "
        "catalogue URL, and report the publication to CAIDA.",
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


def credits_for(paths_or_sources: Iterable[str]) -> list[Credit]:
    """The credit of each source that is named, alone or within a path such as `raw_files.path`.

    A simulated inbox imitates the sources without coming from them, so it credits none.

    >>> [credit.source for credit in credits_for(["ioda", "incidents/KeepItOn_2020.csv"])]
    ['ioda', 'keepiton']
    """
    named = "\n".join(paths_or_sources).lower()
    if "/simulated_" in named:
        return []
    return [credit for credit in CREDITS if re.search(rf"(?<![a-z]){credit.source}(?![a-z])", named)]
