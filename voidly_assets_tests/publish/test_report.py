import base64
import gzip
import re
from xml.etree import ElementTree

import pandas as pd
from markupsafe import escape

from voidly_assets.files import read_json, write_json
from voidly_assets.gate.explain import deciding_sentence
from voidly_assets.gate.ledger import Ledger
from voidly_assets.models.catalog import load_catalog
from voidly_assets.publish.report.drivers import pushes, subject
from voidly_assets.publish.report.words import chance
from voidly_assets.settings import Settings
from voidly_assets.store import Store
from voidly_assets.tables.evidence import AS_OF
from voidly_assets.tables.features import FEATURES
from voidly_assets.tables.forecast import LATEST_PREDICTIONS
from voidly_assets.tables.gate import CHAMPIONS
from voidly_assets.tables.incidents import INCIDENTS
from voidly_assets.tables.watchlist import WATCHLIST
from voidly_assets_tests.publish.reading import (
    broken_links,
    client,
    decide_again,
    download,
    get,
    page,
    pages,
    publish_again,
    report,
    text,
    words,
)
from voidly_assets_tests.support import query, voidly

JARGON = re.compile(r"Brier|AUC|F1\b|placebo|onformal|log-odds|\b(MMED|GMB|NEWS|GRP)\b|[a-z]_[a-z]")
FOR_READERS = ("index", "countries", "incidents", "watchlist")


def test_every_page_says_simulated_and_every_link_stays_inside(demo):
    found = pages(demo)
    assert len(list((report(demo) / "countries").iterdir())) == 250
    for path, html in found.items():
        assert "<b>Simulated data.</b>" in html, path
        assert not re.search(r"\bsrc=|url\(|href=\"(http|//)", html), path
        assert not re.search(r"\bnan\b|\bNone\b(?!:)|[-−]0\.0+(?!\d)", words(html)), path
    assert broken_links(demo) == []


def test_readers_meet_no_statistical_term_or_code(demo):
    for path, html in pages(demo).items():
        if path.stem in FOR_READERS or path.parent.name == "countries":
            assert not JARGON.search(words(html)), path


def test_the_front_page_answers_the_three_questions_in_order(demo):
    started, blocked, watchlist = re.split("<h2>.*</h2>", page(demo, "index"))[1:]
    assert re.findall("<h2>(.*)</h2>", page(demo, "index")) == [
        "What has just started",
        "What is blocked now",
        "Where a shutdown may start",
    ]
    ongoing = query(demo, "FROM incidents WHERE origin = 'detected' AND closed_at IS NULL")
    assert (
        set(re.findall(r'"started">\s*<p><b><a href="countries/(\w\w)', started))
        == set(ongoing["country"])
        != set()
    )
    assert "Unusual" not in started
    levels = query(demo, "FROM blocking_levels WHERE day = '2025-12-31' ORDER BY score DESC")
    assert re.search(r"countries/(\w\w)", blocked)[1] == levels["country"][0]
    ranked, named = (
        query(demo, "FROM watchlist ORDER BY rank, country"),
        re.findall(r"countries/(\w\w)", watchlist),
    )
    assert named == ranked["country"][: len(named)].tolist()
    assert ranked["p"][len(named) - 1] > ranked["p"][len(named)], "a tie must not be cut by the alphabet"


def test_a_country_has_one_answer_to_each_question_with_its_record(demo):
    api = client(demo)
    for code in query(demo, "FROM watched_countries")["country"]:
        week, listed = get(api, f"/v1/forecast/{code}/7day"), get(api, f"/v1/countries/{code}")["watchlist"]
        html, said = page(demo, f"countries/{code}"), text(demo, f"countries/{code}")
        assert re.findall('"big">(.*?)<', html) == [
            escape(chance(p)) for p in (listed["p"], week["risk_7day"])
        ]
        assert all(" ".join(row["track_record"]["sentence"].split()) in said for row in (week, listed))
        assert "incident is active in the next 7 days" not in said
        targets = [row["target"] for row in download(demo, f"data/{code}-forecasts")]
        assert len(targets) == len(set(targets))


