"""Demand that nothing foretold. The trees must not learn to expect it again."""

import numpy as np
import pandas as pd

from casebook.cases.scotty.usual import median_of
from casebook.learn.scores import ratio

FAR = 3  # standard deviations
CROWD = 2  # times the usual
MEDIAN_DEVIATION = 0.674  # of a normal value, in standard deviations


def without_surprises(
    actual: np.ndarray,
    usual: np.ndarray,
    area_and_week: tuple[np.ndarray, np.ndarray],
    conditions: pd.DataFrame,
) -> np.ndarray:
    """The actual requests, with sudden jumps and rare crowds scaled back.

    A jump is a week far out of line with its area's other weeks, though its conditions were not.
    A crowd is an hour far above the usual, where there are no conditions that could explain it.
    """
    if conditions.columns.empty:
        luck = FAR * (1 + np.sqrt(usual))
        actual = np.minimum(actual, CROWD * usual + luck)

    def weekly(values: np.ndarray) -> np.ndarray:
        sums = np.zeros([each.max() + 1 for each in area_and_week])
        np.add.at(sums, area_and_week, np.where(usual > 0, np.nan_to_num(values), 0))
        return sums

    jump = _out_of_line(np.log(ratio(weekly(actual), weekly(usual))))
    for values in conditions.to_numpy(float).T:
        means = ratio(weekly(values), weekly(np.isfinite(values)))
        jump[np.abs(_out_of_line(means)) > 1e-9] = 0
    return actual / np.exp(jump)[area_and_week]


def _out_of_line(weekly: np.ndarray) -> np.ndarray:
    """By how much each value lies beyond the band around its row's median."""
    middle = median_of(weekly, 1)[:, None]
    spread = median_of(np.abs(weekly - middle), 1)[:, None] / MEDIAN_DEVIATION
    return weekly - weekly.clip(middle - FAR * spread, middle + FAR * spread)
