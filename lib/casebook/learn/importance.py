"""What each feature is worth to a fitted model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from casebook.learn.panel import Panel, pool
from casebook.learn.scores import SMALLEST_PROBABILITY

MOST_ROWS, MOST_CELLS = 12_000, 1_000_000


def permutation_importance(
    folds: Sequence[tuple[Panel, np.ndarray]],
    weights: Sequence[float],
    x: pd.DataFrame,
    y: np.ndarray,
    seed: int,
) -> pd.Series:
    """The log loss added when one feature is shuffled among held-out rows.

    Each fold is a fitted panel, and the rows that it has not seen.
    scikit-learn's version calls the model once for each shuffle; here a fold takes one call.
    """
    rng, added = np.random.default_rng(seed), []
    budget = min(MOST_ROWS, MOST_CELLS // x.shape[1]) // (len(folds) * x.shape[1])
    for panel, test in folds:
        held = np.resize(rng.permutation(test), min(max(budget, 20), 5 * len(test)))
        plain = x.iloc[held]
        copies = (plain.assign(**{n: rng.permutation(plain[n].to_numpy())}) for n in x)
        found = pool(
            panel.predict_each(pd.concat([plain, *copies], ignore_index=True)),
            np.array(weights),
        )
        of_truth = found[np.arange(len(found)), np.resize(y[held], len(found))]
        losses = (
            -np.log(of_truth.clip(SMALLEST_PROBABILITY)).reshape(-1, len(held)).mean(1)
        )
        added.append(losses[1:] - losses[0])
    worth = pd.Series(np.mean(added, axis=0), x.columns)
    return worth.sort_values(ascending=False, kind="stable")
