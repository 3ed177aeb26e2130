"""Building blocks for models of an area's hours: weights, shrunk means and dummies."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder

SLOT = ["area", "weekday", "hour"]
NO_WEIGHT = 1e-12  # so that only an empty group takes its fallback


def recency(past: pd.DataFrame, half_life: float) -> np.ndarray:
    """A weight for each hour, which halves with every `half_life` days of its age."""
    age = _days_before(past["day"].max(), past)
    return (0.5 ** (np.arange(age.max() + 1) / half_life))[age]


def _days_before(end: pd.Timestamp, hours: pd.DataFrame) -> np.ndarray:
    return (end.to_datetime64() - hours["day"].to_numpy()) // np.timedelta64(1, "D")


def shrunk(
    past: pd.DataFrame,
    hours: pd.DataFrame,
    by: list[str],
    part: ArrayLike,
    whole: ArrayLike,
    towards: ArrayLike,
    strength: float,
) -> np.ndarray:
    """For each of `hours`, its group's sum of `part` over its sum of `whole` in `past`.

    The group also gets `strength` of the whole at the rate `towards`, so a small one stays
    near that.
    """
    known, asked = _groups(past, by), _groups(hours, by)
    size = asked.max(initial=0) + 1
    top, bottom = (
        np.bincount(known, np.asarray(v), size)[asked] for v in (part, whole)
    )
    return (top + strength * np.asarray(towards)) / (bottom + strength)


def _groups(hours: pd.DataFrame, by: list[str]) -> np.ndarray:
    group = np.zeros(len(hours), int)
    for name in by:  # after the area, no column has more values than a day has hours
        column = hours[name].cat.codes if name == "area" else hours[name]
        group = 24 * group + column.to_numpy()
    return group


def same_hour_before(
    past: pd.DataFrame, hours: pd.DataFrame, column: str, weeks: int
) -> np.ndarray:
    """A column's mean in the same area, weekday and hour of the last weeks.

    Where those are unknown, it is the mean over all of `past`, and failing that 0.
    """
    values, each = past[column].to_numpy(), np.ones(len(past))
    is_recent = _days_before(past["day"].max(), past) < 7 * weeks
    ever = shrunk(past, hours, SLOT, values, each, 0, NO_WEIGHT)
    return shrunk(past, hours, SLOT, values * is_recent, is_recent, ever, NO_WEIGHT)


def dummies(hours: pd.DataFrame) -> sparse.csr_matrix:
    """Area, weekday and hour, in the same columns whichever values occur."""
    codes = np.column_stack([hours["area"].cat.codes, hours["weekday"], hours["hour"]])
    sizes = [len(hours["area"].cat.categories), 7, 24]
    encoder = OneHotEncoder(categories=[list(range(n)) for n in sizes], dtype="float32")
    return encoder.fit_transform(codes.astype(int))
