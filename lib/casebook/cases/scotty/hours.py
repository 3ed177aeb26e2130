"""Frames with a row for each area and hour, in local time."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd


def days_of(times: pd.Series) -> pd.Series:
    return times.dt.tz_localize(None).dt.normalize()


def hours_of(first: date, last: date, zone: object) -> pd.DatetimeIndex:
    """Each hour of these local days: 23 or 25 of them on a day when the clocks change."""
    edges = pd.DatetimeIndex([first, last + timedelta(1)]).as_unit("s")
    start, end = edges.tz_localize(
        zone, ambiguous=np.ones(2, bool), nonexistent="shift_forward"
    )
    # Some clocks change by half an hour, so the hours are not evenly spaced.
    halves = pd.date_range(start, end, freq="30min", inclusive="left", unit="s")
    return halves[halves.minute == 0]


def wall_clock_of(times: pd.Series) -> pd.Series:
    return times.dt.tz_localize(None).dt.floor("h")


def wall_hours(days: pd.Series, last: date) -> pd.DatetimeIndex:
    """The wall clock's hours, in whole weeks from a Monday, up to the end of `last`.

    Of a long time without any of the `days`, only the first two weeks are kept.
    """
    logged = pd.DatetimeIndex(days.unique())
    mondays = (logged - pd.to_timedelta(logged.day_of_week, "D")).unique().to_numpy()
    three_weeks = np.arange(3 * 7 * 24).astype("timedelta64[h]")
    hours = pd.DatetimeIndex(np.unique(mondays[:, None] + three_weeks))
    return hours[hours < pd.Timestamp(last + timedelta(1))]


def area_hours(
    areas: Sequence[str], times: pd.DatetimeIndex, chosen: np.ndarray
) -> pd.DataFrame:
    """A row for each true cell of `chosen`, which has a row for each area."""
    codes, steps = np.nonzero(chosen)
    wall = times.tz_localize(None)
    return pd.DataFrame(
        {
            "area": pd.Categorical.from_codes(codes, areas),
            "time": times.take(steps),
            "day": wall.normalize().take(steps),
            "weekday": wall.day_of_week.to_numpy("int8")[steps],
            "hour": wall.hour.to_numpy("int8")[steps],
        },
        copy=False,
    )


def by_day(hours: pd.DataFrame) -> pd.DataFrame:
    """One row for each area and day, as if the whole day fell in its first hour."""
    totals = {"time": "first", "weekday": "first", "requests": "sum", "open": "any"}
    present = {name: how for name, how in totals.items() if name in hours}
    days = hours.groupby(["area", "day"], observed=True, as_index=False).agg(present)
    return days.assign(hour=np.int8(0))
