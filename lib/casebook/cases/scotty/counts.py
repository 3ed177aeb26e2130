"""How far counts stray from their forecasts, measured on earlier forecasts."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

# With fewer errors to go by, a forecast is taken to miss by a fifth, beyond chance.
FEWEST_ERRORS = 20
ASSUMED_SWING = 0.2
# Quiet and busy hours miss in different ways, so each band of size has its own errors.
MOST_BANDS = 4
ERRORS_FOR_A_BAND = 100
# In spreads. An hour that was forecast at next to nothing can miss by any number of them.
LARGEST = 10


class Errors:
    """Earlier errors, each divided by the spread that is typical at its size.

    The variance is `expected + (swing * expected)**2`: the luck of random arrivals, plus the
    swings of demand itself.
    """

    def __init__(self, expected: ArrayLike, actual: ArrayLike) -> None:
        expected = np.asarray(expected, float)
        errors = np.asarray(actual, float) - expected
        self._swing = ASSUMED_SWING
        self._edges = np.array([])
        self._bands = [stats.norm.ppf(np.linspace(0.005, 0.995, 100))]
        if len(errors) >= FEWEST_ERRORS:
            beyond_luck = (errors**2 - expected).sum() / max((expected**2).sum(), 1e-9)
            self._swing = np.sqrt(max(beyond_luck, 0))
            scaled = (errors / self._spread(expected)).clip(-LARGEST, LARGEST)
            bands = np.clip(len(errors) // ERRORS_FOR_A_BAND, 1, MOST_BANDS)
            in_bands = np.array_split(np.argsort(expected, kind="stable"), bands)
            self._edges = expected[[band[0] for band in in_bands[1:]]]
            self._bands = [scaled[band] for band in in_bands]

    @classmethod
    def of(cls, weeks: Sequence[pd.DataFrame], expected: str, actual: str) -> Self:
        """From two columns of any number of earlier forecasts."""
        if not weeks:
            return cls([], [])
        hours = pd.concat([week[[expected, actual]] for week in weeks])
        return cls(hours[expected], hours[actual])

    def _spread(self, expected: np.ndarray) -> np.ndarray:
        return np.sqrt(expected + (self._swing * expected) ** 2).clip(1e-6)

    def quantiles(self, expected: ArrayLike, levels: ArrayLike) -> np.ndarray:
        """A row for each expected count, with a column for each level."""
        expected = np.asarray(expected, float)
        offsets = np.array(
            [np.quantile(band, np.asarray(levels)) for band in self._bands]
        )
        own = offsets[np.searchsorted(self._edges, expected)]
        return (expected[:, None] + own * self._spread(expected)[:, None]).clip(0)

    def range(
        self, least: ArrayLike, most: ArrayLike, level: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """A range that holds `level` of the whole counts expected from `least` to `most`."""
        tail = (1 - level) / 2
        low = np.ceil(self.quantiles(least, [tail])[:, 0].round(1))
        high = np.floor(self.quantiles(most, [1 - tail])[:, 0].round(1))
        return np.minimum(low, least), np.maximum(high, most)


def range_of_total(
    least: float, most: float, weeks: Sequence[pd.DataFrame], column: str, days: int
) -> tuple[float, float]:
    """An 80% range for a total that is expected from `least` to `most`, over some days.

    It comes from how far the totals of whole weeks missed.
    """
    totals = pd.DataFrame(
        [week[[column, f"expected_{column}"]].sum() + 1 for week in weeks]
    )
    misses = np.log(totals[column] / totals[f"expected_{column}"])
    variance = (misses**2).mean() * max(1, 7 / days)  # fewer days are less steady
    luck = 1 / (most + 1)
    low, high = stats.t.ppf([0.1, 0.9], len(misses)) * np.sqrt(max(variance, luck))
    return least * np.exp(low), most * np.exp(high)