def test_a_track_record_is_a_count_of_the_log(demo):
    reply = get(client(demo), "/v1/forecast/IR/7day")
    edges = (0, 0.01, 0.03, 0.1, 0.3, 0.6, 2)
    low, high = (
        max(e for e in edges if e <= reply["risk_7day"]),
        min(e for e in edges if e > reply["risk_7day"]),
    )
    alike = query(
        demo,
        "FROM forecasts JOIN outcomes USING (target, definition, country, day) "
        f"WHERE model = '{reply['model_version']}' AND p >= {low} AND p < {high}",
    )
    expected = f"Of {len(alike):,} past forecasts like this one, {alike['y'].sum():,} came true"
    assert expected in text(demo, "countries/IR")


def test_the_uncertainty_ranking_agrees_with_the_api(demo):
    api, rows = client(demo), download(demo, "data/uncertainty")
    ranked = get(api, "/v1/atlas/uncertainty/most-uncertain", limit=99)["most_uncertain"]
    assert re.findall(r'<tr id="(\w\w)"', page(demo, "uncertainty")) == [row["country"] for row in ranked]
    for row in rows:
        assert float(row["confidence"]) == get(api, f"/v1/forecast/{row['country']}/7day")["confidence"]


def test_every_input_of_a_model_that_can_answer_has_words(demo):
    store, models = Store(demo, demo), load_catalog(Settings(), demo).contenders
    sets = {
        features.name
        for model in models
        if model.target.name == "incident_7day"
        for features in model.features
    }
    names = {name for own in sets for name in store.relation(FEATURES, own).columns} - set(FEATURES.names)
    assert [name for name in (*names, "calm") if not subject(name)] == []
    assert pushes([{"feature": "mine", "effect": -1}]) == {"Raised": [], "Lowered": ["the input “mine”"]}


def test_each_table_and_chart_has_its_csv(demo):
    for path, html in pages(demo).items():
        if path.parent.name != "briefings" and re.search("<table|<svg", html):
            assert 'class="csv"' in html, path
    weeks = download(demo, "data/IR-topics")
    news = query(demo, "FROM series_day WHERE country = 'IR' AND name = 'NEWS' AND day >= '2025-12-25'")
    (last,) = (week for week in weeks if (week["topic"], week["week_from"]) == ("News", "2025-12-25"))
    assert (int(last["tests"]), int(last["looked_blocked"])) == (
        news["measured"].sum(),
        news["blocked"].sum(),
    )


def test_the_benchmark_is_ordered_and_names_its_winners(demo_copy):
    path = demo_copy / "published" / "baseline_benchmark.json"
    benchmark = read_json(path)
    cases = [(-0.4, -0.67, -0.15, 99), (0.5, 0.4, 0.6, 3), (0.3, -0.1, 0.5, 99), (0.1, 0.05, 0.2, 99)]
    benchmark["rows"] = rows = benchmark["rows"][:4]
    for row, (skill, *interval, positives) in zip(rows, cases, strict=True):
        row["lift_vs_strongest_knowable"] |= {"brier_skill": skill, "brier_skill_interval": interval}
        row["model_metrics"] |= {"positives": positives, "n": 999}
    write_json(path, benchmark)
    publish_again(demo_copy)
    assert [(row["model_id"], row["against_baseline"]) for row in download(demo_copy, "data/benchmark")] == [
        (rows[3]["model_id"], "clearly better"),
        (rows[2]["model_id"], "no clear difference"),
        (rows[0]["model_id"], "clearly worse"),
        (rows[1]["model_id"], "cannot be judged"),
    ]
    assert f"the strongest baseline: {rows[3]['model_id']}. Each" in text(demo_copy, "benchmark")


