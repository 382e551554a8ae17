"""Country codes and names, from ISO 3166 and Unicode's CLDR."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

import pycountry
from babel import Locale

KOSOVO = "XK"  # Not in ISO 3166, but every source uses it.

# Where CLDR's name is one for a menu, not for a sentence.
_SHORT_NAMES = {
    "CD": "DR Congo",
    "CG": "Republic of the Congo",
    "HK": "Hong Kong",
    "MM": "Myanmar",
    "MO": "Macao",
    "PS": "Palestine",
}
# Names in common use that neither standard has.
_OTHER_NAMES = {
    "AE": ("UAE",),
    "BA": ("Bosnia",),
    "BQ": ("Bonaire",),
    "CD": ("DRC", "Congo DR"),
    "CG": ("Congo Republic",),
    "CI": ("Ivory Coast",),
    "GB": ("UK", "Great Britain"),
    "KG": ("Kirghizia",),
    "KP": ("Korea, North", "DPRK"),
    "KR": ("Korea, South",),
    "LA": ("Lao PDR",),
    "LK": ("Ceylon",),
    "LY": ("Libyan Arab Jamahiriya",),
    "MK": ("Macedonia", "FYROM"),
    "MO": ("Macau",),
    "PS": ("Palestinian Territory", "West Bank and Gaza"),
    "SO": ("Somaliland",),  # It has no code of its own, and measurements from it carry Somalia's.
    "SZ": ("Swaziland",),
    "TN": ("Tunisian Republic",),
    "TR": ("Turkey",),
    "TW": ("Republic of China", "Chinese Taipei"),
    "VA": ("Holy See",),
}
# Formal names change with the constitution, so they are also matched without these words.
_FORM_OF_STATE = re.compile(
    r"\b(rep|republic|union|kingdom|state|commonwealth|federation|principality|sultanate|emirate|federal|"
    r"federative|dem|democratic|socialist|islamic|arab|bolivarian|plurinational|people s|peoples|former|"
    r"yugoslav|occupied|special administrative region|sar)\b"
)


def country_code(text: str) -> str:
    """The ISO 3166 alpha-2 code for a code or name. Raises ValueError rather than guess."""
    if code := _named(text):
        return code
    # Names come in pairs too, such as "Myanmar/Burma" and "Eswatini (Swaziland)".
    paired = {_named(part) for part in re.split(r"[/()]", text) if part.strip()}
    if len(paired) == 1 and (code := paired.pop()):
        return code
    raise ValueError(f"unknown country {text!r}: use its two-letter ISO code")


def country_name(code: str) -> str:
    """The short name, as in the news."""
    return next(iter(_names().get(code, ())), code)


def usual_names(code: str) -> list[str]:
    """The short name, then the formal, former and informal ones."""
    return list(_names().get(code, ()))


def country_codes() -> list[str]:
    return sorted(_names())


def _named(text: str) -> str | None:
    if re.search(r"#|^\W*n\W+a\W*$", text, re.I):  # "N/A" must not lose its slash and become Namibia.
        return None
    return _by_spelling().get(_letters(text)) or _by_core().get(_core(text))


@cache
def _names() -> dict[str, tuple[str, ...]]:
    known: dict[str, list[str]] = {KOSOVO: []}
    for country in pycountry.countries:
        head, _, qualifier = country.name.partition(", ")
        inverted = f"{qualifier} {head}" if qualifier.endswith(("of", "of the")) else ""
        others = (getattr(country, field, "") for field in ("common_name", "official_name"))
        known[country.alpha_2] = [country.name, inverted, *others]
    for former in pycountry.historic_countries:
        # The code ends in the successor's, if there is only one.
        known.get(former.alpha_4[2:], []).append(former.name.partition(", ")[0])
    cldr = Locale("en").territories
    names = {}
    for code, iso in known.items():
        common = cldr[code].replace("&", "and").replace("\u2019", "'")
        every = (_SHORT_NAMES.get(code), common, *_OTHER_NAMES.get(code, ()), *iso)
        names[code] = tuple(dict.fromkeys(name for name in every if name))
    return names


@cache
def _by_spelling() -> dict[str, str]:
    codes = {country.alpha_3: country.alpha_2 for country in pycountry.countries} | {"XKX": KOSOVO}
    codes |= {name: code for code, names in _names().items() for name in (code, *names)}
    return {_letters(name): code for name, code in codes.items()}


@cache
def _by_core() -> dict[str, str]:
    """Without the Congos and the Koreas, which only the form of state tells apart."""
    codes = defaultdict(set)
    for code, names in _names().items():
        for name in names:
            codes[_core(name)].add(code)
    return {core: found.pop() for core, found in codes.items() if core and len(found) == 1}


def _words(name: str) -> list[str]:
    """A name without its accents, case, punctuation and small words."""
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    words = re.findall(r"\w+", unaccented.casefold())
    if len(words) > 1:  # Alone, AND is Andorra and ST is São Tomé.
        words = ["saint" if word == "st" else word for word in words if word not in ("the", "of", "and")]
    return words


def _letters(name: str) -> str:
    return "".join(_words(name))


def _core(name: str) -> str:
    return _FORM_OF_STATE.sub("", " ".join(_words(name))).replace(" ", "")
