"""What a file's path says about its rows."""

import re
from pathlib import PurePosixPath
from urllib.parse import unquote

from voidly_assets.countries import country_code

_FOLDER_KEYS = {
    "measurement_start_day": "day",
    "probe_cc": "country",
    "test_name": "test",
    "category_code": "category",
    "probe_asn": "asn",
}
_ENDS_IN_CODE = re.compile(r"(?:^|[_ -])([A-Z]{2})(?: ?\(\d+\))?(?:\.\w+)*$")
# Capitals that name an export's axis, a country left out, or the time of day.
_NO_COUNTRY = re.compile(r"(^|[_ -])(AS|(?i:by|per|probe|not|without|except)[_ -][A-Z]{2})\b|\d\d [AP]M\b")


def path_filters(path: str) -> dict[str, str]:
    """What `key=value` folders say that the export was filtered on, and the country that the path names."""
    pairs = (unquote(folder).partition("=") for folder in PurePosixPath(path).parts[:-1])
    filters = {_FOLDER_KEYS.get(key.lower(), key.lower()): value for key, _, value in pairs if value}
    if "input" in filters:
        filters.setdefault("domain", filters["input"])
    if country := _only_country(PurePosixPath(path)):
        filters.setdefault("country", country)
    return filters


def _only_country(path: PurePosixPath) -> str | None:
    """A folder's name, or a code that ends the file's, unless the path also names another country."""
    named = {_country(folder) for folder in path.parts[1:-1] if "=" not in folder}
    if (suffix := _ENDS_IN_CODE.search(path.name)) and not _NO_COUNTRY.search(path.name):
        named.add(_country(suffix[1]))
    if len(named := named - {None}) != 1:
        return None
    words = re.findall(r"[^\W_]+", path.name)
    codes = {_country(word) for word in words if len(word) == 2} - {None}
    # Runs of words, since South Sudan is not Sudan.
    runs = (" ".join(words[at : at + size]) for at in range(len(words)) for size in (1, 2, 3))
    names = {_country(run) for run in runs if len(run) > 3} - {None}
    return named.pop() if codes <= named and (not names or named <= names) else None


def _country(word: str) -> str | None:
    if (len(word) <= 3 and not (len(word) == 2 and word.isupper())) or _NO_COUNTRY.match(word):
        return None
    try:
        return country_code(word)
    except ValueError:
        return None
