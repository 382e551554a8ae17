"""The promote floor, as rules for the decision ledger."""

import math

from voidly_assets.asn.reeval import Figures
from voidly_assets.gate.rules import Outcome, Rule
from voidly_assets.settings.asn import AsnSettings

AUC = Rule("asn_auc", "Country-out AUC reaches the floor", ("strict", "published"))
P_PERMUTATION = Rule(
    "asn_p_permutation", "Shuffled labels rarely score as well", ("published",), comparison="<"
)
P_COUNTRY = Rule("asn_p_country", "That holds with countries as the unit", ("strict",), comparison="<")
# Named like the forecasters' audit rule, so that no policy promotes a model that fails it.
DENSITY = Rule("E", "Measurement counts alone do not give the label", ("strict",), comparison="<")


def judge(country_out: Figures, settings: AsnSettings) -> list[Outcome]:
    limits = {
        AUC: settings.min_auc,
        P_PERMUTATION: settings.max_p,
        P_COUNTRY: settings.max_p,
        DENSITY: settings.density_auc,
    }
    if lack := too_few_labels(country_out, settings):
        return [Outcome(rule, limit, math.nan, detail=lack) for rule, limit in limits.items()]
    size = f"{country_out['n']} networks in {country_out['countries']} countries"
    density = country_out["rivals"]["density"]
    undefined = (math.nan, math.nan)
    figures = {
        AUC: (country_out["auc"], *country_out["auc_interval"]),
        P_PERMUTATION: (country_out["p_permutation"], *undefined),
        P_COUNTRY: (country_out["p_country"], *undefined),
        DENSITY: (density["auc"], *density["auc_interval"]),
    }
    return [
        Outcome(rule, limits[rule], value, low, high, size) for rule, (value, low, high) in figures.items()
    ]


def too_few_labels(country_out: Figures, settings: AsnSettings) -> str | None:
    if not country_out["n"]:
        return "too few labelled networks to train on"
    censors, countries = country_out["positives"], country_out["countries"]
    clean = country_out["n"] - censors
    if min(censors, clean) >= settings.min_per_class and countries >= settings.min_countries:
        return None
    return (
        f"{censors} censoring and {clean} clean networks in {countries} countries; "
        f"a verdict needs {settings.min_per_class} of each in {settings.min_countries}"
    )


def is_density_label(country_out: Figures, settings: AsnSettings) -> bool:
    """Whether how much a network is measured gives its label away."""
    return bool(country_out["n"] and country_out["rivals"]["density"]["auc"] >= settings.density_auc)
