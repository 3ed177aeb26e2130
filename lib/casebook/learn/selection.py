"""Repeated cross-validation, and what can honestly be said from its out-of-fold predictions.

Out-of-fold probabilities have the shape repeats x rows x classes.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.base import clone
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_predict

from casebook.learn import scores as statistics
from casebook.progress import status_line

Split = list[tuple[np.ndarray, np.ndarray]]
ROWS_TO_REPEAT_FOR = 5_000  # past this, one pass is precise and more would only be slow
MOST_SHUFFLED_CELLS = 2_000_000


def repeated_folds(
    labels: np.ndarray, folds: int, repeats: int, seed: int
) -> list[Split]:
    """Stratified folds, drawn once so that every model meets the same ones."""
    folds = min(folds, np.bincount(labels).max())
    repeats = 1 if len(labels) > ROWS_TO_REPEAT_FOR else repeats
    splitter = RepeatedStratifiedKFold(
        n_splits=folds, n_repeats=repeats, random_state=seed
    )
    with warnings.catch_warnings(
        action="ignore"
    ):  # about rare classes, which the report names
        splits = list(splitter.split(labels, labels))
    return [splits[start : start + folds] for start in range(0, len(splits), folds)]


def out_of_fold(
    model: Any, x: Any, labels: np.ndarray, repeats: list[Split]
) -> np.ndarray:
    """Each row's probabilities from a copy of the model that was fitted without it."""
    found = []
    with status_line() as show, warnings.catch_warnings(action="ignore"):
        for number, split in enumerate(repeats, 1):
            show(f"repeat {number}/{len(repeats)}")
            found.append(
                cross_val_predict(model, x, labels, cv=split, method="predict_proba")
            )
    return np.stack(found)


