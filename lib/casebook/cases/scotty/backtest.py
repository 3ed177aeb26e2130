"""Judging forecasts. A frame of them has a row for each area and hour, with its `day`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from casebook.learn.scores import binary_rates

BUSY_REQUESTS = 5
SMALLEST_GAP = 0.01  # of the rival's loss; a smaller one is a tie, however steady
DAY, WEEK = pd.Timedelta(days=1), pd.Timedelta(weeks=1)


def past_weeks(
    history: pd.DataFrame, first_ahead: pd.Timestamp, count: int
) -> dict[pd.Timestamp, pd.DataFrame]:
    """The hours of the last weeks, by their first day. Each has a week of history before it."""
    weeks = {}
    for back in range(count, 0, -1):
        start = first_ahead - back * WEEK
        hours = history[history["day"].between(start, start + 6 * DAY)]
        if len(hours) and start >= history["day"].min() + WEEK:
            weeks[start] = hours
    return weeks


def rmse(expected: pd.Series, actual: pd.Series) -> float:
    return ((expected - actual) ** 2).mean() ** 0.5


def errors(expected: pd.Series, actual: pd.Series) -> dict[str, float]:
    """The root mean square error, and the mean absolute error."""
    return {"rmse": rmse(expected, actual), "mae": (expected - actual).abs().mean()}


def compare(ours: pd.Series, theirs: pd.Series, days: pd.Series) -> str:
    """`better`, `worse` or `tie`, for two forecasts' losses on the same hours."""
    if abs(ours.mean() - theirs.mean()) < SMALLEST_GAP * theirs.mean():
        return "tie"
    if is_clearly_positive(theirs - ours, days, 0.95):
        return "better"
    return "worse" if is_clearly_positive(ours - theirs, days, 0.95) else "tie"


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


def scores(forecasts: pd.DataFrame) -> dict[str, float]:
    """Accuracy, recall, precision and specificity of `flagged`; Brier score of `probability`."""
    brier = ((forecasts["probability"] - forecasts["short"]) ** 2).mean()
    return binary_rates(forecasts["short"], forecasts["flagged"]) | {"brier": brier}


def scores_by_model(forecasts: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """Each model's own risks, on the same hours and at the same `threshold`. The best is first."""
    outcomes = forecasts[["short"]]
    each = {
        model: scores(
            outcomes.assign(probability=risk, flagged=risk >= forecasts["threshold"])
        )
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

    return {
        "rmse": rmse(forecasts[f"expected_{column}"], actual),
        "rival_rmse": rmse(forecasts[f"usual_{column}"], actual),
        "range_held": held[busy].mean(),
    }


def trade_off(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The four rates at each fixed threshold."""
    short, risk = forecasts["short"].to_numpy(), forecasts["probability"].to_numpy()
    thresholds = np.linspace(0, 1, 101)
    return pd.DataFrame(
        [binary_rates(short, risk >= t) for t in thresholds], thresholds
    )
