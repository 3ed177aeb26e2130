"""What each feature is worth to a fitted model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from casebook.cases.glass.classifier import PooledClassifier
from casebook.cases.glass.ensemble import Ensemble
from casebook.learn.scores import SMALLEST_PROBABILITY

MOST_ROWS, MOST_CELLS = 12_000, 1_000_000  # to predict, over all the shuffles
LEAST_ROWS, MOST_SHUFFLES = 20, 5  # for each fold and feature


def permutation_importance(
    folds: Sequence[tuple[Ensemble, np.ndarray]],
    pool: PooledClassifier,
    x: pd.DataFrame,
    y: pd.Series,
    seed: int,
) -> pd.Series:
    """The log loss added when one feature is shuffled among held-out rows.

    Each fold is a fitted ensemble, and the rows that it has not seen.
    scikit-learn's version calls the model once for each shuffle; here a fold takes one call.
    """
    rng = np.random.default_rng(seed)
    codes = pd.Index(pool.classes_).get_indexer(y)
    budget = min(MOST_ROWS, MOST_CELLS // x.shape[1]) // (len(folds) * x.shape[1])
    added = []
    for ensemble, test in folds:
        size = min(max(budget, LEAST_ROWS), MOST_SHUFFLES * len(test))
        rows = np.resize(rng.permutation(test), size)
        copies = [x.iloc[rows]]
        for name in x:
            shuffled = x.iloc[rows]
            shuffled[name] = rng.permutation(shuffled[name].to_numpy())
            copies.append(shuffled)
        probabilities = pool.predict_proba(ensemble.transform(pd.concat(copies)))
        by_copy = probabilities.reshape(len(copies), size, -1)
        of_truth = by_copy[:, np.arange(size), codes[rows]]
        losses = -np.log(of_truth.clip(SMALLEST_PROBABILITY)).mean(axis=1)
        added.append(losses[1:] - losses[0])
    worth = pd.Series(np.mean(added, axis=0), x.columns)
    return worth.sort_values(ascending=False, kind="stable")
