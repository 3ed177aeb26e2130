"""Seeded tables and logs whose truth is known."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

RNG = np.random.default_rng
MONDAY = datetime(2020, 1, 6)
ByHour = Callable[[datetime, str], float]


def measures(rows: int, seed: int = 0) -> pd.DataFrame:
    return pd.DataFrame(RNG(seed).normal(size=(rows, 4)).round(4), columns=list("abcd"))


def classes(chance: ArrayLike, seed: int = 0) -> np.ndarray:
    return np.where(RNG([seed, 1]).random(np.shape(chance)) < chance, "ill", "well")


def noise(seed: int, rows: int = 200) -> pd.DataFrame:
    return measures(rows, seed).assign(label=classes(np.full(rows, 0.5), seed))


def oversampled(seed: int) -> pd.DataFrame:
    """Noise, with each row of the rarer class there ten times."""
    table = measures(220, seed).assign(label=["ill"] * 20 + ["well"] * 200)
    return pd.concat([table, *[table[:20]] * 9])


def patients(seed: int) -> pd.DataFrame:
    """Noise, measured three times for each patient."""
    table = pd.concat(
        [noise(seed, 60).rename_axis("patient").reset_index()] * 3, ignore_index=True
    )
    return table.assign(**table[list("abcd")] + measures(180, seed + 1000) / 50)


def random_walks(seed: int) -> pd.DataFrame:
    """Measures and a class that wander through the days, unrelated."""
    level = RNG([seed, 2]).normal(size=300).cumsum()
    label = np.where(level > np.median(level), "high", "low")
    days = pd.date_range("2023-01-01", periods=300)
    return measures(300, seed).cumsum().round(3).assign(day=days, label=label)


def _sloped(seed: int, rows: int, slope: float, level: float = 0) -> pd.DataFrame:
    table = measures(rows, seed)
    return table.assign(label=classes(expit(slope * table["a"] + level), seed))


def weak(seed: int, rows: int = 600) -> pd.DataFrame:
    return _sloped(seed, rows, 0.55)


def nearly_perfect(seed: int, rows: int = 40) -> pd.DataFrame:
    table = noise(seed, rows)
    return table.assign(a=table["a"] + np.where(table["label"] == "ill", 2, -2))


def middling(seed: int, rows: int = 150) -> pd.DataFrame:
    return _sloped(seed, rows, 2)


def rare(seed: int, rows: int = 1500) -> pd.DataFrame:
    return _sloped(seed, rows, 1.5, -4.6)


def symptoms(seed: int, rows: int = 800) -> pd.DataFrame:
    table = (
        pd.DataFrame(RNG(seed).random((rows, 10)) < 0.08).astype(int).add_prefix("s")
    )
    return table.assign(label=classes(expit(2.2 * table.sum(axis=1) - 3.5), seed))


def common_row(seed: int, rows: int = 900) -> pd.DataFrame:
    """A third of the samples share one row, and are nearly all well."""
    table = measures(rows, seed)
    chance = np.where(table.index % 3, expit(2 * table["a"]), 0.02)
    table[table.index % 3 == 0] = 2.0
    return table.assign(label=classes(chance, seed))


def traffic(
    rate: ByHour = lambda t, area: 4,
    lost: ByHour = lambda t, area: 0.15,
    days: int = 56,
    areas: Iterable[str] = "abc",
    seed: int = 0,
    start: datetime = MONDAY,
) -> list[tuple[datetime, str, str]]:
    """Poisson requests at `rate` an hour, of which the share `lost` goes unserved."""
    rng, log = RNG(seed), []
    for t in (start + timedelta(hours=hour) for hour in range(24 * days)):
        for area in areas:
            for minute in rng.integers(60, size=rng.poisson(rate(t, area))).tolist():
                status = "nodrivers" if rng.random() < lost(t, area) else "confirmed"
                log.append((t + timedelta(minutes=minute), area, status))
    return log
