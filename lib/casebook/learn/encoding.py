"""A table of numbers, dates, categories and text, as one array of numbers."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, TargetEncoder

MANY_LEVELS = 30
FEWEST_TEXTS = 10
TEXT_DIMENSIONS = 40


def _day_numbers(dates: pd.Series) -> pd.Series:
    return (dates - pd.Timestamp(0)).dt.days


class DateParts(TransformerMixin, BaseEstimator):
    """Each date's month, weekday, hour and day number.

    Models saved in format 1 name a `clock`, whose day number they go without.
    """

    def __init__(self, clock: str | None = None) -> None:
        self.clock = clock

    def fit(self, x: pd.DataFrame, y: object = None) -> Self:
        return self

    def transform(self, x: pd.DataFrame) -> np.ndarray:
        parts = []
        for name, dates in x.items():
            parts += [dates.dt.month, dates.dt.day_of_week, dates.dt.hour]
            if name != self.clock:
                parts.append(_day_numbers(dates))
        return np.column_stack(parts).astype(float)


class Words(TransformerMixin, BaseEstimator):
    """Empty cells as a level of their own; or, `joined`, all columns as one text."""

    def __init__(self, joined: bool = False) -> None:
        self.joined = joined

    def fit(self, x: pd.DataFrame, y: object = None) -> Self:
        return self

    def transform(self, x: pd.DataFrame) -> np.ndarray:
        words = x.astype(object).fillna("").to_numpy()
        return (
            np.array([" ".join(row) for row in words], object) if self.joined else words
        )


def as_one_number(column: pd.Series) -> np.ndarray:
    """A single column as an array that a decision tree can split. Gaps stay gaps."""
    if pd.api.types.is_datetime64_any_dtype(column):
        column = _day_numbers(column)
    elif not pd.api.types.is_numeric_dtype(column):
        column = pd.Series(pd.factorize(column, sort=True)[0])
    return column.to_numpy(float)[:, None]


def encoder(
    x: pd.DataFrame, texts: list[str], clock: str | None = None, seed: int = 0
) -> ColumnTransformer:
    """Gaps in numbers get the median and a mark; a category gets a column for each level.

    One with many levels gets its rate of each class instead, and the columns of `texts` get
    the main directions of their letter sequences. The `clock` is the column that is validated
    forward. Past the training rows it stands still, since a trend need not go on.
    """
    # In some folds, a column of text is still empty or has only a few values.
    texts = [name for name in x if name in texts and x[name].nunique() > FEWEST_TEXTS]
    words = [
        n for n in x.select_dtypes(exclude=["number", "datetime"]) if n not in texts
    ]
    many = [name for name in words if x[name].nunique() > MANY_LEVELS]

    def filler() -> SimpleImputer:
        return SimpleImputer(
            strategy="median", add_indicator=True, keep_empty_features=True
        )

    levels = OneHotEncoder(
        handle_unknown="ignore", sparse_output=False, drop="if_binary"
    )
    rates = TargetEncoder(cv=KFold(5, shuffle=True, random_state=seed))
    letters = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True, max_features=20_000
    )
    directions = TruncatedSVD(TEXT_DIMENSIONS, n_iter=2, random_state=seed)
    dates = list(x.select_dtypes("datetime"))
    parts = [
        ("numbers", filler(), list(x.select_dtypes("number"))),
        (
            "dates",
            make_pipeline(DateParts(), filler()),
            [n for n in dates if n != clock],
        ),
        (
            "clock",
            make_pipeline(DateParts(), filler(), MinMaxScaler(clip=True)),
            [n for n in dates if n == clock],
        ),
        ("levels", make_pipeline(Words(), levels), [n for n in words if n not in many]),
        ("rates", make_pipeline(Words(), rates), many),
        (
            "text",
            make_pipeline(Words(joined=True), letters, directions),
            [n for n in x if n in texts],
        ),
    ]
    return ColumnTransformer(
        [part for part in parts if part[2]], remainder="passthrough"
    )
