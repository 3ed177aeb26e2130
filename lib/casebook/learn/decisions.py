"""From the members' probabilities to one answer, and to a set of plausible classes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from casebook.learn.panel import pool
from casebook.learn.scores import Scorer, binary_rates, share_interval


class Answers(NamedTuple):
    probabilities: np.ndarray
    classes: np.ndarray
    plausible: np.ndarray  # a flag for each class


@dataclass(frozen=True)
class Rule:
    """All that is learned from out-of-fold predictions."""

    name: str
    weights: list[float]  # of the members
    floors: list[float]  # the probability from which each class is plausible
    positive: int | None = None  # of two classes, the one to find
    threshold: float | None = None  # its probability from which it is the answer

    def __call__(self, each: np.ndarray) -> Answers:
        """`each` is from `Panel.predict_each`. The answer is always among the plausible."""
        probabilities = pool(each, np.array(self.weights))
        classes = probabilities.argmax(-1)
        if self.positive is not None and self.threshold is not None:
            is_found = probabilities[..., self.positive] >= self.threshold
            classes = np.where(is_found, self.positive, 1 - self.positive)
        is_answer = classes[..., None] == np.arange(len(self.floors))
        return Answers(
            probabilities, classes, (probabilities >= self.floors) | is_answer
        )


@dataclass(frozen=True)
class Trial:
    """Answers for rows that were held out. A row stands once for each pass that tested it."""

    rows: np.ndarray
    labels: np.ndarray
    units: np.ndarray  # numbered from 0; rows of one unit go wrong together
    answers: Answers

    @classmethod
    def joined(
        cls,
        parts: list[tuple[np.ndarray, Answers]],
        labels: np.ndarray,
        units: np.ndarray,
    ) -> Self:
        """From each fold's rows and answers, and the labels and units of the whole table."""
        rows = np.concatenate([rows for rows, _ in parts])
        answers = Answers(*map(np.concatenate, zip(*(answers for _, answers in parts))))
        return cls(
            rows, labels[rows], np.unique(units[rows], return_inverse=True)[1], answers
        )

    @property
    def passes(self) -> int:
        return len(self.rows) // len(np.unique(self.rows))

    @property
    def is_covered(self) -> np.ndarray:
        return self.answers.plausible[np.arange(len(self.rows)), self.labels]

    @property
    def table(self) -> np.ndarray:
        """The confusion table, averaged over the passes."""
        return self._scorer.table / self.passes

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.answers.probabilities, self.labels, self.answers.classes)

    def scores(self, weights: np.ndarray | None = None) -> dict[str, float]:
        """`weights` says how often each unit counts."""
        return self._scorer(None if weights is None else weights[self.units])

    def auc_within(self, parts: np.ndarray) -> np.ndarray:
        """For each part of the table whose tested rows have more than one class."""
        own = parts[self.rows]
        found = np.array([self._scorer(own == part)["auc"] for part in np.unique(own)])
        return found[~np.isnan(found)]

    def rates(self, positive: int | None) -> dict[str, float]:
        """Recall, precision and specificity, where one of two classes is sought."""
        if positive is None:
            return {}
        return binary_rates(self.labels == positive, self.answers.classes == positive)

    def exact_intervals(self, positive: int | None) -> dict[str, tuple[float, float]]:
        """For accuracy and for each of `rates`: the share that is right among some rows."""
        among = {"accuracy": np.ones(len(self.rows), bool)}
        if positive is not None:
            among["recall"] = self.labels == positive
            among["precision"] = self.answers.classes == positive
            among["specificity"] = self.labels != positive
        right = self.answers.classes == self.labels
        return {
            name: share_interval(
                right[own], self.units[own], len(np.unique(self.rows[own]))
            )
            for name, own in among.items()
        }
