"""The detector against the truth planted in a small simulated world."""

import pytest

from benchmarks.detector import CENSORSHIP, detect
from voidly_assets.settings.demo import DemoSettings


@pytest.mark.parametrize("seed", range(2))
def test_planted_censorship_becomes_incidents_and_volunteers_mishaps_do_not(seed, tmp_path):
    truth, found = detect(DemoSettings(seed=seed, countries=16, days=500, networks=0), tmp_path)
    censorship = truth[truth["kind"].isin(CENSORSHIP) & truth["well_measured"]]
    mishaps = truth[~truth["kind"].isin(CENSORSHIP)]
    assert len(censorship) >= 30 and mishaps["kind"].nunique() == 3
    assert (censorship["delay"] <= 3).mean() >= 0.8
    assert found.loc[found["incident"], "real"].mean() >= 0.95
    assert mishaps["shown"].mean() >= 0.2 and mishaps["delay"].notna().mean() <= 0.05
    assert not found["evidence"].str.contains("torsf").any()
