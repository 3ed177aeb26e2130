"""A network as plain numbers."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin


class FrozenNetwork(ClassifierMixin, BaseEstimator):
    """A trained stack of dense layers, which answers without loading TensorFlow."""

    def __init__(self, layers: list[Any], labels: list[int]) -> None:
        self.layers, self.labels = layers, labels

    def fit(self, x: object = None, y: object = None) -> Self:
        self.classes_ = np.array(self.labels)
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        for kernel, bias, activation in self.layers:
            x = x @ np.array(kernel) + bias
            x = softmax(x, axis=1) if activation == "softmax" else np.maximum(x, 0)
        return x
