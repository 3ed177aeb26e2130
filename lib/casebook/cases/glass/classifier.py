"""The second level of a stack: from several models' probabilities to one answer and one set."""

import math
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from casebook.cases.glass.ensemble import DUMMY

PULL_TOWARDS_EQUAL = 2.0  # the ridge penalty on the members' coefficients
LARGEST_COEFFICIENT = 3.0
# A class's own cut-off needs enough rows that two may fall below it. Otherwise its oddest row
# would set the cut-off, and the class would stand in almost every set.
LEAST_MISSES = 2


class PooledClassifier(ClassifierMixin, BaseEstimator):
    """Pools the probabilities that `Ensemble.transform` gives. Fit it on out-of-fold ones.

    Rows with the same index count as one sample, which was predicted in several repeats.
    `coverage` is how often a set should hold the true class. Of two classes, `positive` is the
    one to find, and either `recall` or `miss_cost` may set the threshold for it.

    Fitting learns:
        weights_: each member's part in the logarithmic pool. They add up to 1.
        sharpness_: the factor on the pooled log-odds, which is one over the temperature.
        threshold_: the probability from which `positive` is the answer, if one was asked for.
        cut_offs_: for each class, the probability from which it is plausible.
        too_rare_: the classes that borrow the cut-off of all rows, and may not be covered.
        alone_from_: the probability from which a class may be a set by itself.
    """

    def __init__(
        self,
        coverage: float = 0.9,
        positive: str | None = None,
        recall: float | None = None,
        miss_cost: float | None = None,
    ) -> None:
        self.coverage = coverage
        self.positive = positive
        self.recall = recall
        self.miss_cost = miss_cost

    def fit(self, x: pd.DataFrame, y: ArrayLike) -> Self:
        self.classes_ = x[DUMMY].columns.to_numpy(object)
        codes = pd.Index(self.classes_).get_indexer(y)
        self._fit_weights(x, codes)
        probabilities = self.predict_proba(x)
        of_truth = pd.Series(probabilities[np.arange(len(x)), codes], x.index)
        of_class = {
            name: of_truth[codes == code] for code, name in enumerate(self.classes_)
        }
        self._fit_threshold(of_class)
        self._fit_cut_offs(of_class, of_truth)
        self._fit_sets_of_one(probabilities, codes)
        return self

    def predict_proba(self, x: pd.DataFrame) -> np.ndarray:
        """`x` need not have the members whose weight is 0."""
        pooled = np.log(x[DUMMY].to_numpy())
        for name, weight in self.weights_.items():
            if weight:
                pooled += self.sharpness_ * weight * _evidence(x, name)
        return softmax(pooled, axis=1)

    def predict(self, x: pd.DataFrame) -> np.ndarray:
        return self.classes_[self._answers(self.predict_proba(x))]

    def predict_set(self, x: pd.DataFrame) -> np.ndarray:
        """A flag for each row and class. A set holds the answer, and every likelier class."""
        probabilities = self.predict_proba(x)
        lowest = self._lowest_plausible(probabilities)
        runner_up, best = np.sort(probabilities, axis=1)[:, -2:].T
        is_unsure = best < self.alone_from_
        lowest = np.where(is_unsure, np.minimum(lowest, runner_up), lowest)
        return probabilities >= lowest[:, None]

    def predict_frame(self, x: pd.DataFrame) -> pd.DataFrame:
        """The three predictions side by side, as `answer`, `probability` and `plausible`."""
        parts = {
            "answer": pd.DataFrame({"": self.predict(x)}, x.index),
            "probability": pd.DataFrame(self.predict_proba(x), x.index, self.classes_),
            "plausible": pd.DataFrame(self.predict_set(x), x.index, self.classes_),
        }
        return pd.concat(parts, axis=1)

    def _fit_weights(self, x: pd.DataFrame, codes: np.ndarray) -> None:
        """Find the coefficients, none negative, that give the least log loss."""
        members = list(x.columns.unique("model").drop(DUMMY))
        start = np.log(x[DUMMY].to_numpy())
        evidence = np.stack([_evidence(x, name) for name in members], axis=-1)
        truth = np.eye(len(self.classes_))[codes]
        repeats = len(x) / x.index.nunique() if len(x) else 1
        equal = np.full(len(members), 1 / len(members))

        def loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax(start + evidence @ coefficients, axis=1)
            loss = -(logs * truth).sum() / repeats
            gradient = np.tensordot(np.exp(logs) - truth, evidence) / repeats
            away = coefficients - equal
            return (
                loss + PULL_TOWARDS_EQUAL * away @ away,
                gradient + 2 * PULL_TOWARDS_EQUAL * away,
            )

        bounds = [(0, LARGEST_COEFFICIENT)] * len(members)
        best = minimize(loss_and_gradient, equal, jac=True, bounds=bounds, tol=1e-7).x
        self.sharpness_ = float(best.sum())
        weights = best / self.sharpness_ if self.sharpness_ else equal
        self.weights_ = dict(zip(members, weights.tolist()))

    def _fit_threshold(self, of_class: dict[str, pd.Series]) -> None:
        self.threshold_: float | None = None
        if self.miss_cost:
            # From here on, the expected cost of silence exceeds that of an alarm.
            self.threshold_ = 1 / (1 + self.miss_cost)
        elif self.recall and self.positive is not None:
            own = of_class[self.positive]
            finds_all = float(own.to_numpy().min(initial=0.5))
            self.threshold_ = conformal_quantile(own, self.recall) or finds_all

    def _fit_cut_offs(
        self, of_class: dict[str, pd.Series], of_truth: pd.Series
    ) -> None:
        own = {
            name: conformal_quantile(values, self.coverage, LEAST_MISSES)
            for name, values in of_class.items()
        }
        # With too few rows in all, this is 0, and then every class is always plausible.
        shared = conformal_quantile(of_truth, self.coverage)
        self.cut_offs_ = [cut_off or shared for cut_off in own.values()]
        self.too_rare_ = [name for name in own if shared and not own[name]]

    def _fit_sets_of_one(self, probabilities: np.ndarray, codes: np.ndarray) -> None:
        """Take the surest lone answers, for as long as `coverage` of them are right."""
        confidence = probabilities.max(axis=1)
        lowest = self._lowest_plausible(probabilities)
        is_alone = (probabilities >= lowest[:, None]).sum(axis=1) == 1
        # However sure the others are, none may have over twice the tolerated chance of error.
        is_sure = 1 - confidence <= 2 * (1 - self.coverage)
        rows = np.flatnonzero(is_alone & is_sure)
        rows = rows[np.argsort(-confidence[rows], kind="stable")]
        is_right = probabilities[rows].argmax(axis=1) == codes[rows]
        accuracy_so_far = is_right.cumsum() / np.arange(1, len(rows) + 1)
        good_enough = confidence[rows][accuracy_so_far >= self.coverage]
        self.alone_from_ = float(good_enough.min(initial=1))

    def _answers(self, probabilities: np.ndarray) -> np.ndarray:
        if self.threshold_ is None:
            return probabilities.argmax(axis=1)
        positive = list(self.classes_).index(self.positive)
        is_found = probabilities[:, positive] >= self.threshold_
        return np.where(is_found, positive, 1 - positive)

    def _passes(self, probabilities: np.ndarray) -> np.ndarray:
        """Flags the answer, and each class that reaches its cut-off."""
        passes = probabilities >= self.cut_offs_
        passes[np.arange(len(passes)), self._answers(probabilities)] = True
        return passes

    def _lowest_plausible(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities.min(axis=1, where=self._passes(probabilities), initial=1)


def conformal_quantile(values: pd.Series, share: float, least_misses: int = 1) -> float:
    """The value that a new sample reaches with a chance of at least `share`.

    It is 0 if there are so few samples that fewer than `least_misses` may fall short.
    """
    samples = values.index.nunique()
    misses = math.floor(round((1 - share) * (samples + 1), 9))
    if misses < least_misses:
        return 0.0
    return float(np.quantile(values, (misses - 0.5) / samples, method="inverted_cdf"))


def members_in_use(*pools: PooledClassifier | None) -> set[str]:
    """The members that have some weight in any of these fitted pools."""
    return {
        name
        for pool in filter(None, pools)
        for name, weight in pool.weights_.items()
        if weight
    }


def _evidence(x: pd.DataFrame, member: str) -> np.ndarray:
    """What a member adds to the dummy's log probabilities."""
    return np.log(x[member].to_numpy() / x[DUMMY].to_numpy())
