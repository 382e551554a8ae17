"""The sidecar's country entries: means, ranks, and the cause in words."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from voidly_assets.countries import country_name

Entry = dict[str, Any]
LEADERBOARD = ("rank", "country", "country_name", "mean_score", "largest_contributor", "explanation")
FORECAST = ["lower", "upper", "prediction_set"]
CAVEATS = (
    "The score is a heuristic with fixed weights, not a probability of error: see risk_coverage.",
    "A low score does not mean that a country is calm, nor a high one that a forecast is wrong.",
    "An interval can reach its overall coverage while missing most incidents: see coverage.",
    "The three models compared for disagreement do not all predict the same event.",
)
WORDS = {
    "conformal_interval_width": "the width of the forecast intervals",
    "data_age_factor": "the age of the evidence",
    "calibration_drift_factor": "recent calibration drift",
    "sample_size_factor": "the short record of forecasts",
    "cross_model_disagreement": "disagreement between the models",
}
NO_DRIFT = {
    "insufficient_data": "too few outcomes are known",
    "stale": "the drift result is for another day",
    "missing": "the drift monitor has no result",
}


def drift_state(drift: pd.DataFrame, as_of: pd.Timestamp) -> Entry:
    day = drift["day"].max() if len(drift) else None
    return {"status": "missing" if day is None else "fresh" if day == as_of else "stale", "day": day}


def _gaps(entry: Entry) -> list[str]:
    """Why inputs are missing. Absent evidence is told apart, as the explanation's first sentence."""
    models = entry["models"]
    absent = [name for name in models if pd.isna(models[name]["p"])]
    uncalibrated = [
        n for n in models if n not in absent and "conformal_interval_width" in models[n]["missing"]
    ]
    gaps = {
        f"no forecast from {', '.join(absent)}": absent,
        f"no calibrated interval for {', '.join(uncalibrated)}": uncalibrated,
        f"calibration ({NO_DRIFT.get(entry['drift_status'])})": entry["drift_status"] in NO_DRIFT,
    }
    return [words for words, applies in gaps.items() if applies]


def _explain(entry: Entry, contribution: float) -> str:
    sentences, age = [], entry["evidence_age_days"]
    if entry["stale_evidence"]:
        span = "at all" if pd.isna(age) else f"for {age} day{'s' * (age != 1)}"
        sentences.append(f"No usable evidence {span}.")
    if not entry["watched"]:
        sentences.append("It is no longer measured well enough to be watched.")
    if gaps := _gaps(entry):
        sentences.append(f"Missing, and counted as fully uncertain: {'; '.join(gaps)}.")
    largest = WORDS[entry["largest_contributor"]]
    sentences.append(
        f"The largest part of the score, {contribution:.2f} of {entry['mean_score']:.2f}, is {largest}."
    )
    return " ".join(sentences)


def _country(code: str, rows: Sequence[Entry], facts: Entry, weights: Mapping[str, float]) -> Entry:
    models = {
        row["model"]: {
            "score": row["score"],
            "components": {name: row[name] for name in weights},
            "missing": [name for name in row["missing"].split(",") if name],
            **{name: row[name] for name in ("largest_contributor", "p", *FORECAST)},
        }
        for row in rows
    }
    means = {name: sum(row[name] for row in rows) / len(rows) for name in ("score", *weights)}
    largest = max(weights, key=lambda name: weights[name] * means[name])
    entry = {
        "country": code,
        "country_name": country_name(code),
        "mean_score": means.pop("score"),
        "largest_contributor": largest,
        "components": means,
        "missing": [name for name in weights if any(name in model["missing"] for model in models.values())],
        **facts,
        "models": models,
    }
    return entry | {"explanation": _explain(entry, weights[largest] * means[largest])}


def ranked_countries(
    scored: pd.DataFrame, forecasts: pd.DataFrame, facts: pd.DataFrame, weights: Mapping[str, float]
) -> list[Entry]:
    """One day's rows as an entry per country, most uncertain first. `facts` is indexed by country."""
    rows = scored.merge(forecasts[["country", "model", *FORECAST]], on=["country", "model"], how="left")
    by_country: dict[str, list[Entry]] = {}
    for row in rows.to_dict("records"):
        by_country.setdefault(row["country"], []).append(row)
    known = facts.to_dict("index")
    entries = [_country(code, own, known[code], weights) for code, own in by_country.items()]
    entries.sort(key=lambda entry: (-entry["mean_score"], entry["country"]))
    return [{"rank": rank} | entry for rank, entry in enumerate(entries, 1)]
