"""A Keras model as a scikit-learn classifier, which is traced once however many folds fit it."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Self

import keras
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from casebook.errors import InputError
from casebook.learn import trainer
from casebook.learn.frozen import FrozenNetwork

Builder = Callable[..., keras.Model]
MOST_BATCHES = 64  # a larger table gets larger batches, not a longer wait
_IN_USE = threading.Lock()  # classifiers share their Keras model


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

    def fit(
        self,
        x: Any,
        y: ArrayLike,
        watch: tuple[Any, ArrayLike] | None = None,
        callbacks: Sequence[keras.callbacks.Callback] = (),
    ) -> Self:
        """`watch` is scored after each epoch, for `history_`. It steers nothing."""
        self.classes_ = np.unique(y)
        shape = (x.shape[1], len(self.classes_))
        with _IN_USE:
            self._model, start = _shared(self.build, self.seed, *shape, *self.settings)
            for variable, value in zip(_state(self._model), start):
                # Nothing from the fold before may reach this one.
                variable.assign(value)
            self.history_ = trainer.fit(
                self._model,
                x,
                self._one_hot(y),
                max(self.batch_size, x.shape[0] // MOST_BATCHES),
                self.epochs,
                callbacks=callbacks,
                validation_data=watch and (watch[0], self._one_hot(watch[1])),
                seed=self.seed,
            )
            self.weights_ = self._model.get_weights()
        return self

    def _one_hot(self, y: ArrayLike) -> np.ndarray:
        return np.asarray(y)[:, None] == self.classes_

    @property
    def model_(self) -> keras.Model:
        """The Keras model, with this classifier's weights."""
        self._model.set_weights(self.weights_)
        return self._model

    def predict_proba(self, x: Any) -> np.ndarray:
        with _IN_USE:
            outputs = trainer.predict(self.model_, x).astype(float)
        return outputs / outputs.sum(1, keepdims=True)

    def predict(self, x: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(x).argmax(1)]

    def frozen(self) -> FrozenNetwork:
        """The trained network as plain numbers, for a saved model."""
        stack = []
        for layer in self.model_.layers:
            if isinstance(layer, keras.layers.Dropout):
                continue
            activation = layer.get_config().get("activation")
            if type(layer) is not keras.layers.Dense or activation not in (
                "relu",
                "softmax",
            ):
                raise InputError(
                    f"A saved model cannot hold the layer {layer.name}: only dropout, and "
                    "dense layers with relu or softmax."
                )
            stack.append(
                [*(values.tolist() for values in layer.get_weights()), activation]
            )
        return FrozenNetwork(stack, self.classes_.tolist()).fit()