def test_each_score_names_its_window_and_a_loss_is_called_one(demo):
    models = get(client(demo), "/v1/forecast/onset-skill")["models"]
    tested = query(demo, "FROM predictions WHERE model = 'forecast_v1' AND protocol = 'rolling'")["day"]
    assert models["forecast_v1"]["window"] == [f"{day:%Y-%m-%d}" for day in (tested.min(), tested.max())]
    assert len(re.findall(r"rows from \d+ \w+ \d+ to", text(demo, "models"))) == len(models)
    losers = [
        model
        for model in models.values()
        if (model["all"].get("brier_skill_vs_strongest_interval") or [0])[-1] < 0
        and "judged" not in model["scope"]
    ]
    assert losers and all("is clearly worse than" in model["scope"] for model in losers)


def test_a_decision_opens_with_what_decided_it_and_offers_every_file(demo):
    ledger = Ledger(Store(demo, demo))
    for entry in (ledger.get(listed["decision_id"]) for listed in ledger.entries()):
        name = f"decisions/{entry['decision_id']}"
        assert re.search(r'</h1>\s*<p class="lede decided">(.*)</p>', page(demo, name))[1] == escape(
            deciding_sentence(entry)
        )
        strict = [rule["passed"] for rule in entry["rules"] if "strict" in rule["policies"]]
        assert f"Binding rules passed {strict.count(True)} of {len(strict)}" in text(demo, name)
        assert [row["sha256"] for row in download(demo, f"{name}-raw_files")] == [
            f["sha256"] for f in entry["raw_files"]
        ]


def test_a_backfill_rewrites_only_the_decision_that_now_follows_it(demo_copy):
    folders = (report(demo_copy) / "decisions", demo_copy / "published" / "decisions")
    before = {path: path.stat().st_ino for folder in folders for path in folder.iterdir()}
    (later,) = query(demo_copy, "FROM decisions WHERE challenger = 'onset_v1'")["decision_id"]
    decide_again(demo_copy, "onset_7day", "onset_v1", "2025-12-24")
    publish_again(demo_copy)
    assert {path.name[:12] for path, inode in before.items() if path.stat().st_ino != inode} == {later}
    assert "as_of: 2025-12-24 → 2025-12-31" in page(demo_copy, f"decisions/{later}")


def test_an_old_decision_that_moved_no_champion_loses_its_page_but_not_its_record(demo_copy):
    (old,) = query(demo_copy, "FROM decisions WHERE challenger = 'forecast_v2_momentum'")["decision_id"]
    promotions = query(demo_copy, "FROM champion_changes")["decision_id"]
    api, files = client(demo_copy), demo_copy / "published" / "decisions"
    reply, plain = get(api, f"/v1/decisions/{old}"), (files / f"{old}.json").read_bytes()
    for target, challenger in query(demo_copy, "SELECT target, model FROM champion_changes").to_numpy():
        decide_again(demo_copy, target, challenger, "2026-04-09", promotes=False)
    new = decide_again(demo_copy, "incident_7day", "forecast_v2_momentum", "2026-04-09")
    publish_again(demo_copy)
    assert not list(report(demo_copy).glob(f"decisions/{old}*")) and old in text(demo_copy, "decisions")
    assert f"Since decision {old}" in text(demo_copy, f"decisions/{new}")
    assert len(promotions) and all(page(demo_copy, f"decisions/{promotion}") for promotion in promotions)
    assert get(api, f"/v1/decisions/{old}") == reply and broken_links(demo_copy) == []
    (kept,) = files.glob(f"{old}*")
    assert gzip.decompress(kept.read_bytes()) == plain
    assert all((files / f"{own}.json").exists() for own in (new, *promotions))


