from datetime import date
from xml.etree import ElementTree

import pandas as pd
import pytest

from voidly_assets.publish.report import plots, words

AS_OF = date(2025, 3, 31)


def marks(svg, tag):
    return list(ElementTree.fromstring(svg).iter(tag))


def rates_on(days_ago):
    return pd.DataFrame({"ordinal": [AS_OF.toordinal() - ago for ago in days_ago], "rate": 0.5})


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
