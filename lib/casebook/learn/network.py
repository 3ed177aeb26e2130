"""A Keras model as a scikit-learn classifier, which is traced once however many folds fit it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Self

import keras
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from casebook.learn import trainer

Builder = Callable[..., keras.Model]
MOST_BATCHES = 64  # a larger table gets larger batches, not a longer wait


@lru_cache(maxsize=32)
def _shared(
    build: Builder, seed: int, *arguments: Any
) -> tuple[keras.Model, list[np.ndarray]]:
    """A compiled model, and the starting value of its weights, dropout and optimizer."""
    keras.utils.set_random_seed(seed)
    model = build(*arguments)
    model.optimizer.build(model.trainable_variables)
    return model, [variable.numpy() for variable in _state(model)]


def _state(model: keras.Model) -> list[keras.Variable]:
    return [*model.variables, *model.optimizer.variables]


class NetworkClassifier(ClassifierMixin, BaseEstimator):
    """`build(inputs, classes, *settings)` returns a model compiled for one-hot labels."""

    def __init__(
        self,
        build: Builder,
        settings: tuple[Any, ...] = (),
        epochs: int = 50,
        batch_size: int = 32,
        seed: int = 0,
    ) -> None:
        self.build, self.settings = build, settings
        self.epochs, self.batch_size, self.seed = epochs, batch_size, seed

    def fit(self, x: np.ndarray, y: ArrayLike) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        shape = (x.shape[1], len(self.classes_))
        self.model_, start = _shared(self.build, self.seed, *shape, *self.settings)
        for variable, value in zip(_state(self.model_), start):
            variable.assign(value)  # nothing from the fold before may reach this one
        np.random.seed(self.seed)
        one_hot = np.eye(len(self.classes_))[codes]
        batch_size = max(self.batch_size, len(codes) // MOST_BATCHES)
        trainer.fit(self.model_, trainer.dense(x), one_hot, batch_size, self.epochs)
        self.weights_ = self.model_.get_weights()
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        self.model_.set_weights(self.weights_)
        outputs = trainer.predict(self.model_, x).astype(float)
        return outputs / outputs.sum(1, keepdims=True)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(x).argmax(1)]
