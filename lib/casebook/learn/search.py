"""A search for settings as a step of a pipeline, so that it sees its training rows only."""

import contextlib
import io
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.pipeline import Pipeline, make_pipeline

from casebook.learn.network import NetworkClassifier


def tuned(model: Pipeline, grid: Mapping[str, Sequence[Any]], seed: int) -> Pipeline:
    """The pipeline, with a search by log loss over the settings of its last step."""
    *steps, last = (step for _, step in model.steps)
    if isinstance(last, NetworkClassifier):
        return make_pipeline(*steps, TunedNetwork(last, grid))
    # Not stratified, so no class is too rare.
    inner = KFold(3, shuffle=True, random_state=seed)
    return make_pipeline(
        *steps, GridSearchCV(last, grid, scoring=_minus_log_loss, cv=inner)
    )


def _minus_log_loss(model: Any, x: np.ndarray, y: np.ndarray) -> float:
    """Unlike scikit-learn's scorer, this takes a class that the training rows lacked."""
    of_truth = (model.predict_proba(x) * (y[:, None] == model.classes_)).sum(1)
    return float(np.log(of_truth + 1e-3).mean())


class TunedNetwork(ClassifierMixin, BaseEstimator):
    """`space` lists the choices for each of the network's settings, in the builder's order."""

    def __init__(
        self, network: NetworkClassifier, space: Mapping[str, Sequence[Any]]
    ) -> None:
        self.network, self.space = network, space

    def _candidate(self, chosen: Any) -> NetworkClassifier:
        return clone(self.network).set_params(
            settings=tuple(chosen[name] for name in self.space)
        )

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        import keras_tuner  # an extra

        seed, candidate = self.network.seed, self._candidate
        train, check = next(ShuffleSplit(1, test_size=0.25, random_state=seed).split(x))

        class Search(keras_tuner.GridSearch):
            def run_trial(self, trial: Any, **_: Any) -> float:  # the log loss
                model = candidate(trial.hyperparameters).fit(x[train], y[train])
                return -_minus_log_loss(model, x[check], y[check])

        choices = keras_tuner.HyperParameters()
        for name, values in self.space.items():
            choices.Choice(name, list(values))
        with (
            tempfile.TemporaryDirectory() as scratch,
            contextlib.redirect_stdout(io.StringIO()),
        ):
            search = Search(
                hyperparameters=choices,
                directory=scratch,
                max_consecutive_failed_trials=1,
            )
            search.search(verbose=0)
            self.best_estimator_ = candidate(search.get_best_hyperparameters()[0]).fit(
                x, y
            )
        self.classes_ = self.best_estimator_.classes_
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return self.best_estimator_.predict_proba(x)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.best_estimator_.predict(x)
