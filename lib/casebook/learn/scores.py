"""Scores and intervals, including the full statistics of R's `caret::confusionMatrix`."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.metrics import confusion_matrix


def _ratio(part: ArrayLike, whole: ArrayLike) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(part, whole)


def exact_interval(right: int, total: int) -> tuple[float, float]:
    """The Clopper-Pearson 95% interval of a share."""
    low, high = stats.binomtest(int(right), int(total)).proportion_ci()
    return float(low), float(high)


def accuracy_with_interval(right: np.ndarray) -> dict[str, float]:
    low, high = exact_interval(right.sum(), len(right))
    return {"accuracy": float(right.mean()), "low": low, "high": high}


def confusion(
    truth: ArrayLike, predicted: ArrayLike, names: dict[object, str]
) -> pd.DataFrame:
    """Counts laid out as caret does: a row for each prediction, a column for each true class."""
    counts = confusion_matrix(truth, predicted, labels=list(names)).T
    return pd.DataFrame(counts, list(names.values()), list(names.values()))


def kappa(tables: np.ndarray) -> np.ndarray:
    """Cohen's kappa of a confusion table, or of a stack of them: 0 is chance, 1 is perfect."""
    total = tables.sum((-2, -1))
    chance = (tables.sum(-1) * tables.sum(-2)).sum(-1) / total**2
    return _ratio(tables.trace(axis1=-2, axis2=-1) / total - chance, 1 - chance)


def binary_rates(tables: np.ndarray) -> dict[str, np.ndarray]:
    """Rates of a 2x2 confusion table, or of a stack of them. The first class is the positive."""
    hits, false_alarms, misses, all_clear = np.moveaxis(
        tables.reshape(*tables.shape[:-2], 4), -1, 0
    )
    return {
        "accuracy": _ratio(hits + all_clear, tables.sum((-2, -1))),
        "recall": _ratio(hits, hits + misses),
        "precision": _ratio(hits, hits + false_alarms),
        "specificity": _ratio(all_clear, all_clear + false_alarms),
    }


def caret_statistics(table: ArrayLike) -> pd.Series:
    """Everything that caret prints for a 2x2 table. What is undefined is NaN."""
    counts = np.asarray(table)
    (hits, false_alarms), (misses, all_clear) = counts
    total, right, rates = counts.sum(), counts.trace(), binary_rates(counts)
    low, high = exact_interval(right, total)
    no_information = counts.sum(0).max() / total
    # R corrects for continuity only where the two kinds of error differ in number.
    mcnemar = _ratio(max(abs(false_alarms - misses) - 1, 0) ** 2, false_alarms + misses)
    statistics = {
        "Accuracy": rates["accuracy"],
        "95% interval, low": low,
        "95% interval, high": high,
        "No-information rate": no_information,
        "p-value: accuracy above that rate": stats.binom.sf(
            right - 1, total, no_information
        ),
        "Kappa": kappa(counts),
        "p-value: McNemar's test": stats.chi2.sf(mcnemar, 1),
        "Sensitivity (recall)": rates["recall"],
        "Specificity": rates["specificity"],
        "Positive predictive value (precision)": rates["precision"],
        "Negative predictive value": _ratio(all_clear, all_clear + misses),
        "Prevalence": (hits + misses) / total,
        "Detection rate": hits / total,
        "Detection prevalence": (hits + false_alarms) / total,
        "Balanced accuracy": (rates["recall"] + rates["specificity"]) / 2,
    }
    return pd.Series({name: float(value) for name, value in statistics.items()})


def class_scores(tables: np.ndarray) -> dict[str, np.ndarray]:
    """Accuracy, macro-F1 and kappa of confusion tables. F1 averages over the classes present."""
    right, true, called = (
        tables.diagonal(axis1=-2, axis2=-1),
        tables.sum(-2),
        tables.sum(-1),
    )
    f1 = np.where(true > 0, _ratio(2 * right, true + called), np.nan)
    accuracy = right.sum(-1) / true.sum(-1)
    return {
        "accuracy": accuracy,
        "macro_f1": np.nanmean(f1, -1),
        "kappa": kappa(tables),
    }


def resampling_weights(units: int, seed: int, draws: int = 1_000) -> np.ndarray:
    """How often each unit is drawn, in each bootstrap sample."""
    return np.random.default_rng(seed).multinomial(
        units, np.full(units, 1 / units), draws
    )


def central_interval(draws: np.ndarray) -> tuple[float, float]:
    defined = draws[np.isfinite(draws)]
    low, high = (
        np.percentile(defined, [2.5, 97.5]) if len(defined) else (np.nan, np.nan)
    )
    return float(low), float(high)
