"""Splitters for cross-validation that keep the rows of a group together."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedKFold

from casebook.errors import InputError

Fold = tuple[np.ndarray, np.ndarray]  # the rows to train on, and those to test on
MOST_PURGED = 0.25
FIRST_SHARE = 1 / 3  # of the rows, which only train
STRETCHES = 12  # of time, for the intervals


class StratifiedGroupFolds:
    """Random folds of whole groups, each with about the same mix of classes.

    scikit-learn's `StratifiedGroupKFold` takes seconds on a large table, and refuses a tiny one.
    """

    periods = None  # these folds know nothing of time

    def __init__(self, n_splits: int, n_repeats: int = 1, seed: int = 0) -> None:
        self.n_splits = n_splits
        self.n_repeats = n_repeats
        self.seed = seed

    def split(self, x: object, y: ArrayLike, groups: np.ndarray) -> Iterator[Fold]:
        names, first_rows = np.unique(groups, return_index=True)
        classes = pd.factorize(np.asarray(y)[first_rows])[0]
        parts = min(self.n_splits, np.bincount(classes).max())
        for repeat in range(self.n_repeats):
            splitter = StratifiedKFold(
                parts, shuffle=True, random_state=self.seed + repeat
            )
            # It warns of rare classes, which the report names.
            with warnings.catch_warnings(action="ignore"):
                folds = list(splitter.split(names, classes))
            for _, held in folds:
                is_test = np.isin(groups, names[held])
                yield np.flatnonzero(~is_test), np.flatnonzero(is_test)

    def blocks(self, groups: np.ndarray) -> np.ndarray:
        """A number for each row, which it shares with the rows that go wrong with it."""
        return groups


class ForwardFolds:
    """The earliest third of the rows only trains. Each later period is tested on its past."""

    def __init__(self, n_splits: int, times: pd.Series) -> None:
        self.n_splits = n_splits
        self.times = times
        self.periods = periods(times, n_splits, FIRST_SHARE)

    def split(self, x: object, y: object, groups: np.ndarray) -> Iterator[Fold]:
        yield from forward_folds(self.periods, groups, self.n_splits)

    def blocks(self, groups: np.ndarray) -> np.ndarray:
        """Rows close in time go wrong together too. The coarser of the two counts."""
        stretches = periods(self.times, STRETCHES, FIRST_SHARE)
        return stretches if stretches.max() < groups.max() else groups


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
