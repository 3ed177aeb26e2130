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
    return pd.date_range(start, end, freq="h", inclusive="left", unit="s")


def area_hours(
    areas: Sequence[str], times: pd.DatetimeIndex, chosen: np.ndarray
) -> pd.DataFrame:
    """A row for each true cell of `chosen`, which has a row for each area."""
    codes, steps = np.nonzero(chosen)
    wall = times.tz_localize(None)
    return pd.DataFrame(
        {
            "area": pd.Categorical.from_codes(codes, areas),
            "time": times[steps],
            "day": wall.normalize()[steps],
            "weekday": wall.day_of_week.to_numpy("int8")[steps],
            "hour": wall.hour.to_numpy("int8")[steps],
            "weekend": (wall.day_of_week >= 5)[steps],
        }
    )
