"""Scores and intervals. A confusion table has a row for each true class, as in scikit-learn."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

SMALLEST_PROBABILITY = 1e-4
# Folds share most of their training rows, so their errors are worth fewer independent ones.
SHARED_TRAINING = 0.75


def ratio(part: ArrayLike, whole: ArrayLike) -> Any:
    """NaN where there is no whole."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(part, whole)


def exact_interval(share: float, total: float) -> tuple[float, float]:
    """The Clopper-Pearson 95% interval of a share. `total` may be an effective number."""
    right, wrong = share * total, (1 - share) * total
    low = stats.beta.ppf(0.025, right, wrong + 1) if right > 1e-9 else 0
    high = stats.beta.ppf(0.975, right + 1, wrong) if wrong > 1e-9 else 1
    return float(low), float(high)


def variance_of_mean(values: np.ndarray, units: np.ndarray) -> tuple[float, int]:
    """For values that err together within a unit. Also gives the number of units."""
    _, unit = np.unique(units, return_inverse=True)
    deviations = np.bincount(unit, values - values.mean())
    return (deviations**2).sum() / len(values) ** 2, len(deviations)


def share_interval(
    right: np.ndarray, units: np.ndarray, rows: int
) -> tuple[float, float]:
    """A 95% interval for the mean of `right`, whose rows err together within a unit.

    It is the exact interval for as many independent rows as would scatter as much (Korn and
    Graubard, 1998), so unlike a bootstrap's it does not collapse near 100%. Repeated passes
    count for no more than the `rows` that they tested.
    """
    if not len(right):
        return np.nan, np.nan
    share = right.mean()
    variance, count = variance_of_mean(right, units)
    # With no errors to go by, each unit counts as one row.
    worth = (share * (1 - share) + 1 / count) / (variance + 1 / count**2)
    doubt = (stats.norm.ppf(0.975) / stats.t.ppf(0.975, max(count - 1, 1))) ** 2
    return exact_interval(share, min(worth, rows) * doubt * SHARED_TRAINING)


def confusion(
    truth: ArrayLike, predicted: ArrayLike, names: Mapping[Any, str]
) -> pd.DataFrame:
    """scikit-learn's confusion matrix, with the classes' names. It may be empty."""
    from sklearn.metrics import confusion_matrix

    counts = (
        confusion_matrix(truth, predicted, labels=list(names)) if np.size(truth) else 0
    )
    return pd.DataFrame(counts, list(names.values()), list(names.values()))


def kappa(table: np.ndarray) -> float:
    """Cohen's kappa: 0 is chance, and 1 is perfect."""
    chance = ratio(table.sum(0) @ table.sum(1), table.sum() ** 2)
    return float(ratio(ratio(table.trace(), table.sum()) - chance, 1 - chance))


def class_scores(table: ArrayLike) -> dict[str, float]:
    """Accuracy, macro-F1 and kappa. F1 is averaged over the classes that occur."""
    counts = np.asarray(table, float)
    true, called = counts.sum(1), counts.sum(0)
    f1 = ratio(2 * counts.diagonal(), true + called)[true > 0]
    return {
        "accuracy": float(counts.trace() / counts.sum()),
        "macro_f1": float(f1.mean()),
        "kappa": kappa(counts),
    }


def binary_rates(truth: ArrayLike, flagged: ArrayLike) -> dict[str, float]:
    """The four rates of a yes-or-no decision. What is undefined is NaN."""
    actual, raised = np.asarray(truth, bool), np.asarray(flagged, bool)
    hits, all_clear = (actual & raised).sum(), (~actual & ~raised).sum()
    return {
        "accuracy": float(ratio(hits + all_clear, actual.size)),
        "recall": float(ratio(hits, actual.sum())),
        "precision": float(ratio(hits, raised.sum())),
        "specificity": float(ratio(all_clear, (~actual).sum())),
    }


class Scorer:
    """Scores one set of probabilities under many weightings of its rows, as a bootstrap needs.

    scikit-learn's metrics give the same values, and check and sort their input on every call.
    `probabilities` is rows by classes, or a stack of those, one for each repeat.
    The `answers` are the likeliest classes, unless given.
    """

    def __init__(
        self,
        probabilities: np.ndarray,
        labels: np.ndarray,
        answers: np.ndarray | None = None,
    ) -> None:
        self._classes = probabilities.shape[-1]
        flat = probabilities.reshape(-1, self._classes)
        self._labels = np.resize(labels, len(flat))
        called = flat.argmax(1) if answers is None else answers.ravel()
        self._cells = self._labels * self._classes + called
        of_truth = flat[np.arange(len(flat)), self._labels]
        self._losses = -np.log(of_truth.clip(SMALLEST_PROBABILITY))
        ranked = range(1, 2) if self._classes == 2 else range(self._classes)
        self._ranks = {
            label: np.unique(
                np.log(flat[:, label].clip(1e-12)).round(3), return_inverse=True
            )[1]
            for label in ranked
        }

    def __call__(self, weights: np.ndarray | None = None) -> dict[str, float]:
        each = np.resize(1.0 if weights is None else weights, len(self._labels))
        return class_scores(self._table(each)) | {
            "log_loss": float(self._losses @ each / each.sum()),
            "auc": self._auc(each),
        }

    @property
    def table(self) -> np.ndarray:
        """The confusion table, summed over the repeats."""
        return self._table(None)

    def _table(self, weights: np.ndarray | None) -> np.ndarray:
        cells = np.bincount(self._cells, weights, self._classes**2)
        return cells.reshape(self._classes, -1)

    def _auc(self, weights: np.ndarray) -> float:
        """Each class against the rest, averaged by the size of the class."""
        areas, sizes = 0.0, 0.0
        for label, ranks in self._ranks.items():
            own = np.bincount(ranks, weights * (self._labels == label))
            others = np.bincount(ranks, weights * (self._labels != label))
            if others.any():
                areas += own @ (others.cumsum() - others / 2) / others.sum()
                sizes += own.sum()
        return float(ratio(areas, sizes))
