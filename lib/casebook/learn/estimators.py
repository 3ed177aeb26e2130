"""Pieces of a pipeline for any small table: text columns, missing cells and rare classes."""

from collections import Counter
from typing import Any, Self

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from scipy.special import softmax
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.model_selection import KFold
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

SMOTE_NEIGHBOURS = 3
MOST_LANDMARKS, MOST_REFERENCE_ROWS = 500, 5_000
UNUSUAL_QUANTILE = 0.99


def encoder(features: pd.DataFrame) -> Any:
    """Numbers with their gaps filled by the median, and a column for each category of text."""
    numbers = SimpleImputer(strategy="median", keep_empty_features=True)
    if features.select_dtypes(exclude="number").columns.empty:
        return numbers
    categories = make_pipeline(
        FunctionTransformer(_as_categories),
        OneHotEncoder(handle_unknown="ignore", max_categories=30, sparse_output=False),
    )
    parts = [("numbers", numbers, make_column_selector(dtype_include="number"))]
    return ColumnTransformer(parts, remainder=categories)


def _as_categories(texts: pd.DataFrame) -> pd.DataFrame:
    return texts.astype(object).fillna("")


def _smote_targets(labels: np.ndarray) -> dict[int, int]:
    counts = Counter(labels)
    return {
        label: max(counts.values())
        for label, n in counts.items()
        if n > SMOTE_NEIGHBOURS
    }


def smote(seed: int) -> SMOTE:
    """SMOTE that leaves alone a class with too few rows to have neighbours."""
    return SMOTE(
        sampling_strategy=_smote_targets,
        k_neighbors=SMOTE_NEIGHBOURS,
        random_state=seed,
    )


def inner_folds(seed: int) -> KFold:
    """Folds for a search inside the training rows. Not stratified, so no class is too rare."""
    return KFold(3, shuffle=True, random_state=seed)


class LaplacianKernel(TransformerMixin, BaseEstimator):
    """Similarity to training rows: the exact kernel up to 500 of them, and a sample beyond."""

    def __init__(self, sharpness: float = 1.0, seed: int = 0) -> None:
        self.sharpness, self.seed = sharpness, seed

    def fit(self, x: np.ndarray, y: object = None) -> Self:
        options = {
            "n_components": min(len(x), MOST_LANDMARKS),
            "random_state": self.seed,
        }
        self.map_ = Nystroem(
            "laplacian", gamma=self.sharpness / x.shape[1], **options
        ).fit(x)
        return self

    def transform(self, x: np.ndarray) -> np.ndarray:
        return self.map_.transform(x)


class SoftSVC(LinearSVC):
    """A support vector classifier whose margins serve as rough probabilities.

    scikit-learn's calibration needs folds of its own, which a rare class cannot fill.
    """

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        margins = self.decision_function(x)
        return softmax(
            2.5 * (margins if margins.ndim > 1 else np.c_[-margins, margins]), axis=1
        )


def unlike_any_seen(known: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """Rows in a new category, or further from any known row than 99% of known rows are."""
    space = make_pipeline(encoder(known), StandardScaler()).fit(known)
    points = space.transform(known)
    neighbours = NearestNeighbors(n_neighbors=2).fit(points)
    probes = points[:: -(-len(points) // MOST_REFERENCE_ROWS)]
    usual = np.quantile(neighbours.kneighbors(probes)[0][:, 1], UNUSUAL_QUANTILE)
    is_far = neighbours.kneighbors(space.transform(new))[0][:, 0] > usual
    texts = known.select_dtypes(exclude="number")
    is_novel = [new[name].notna() & ~new[name].isin(texts[name]) for name in texts]
    return np.logical_or.reduce([is_far, *is_novel])
