from datetime import date, timedelta
from xml.etree import ElementTree

import pytest

from voidly_assets.publish.report import plots, topics, words

AS_OF = date(2025, 3, 31)


def marks(svg, tag):
    return list(ElementTree.fromstring(svg).iter(tag))


def rates_on(days_ago):
    return [{"day": str(AS_OF - timedelta(ago)), "rate": 0.5} for ago in days_ago]


def test_an_unmeasured_day_is_a_gap_not_a_zero():
    (path,) = marks(plots.rates(rates_on([4, 3, 1, 0]), [], str(AS_OF)), "path")
    assert path.get("d") == "M0,333 500,333h0M1500,333 2000,333h0"


@pytest.mark.parametrize("days", [0, 20, 45, 400, 1460, 9000])
def test_any_span_of_days_gets_a_few_dates(days):
    texts = marks(plots.rates(rates_on([days]), [], str(AS_OF)), "text")
    assert 2 <= sum("middle" in text.get("class") for text in texts) <= plots.MOST_TICKS


def test_a_figure_off_the_scale_is_marked_and_an_undefined_one_is_not_drawn():
    (dot,) = marks(plots.strip(-4, None, (-1, 1)), "circle")
    assert (dot.get("cx"), "beyond" in dot.get("class")) == ("0.00%", True)
    assert marks(plots.strip(None, None), "circle") == []


def test_markup_in_a_label_stays_text():
    label = '"><script>x</script>'
    svg = plots.forest(label, [plots.Estimate(label, 0.5)], (0, 1))
    assert marks(svg, "text")[0].text == marks(svg, "svg")[0].get("aria-label") == label
    assert words.backticks("`<i>`") == "<code>&lt;i&gt;</code>"
    assert words.breakable("<i>_x") == "&lt;i&gt;_<wbr>x"


def test_no_forecast_reads_as_impossible_or_certain():
    assert [words.chance(p) for p in (0, 0.004, 0.07, 0.996, 1)] == ["<1%", "<1%", "7%", ">99%", ">99%"]


def test_what_rounds_to_zero_has_no_sign():
    assert [words.signed(value) for value in (-0.001, 0.001, -0.01, None)] == ["0.00", "0.00", "−0.01", "–"]


def test_the_timeline_joins_like_weeks_and_leaves_thin_ones_blank():
    counts = {"03-04": (100, 0), "03-11": (100, 5), "03-18": (5, 5), "03-25": (100, 0)}
    weeks = [
        {"topic": "News", "week_from": f"2025-{day}", "tests": tests, "looked_blocked": blocked}
        for day, (tests, blocked) in counts.items()
    ]
    boxes = marks(topics.timeline(weeks, [], str(AS_OF)), "rect")
    assert [(box.get("class"), box.get("x"), box.get("width")) for box in boxes] == [
        ("shade0", "0.00%", "50.00%"),
        ("shade0", "75.00%", "25.00%"),
    ]
