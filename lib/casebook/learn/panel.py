"""Several classifiers fitted side by side, and the pooling of their probabilities."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, clone

# This much of every model's answer goes to the classes' shares, so that none is certain.
DOUBT = 0.01


class Panel(BaseEstimator):
    """Encodes the rows once, and fits each member on them. Labels are 0 to `classes - 1`."""

    def __init__(self, encoder: Any, members: Mapping[str, Any], classes: int) -> None:
        self.encoder, self.members, self.classes = encoder, members, classes

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        counts = np.bincount(y, minlength=self.classes) + 0.5
        self.shares_ = counts / counts.sum()
        self.members_: dict[str, Any] = {}
        # A fold may lack a rare class or a level, as new data may. The report names rare classes.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            if len(np.unique(y)) > 1:
                self.encoder_ = clone(self.encoder)
                encoded = self.encoder_.fit_transform(x, y)
                self.members_ = {
                    n: clone(m).fit(encoded, y) for n, m in self.members.items()
                }
        return self

    def predict_each(self, x: pd.DataFrame) -> np.ndarray:
        """Rows by members by classes, after a first "member" that gives the classes' shares."""
        found = np.tile(self.shares_, (len(x), 1 + len(self.members), 1))
        if not self.members_:
            return found
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            encoded = self.encoder_.transform(x)
        for at, name in enumerate(self.members, 1):
            member = self.members_[name]
            found[:, at] *= DOUBT
            found[:, at, member.classes_] += (1 - DOUBT) * member.predict_proba(encoded)
        return found


def _evidence(each: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    logs = np.log(each)
    return logs[..., 0, :], logs[..., 1:, :] - logs[..., :1, :]


def pool(each: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Start from the classes' shares, and add each member's log-odds against them, weighted."""
    start, evidence = _evidence(each)
    return softmax(start + np.einsum("...mc,m->...c", evidence, weights), axis=-1)


def pool_weights(each: np.ndarray, y: np.ndarray, pull: float) -> np.ndarray:
    """The weights, none negative, with the least log loss. `pull` draws them towards equal.

    `each` is repeats by rows by members by classes, from `Panel.predict_each`.
    """
    start, evidence = _evidence(each.reshape(-1, *each.shape[-2:]))
    truth = np.eye(each.shape[-1])[np.resize(y, len(start))]
    members, repeats = evidence.shape[1], len(start) / max(len(y), 1) or 1
    flat = evidence.transpose(0, 2, 1).reshape(-1, members)
    equal = np.full(members, 1 / members)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(start + (flat @ weights).reshape(start.shape), axis=1)
        away = weights - equal
        slope = (np.exp(logs) - truth).ravel() @ flat / repeats + 2 * pull * away
        return -(logs * truth).sum() / repeats + pull * away @ away, slope

    if not len(y):
        return equal
    return minimize(loss, equal, jac=True, bounds=[(0, 3)] * members, tol=1e-7).x
