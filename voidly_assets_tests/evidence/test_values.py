from datetime import datetime

import pycountry
import pytest

from voidly_assets.countries import country_code, country_name, usual_names
from voidly_assets.evidence import values


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("NA", "NA"),
        (" namibia ", "NA"),
        ("irn", "IR"),
        ("Iran (Islamic Republic of)", "IR"),
        ("Congo (Democratic Republic of the)", "CD"),
        ("DemocraticRepublicCongo", "CD"),
        ("Congo Republic", "CG"),
        ("Cote d\u2019Ivoire", "CI"),
        ("Curacao", "CW"),
        ("Turkey", "TR"),
        ("Niger", "NE"),
        ("St. Lucia", "LC"),
        ("Kosovo", "XK"),
        ("Republic of the Union of Myanmar", "MM"),
        ("Eswatini (Swaziland)", "SZ"),
        ("Zaire", "CD"),
        ("Congo (Kinshasa)", "CD"),
        ("Republic of China", "TW"),
        ("People's Republic of China", "CN"),
        ("The former Yugoslav Republic of Macedonia", "MK"),
        ("Egypt, Arab Rep.", "EG"),
    ],
)
def test_country_spellings(text, code):
    assert country_code(text) == code


@pytest.mark.parametrize(
    "text",
    [
        "",
        "N/A",
        "#N/A",
        "n.a.",
        "Korea",
        "Irna",
        "ZZ",
        "-",
        "India/Pakistan",
        "Sudan (South)",
        "Republic",
        "USSR",
    ],
)
def test_a_country_is_never_guessed(text):
    with pytest.raises(ValueError, match="unknown country"):
        country_code(text)


def test_short_names_come_first_among_the_usual_ones():
    assert list(map(country_name, ["RU", "IR", "SY", "HK", "XK"])) == [
        "Russia",
        "Iran",
        "Syria",
        "Hong Kong",
        "Kosovo",
    ]
    assert usual_names("TR")[:2] == ["Türkiye", "Turkey"]


def test_every_code_and_name_leads_back_to_its_country():
    for country in pycountry.countries:
        spellings = (country.alpha_2, country.alpha_3, country.name, *usual_names(country.alpha_2))
        assert set(map(country_code, spellings)) == {country.alpha_2}


@pytest.mark.parametrize(
    "text", ["1280", "1280.0", "1,280", "1.280", "1 280", "1'280", "1,280.00", "1.28E+03"]
)
def test_count_spellings(text):
    assert values.count(text) == 1280


@pytest.mark.parametrize("text", ["", "-1", "1.5", "12,34", "0.125", "NaN", "inf", "1e99", "9" * 20])
def test_what_is_not_a_count(text):
    with pytest.raises(ValueError, match="count"):
        values.count(text)


@pytest.mark.parametrize("text", ["64500", "AS64500", "as 64500", "64500.0", "AS64500 - Example 2"])
def test_asn_spellings(text):
    assert values.asn(text) == 64500


@pytest.mark.parametrize(
    "text",
    ["2020-12-01", "2020/12/1", "20201201", "1 Dec 2020", "December 1, 2020", "44166", "1606780800"],
)
def test_date_spellings(text):
    assert values.time_parser([], "auto")(text) == datetime(2020, 12, 1)


def test_a_time_is_moved_to_utc():
    assert values.time_parser([], "auto")("2021-05-30T22:00:00-04:00") == datetime(2021, 5, 31, 2)


@pytest.mark.parametrize(
    ("others", "order", "month"),
    [(["25/02/2024"], "auto", 2), (["2/25/24"], "auto", 1), ([], "day_first", 2), ([], "month_first", 1)],
)
def test_other_dates_or_the_setting_give_the_order(others, order, month):
    assert values.time_parser(others, order)("01/02/2024").month == month


@pytest.mark.parametrize("others", [[], ["25/02/2024", "02/25/2024"]])
def test_an_open_date_order_is_never_guessed(others):
    with pytest.raises(ValueError, match=r"01/02/2024.*date_order"):
        values.time_parser(others, "auto")("01/02/2024")


@pytest.mark.parametrize("text", ["April 2017", "2017", "2024-13-01", "2023-02-29", "0202-01-01", "soon", ""])
def test_what_is_not_a_date(text):
    with pytest.raises(ValueError, match="not a date"):
        values.time_parser([], "auto")(text)