def confusion_tables(
    probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """The confusion table averaged over repeats; with `weights`, one for each row of weights."""
    classes = probabilities.shape[-1]
    cells = probabilities.argmax(-1) * classes + labels
    each = np.ones((1, len(labels))) if weights is None else weights
    tables = [
        sum(np.bincount(repeat, row, classes**2) for repeat in cells) for row in each
    ]
    stacked = np.array(tables).reshape(-1, classes, classes) / len(cells)
    return stacked[0] if weights is None else stacked


def scores(probabilities: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    found = statistics.class_scores(confusion_tables(probabilities, labels))
    return {name: float(value) for name, value in found.items()}


def scores_of(
    model: Any, x: Any, labels: np.ndarray, repeats: list[Split]
) -> dict[str, float]:
    """Cross-validated scores of a model that need not give probabilities."""
    guesses = [cross_val_predict(model, x, labels, cv=split) for split in repeats]
    return scores(np.eye(labels.max() + 1)[guesses], labels)


def _merit(found: Mapping[str, Any]) -> Any:
    return (found["accuracy"] + found["macro_f1"]) / 2


@dataclass(frozen=True)
class Selection:
    chosen: str
    board: (
        pd.DataFrame
    )  # each model's own scores, best first, with `low` and `high` accuracy
    score: dict[str, float]  # corrected for having picked the winner
    interval: dict[str, tuple[float, float]]
    rivals: list[str]  # models that cannot be told apart from the chosen one

    @property
    def beats_chance(self) -> bool:
        return self.interval["kappa"][0] > 0


def select(
    predictions: Mapping[str, np.ndarray], labels: np.ndarray, seed: int
) -> Selection:
    """Choose by the mean of accuracy and macro-F1, and correct the winner's score.

    Each bootstrap sample of rows picks its own winner, which is scored on the rows that the
    sample left out (Tsamardinos, Greasidou and Borboudakis, 2018).
    """
    draws = int(np.clip(20_000_000 // len(labels), 100, 1_000))
    weights = statistics.resampling_weights(len(labels), seed, draws)
    inside, outside = (
        {
            name: statistics.class_scores(confusion_tables(p, labels, w))
            for name, p in predictions.items()
        }
        for w in (weights, weights == 0)
    )
    winners = np.argmax([_merit(found) for found in inside.values()], axis=0)
    corrected = {
        measure: np.array([found[measure] for found in outside.values()])[
            winners, np.arange(draws)
        ]
        for measure in ("accuracy", "macro_f1", "kappa")
    }
    board = pd.DataFrame({name: scores(p, labels) for name, p in predictions.items()}).T
    board[["low", "high"]] = [
        statistics.central_interval(inside[name]["accuracy"]) for name in board.index
    ]
    board = board.iloc[np.argsort(-_merit(board), kind="stable")]
    chosen = board.index[0]
    leads = {
        name: _merit(inside[chosen]) - _merit(inside[name]) for name in board.index[1:]
    }
    return Selection(
        chosen=chosen,
        board=board,
        # A correction may only take away: resampling noise must not lift a score.
        score={
            m: min(float(np.nanmean(v)), board.at[chosen, m])
            for m, v in corrected.items()
        },
        interval={
            measure: statistics.central_interval(v) for measure, v in corrected.items()
        },
        rivals=[
            name
            for name, lead in leads.items()
            if statistics.central_interval(lead)[0] <= 0
        ],
    )


def class_report(table: pd.DataFrame) -> pd.DataFrame:
    """Precision, recall and F1 for each class, from a table of predictions by truth."""
    right, called, true = np.diag(table), table.sum(axis=1), table.sum()
    columns = {
        "precision": right / called,
        "recall": right / true,
        "F1": 2 * right / (called + true),
    }
    return pd.DataFrame(columns | {"Rows": true.round().astype(int)}).rename_axis(
        "Class"
    )


def permutation_importance(
    model: Any,
    x: pd.DataFrame,
    labels: np.ndarray,
    split: Split,
    seed: int,
    shuffles: int = 10,
) -> pd.Series:
    """The accuracy lost on held-out rows when one feature is shuffled.

    scikit-learn's calls the model once per shuffle; a fold's shuffles go in one call here.
    """
    rng, lost = np.random.default_rng(seed), []
    for train, test in split:
        fitted = clone(model).fit(x.iloc[train], labels[train])
        rows = min(4_000, max(30, MOST_SHUFFLED_CELLS // x.shape[1] ** 2))
        held = np.resize(rng.permutation(test), min(rows, shuffles * len(test)))
        plain = x.iloc[held]
        copies = (
            plain.assign(**{name: rng.permutation(plain[name].to_numpy())})
            for name in x
        )
        guesses = fitted.predict(pd.concat([plain, *copies])).reshape(-1, len(held))
        accuracy = (guesses == labels[held]).mean(1)
        lost.append(accuracy[0] - accuracy[1:])
    return pd.Series(np.mean(lost, axis=0), x.columns).sort_values(
        ascending=False, kind="stable"
    )


def sharpened(probabilities: np.ndarray, power: float) -> np.ndarray:
    return softmax(power * np.log(probabilities + 1e-3), axis=-1)


def _of_truth(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return probabilities[..., np.arange(len(labels)), labels]


@dataclass(frozen=True)
class Calibration:
    """Temperature scaling, and the probability from which a class counts as plausible."""

    power: float
    floor: float

    @classmethod
    def fit(
        cls, probabilities: np.ndarray, labels: np.ndarray, coverage: float
    ) -> "Calibration":
        def log_loss(power: float) -> float:
            return -np.log(_of_truth(sharpened(probabilities, power), labels)).mean()

        power = minimize_scalar(log_loss, bounds=(0.05, 5)).x
        level = max(0, 1 - coverage * (1 + 1 / len(labels)))  # the conformal correction
        truth = _of_truth(sharpened(probabilities, power), labels)
        return cls(power, np.quantile(truth, level, method="lower"))

    def probabilities(self, raw: np.ndarray) -> np.ndarray:
        return sharpened(raw, self.power)

    def plausible(self, raw: np.ndarray) -> np.ndarray:
        """Which classes are in each row's set. The likeliest always is."""
        scaled = self.probabilities(raw)
        return scaled >= np.minimum(self.floor, scaled.max(-1, keepdims=True))

    def table(
        self, raw: np.ndarray, classes: list[str], **flags: np.ndarray
    ) -> pd.DataFrame:
        """The rows of predictions.csv."""
        names, scaled = np.array(classes), self.probabilities(raw)
        ranked = zip(np.argsort(-scaled, kind="stable"), self.plausible(raw).sum(1))
        columns = {
            "source": np.arange(len(raw)) + 1,
            "prediction": names[scaled.argmax(1)],
            "confidence": scaled.max(1),
            "plausible": ["|".join(names[order[:size]]) for order, size in ranked],
        }
        chances = {f"p_{name}": column for name, column in zip(classes, scaled.T)}
        return pd.DataFrame(columns | flags | chances).round(5)


def measured_coverage(
    probabilities: np.ndarray, labels: np.ndarray, repeats: list[Split], coverage: float
) -> tuple[float, float]:
    """How often a set holds the truth, and its mean size, with each fold calibrated by the rest."""
    sets = np.zeros(probabilities.shape, bool)
    for repeat, raw, split in zip(sets, probabilities, repeats):
        for train, test in split:
            repeat[test] = Calibration.fit(
                raw[train], labels[train], coverage
            ).plausible(raw[test])
    return float(_of_truth(sets, labels).mean()), float(sets.sum(-1).mean())
