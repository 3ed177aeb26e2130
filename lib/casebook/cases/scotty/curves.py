"""Logistic regression on smooth daily curves, solved area by area.

It is scikit-learn's `LogisticRegression` on a column for each wave, once for all areas and again
for each. An area's own columns touch only its own rows, which a general solver cannot use: for
hundreds of areas it takes ten times as long.
"""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from casebook.cases.scotty.features import area_and_slot

HARMONICS = 6
SLOTS = 7 * 24
MOST_STEPS, TOLERANCE = 50, 1e-6


def _waves() -> tuple[np.ndarray, np.ndarray]:
    """For each hour of the week, the columns that areas share and those that each has alone.

    Finer waves and smaller groups are scaled down, so the penalty shrinks them harder.
    """
    weekday, hour = np.divmod(np.arange(SLOTS), 24)
    waves = [
        wave(k * hour * (2 * np.pi / 24)) / np.sqrt(k)
        for k in range(1, HARMONICS + 1)
        for wave in (np.sin, np.cos)
    ]
    curve = np.column_stack([np.full(SLOTS, 2.0), *waves])
    on_weekends = curve * (weekday >= 5)[:, None]
    by_day = [0.5 * curve * (weekday == day)[:, None] for day in range(7)]
    shared = np.column_stack([np.ones(SLOTS), curve, on_weekends, *by_day])
    return shared, np.column_stack([curve, 0.5 * on_weekends])


SHARED, OWN = _waves()


class DailyCurves:
    """`C` is as in `LogisticRegression`: the smaller, the flatter the curves."""

    def __init__(self, C: float) -> None:
        self.C = C

    def fit(self, hours: pd.DataFrame, outcome: ArrayLike, weight: ArrayLike) -> Self:
        total, short = np.zeros((2, len(hours["area"].cat.categories), SLOTS))
        np.add.at(total, area_and_slot(hours), np.asarray(weight))
        np.add.at(short, area_and_slot(hours), np.asarray(weight) * np.asarray(outcome))
        shared, own = np.zeros(SHARED.shape[1]), np.zeros((len(total), OWN.shape[1]))
        for _ in range(MOST_STEPS):
            self.risk_ = expit(SHARED @ shared + own @ OWN.T)
            shared_step, own_step = self._newton_step(total, short, shared, own)
            if max(abs(shared_step).max(), abs(own_step).max()) < TOLERANCE:
                break
            shared, own = shared + shared_step, own + own_step
        return self

    def predict(self, hours: pd.DataFrame) -> np.ndarray:
        """Each hour's risk."""
        return self.risk_[area_and_slot(hours)]

    def _newton_step(
        self, total: np.ndarray, short: np.ndarray, shared: np.ndarray, own: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Eliminates each area's own unknowns, solves for the shared ones, and goes back."""
        surprise, variance = (
            short - total * self.risk_,
            total * self.risk_ * (1 - self.risk_),
        )
        # None on the intercept.
        penalty = np.r_[0, np.full(len(shared) - 1, 1 / self.C)]
        weighted = OWN.T * variance[:, None, :]
        inverse = np.linalg.inv(weighted @ OWN + np.eye(OWN.shape[1]) / self.C)
        coupling = weighted @ SHARED
        alone = np.einsum("aij,aj->ai", inverse, surprise @ OWN - own / self.C)
        reaction = inverse @ coupling

        curvature = (SHARED.T * variance.sum(0)) @ SHARED + np.diag(penalty)
        curvature -= np.tensordot(coupling, reaction, ([0, 1], [0, 1]))
        slope = (
            surprise.sum(0) @ SHARED
            - penalty * shared
            - np.tensordot(alone, coupling, 2)
        )
        shared_step = np.linalg.solve(curvature, slope)
        return shared_step, alone - reaction @ shared_step
