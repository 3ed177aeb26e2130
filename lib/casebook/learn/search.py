"""Keras Tuner as a scikit-learn classifier, so that a search sees its training rows only."""

import contextlib
import io
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any, Self

import keras_tuner
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import ShuffleSplit

from casebook.learn.network import NetworkClassifier


class TunedNetwork(ClassifierMixin, BaseEstimator):
    """`space` lists the choices for each of the network's settings, in the builder's order."""

    def __init__(
        self, network: NetworkClassifier, space: Mapping[str, Sequence[Any]]
    ) -> None:
        self.network, self.space = network, space

    def _candidate(self, chosen: keras_tuner.HyperParameters) -> NetworkClassifier:
        return clone(self.network).set_params(
            settings=tuple(chosen[name] for name in self.space)
        )

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        seed, candidate = self.network.seed, self._candidate
        train, check = next(ShuffleSplit(1, test_size=0.25, random_state=seed).split(x))

        class Search(keras_tuner.GridSearch):
            def run_trial(self, trial: Any, **_: Any) -> float:  # the error to minimize
                model = candidate(trial.hyperparameters).fit(x[train], y[train])
                return 1 - model.score(x[check], y[check])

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
            self.best_ = candidate(search.get_best_hyperparameters()[0]).fit(x, y)
        self.classes_ = self.best_.classes_
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return self.best_.predict_proba(x)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.best_.predict(x)
