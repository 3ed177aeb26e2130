"""A search for settings as a step of a pipeline, so that it sees its training rows only."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline, make_pipeline

INNER_FOLDS = 3


def tuned(model: Pipeline, grid: Mapping[str, Sequence[Any]], seed: int) -> Pipeline:
    """The pipeline, with a `GridSearchCV` by log loss over the settings of its last step."""
    *steps, last = (step for _, step in model.steps)
    # Not stratified, so no class is too rare.
    inner = KFold(INNER_FOLDS, shuffle=True, random_state=seed)
    return make_pipeline(
        *steps, GridSearchCV(last, grid, scoring=_minus_log_loss, cv=inner)
    )


def _minus_log_loss(model: Any, x: np.ndarray, y: np.ndarray) -> float:
    """Unlike scikit-learn's scorer, this takes a class that the training rows lacked."""
    of_truth = (model.predict_proba(x) * (y[:, None] == model.classes_)).sum(1)
    return float(np.log(of_truth + 1e-3).mean())
