"""The demand model: start from the usual week, and let trees learn how an hour departs from it.

Each past week gives training rows as they looked before it began. Arrays are laid out as in
`usual`, with weeks counted back from the first day of the forecast.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from casebook.cases.scotty import clues, usual
from casebook.cases.scotty.special import Calendar
from casebook.cases.scotty.special_effects import SpecialEffects
from casebook.cases.scotty.surprises import without_surprises
from casebook.cases.scotty.usual import UsualWeek

WEEK = pd.Timedelta(weeks=1)
# Enough to have seen each holiday once. A log of very many areas gets fewer, to bound the time.
MOST_WEEKS = 60
FEWEST_WEEKS = 12
MOST_HOURS = 1_500_000
# Added to both sides of a ratio, or one request in a quiet hour would be a huge departure.
CUSHION_SHARE = 0.02  # of the area's mean
CUSHION_REQUESTS = 0.3


@dataclass(frozen=True)
class _Outlook:
    """What was known about a week before it began."""

    ordinary: np.ndarray  # the usual week
    cushion: np.ndarray  # by area
    clues: dict[str, np.ndarray]
    lately: dict[str, np.ndarray]  # each numeric condition's mean, by area and hour


@dataclass
class DemandModel:
    """Hours are rows of a frame with `area`, `day`, `hour`, and each of `conditions`."""

    usual_week: UsualWeek
    trees: Any  # a scikit-learn regressor that takes sample weights
    calendar: Calendar
    most_rows: int  # that the trees learn from
    row_half_life: float  # in days
    doubt_days: (
        int  # with this many days to learn from, half of the trees' correction is used
    )
    conditions: Sequence[str] = ()
    seed: int = 0

    def fit(self, past: pd.DataFrame, start: pd.Timestamp) -> Self:
        """Learn from hours with `requests`, all before the day `start`."""
        areas = len(past["area"].cat.categories)
        most = np.clip(MOST_HOURS // (areas * 7 * 24), FEWEST_WEEKS, MOST_WEEKS)
        weeks = min(most, math.ceil((start - past["day"].min()) / WEEK))
        self._first = start - weeks * WEEK
        self._is_weekend = self.calendar.is_weekend(pd.date_range(start, periods=7))
        past = past[past["day"] >= self._first]
        self._numeric = list(past[list(self.conditions)].select_dtypes("number"))
        self._cubes = {
            n: self._cube(past, n, weeks) for n in ["requests", *self._numeric]
        }
        self._special = SpecialEffects(
            self.calendar, self._first, self._cubes["requests"]
        )

        # The outlook for week n is at n - 1, and the last is that for the days ahead.
        self._outlooks = [self._outlook(week) for week in range(1, weeks + 1)]
        for week, outlook in enumerate(self._outlooks[:-1], 1):
            self._special.learn(week, outlook.ordinary)

        # Nothing was known before the first week, and special days are learned apart.
        rows = self.calendar.ordinary(past[past["day"] >= self._first + WEEK])
        days = rows["day"].nunique()
        self._trust = days / (days + self.doubt_days)
        self._fitted = self._fit_trees(rows) if days else None
        return self

    def _fit_trees(self, rows: pd.DataFrame) -> Any:
        area, day, hour = self._place(rows)
        week = self._week(rows)
        cushion = np.array([each.cushion for each in self._outlooks])[week - 1, area]
        ordinary = np.array([each.ordinary for each in self._outlooks])
        size = np.nan_to_num(ordinary[week - 1, area, day, hour] + cushion)
        actual = rows["requests"].to_numpy() + cushion
        if not size.any():
            return None
        actual = without_surprises(actual, size, (area, week), self._as_numbers(rows))

        # Busy and recent hours matter more, so they are likelier to be drawn.
        importance = size * 0.5 ** (7 * (week.max() - week) / self.row_half_life)
        chance = (self.most_rows * importance / importance.sum()).clip(max=1)
        is_drawn = np.random.default_rng(self.seed).random(len(rows)) < chance
        weight = importance[is_drawn] / chance[is_drawn]  # which undoes the drawing
        return clone(self.trees).fit(
            self._features(rows)[is_drawn],
            actual[is_drawn] / size[is_drawn],
            sample_weight=weight / weight.mean(),
        )

    def predict(self, hours: pd.DataFrame) -> pd.DataFrame:
        """`expected_requests`, and the columns that explain or qualify it.

        `ordinary_requests` is the usual week. `is_new_special` marks a special day whose name is
        new. Only there do `least_requests` and `most_requests` differ from the expectation: they
        span what special days have done.
        """
        area, day, hour = self._place(hours)
        ahead = self._outlooks[-1]
        ordinary = expected = ahead.ordinary[area, day, hour]
        if self._fitted is not None:
            departure = self._fitted.predict(self._features(hours))
            size = ordinary + ahead.cushion[area]
            expected = ordinary + self._trust * (departure - 1) * size
        expected = expected * self._special.effects(hours["day"], area, hour)
        # An area without a past is taken to be like the others.
        typical = np.nan_to_num(usual.mean_of(expected, 0))
        expected = np.where(np.isnan(expected), typical, expected).clip(0)
        ordinary = np.where(np.isnan(ordinary), expected, ordinary)

        is_new = self._special.is_new(hours["day"])
        lowest, highest = self._special.extremes()
        least = np.fmin(expected, lowest[area] * ordinary)
        most = np.fmax(expected, highest[area] * ordinary)
        columns = {
            "expected_requests": expected,
            "ordinary_requests": ordinary,
            "is_new_special": is_new,
            "least_requests": np.where(is_new, least, expected),
            "most_requests": np.where(is_new, most, expected),
        }
        return pd.DataFrame(columns, hours.index)

    def _place(self, hours: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        day = (hours["day"] - self._first).dt.days.to_numpy()
        return hours["area"].cat.codes.to_numpy(), day % 7, hours["hour"].to_numpy()

    def _week(self, hours: pd.DataFrame) -> np.ndarray:
        return ((hours["day"] - self._first) // WEEK).to_numpy()

    def _cube(self, past: pd.DataFrame, column: str, weeks: int) -> np.ndarray:
        shape = (len(past["area"].cat.categories), weeks, 7, 24)
        cube = np.full(shape, np.nan, np.float32)
        area, day, hour = self._place(past)
        cube[area, self._week(past), day, hour] = past[column]
        return cube

    def _outlook(self, week: int) -> _Outlook:
        earlier = self._special.ordinary_weeks(week)
        shape = self.usual_week.shape(earlier, self._is_weekend)
        level = self.usual_week.level(earlier, shape)
        ordinary = shape * level[:, None, None]
        return _Outlook(
            ordinary=ordinary,
            cushion=CUSHION_SHARE * usual.mean_of(ordinary, (1, 2)) + CUSHION_REQUESTS,
            clues=clues.from_earlier_weeks(earlier, ordinary, self._is_weekend),
            lately={
                name: clues.lately(self._cubes[name][:, :week])
                for name in self._numeric
            },
        )

    def _as_numbers(self, hours: pd.DataFrame) -> pd.DataFrame:
        """The conditions, with a column of zeros and ones for each word."""
        chosen = hours[list(self.conditions)]
        return pd.get_dummies(chosen) if self.conditions else chosen

    def _features(self, hours: pd.DataFrame) -> np.ndarray:
        """Each hour's clues as they stood before its week, or before the forecast began."""
        area, day, hour = self._place(hours)
        at = self._week(hours).clip(max=len(self._outlooks)) - 1
        columns = [area, day, hour, hours["weekday"].to_numpy()]
        for name in self._outlooks[0].clues:
            clue = np.array([each.clues[name] for each in self._outlooks], np.float32)
            columns.append(clue[at, area, day, hour])
        columns += list(self.calendar.flags(hours["day"]).T)
        for name, values in self._as_numbers(hours).items():
            if name not in self._numeric:
                columns.append(values)
                continue
            means = np.array([each.lately[name] for each in self._outlooks])
            lately = pd.Series(means[at, area, hour], hours.index)
            gap = (values - lately).fillna(0)
            whole_days_gap = gap.groupby([area, hours["day"]]).transform("mean")
            columns += [values.fillna(lately).fillna(0), gap, whole_days_gap]
        return np.array(columns, np.float32).T