def test_a_lists_own_words_are_shown_and_stay_text(demo_copy):
    store, day, hostile = (
        Store(demo_copy, demo_copy),
        pd.Timestamp("2025-12-30"),
        "=1+1 [a](b) <i>\n# \x1b[2J",
    )
    entry = {"origin": "keepiton", "country": "TV", "kind": "shutdown", "grade": "confirmed", "what": hostile}
    entry |= {"start_day": day, "known_at": day, "incident_id": "x", "extent": "Service-based"}
    entry |= {"services": "TikTok", "cause": "Protests", "status": "Ongoing"}
    store.write(INCIDENTS, pd.concat([store.read(INCIDENTS), pd.DataFrame([entry])]))
    publish_again(demo_copy)
    said = text(demo_copy, "countries/TV")
    assert "From 30 Dec 2025, ongoing when listed =1+1 [a](b) <i>" in said
    assert "Access Now's #KeepItOn Extent: Service-based. Services: TikTok. Cause: Protests." in said
    assert download(demo_copy, "data/TV-incidents")[0]["what"] == f"'{hostile}"
    assert (
        r"- **Tuvalu: =1+1 \[a\](b) \<i\> # \[2J** (listed by" in voidly("brief", "--data", demo_copy).stdout
    )


def test_the_brief_has_the_front_pages_answers(demo):
    brief = voidly("brief", "--data", demo).stdout
    assert brief.startswith("# Internet censorship briefing, 31 Dec 2025\n\n**Simulated data.**")
    assert re.findall("^## (.*)", brief, re.M) == re.findall("<h2>(.*)</h2>", page(demo, "index"))
    ongoing = query(demo, "FROM incidents WHERE origin = 'detected' AND closed_at IS NULL")
    assert all(what in brief for what in ongoing["what"])
    refused = voidly("brief", "--data", demo, "--on", "2020-01-01", check=False)
    assert refused.returncode == 1 and "no briefing is kept for 2020-01-01" in refused.stderr


def test_only_a_year_of_briefings_is_kept(demo_copy):
    folder = report(demo_copy) / "briefings"
    for day in pd.date_range(end="2025-12-30", periods=400):
        for ending in ("md", "html"):
            (folder / f"{day:%Y-%m-%d}.{ending}").write_text("old")
    publish_again(demo_copy)
    kept = sorted(path.name for path in folder.iterdir())
    assert (len(kept), kept[0], kept[-1]) == (2 * 366, "2024-12-31.html", "2025-12-31.md")
    assert broken_links(demo_copy) == []


def test_old_evidence_is_not_passed_off_as_todays(demo_copy):
    store = Store(demo_copy, demo_copy)
    store.write(AS_OF, store.read(AS_OF).assign(today=pd.Timestamp("2026-01-30")))
    publish_again(demo_copy)
    assert "already 30 days old" in text(demo_copy, "index")


def test_key_plots_are_pictures_for_the_asset_metadata(demo_copy):
    markdown = publish_again(demo_copy).markdown
    assert set(markdown) == {"forecast", "skill", "gnn"}
    for picture in markdown.values():
        svg = ElementTree.fromstring(base64.b64decode(re.search(r"base64,(.*?)\)", picture)[1]))
        assert svg.findtext(".//{*}text").startswith("Simulated")
    assert "this model" in markdown["forecast"]


def test_it_renders_without_forecasts_champions_or_the_other_sidecars(demo_copy):
    store = Store(demo_copy, demo_copy)
    for table in (LATEST_PREDICTIONS, CHAMPIONS, WATCHLIST):
        store.clear(table)
    for sidecar in ("baseline_benchmark", "gnn_asn_reeval_v2", "per_day_uncertainty_v1"):
        (store.published / f"{sidecar}.json").unlink()
    publish_again(demo_copy)
    assert "There is no watchlist" in text(demo_copy, "index")
    assert 'class="big"' not in page(demo_copy, "countries/IR")
    assert "has no forecast" in get(client(demo_copy), "/v1/forecast/IR/7day", 404)["detail"]
    assert not (report(demo_copy) / "data" / "IR-forecasts.csv").exists()
    assert broken_links(demo_copy) == []
