"""Country codes and names."""

import re
import unicodedata
from functools import cache

import pycountry

KOSOVO = "XK"  # Not in ISO 3166, but every source uses it.

# Names in common use that ISO 3166 spells otherwise.
_OTHER_NAMES = {
    "AE": ("UAE",),
    "BA": ("Bosnia",),
    "BN": ("Brunei",),
    "BQ": ("Caribbean Netherlands", "Bonaire"),
    "CD": ("DR Congo", "DRC", "Congo DR", "Congo-Kinshasa", "Democratic Republic of the Congo"),
    "CG": ("Congo Republic", "Congo-Brazzaville"),
    "CI": ("Ivory Coast",),
    "CV": ("Cape Verde",),
    "FK": ("Falkland Islands",),
    "FM": ("Micronesia",),
    "GB": ("UK", "Great Britain"),
    "JO": ("Hashemite Kingdom of Jordan",),
    "KR": ("Korea, South",),
    "KP": ("Korea, North",),
    "MF": ("Saint Martin",),
    "MK": ("Macedonia",),
    "MM": ("Burma", "Myanmar (Burma)"),
    "MO": ("Macau",),
    "PS": ("Palestine", "Palestinian Territories", "Palestinian Territory"),
    "RU": ("Russia",),
    "SO": ("Somaliland",),  # It has no code of its own, and measurements from it carry Somalia's.
    "SX": ("Sint Maarten",),
    "SZ": ("Swaziland",),
    "TL": ("East Timor",),
    "TR": ("Turkey",),
    "VA": ("Vatican City", "Holy See"),
    KOSOVO: (KOSOVO, "XKX", "Kosovo"),
}


def country_code(text: str) -> str:
    """The ISO 3166 alpha-2 code for a code or name. Raises ValueError rather than guess."""
    # "N/A" must not lose its slash and become Namibia.
    code = None if re.search(r"[/#]|^\W*n\W+a\W*$", text, re.I) else _codes().get(_letters(text))
    if code is None:
        raise ValueError(f"unknown country {text!r}: use its two-letter ISO code")
    return code


def country_name(code: str) -> str:
    country = pycountry.countries.get(alpha_2=code)
    if country is None:
        return "Kosovo" if code == KOSOVO else code
    return str(getattr(country, "common_name", country.name))


@cache
def _codes() -> dict[str, str]:
    codes = {_letters(name): code for code, names in _OTHER_NAMES.items() for name in names}
    for country in pycountry.countries:
        head, _, qualifier = country.name.partition(", ")
        names = [getattr(country, field, "") for field in ("common_name", "official_name")]
        for name in (country.alpha_2, country.alpha_3, country.name, f"{qualifier} {head}", *names):
            if name:
                codes[_letters(name)] = country.alpha_2
    return codes


def _letters(name: str) -> str:
    """A name without its accents, case, punctuation, spacing and small words."""
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    words = re.findall(r"\w+", unaccented.casefold())
    if len(words) > 1:  # Alone, AND is Andorra and ST is São Tomé.
        words = ["saint" if word == "st" else word for word in words if word not in ("the", "of", "and")]
    return "".join(words)
