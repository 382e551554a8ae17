"""Country codes and names."""

import pycountry


def country_code(text: str) -> str:
    """The ISO 3166 alpha-2 code for a code or name. Raises ValueError rather than guess."""
    try:
        return str(pycountry.countries.lookup(text.strip()).alpha_2)
    except LookupError:
        raise ValueError(f"unknown country {text!r}") from None


def country_name(code: str) -> str:
    country = pycountry.countries.get(alpha_2=code)
    return code if country is None else str(getattr(country, "common_name", country.name))
