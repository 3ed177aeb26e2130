"""From an expected count to chances and ranges, by the negative binomial distribution.

Its variance is `mean + dispersion * mean**2`: Poisson's, plus the swings of demand and supply.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special, stats

DISPERSIONS = [0.001, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2.5, 4]
SIZE_BANDS = [0.1, 0.3, 1, 3, 10, 30]
# A range holds about this much less often in new weeks than in those that set it.
DRIFT = 0.04
HOURS_TO_CALIBRATE, MOST_HOURS = 50, 20_000


def _at_most(count: ArrayLike, mean: ArrayLike, dispersion: float) -> np.ndarray:
    success = 1 / (1 + dispersion * np.asarray(mean))
    chance = special.betainc(1 / dispersion, np.asarray(count).clip(0) + 1, success)
    return np.where(np.asarray(count) < 0, 0, chance)


def chance_of_at_least(
    count: ArrayLike, mean: ArrayLike, dispersion: float
) -> np.ndarray:
    """The chance that an hour with this expected count reaches `count`."""
    return 1 - _at_most(np.asarray(count) - 1, mean, dispersion)


def ranges(
    expected: pd.Series, earlier: pd.Series, actual: pd.Series, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """Ranges around `expected`, as narrow as held `level` of `earlier` forecasts of like size.

    Counts are whole, so the textbook quantiles would hold far more than `level` of small ones.
    """
    step = len(earlier) // MOST_HOURS + 1
    means, counts = earlier.to_numpy(float)[::step], actual.to_numpy(float)[::step]
    excess = ((counts - means) ** 2 - means).sum() / max((means**2).sum(), 1e-9)
    dispersion = float(np.clip(excess, DISPERSIONS[0], DISPERSIONS[-1]))
    # How much of each tail a range could drop, and still hold that hour.
    slack = np.minimum(
        _at_most(counts, means, dispersion),
        chance_of_at_least(counts, means, dispersion),
    )
    bands, tails = np.digitize(means, SIZE_BANDS), []
    for band in range(len(SIZE_BANDS) + 1):
        own = slack[bands == band]
        is_enough = len(own) >= HOURS_TO_CALIBRATE
        tail = np.quantile(own, 1 - level - DRIFT) if is_enough else (1 - level) / 2
        tails.append(np.clip(tail, 1e-3, 0.5))

    sizes, position = np.unique(expected.to_numpy(float).round(2), return_inverse=True)
    tail = np.array(tails)[np.digitize(sizes, SIZE_BANDS)]
    spread = stats.nbinom(1 / dispersion, 1 / (1 + dispersion * sizes))
    low, high = spread.ppf(tail)[position], spread.ppf(1 - tail)[position]
    return np.minimum(low, expected), np.maximum(high, expected)
