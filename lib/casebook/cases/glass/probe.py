"""Small, quick models, for questions about a table that only a score can answer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import cohen_kappa_score
from sklearn.tree import DecisionTreeClassifier

from casebook.learn.encoding import as_one_number
from casebook.learn.folds import Fold

TREES, FOLDS = 20, 3
MOST_ROWS, MOST_COLUMNS = 1_200, 100
GIVEAWAY_KAPPA, GIVEAWAY_ROWS = 0.9, 2_000


def scrambled(values: pd.DataFrame | pd.Series) -> np.ndarray:
    """A number for each row that looks random, but follows from its values alone."""
    return pd.util.hash_pandas_object(values, index=False).to_numpy()


def as_numbers(features: pd.DataFrame) -> pd.DataFrame:
    """Each column as numbers, with a gap lower than any value.

    Words are numbered in a scrambled order. In alphabetical order, the neighbours of an unseen
    code such as H0012 could give its class away.
    """
    columns = {}
    for name, column in features.items():
        if column.dtype == object:
            column = pd.Series(scrambled(column.fillna(""))).rank(method="dense")
        numbers = as_one_number(column)[:, 0]
        columns[name] = np.nan_to_num(numbers, nan=np.nanmin(numbers, initial=0) - 1)
    return pd.DataFrame(columns, range(len(features)))


def out_of_fold(x: np.ndarray, y: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Each row's probabilities, from trees that saw no row of its unit."""
    x = x[:, :: x.shape[1] // MOST_COLUMNS + 1]
    fold = pd.factorize(units)[0] % FOLDS
    probabilities = np.zeros((len(y), y.max() + 1))
    for each in np.unique(fold):
        is_held = fold == each
        if is_held.all():
            continue
        forest = ExtraTreesClassifier(TREES, random_state=0)
        forest.fit(x[~is_held], y[~is_held])
        # A rare class may be missing from the training rows. It then keeps its 0.
        cells = np.ix_(is_held, forest.classes_)
        probabilities[cells] = forest.predict_proba(x[is_held])
    return probabilities


def errors_are_near_misses(features: pd.DataFrame, values: pd.Series) -> bool:
    """Whether wrong answers lie close to the truth, as they do for a quantity."""
    rows = np.argsort(scrambled(features.assign(**{"": values})))[:MOST_ROWS]
    ranks = pd.factorize(values.iloc[rows], sort=True)[0]
    x = as_numbers(features.iloc[rows]).to_numpy()
    answers = out_of_fold(x, ranks, np.arange(len(rows))).argmax(1)
    misses = np.abs(answers - ranks)
    by_chance = np.abs(answers - np.roll(ranks, 1))  # against another row's truth
    if np.count_nonzero(misses) < 20:
        return False
    return bool(misses[misses > 0].mean() < 0.75 * by_chance[by_chance > 0].mean())


def giveaways(x: pd.DataFrame, y: pd.Series, splits: Sequence[Fold]) -> list[str]:
    """The columns from which, alone, a decision tree predicts the class almost perfectly."""
    codes, classes = pd.factorize(y)
    tree = DecisionTreeClassifier(
        min_samples_leaf=2, max_leaf_nodes=2 * len(classes) + 16, random_state=0
    )
    found = []
    for name in x:
        column = as_one_number(x[name])
        guesses = np.full(len(y), -1)
        for train, test in splits:
            if guesses[test[0]] >= 0:  # a second repeat has begun
                break
            few = train[:: len(train) // GIVEAWAY_ROWS + 1]
            guesses[test] = tree.fit(column[few], codes[few]).predict(column[test])
        truth = codes[guesses >= 0]
        if len(set(truth)) == 1:
            continue
        if cohen_kappa_score(truth, guesses[guesses >= 0]) >= GIVEAWAY_KAPPA:
            found.append(name)
    return found
