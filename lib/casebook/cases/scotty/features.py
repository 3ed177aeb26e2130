"""Building blocks for models of an area's hours: shrunk means, lags and codes."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit, logit
from sklearn.preprocessing import OneHotEncoder

SLOT = ["area", "weekday", "hour"]
LEVEL_PENALTY = 6
LAGS = 8


def recency(past: pd.DataFrame, half_life: float) -> np.ndarray:
    """A weight for each hour, which halves with every `half_life` days of its age."""
    age = _days_before(past["day"].max(), past)
    return (0.5 ** (np.arange(age.max() + 1) / half_life))[age]


def _days_before(end: pd.Timestamp, hours: pd.DataFrame) -> np.ndarray:
    return (end.to_datetime64() - hours["day"].to_numpy()) // np.timedelta64(1, "D")


def area_and_slot(hours: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each hour's area, and its place in the week, as whole numbers."""
    slot = 24 * hours["weekday"].to_numpy(int) + hours["hour"].to_numpy()
    return hours["area"].cat.codes.to_numpy(), slot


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


def groups_in(hours: pd.DataFrame, by: list[str]) -> int:
    """How many different groups the hours fall into."""
    return int(np.count_nonzero(np.bincount(_groups(hours, by))))


def _groups(hours: pd.DataFrame, by: list[str]) -> np.ndarray:
    group = np.zeros(len(hours), int)
    for name in by:  # after the area, no column has more values than a day has hours
        column = hours[name].cat.codes if name == "area" else hours[name]
        group = 24 * group + column.to_numpy()
    return group


def pool(past: pd.DataFrame, **weights: np.ndarray) -> pd.DataFrame:
    """One row for each area, weekday, hour and outcome, with each weight summed.

    A weighted fit to these equals one to all the hours, and costs the same for any history.
    """
    _, first, cell = np.unique(
        _groups(past, [*SLOT, "short"]), return_index=True, return_inverse=True
    )
    sums = {name: np.bincount(cell, values) for name, values in weights.items()}
    return past[[*SLOT, "short"]].iloc[first].assign(**sums)


def area_ranks(cells: pd.DataFrame, hours: pd.DataFrame) -> np.ndarray:
    """For each of `hours`, its area's place in the order of how often `cells` ran short.

    Boosting uses only that order, and sorts no more than 255 values without a slow search.
    """
    names = cells["area"].cat.categories
    areas = pd.DataFrame({"area": pd.Categorical(names, names)})
    lost, weight = cells["weight"] * cells["short"], cells["weight"]
    rate = shrunk(cells, areas, ["area"], lost, weight, lost.sum() / weight.sum(), 12)
    rank = np.searchsorted(np.sort(rate), rate) * min(len(names), 250) // len(names)
    return rank[hours["area"].cat.codes]


def at_recent_level(
    cells: pd.DataFrame, fitted: np.ndarray, hours: pd.DataFrame, risk: np.ndarray
) -> np.ndarray:
    """Shift each area's odds by how far its `recent` days ran above or below a model's fit.

    This is one Newton step of a ridge regression with an intercept for each area.
    """
    surprise = cells["recent"] * (cells["short"] - fitted)
    variance = cells["recent"] * fitted * (1 - fitted)
    shift = shrunk(cells, hours, ["area"], surprise, variance, 0, LEVEL_PENALTY)
    return expit(logit(risk) + shift)


def weekly_lags(past: pd.DataFrame, hours: pd.DataFrame, column: str) -> pd.DataFrame:
    """What a column was in the same area and hour of earlier weeks; NaN where unknown.

    Weeks are counted back from the end of `past`, and an hour sees only those before its own.
    """
    end = past["day"].max()

    def place(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weeks_ago = (_days_before(end, frame) // 7).clip(-1)
        return weeks_ago, *area_and_slot(frame)

    known, (week, area, slot) = place(past), place(hours)
    areas = len(past["area"].cat.categories)
    cube = np.full((known[0].max() + LAGS + 1, areas, 7 * 24), np.nan, np.float32)
    cube[known] = past[column]
    earlier = np.column_stack([cube[week + k, area, slot] for k in range(1, LAGS + 1)])
    lags = {
        "last": earlier[:, 0],
        "second_last": earlier[:, 1],
        "mean_of_4": _mean(earlier[:, :4], 1),
        "mean_of_8": _mean(earlier, 1),
        "hour_last_week": _mean(cube.reshape(-1, areas, 7, 24), 2)[
            week + 1, area, slot % 24
        ],
        "area_last_week": _mean(cube, 2)[week + 1, area],
    }
    return pd.DataFrame(lags, hours.index)


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    """`nanmean` without its warning."""
    count = np.isfinite(values).sum(axis)
    return np.where(count > 0, np.nansum(values, axis) / count.clip(1), np.nan)


def codes(hours: pd.DataFrame) -> np.ndarray:
    """Area, weekday and hour as whole numbers."""
    columns = [hours["area"].cat.codes, hours["weekday"], hours["hour"]]
    return np.column_stack(columns).astype(int)


def levels(hours: pd.DataFrame) -> list[int]:
    """How many values each column of `codes` can take."""
    return [len(hours["area"].cat.categories), 7, 24]


def dummies(hours: pd.DataFrame) -> sparse.csr_matrix:
    """The same columns whichever values occur, so that one network serves every week."""
    categories = [list(range(count)) for count in levels(hours)]
    return OneHotEncoder(categories=categories, dtype="float32").fit_transform(
        codes(hours)
    )
