"""The statistics of R's `caret::confusionMatrix`."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from casebook.learn.scores import exact_interval, kappa, ratio


def caret_statistics(table: ArrayLike) -> pd.Series:
    """All that caret prints for a 2x2 table. What is undefined is NaN.

    As in caret, rows are predictions and the first class is the positive one, so pass
    scikit-learn's table transposed.
    """
    counts = np.asarray(table)
    (hits, false_alarms), (misses, all_clear) = counts
    total, right = counts.sum(), counts.trace()
    low, high = exact_interval(ratio(right, total), total)
    no_information = ratio(counts.sum(0).max(), total)
    recall = ratio(hits, hits + misses)
    specificity = ratio(all_clear, all_clear + false_alarms)
    # R corrects for continuity only where the two kinds of error differ in number.
    mcnemar = ratio(max(abs(false_alarms - misses) - 1, 0) ** 2, false_alarms + misses)
    statistics = {
        "Accuracy": ratio(right, total),
        "95% interval, low": low,
        "95% interval, high": high,
        "No-information rate": no_information,
        "p-value: accuracy above that rate": stats.binom.sf(
            right - 1, total, no_information
        ),
        "Kappa": kappa(counts),
        "p-value: McNemar's test": stats.chi2.sf(mcnemar, 1),
        "Sensitivity (recall)": recall,
        "Specificity": specificity,
        "Positive predictive value (precision)": ratio(hits, hits + false_alarms),
        "Negative predictive value": ratio(all_clear, all_clear + misses),
        "Prevalence": ratio(hits + misses, total),
        "Detection rate": ratio(hits, total),
        "Detection prevalence": ratio(hits + false_alarms, total),
        "Balanced accuracy": (recall + specificity) / 2,
    }
    return pd.Series(statistics, dtype=float)
