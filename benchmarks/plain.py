"""The spike backtest as one would write it with pandas and scikit-learn. It shares no code with ours."""

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn import metrics
from sklearn.ensemble import HistGradientBoostingClassifier


def country_rows(days: pd.DataFrame, calendar: pd.DatetimeIndex) -> pd.DataFrame:
    days = days.set_index("day").reindex(calendar)
    rate, volume = days["rate"], np.log1p(days["measured"])
    before = rate.shift(1).rolling(28, min_periods=14)
    mean, std = before.mean(), before.std()
    excess = (rate - mean) / (2 * std).clip(lower=0.05)
    spike = (excess >= 1).astype(float).where(excess.notna())
    position = pd.Series(np.arange(len(rate)), calendar)
    features = [
        *(rate.shift(n) for n in (0, 1, 2, 3, 7, 14)),
        *(rate.rolling(n, min_periods=1).mean() for n in (3, 7, 14, 28)),
        *(rate.rolling(n, min_periods=1).std() for n in (7, 28)),
        *(rate.rolling(7, min_periods=1).max(), rate - mean, (rate - mean) / std, spike),
        *(spike.rolling(n, min_periods=1).sum() for n in (7, 28)),
        (position - position.where(spike == 1).ffill()).fillna(90).clip(upper=90),
        *(
            volume,
            volume.rolling(7, min_periods=1).mean(),
            calendar.day_of_week,
            calendar.day,
            calendar.month,
        ),
    ]
    rows = (
        pd.DataFrame(dict(enumerate(features)), calendar).astype("float32").replace([np.inf, -np.inf], np.nan)
    )
    y = spike.rolling(7, min_periods=4).max().shift(-7)
    return rows.assign(y=y, predict_yesterday=y.shift(1).ffill(), persistence=y.shift(7).ffill())


def backtest(country_day: pd.DataFrame, folds: pd.DataFrame) -> pd.DataFrame:
    calendar = pd.date_range(country_day["day"].min(), country_day["day"].max(), name="day")
    rows = country_day.groupby("country").apply(country_rows, calendar).dropna(subset="y")
    rows, features, tested = rows.reset_index().sort_values(["day", "country"]), list(range(24)), []
    for fold in folds.itertuples():
        train = rows[rows["day"] + pd.Timedelta(days=7) <= fold.test_start]
        test, rate = rows[rows["day"].between(fold.test_start, fold.test_end)], train["y"].mean()
        model = HistGradientBoostingClassifier(random_state=0).fit(train[features], train["y"].astype(int))
        scores = {
            "honest_forecast": model.predict_proba(test[features])[:, 1],
            "always_zero": 0.0,
            "always_one": 1.0,
            "base_rate_constant": rate,
            "country_base_rate": test["country"].map(train.groupby("country")["y"].mean()),
            "random_with_base_rate": np.random.default_rng(0).binomial(1, rate, len(test)),
        }
        tested.append(test.drop(columns=features).assign(**scores).fillna(rate))
    return pd.concat(tested)


def bootstrap(rows: pd.DataFrame, model: str, rivals: list[str], draws: int) -> dict[str, list[float]]:
    """Each figure with its 90% interval, resampling countries and 14-day blocks."""
    country = pd.factorize(rows["country"], sort=True)[0]
    block = pd.factorize((rows["day"].max() - rows["day"]).dt.days // 14, sort=True)[0]
    generator = np.random.default_rng(0)
    by_country, by_block = (
        generator.multinomial(n, np.full(n, 1 / n), draws) for n in (country.max() + 1, block.max() + 1)
    )
    y, p = rows["y"].to_numpy(int), rows[model].to_numpy()

    def figures(weight: np.ndarray) -> dict[str, float]:
        if not weight.any():
            return {}
        ranked = {"auc": metrics.roc_auc_score} if weight @ y and weight @ (1 - y) else {}
        ranked |= {"pr_auc": metrics.average_precision_score} if weight @ y else {}
        return {
            **{name: score(y, p, sample_weight=weight) for name, score in ranked.items()},
            "brier": metrics.brier_score_loss(y, p, sample_weight=weight),
        }

    def skill(rival: np.ndarray) -> list[float]:
        own, theirs = pd.Series((p - y) ** 2), pd.Series((rival - y) ** 2)
        ratio = own.sum() / theirs.sum()
        sums = [(own - ratio * theirs).groupby(cluster).sum() / theirs.sum() for cluster in (country, block)]
        margin = norm.ppf(0.95) * sum(each.var() * len(each) for each in sums) ** 0.5
        return [1 - ratio, 1 - ratio - margin, min(1 - ratio + margin, 1)]

    drawn = pd.DataFrame(figures(c[country] * b[block]) for c, b in zip(by_country, by_block, strict=True))
    return {
        name: [value, *drawn[name].quantile([0.05, 0.95])] for name, value in figures(np.ones(len(y))).items()
    } | {f"brier_skill_vs_{name}": skill(rows[name].to_numpy()) for name in rivals if (rows[name] != y).any()}
