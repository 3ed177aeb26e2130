"""The days on which a log was really being written, as opposed to bookings and stray dates."""

from datetime import date

import numpy as np
import pandas as pd

from casebook.cases.scotty import silence
from casebook.cases.scotty.hours import wall_clock_of, wall_hours
from casebook.cases.scotty.silence import DAY

MIN_DAYS = 3
DAYS_BETWEEN_SPELLS = 28
TRICKLE = 0.1  # of the usual traffic
ENOUGH_TO_TELL = 6  # requests


def whole_days(counts: pd.DataFrame) -> pd.DatetimeIndex:
    """The days of real traffic, without a last one that the export cut short."""
    wall = wall_hours(counts["day"], counts["day"].max().date())
    positions = wall.get_indexer(wall_clock_of(counts["time"]))
    requests = np.bincount(positions, counts["requests"], len(wall))
    is_real = _is_more_than_a_trickle(requests.reshape(-1, DAY).sum(1))
    days = _in_company(wall[::DAY][is_real])
    if len(days) and _stops_early(requests[: wall.get_loc(days[-1]) + DAY]):
        return days[:-1]
    return days


def are_days_off(counts: pd.DataFrame, first: date, last: date) -> bool:
    """Whether these days had next to no requests in the week before."""
    week_before = pd.date_range(first, last) - pd.Timedelta(weeks=1)
    return counts["requests"][counts["day"].isin(week_before)].sum() < silence.TOO_MANY


def _is_more_than_a_trickle(daily: np.ndarray) -> np.ndarray:
    """Which days have real traffic, judged by the week that ends on the latest such day.

    A day fails if it has only a trickle of what its weekday had then. So does one that ends
    a run of two to seven days with only a trickle between them.
    """
    padded = np.r_[np.zeros(6), daily]
    is_real = np.zeros(len(daily), bool)
    real_week = np.zeros(7)
    last_real_day = 0
    for day in np.flatnonzero(daily).tolist():
        week = padded[day : day + 7][::-1]  # this day comes first
        same_weekdays = np.roll(real_week, day - last_real_day)
        usual = same_weekdays.cumsum()
        is_trickle = (usual >= ENOUGH_TO_TELL) & (week.cumsum() < TRICKLE * usual)
        if not is_trickle.any():
            is_real[day] = True
            real_week = week
            last_real_day = day
    return is_real


def _stops_early(requests: np.ndarray) -> bool:
    """Whether the last few hours hold only a trickle of what they usually do."""
    arrivals = silence.arrivals_in(requests)
    ends = np.full(DAY - 1, len(arrivals))
    usual = silence.usual_arrivals(arrivals, ends - np.arange(1, DAY), ends)
    found = arrivals[::-1][: DAY - 1].cumsum()
    return bool(((usual >= ENOUGH_TO_TELL) & (found < TRICKLE * usual)).any())


def _in_company(days: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Not a day or two on their own, such as an export whose year was mistyped."""
    spell = (days.to_series().diff().dt.days > DAYS_BETWEEN_SPELLS).cumsum()
    length = spell.map(spell.value_counts())
    return days[length >= min(MIN_DAYS, length.max())]
