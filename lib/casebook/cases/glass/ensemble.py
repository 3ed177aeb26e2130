"""Several classifiers that are fitted side by side, on one encoding of a table."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

DUMMY = "Dummy"  # the model that knows only how common each class is
# This much of every member's answer comes from the dummy, so that none is ever certain.
SMOOTHING = 0.01


class Ensemble(BaseEstimator):
    """Turns rows into the probabilities that each of its `members` gives to each class.

    `n_jobs` members work at a time, each in one thread, so it does not change the results.
    """

    def __init__(
        self,
        encoder: Any,
        members: Mapping[str, Any],
        classes: Sequence[str],
        n_jobs: int = 2,
    ) -> None:
        self.encoder = encoder
        self.members = members
        self.classes = classes
        self.n_jobs = n_jobs

    def only(self, names: Collection[str]) -> Self:
        """An unfitted ensemble of some of the members."""
        members = {name: each for name, each in self.members.items() if name in names}
        return clone(self).set_params(members=members)

    def fit(self, x: pd.DataFrame, y: ArrayLike) -> Self:
        codes = pd.Index(self.classes).get_indexer(y)
        self.shares_ = class_shares(codes, len(self.classes))
        self.members_: dict[str, Any] = {}
        if len(np.unique(codes)) == 1:  # an early period may hold only one class
            return self
        with without_user_warnings(), ThreadPoolExecutor(self.n_jobs) as threads:
            self.encoder_ = clone(self.encoder)
            encoded = self.encoder_.fit_transform(x, codes)
            fitted = threads.map(
                lambda member: clone(member).fit(encoded, codes), self.members.values()
            )
            self.members_ = dict(zip(self.members, fitted))
        return self

    def transform(self, x: pd.DataFrame) -> pd.DataFrame:
        """A frame with the index of `x`, and a column for each model and class."""
        shares = np.tile(self.shares_, (len(x), 1))
        found = dict.fromkeys([DUMMY, *self.members], shares)
        if self.members_:
            with without_user_warnings(), ThreadPoolExecutor(self.n_jobs) as threads:
                encoded = self.encoder_.transform(x)
                smoothed = threads.map(
                    lambda member: self._smoothed(member, encoded),
                    self.members_.values(),
                )
                found |= dict(zip(self.members_, smoothed))
        columns = pd.MultiIndex.from_product(
            [list(found), self.classes], names=["model", "class"]
        )
        return pd.DataFrame(np.hstack(list(found.values())), x.index, columns)

    def _smoothed(self, member: Any, encoded: np.ndarray) -> np.ndarray:
        """A member may have met only some of the classes. The others get a small share."""
        probabilities = np.tile(SMOOTHING * self.shares_, (len(encoded), 1))
        own = member.predict_proba(encoded)
        probabilities[:, member.classes_] += (1 - SMOOTHING) * own
        return probabilities


def class_shares(codes: np.ndarray, classes: int) -> np.ndarray:
    """Half a row is added to each class, so that an absent one stays possible."""
    counts = np.bincount(codes, minlength=classes) + 0.5
    return counts / counts.sum()


@contextmanager
def without_user_warnings() -> Iterator[None]:
    """A fold may lack a rare class or a level, as new data may. The report names rare classes.

    A filter would not do, because scikit-learn resets the filters from its threads.
    """
    with warnings.catch_warnings(record=True) as caught:
        yield
    for each in caught:
        if not issubclass(each.category, UserWarning):
            warnings.warn_explicit(
                each.message, each.category, each.filename, each.lineno
            )
