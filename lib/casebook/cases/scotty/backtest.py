"""Judging forecasts. A frame of them has a row for each area-hour, with `day` and `short`."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from casebook.learn.scores import binary_rates

# Calibration counts days, whose hours move together, and starts from "already calibrated"
# with the weight of this many days.
CALIBRATION_PRIOR_DAYS = 28
BUSY_REQUESTS = 5


def is_clearly_positive(values: pd.Series, days: pd.Series, confidence: float) -> bool:
    """A one-sided t-test on each day's mean, since the hours of a day move together."""
    daily = values.groupby(days).mean()
    if len(daily) < 3:
        return False
    margin = stats.t.ppf(confidence, len(daily) - 1) * daily.sem()
    return bool(daily.mean() > margin + 1e-12)


def an_area_stands_out(week: pd.DataFrame) -> bool:
    """Whether some area ran short far more or less often than the rest: six standard errors."""
    own = week.groupby("area", observed=True)["short"].agg(["sum", "size"])
    rate, share = week["short"].mean(), own["size"] / len(week)
    error = np.sqrt(own["size"] * rate * (1 - rate) * (1 - share)) + 1
    return bool(((own["sum"] - own["size"] * rate).abs() > 6 * error).any())


def calibration(
    risk: pd.Series, short: pd.Series, days: int
) -> Callable[..., np.ndarray]:
    """Platt scaling: a logistic regression of outcomes on the log-odds of earlier forecasts."""
    if not days:
        return _published
    trust = days / (days + CALIBRATION_PRIOR_DAYS)
    odds = _log_odds(risk)
    target = pd.Series(trust * short.to_numpy() + (1 - trust) * expit(odds))
    # Each target is a share, so it enters as a shortage and as none, with those weights.
    sums = target.groupby(odds.round(2)).agg(["sum", "size"])
    line = LogisticRegression(C=100).fit(
        np.tile(sums.index, 2)[:, None],
        np.repeat([True, False], len(sums)),
        np.r_[sums["sum"], sums["size"] - sums["sum"]],
    )
    return lambda new: _published(line.predict_proba(_log_odds(new)[:, None])[:, 1])


def _log_odds(probability: ArrayLike) -> np.ndarray:
    return logit(np.clip(np.asarray(probability), 1e-3, 1 - 1e-3))


def _published(risk: ArrayLike) -> np.ndarray:
    """Never certain, and rounded as forecast.csv prints it, so the file agrees with its flags."""
    return np.clip(np.asarray(risk), 0.001, 0.99).round(4)


def scores(forecasts: pd.DataFrame) -> dict[str, float]:
    """Accuracy, recall, precision and specificity of `flagged`; Brier score of `probability`."""
    brier = ((forecasts["probability"] - forecasts["short"]) ** 2).mean()
    return binary_rates(forecasts["short"], forecasts["flagged"]) | {"brier": brier}


def scores_by_model(forecasts: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """Each model's own probabilities, with an hour flagged from 50%. The best comes first."""
    outcomes = forecasts[["short"]]
    each = {
        model: scores(outcomes.assign(probability=risk, flagged=risk >= 0.5))
        for model, risk in forecasts[list(models)].items()
    }
    board = pd.DataFrame.from_dict(each if len(forecasts) else {}, orient="index")
    return board.sort_values("brier").rename_axis("Model") if len(board) else board


def count_scores(forecasts: pd.DataFrame, column: str) -> dict[str, float]:
    """The error of `expected_<column>` and of `usual_<column>`, and how often the range held."""
    actual = forecasts[column]
    busy = forecasts["expected_requests"] >= min(
        BUSY_REQUESTS, forecasts["expected_requests"].quantile(0.75)
    )
    held = actual.between(forecasts[f"{column}_low"], forecasts[f"{column}_high"])

    def rmse(kind: str) -> float:
        return ((forecasts[f"{kind}_{column}"] - actual) ** 2).mean() ** 0.5

    return {
        "rmse": rmse("expected"),
        "rival_rmse": rmse("usual"),
        "range_held": held[busy].mean(),
    }


def trade_off(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The four rates at each fixed threshold."""
    short, risk = forecasts["short"].to_numpy(), forecasts["probability"].to_numpy()
    thresholds = np.linspace(0, 1, 101)
    return pd.DataFrame(
        [binary_rates(short, risk >= t) for t in thresholds], thresholds
    )
