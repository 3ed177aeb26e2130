"""Folds that run forward in time."""

import numpy as np
import pandas as pd

from casebook.errors import InputError

Fold = tuple[np.ndarray, np.ndarray]  # the rows to train on, and those to test on
MOST_PURGED = 0.25


def periods(times: pd.Series, count: int, first_share: float) -> np.ndarray:
    """Each row's period: 0 for the earliest `first_share` of rows, then 1 to `count`.

    Rows with the same time stay together. Those with none belong to period 0.
    """
    before = (times.rank(method="min", na_option="top").to_numpy() - 1) / len(times)
    start = min(first_share, before.max())
    period = 1 + ((before - start) / (1 - start) * count).astype(int)
    return np.where(before < start, 0, period)


def forward_folds(period: np.ndarray, units: np.ndarray, parts: int) -> list[Fold]:
    """Test each period on a model of the earlier ones, which has seen none of its units.

    Where units recur from period to period, that would leave little to train on. The period's
    units are then tested in `parts`, each on a model of the others' past.
    """
    folds = []
    for now in np.unique(period)[1:]:
        is_earlier, tested = period < now, np.unique(units[period == now])
        recurs = np.isin(units[is_earlier], tested).mean() > MOST_PURGED
        for part in np.array_split(tested, min(parts, len(tested)) if recurs else 1):
            is_own = np.isin(units, part)
            if (is_earlier & ~is_own).any():
                folds.append(
                    (
                        np.flatnonzero(is_earlier & ~is_own),
                        np.flatnonzero((period == now) & is_own),
                    )
                )
    if not folds:
        raise InputError(
            "No later row can be tested on earlier ones of other groups. "
            "Set group or time_column to none."
        )
    return folds
