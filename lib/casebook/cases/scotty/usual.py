"""The usual week: what the weeks so far say about the next one.

Every array is laid out by area, day of the week and hour. `weeks` has one more axis after the
area, for the week, with the latest last. An hour that was closed or is unknown is NaN.
"""

from dataclasses import dataclass

import numpy as np

from casebook.learn.scores import ratio

RECENT_WEEKS = 8  # that the level and the noise are measured on
# Imaginary requests that came as due. They steady a quiet area's level.
LEVEL_DOUBT = 10
# The median of the gaps between successive normal values, in standard deviations.
MEDIAN_GAP = 0.954


@dataclass(frozen=True)
class UsualWeek:
    """A shape, moved to the recent level. Half-lives are in days."""

    shape_half_life: float
    level_half_life: float
    # The level stays within this many days' scatter of a quick level, so it follows a jump.
    quick_half_life: float
    leash: float

    def shape(self, weeks: np.ndarray, is_weekend: np.ndarray) -> np.ndarray:
        """Each hour's weighted mean, shrunk towards the smooth shape (James and Stein).

        The more of their difference that noise explains, the more it is shrunk.
        """
        sums, counts = weighted_sums(weeks, self.shape_half_life)
        own = ratio(sums, counts)
        smooth = smooth_shape(sums, counts, is_weekend)
        misfit = mean_of(ratio(counts * (own - smooth) ** 2, smooth), (1, 2))
        pull = np.nan_to_num(ratio(_noise(weeks), misfit), posinf=1).clip(0, 1)
        shrunk = own + pull[:, None, None] * (smooth - own)
        return np.where(counts > 0, shrunk, smooth)

    def level(self, weeks: np.ndarray, shape: np.ndarray) -> np.ndarray:
        """For each area, how its last days compare with the shape."""
        actual, due = daily_totals(weeks, shape)
        slow = recent_ratio(actual, due, self.level_half_life)
        quick = recent_ratio(actual, due, self.quick_half_life)
        logs = np.log(np.where(due > 0, (actual + 0.5) / (due + 0.5), np.nan))
        scatter = median_of(np.abs(np.diff(logs)), 1) / MEDIAN_GAP
        slack = np.exp(self.leash * np.nan_to_num(scatter, nan=1))
        return slow.clip(quick / slack, quick * slack)


def weighted_sums(weeks: np.ndarray, half_life: float) -> tuple[np.ndarray, np.ndarray]:
    """Each hour's sum over the weeks, and its count of them. Older weeks weigh less."""
    age = 7 * np.arange(weeks.shape[1])[::-1]
    weights = (0.5 ** (age / half_life)).astype(weeks.dtype)
    is_known = np.isfinite(weeks)
    return (
        np.einsum("awdh,w->adh", np.where(is_known, weeks, 0), weights),
        np.einsum("awdh,w->adh", is_known.astype(weeks.dtype), weights),
    )


def smooth_shape(
    sums: np.ndarray, counts: np.ndarray, is_weekend: np.ndarray
) -> np.ndarray:
    """One daily curve for working days and one for the weekend, scaled to each day's total."""
    curves = np.empty_like(sums)
    for days in (is_weekend, ~is_weekend):
        curves[:, days] = ratio(sums[:, days].sum(1), counts[:, days].sum(1))[:, None]
    any_day = ratio(sums.sum(1), counts.sum(1))[:, None]
    any_hour = ratio(sums.sum((1, 2)), counts.sum((1, 2)))[:, None, None]
    curves = np.where(np.isnan(curves), any_day, curves)
    curves = np.where(np.isnan(curves), any_hour, curves)
    scale = ratio(sums.sum(2), (counts * curves).sum(2))
    return curves * np.nan_to_num(scale, nan=1)[:, :, None]


def daily_totals(weeks: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The requests of each recent day, and what the shape gives for the same known hours."""
    recent = weeks[:, -RECENT_WEEKS:]
    due = np.where(np.isnan(recent), 0, shape[:, None])
    return (
        np.nansum(recent, 3).reshape(len(weeks), -1),
        due.sum(3).reshape(len(weeks), -1),
    )


def recent_ratio(actual: np.ndarray, due: np.ndarray, half_life: float) -> np.ndarray:
    """`actual` over `due` along the days, of which the older weigh less."""
    weights = 0.5 ** (np.arange(actual.shape[-1])[::-1] / half_life)
    return (actual @ weights + LEVEL_DOUBT) / (due @ weights + LEVEL_DOUBT)


def _noise(weeks: np.ndarray) -> np.ndarray:
    """Each area's variance from week to week, for each request. Random arrivals have 1.

    A timetable has less. More than 1 comes from whole days moving, which is not noise in the shape.
    """
    recent = weeks[:, -RECENT_WEEKS:]
    variance = mean_of(np.diff(recent, axis=1) ** 2, (1, 2, 3)) / 2
    noise = ratio(variance, mean_of(recent, (1, 2, 3)))
    return np.nan_to_num(noise, nan=1).clip(max=1)


def mean_of(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """`nanmean`, without its warning where nothing is known."""
    is_known = np.isfinite(values)
    return ratio(np.where(is_known, values, 0).sum(axis), is_known.sum(axis))


def median_of(values: np.ndarray, axis: int) -> np.ndarray:
    """`nanmedian`, without its warning, and several times as fast."""
    in_order = np.sort(values, axis)  # NaN comes last
    count = np.isfinite(values).sum(axis, keepdims=True)
    lower = np.take_along_axis(in_order, (count - 1).clip(0) // 2, axis)
    upper = np.take_along_axis(in_order, count // 2, axis)
    return ((lower + upper) / 2).squeeze(axis)
