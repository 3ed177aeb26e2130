"""Building blocks for models of how often an area-hour runs short."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit, logit
from sklearn.preprocessing import OneHotEncoder

SLOT = ["area", "weekday", "hour"]
# Set on the simulator and the flights. A pattern changes slowly; a level drifts within days.
PATTERN_HALF_LIFE_DAYS, LEVEL_HALF_LIFE_DAYS = 21, 5
LEVEL_PENALTY = 15
HARMONICS = 6


def pool(past: pd.DataFrame) -> pd.DataFrame:
    """One row for each area, weekday, hour and outcome, so a fit costs the same for any history.

    `hours` counts the hours pooled; `weight` and `recent` add them up, halving with age.
    """
    age = (past["day"].max() - past["day"]).dt.days
    weights = {
        "hours": 1,
        "weight": 0.5 ** (age / PATTERN_HALF_LIFE_DAYS),
        "recent": 0.5 ** (age / LEVEL_HALF_LIFE_DAYS),
    }
    groups = (
        past[[*SLOT, "short"]]
        .assign(**weights)
        .groupby([*SLOT, "short"], observed=True)
    )
    return groups.sum().reset_index()


def shrunk(
    cells: pd.DataFrame,
    hours: pd.DataFrame,
    by: list[str],
    towards: ArrayLike,
    strength: float,
) -> np.ndarray:
    """The weighted rate of each hour's group, after adding `strength` hours at `towards`."""
    sums = (
        cells[[*by, "weight"]]
        .assign(short=cells["short"] * cells["weight"])
        .groupby(by)
        .sum()
    )
    found = hours[by].join(sums, on=by)[["weight", "short"]].fillna(0)
    rate = (found["short"] + strength * np.asarray(towards)) / (
        found["weight"] + strength
    )
    return rate.to_numpy()


def daily_curves(hours: pd.DataFrame) -> sparse.csr_matrix:
    """Sines and cosines of the hour: once for all, and again for each area and kind of day.

    Finer waves and smaller groups are scaled down, so a ridge penalty shrinks them harder.
    """
    angle = hours["hour"].to_numpy() * (2 * np.pi / 24)
    waves = [
        wave(k * angle) / np.sqrt(k)
        for k in range(1, HARMONICS + 1)
        for wave in (np.sin, np.cos)
    ]
    curve = np.column_stack([np.full(len(hours), 2.0), *waves])

    def for_each(group: ArrayLike, groups: int, scale: ArrayLike) -> sparse.csr_matrix:
        width = curve.shape[1]
        columns = np.asarray(group, int)[:, None] * width + np.arange(width)
        values = curve * np.reshape(scale, (-1, 1))
        starts = np.arange(len(hours) + 1) * width
        return sparse.csr_matrix(
            (values.ravel(), columns.ravel(), starts), (len(hours), groups * width)
        )

    area, areas = hours["area"].cat.codes, len(hours["area"].cat.categories)
    weekend, everyone = (hours["weekday"] >= 5).to_numpy(), np.zeros(len(hours))
    blocks = [
        for_each(everyone, 1, 1),
        for_each(everyone, 1, weekend),
        for_each(area, areas, 1),
        for_each(area, areas, 0.5 * weekend),
        for_each(hours["weekday"], 7, 0.5),
    ]
    return sparse.hstack(blocks, "csr")


def at_recent_level(
    cells: pd.DataFrame, fitted: np.ndarray, hours: pd.DataFrame, risk: np.ndarray
) -> np.ndarray:
    """Shift each area's odds by how far its latest days ran above or below a model's fit.

    This is one Newton step of a ridge regression with an intercept for each area.
    """
    sums = pd.DataFrame(
        {"surprise": cells["short"] - fitted, "variance": fitted * (1 - fitted)}
    )
    sums = (
        sums.mul(cells["recent"], axis=0).groupby(cells["area"], observed=False).sum()
    )
    shift = (sums["surprise"] / (sums["variance"] + LEVEL_PENALTY)).to_numpy()
    return expit(logit(risk) + shift[hours["area"].cat.codes])


def codes(hours: pd.DataFrame) -> np.ndarray:
    """Area, weekday and hour as whole numbers."""
    return np.column_stack(
        [hours["area"].cat.codes, hours["weekday"], hours["hour"]]
    ).astype(int)


def levels(hours: pd.DataFrame) -> list[int]:
    """How many values each column of `codes` can take."""
    return [len(hours["area"].cat.categories), 7, 24]


def dummies(hours: pd.DataFrame) -> sparse.csr_matrix:
    """The same columns whichever values occur, so that one network serves every week."""
    encoder = OneHotEncoder(
        categories=[list(range(count)) for count in levels(hours)], dtype="float32"
    )
    return encoder.fit_transform(codes(hours))
