"""Judging forecasts. A frame of forecasts has a row for each area-hour, with `day` and `short`."""

from collections.abc import Callable, Sequence
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit, logit

from casebook.learn import scores as statistics

WEEK = pd.Timedelta(days=7)
MIN_TRAINING_DAYS = 7
# Calibration counts days, whose hours move together, and starts from "already calibrated"
# with the weight of this many days.
CALIBRATION_PRIOR_DAYS = 28


def week_starts(history: pd.DataFrame, as_of: date, weeks: int) -> list[pd.Timestamp]:
    """The first days of the last whole weeks that have known hours, and enough days before."""
    days = pd.Series(history["day"].unique())
    starts = [
        pd.Timestamp(as_of) + pd.Timedelta(days=1) - back * WEEK
        for back in range(weeks, 0, -1)
    ]
    return [
        start
        for start in starts
        if (days < start).sum() >= MIN_TRAINING_DAYS
        and days.between(start, start + WEEK, "left").any()
    ]


def week_from(hours: pd.DataFrame, start: pd.Timestamp) -> pd.DataFrame:
    return hours[hours["day"].between(start, start + WEEK, "left")]


def days_before(hours: pd.DataFrame, start: pd.Timestamp, days: int) -> pd.DataFrame:
    """The hours of the latest known days before `start`."""
    known = np.sort(hours["day"].unique())
    return hours[hours["day"].between(known[known < start][-days:][0], start, "left")]


def advantage(
    forecasts: pd.DataFrame, model: str, over: str, confidence: float
) -> bool:
    """Whether a model's Brier score beats another's, day by day, by a one-sided paired t-test."""
    rival, own = ((forecasts[name] - forecasts["short"]) ** 2 for name in (over, model))
    gains = (rival - own).groupby(forecasts["day"]).mean()
    return len(gains) > 2 and bool(
        gains.mean() > stats.t.ppf(confidence, len(gains) - 1) * gains.sem()
    )


def brier(forecasts: pd.DataFrame, models: Sequence[str]) -> pd.Series:
    return (forecasts[list(models)].sub(forecasts["short"], axis=0) ** 2).mean()


def _log_odds(probability: ArrayLike) -> np.ndarray:
    return logit(np.clip(np.asarray(probability), 1e-3, 1 - 1e-3))


def _published(risk: ArrayLike) -> np.ndarray:
    """Never certain, and rounded as forecast.csv prints it, so the file agrees with its flags."""
    return np.clip(np.asarray(risk), 0.001, 0.99).round(4)


def calibration(earlier: pd.DataFrame, model: str) -> Callable[[ArrayLike], np.ndarray]:
    """Platt scaling for a model's probabilities, learned from its earlier forecasts."""
    if earlier.empty:
        return _published
    odds, days = _log_odds(earlier[model]), earlier["day"].nunique()
    trust = days / (days + CALIBRATION_PRIOR_DAYS)
    target = trust * earlier["short"].to_numpy() + (1 - trust) * expit(odds)

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        score = line[0] * odds + line[1]
        error = expit(score) - target
        return np.mean(np.logaddexp(0, score) - target * score), np.array(
            [error @ odds, error.sum()]
        ) / len(odds)

    slope, intercept = minimize(
        loss, [1.0, 0.0], jac=True, bounds=[(0.2, 5), (-5, 5)]
    ).x
    return lambda risk: _published(expit(slope * _log_odds(risk) + intercept))


def threshold_for_recall(short: ArrayLike, risk: ArrayLike, recall: float) -> float:
    """The highest threshold at which `risk >= threshold` catches this share of short hours.

    `short` may be probabilities, which gives the threshold for the expected recall.
    """
    order = np.argsort(risk)[::-1]
    caught = np.asarray(short, float)[order].cumsum()
    return float(
        np.asarray(risk)[order][caught.searchsorted(recall * caught[-1] - 1e-9)]
    )


def _daily(forecasts: pd.DataFrame) -> np.ndarray:
    """For each day: the confusion table's four counts, then the sum of squared errors."""
    flagged, short = forecasts["flagged"], forecasts["short"]
    cells = [flagged & short, flagged & ~short, ~flagged & short, ~flagged & ~short]
    cells.append((forecasts["probability"] - short) ** 2)
    return pd.concat(cells, axis=1).groupby(forecasts["day"]).sum().to_numpy(float)


def _scores_of(sums: np.ndarray) -> dict[str, np.ndarray]:
    rates = statistics.binary_rates(sums[..., :4].reshape(*sums.shape[:-1], 2, 2))
    return rates | {"brier": sums[..., 4] / sums[..., :4].sum(-1)}


def scores(forecasts: pd.DataFrame) -> dict[str, float]:
    """Accuracy, recall, precision, specificity and Brier score of `flagged` and `probability`."""
    return {
        name: float(value)
        for name, value in _scores_of(_daily(forecasts).sum(0)).items()
    }


def scores_by_model(forecasts: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """Each model's own probabilities, with an hour flagged from 50%."""
    each = {
        m: forecasts.assign(probability=forecasts[m], flagged=forecasts[m] >= 0.5)
        for m in models
    }
    return pd.DataFrame({model: scores(frame) for model, frame in each.items()}).T


def intervals(forecasts: pd.DataFrame, seed: int) -> dict[str, tuple[float, float]]:
    """95% intervals that resample whole days, since the hours of one day move together."""
    daily = _daily(forecasts)
    draws = _scores_of(statistics.resampling_weights(len(daily), seed) @ daily)
    return {name: statistics.central_interval(values) for name, values in draws.items()}


def trade_off(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The four rates at each fixed threshold."""
    thresholds = np.linspace(0, 1, 101)
    short, fine = (
        np.sort(forecasts["probability"][forecasts["short"] == kind])
        for kind in (True, False)
    )
    misses, all_clear = short.searchsorted(thresholds), fine.searchsorted(thresholds)
    tables = np.array(
        [[len(short) - misses, len(fine) - all_clear], [misses, all_clear]]
    )
    return pd.DataFrame(statistics.binary_rates(np.moveaxis(tables, -1, 0)), thresholds)
