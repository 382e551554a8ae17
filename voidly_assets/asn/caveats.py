"""What a reader must know before quoting the re-evaluation."""

from collections.abc import Iterator
from datetime import date

import pandas as pd

from voidly_assets.asn.caida import LINKS, NAMES
from voidly_assets.asn.floor import is_density_label, too_few_labels
from voidly_assets.asn.reeval import GRAPH_FREE, Figures
from voidly_assets.settings.asn import AsnSettings

ALWAYS = (
    "The label says whether a network blocked most of what was tested there, not when: it is no forecast.",
    "Scores rank networks; they are not calibrated probabilities.",
    "Holding out one network leaves its compatriots' labels in training, so only country-out is judged.",
)
OF_SOURCE = {
    "disguiser": "Disguiser counts a run as blocked when only some paths saw interference, so a network that "
    "censors uniformly looks clean. These results support no claim about who censors."
}


def on_evidence(labels: pd.DataFrame, as_of: date, settings: AsnSettings) -> Iterator[str]:
    source, end = labels["source"].iloc[0], labels["known_at"].iloc[0].date()
    if source in OF_SOURCE:
        yield OF_SOURCE[source]
    if (age := (as_of - end).days) > settings.max_age_days:
        yield f"The ASN evidence from {source} ends on {end}, {age} days before the as-of day."


def on_graph(snapshots: pd.DataFrame, features: pd.DataFrame, settings: AsnSettings) -> Iterator[str]:
    for dataset, day, age in snapshots[["dataset", "day", "age_days"]].itertuples(index=False):
        if age < 0:
            yield f"CAIDA's {dataset} are from {day:%F}, {-age} days after the as-of day."
        elif age > settings.max_age_days * (1 if dataset == LINKS else 3):  # Organisations come quarterly.
            yield f"CAIDA's {dataset} are from {day:%F}, {age} days before the as-of day."
    if NAMES not in snapshots["dataset"].tolist():
        yield "Without CAIDA's organisations, unmeasured networks have no country and the lowest risk tier."
    if absent := int((features["degree"] == 0).sum()):
        yield f"Measured networks without a link in the AS graph: {absent}."
    if settings.risk_tiers:
        yield "Risk tiers come from the settings; no audit can tell if they rest on these measurements."
    elif not features["risk_tier"].any():
        yield "No listed shutdown sets a risk tier, so that feature and its rival are constant."


def on_result(country_out: Figures, settings: AsnSettings) -> Iterator[str]:
    if lack := too_few_labels(country_out, settings):
        yield f"No verdict: {lack}."
    if is_density_label(country_out, settings):
        auc = country_out["rivals"]["density"]["auc"]
        yield f"Measurement counts alone give the label (AUC {auc:.2f}): it may mean tested, not censoring."
    if country_out["p_permutation"] < settings.max_p <= country_out["p_country"]:
        yield "The result is significant only if networks of one country count as independent."
    if country_out["n"] and not country_out["graph_adds"]:
        auc, rival = max((country_out["rivals"][name]["auc"], name) for name in GRAPH_FREE)
        yield f"No clear gain from the graph: AUC {country_out['auc']:.2f}, against {auc:.2f} for {rival}."
    yield from ALWAYS
