"""The headers under which lists and calendars usually give a country or a date, best first."""

COUNTRY_CODE = (
    *("country_code", "iso2", "iso_alpha2", "alpha2", "iso3", "iso_alpha3", "alpha3", "iso", "iso_code"),
    *("country_iso", "country_iso2", "country_iso3", "country_text_id", "CCs", "probe_cc", "cc"),
)
COUNTRY_NAME = ("country", "country_name", "countries", "country/territory", "countryLabel", "locations")
COUNTRY = (*COUNTRY_CODE, *COUNTRY_NAME)


def _moments(*verbs: str) -> tuple[str, ...]:
    forms = ("{}_date", "{}_time", "{}_datetime", "{}_timestamp", "date_{}", "{}_at", "{}_day", "{}")
    return tuple(form.format(verb) for verb in verbs for form in forms)


START = (*_moments("start", "begin", "started"), "from", "since", "event_date", "date", "day")
END = (*_moments("end", "ended", "stop", "restored"), "to", "until")
ELECTION_DAY = (
    *("election_date", "date", "date_of_election", "polling_date", "poll_date", "polling_day", "vote_date"),
    *("election_day", "elec_date", "elec_day", "day", "start_date", "year"),
)
PRECISION = ("date_precision", "time_precision", "precision")
