"""What special days have done to each area's demand, learned week by week.

Arrays are laid out as in `usual`.
"""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from casebook.cases.scotty.special import Calendar
from casebook.learn.scores import ratio

# An hour's effect is shrunk towards its whole day's, with the weight of this many requests.
HOUR_DOUBT = 20
NEARBY_DAYS = 4


class SpecialEffects:
    def __init__(
        self, calendar: Calendar, first: pd.Timestamp, requests: np.ndarray
    ) -> None:
        """`requests` holds whole weeks from the day `first`."""
        self._calendar, self._requests = calendar, requests
        self._days = pd.date_range(first, periods=7 * requests.shape[1])
        self._is_special = self._days.isin(calendar.days.index).reshape(-1, 7)
        # For each group of like days: the requests that came, and those of the usual week.
        self._totals: dict[Hashable, np.ndarray] = {}
        self._day_effects: list[np.ndarray] = []
        self._names: set[str] = set()

    def ordinary_weeks(self, count: int) -> np.ndarray:
        """The first weeks without their special days; or with them, if those are the majority."""
        weeks, is_special = self._requests[:, :count], self._is_special[:count]
        if not 0 < is_special.mean() <= 0.5:
            return weeks
        ordinary = np.where(is_special[:, :, None], np.nan, weeks)
        is_on_record = np.isfinite(ordinary).any((1, 2, 3), keepdims=True)
        return np.where(is_on_record, ordinary, weeks)

    def learn(self, week: int, ordinary: np.ndarray) -> None:
        """Compare the special days of a week with what was usual before it."""
        if self._is_special[:week].mean() > 0.5:  # they are part of the usual week
            return
        for weekday in np.flatnonzero(self._is_special[week]).tolist():
            actual = self._with_shut_areas(week, weekday)
            pair = np.array([actual, ordinary[:, weekday]])
            pair = np.where(np.isfinite(pair).all(0), pair, 0)
            if not pair[1].any():
                continue
            day = self._days[7 * week + weekday]
            for group in self._calendar.groups_of(day):
                self._totals[group] = self._totals.get(group, 0) + pair
            self._day_effects.append(ratio(*pair.sum(2)))
            self._names.add(self._calendar.days.at[day, "name"])

    def _with_shut_areas(self, week: int, weekday: int) -> np.ndarray:
        """A special day that is silent, between days that are on record, is a real zero."""
        by_day = self._requests.reshape(len(self._requests), -1, 24)
        at = 7 * week + weekday
        before = by_day[:, max(at - NEARBY_DAYS, 0) : at]
        after = by_day[:, at + 1 : at + 1 + NEARBY_DAYS]
        is_on_record = np.isfinite(before).any((1, 2)) & np.isfinite(after).any((1, 2))
        is_shut = is_on_record & np.isnan(by_day[:, at]).all(1)
        is_usually_open = np.isfinite(self._requests[:, :week, weekday]).any(1)
        return np.where(is_shut[:, None] & is_usually_open, 0, by_day[:, at])

    def effects(
        self, days: pd.Series, area: np.ndarray, hour: np.ndarray
    ) -> np.ndarray:
        """For each hour, what the most similar special days multiplied its demand by."""
        effect = np.ones(len(days))
        for day in self._calendar.days.index.intersection(days.unique()):
            known = [g for g in self._calendar.groups_of(day) if g in self._totals]
            if not known:
                continue
            actual, due = self._totals[known[0]]
            whole_day = (actual.sum(1, keepdims=True) + 1) / (
                due.sum(1, keepdims=True) + 1
            )
            hourly = (actual + HOUR_DOUBT * whole_day) / (due + HOUR_DOUBT)
            is_that_day = (days == day).to_numpy()
            effect[is_that_day] = hourly[area[is_that_day], hour[is_that_day]]
        return effect

    def is_new(self, days: pd.Series) -> np.ndarray:
        """Whether each day is special, under a name that has not been seen."""
        names = self._calendar.days["name"]
        return days.isin(names.index[~names.isin(self._names)]).to_numpy()

    def extremes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each area's lowest and highest effect so far, counting an ordinary day's as 1.

        An area that has had no special day might shut.
        """
        areas = len(self._requests)
        seen = np.array([np.full(areas, np.nan), *self._day_effects])
        lowest = np.nan_to_num(np.fmin.reduce(seen))
        return lowest.clip(max=1), np.fmax(np.fmax.reduce(seen), 1)
