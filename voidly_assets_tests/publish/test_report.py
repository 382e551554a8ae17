import base64
import re
from xml.etree import ElementTree

import pandas as pd
from markupsafe import escape

from voidly_assets.pipeline.publish import report as report_step
from voidly_assets.pipeline.publish import republish
from voidly_assets.pipeline.rollback import roll_back
from voidly_assets.publish.report.words import chance
from voidly_assets.store import Store
from voidly_assets.tables.benchmark import BENCHMARK_HISTORY
from voidly_assets.tables.features import WATCHED_COUNTRIES
from voidly_assets.tables.forecast import LATEST_PREDICTIONS
from voidly_assets.tables.gate import CHAMPIONS
from voidly_assets_tests.publish.reading import broken_links, client, decide_again, get, page, pages, report
from voidly_assets_tests.support import query, scratch_run

CHAMPIONS_FORECASTS = "FROM latest_predictions JOIN champions USING (model, target)"


def test_every_page_says_simulated_and_every_link_stays_inside(demo):
    found = pages(demo)
    assert len(found) == 5 + 12 + len(query(demo, "FROM decisions"))
    for path, html in found.items():
        assert "<b>Simulated data.</b>" in html, path
        assert not re.search(r"<script|\bsrc=|url\(|\bnan\b|\bNone\b(?!:| detected)", html), path
    assert broken_links(demo) == []


def test_the_overview_ranks_by_the_champions_forecast(demo):
    rows = query(demo, f"{CHAMPIONS_FORECASTS} WHERE target = 'incident_7day' ORDER BY p DESC, country")
    table = page(demo, "index").partition("<tbody>")[2].partition("</tbody>")[0]
    assert re.findall(r"countries/(\w\w)\.html", table) == rows["country"].tolist()
    assert re.findall(r"<b>(.*?)</b>", table) == [escape(chance(p)) for p in rows["p"]]


def test_each_champions_number_shares_a_card_with_its_scope(demo):
    for row in query(demo, CHAMPIONS_FORECASTS).itertuples():
        cards = page(demo, f"countries/{row.country}").split("</section>")
        assert any(f'"big">{escape(chance(row.p))}<' in c and escape(row.scope) in c for c in cards), row
    numbered = [card for card in page(demo, "index").split("</section>") if "%</b>" in card]
    assert numbered and all('class="scope"' in card for card in numbered)


def test_key_plots_are_pictures_for_the_asset_metadata(demo_copy):
    markdown = report_step.run(scratch_run(demo_copy, simulated=True)).markdown
    assert set(markdown) == {"forecast", "skill", "gnn"}
    for text in markdown.values():
        picture = ElementTree.fromstring(base64.b64decode(re.search(r"base64,(.*?)\)", text)[1]))
        assert picture.findtext(".//{*}text").startswith("Simulated")
    assert "this model" in markdown["forecast"]


def test_a_rollback_reaches_the_report_and_the_api(demo_copy):
    store, api = Store(demo_copy, demo_copy), client(demo_copy)
    promoted = {"verdict": "promote", "promotes": True}
    for target, model in (("incident_7day", "forecast_v2_momentum"), ("onset_7day", "onset_v1")):
        decide_again(demo_copy, target, model, "2026-01-01", **promoted)
    entry = roll_back(store, "onset_7day", "<b>noisy</b>")
    republish(demo_copy)
    assert get(api, "/v1/forecast/IR/7day")["model_version"] == "forecast_v2_momentum"
    assert get(api, f"/v1/decisions/{entry['decision_id']}")["reason"] == "<b>noisy</b>"
    assert "&lt;b&gt;noisy" in page(demo_copy, f"decisions/{entry['decision_id']}")
    assert "No forecast: no model has earned" in page(demo_copy, "index")
    assert "onset_7day" not in get(api, "/v1/forecast/IR/7day")["other_targets"]

    roll_back(store, "incident_7day", "drift", to="forecast_v1")
    republish(demo_copy)
    assert get(api, "/v1/forecast/IR/7day")["model_version"] == "forecast_v1"
    assert broken_links(demo_copy) == []


def test_a_backfill_rewrites_only_the_decision_that_now_follows_it(demo_copy):
    folders = (report(demo_copy) / "decisions", demo_copy / "published" / "decisions")
    before = {path: path.stat().st_ino for folder in folders for path in folder.iterdir()}
    (later,) = query(demo_copy, "FROM decisions WHERE challenger = 'onset_v1'")["decision_id"]
    earlier = decide_again(demo_copy, "onset_7day", "onset_v1", "2025-12-24")
    store = Store(demo_copy, demo_copy)
    store.write(BENCHMARK_HISTORY, store.read(BENCHMARK_HISTORY).assign(as_of="2025-12-24"), "2025-12-24")
    republish(demo_copy)
    assert {path.stem for path, inode in before.items() if path.stat().st_ino != inode} == {later}
    assert "as_of: 2025-12-24 → 2025-12-31" in page(demo_copy, f"decisions/{later}")
    assert "moved no champion" in page(demo_copy, f"decisions/{earlier}")
    assert "Brier skill in each benchmark" in page(demo_copy, "benchmark")


def test_a_country_that_is_no_longer_forecast_loses_its_page(demo_copy):
    store = Store(demo_copy, demo_copy)
    for table in (WATCHED_COUNTRIES, LATEST_PREDICTIONS):
        store.write(table, store.read(table).query("country != 'IR'"))
    republish(demo_copy)
    assert not (report(demo_copy) / "countries" / "IR.html").exists()
    assert "Iran is no longer forecast" in page(demo_copy, "index")
    assert broken_links(demo_copy) == []
    get(client(demo_copy), "/v1/forecast/IR/7day", 404)


def test_it_renders_without_forecasts_champions_or_the_other_sidecars(demo_copy):
    store = Store(demo_copy, demo_copy)
    for table in (LATEST_PREDICTIONS, CHAMPIONS):
        store.write(table, pd.DataFrame())
    for name in ("baseline_benchmark", "gnn_asn_reeval_v2", "per_day_uncertainty_v1"):
        (store.published / f"{name}.json").unlink()
    republish(demo_copy)
    assert "There is no 7-day incident forecast" in page(demo_copy, "index")
    assert 'class="big"' not in page(demo_copy, "countries/IR")
    assert "forecast_v1 has no forecast" in get(client(demo_copy), "/v1/forecast/IR/7day", 404)["detail"]
    assert broken_links(demo_copy) == []


def test_republishing_leaves_a_folder_without_a_publication_alone(tmp_path):
    republish(tmp_path)
    assert not any(tmp_path.iterdir())
