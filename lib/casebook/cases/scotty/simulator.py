"""A simulated request log with the dates and size of Scotty's, which we cannot ship.

Each hour has riders and drivers. The further demand outruns supply, the more requests fail.
"""

import tempfile
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from scipy.special import expit

from casebook.cases.scotty.log import Log, read_log

AS_OF = date(2017, 12, 2)
DAYS_OF_HISTORY, DAYS_AFTER = 63, 28
ROWS_OF_HISTORY = 229_532
# Each area's share of demand, and its drivers for each rider.
AREAS = pd.DataFrame(
    {"share": [0.27, 0.05, 0.68], "supply": [1.16, 1.4, 1.05]},
    index=["sxk3", "sxk8", "sxk9"],
)
WEEKDAY_DEMAND = np.array([0.96, 0.97, 1.0, 1.03, 1.2, 1.02, 0.85])


def _bump(hour: np.ndarray, peak: float, width: float) -> np.ndarray:
    return np.exp(-0.5 * (((hour - peak + 12) % 24 - 12) / width) ** 2)


def simulate(seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    days = DAYS_OF_HISTORY + DAYS_AFTER
    times = pd.date_range("2017-10-01", periods=24 * days, freq="h")
    hour, weekday, week = (
        times.hour.to_numpy(),
        times.day_of_week.to_numpy(),
        np.arange(len(times)) / 168,
    )

    commute = 0.7 * _bump(hour, 8, 1.1) * (weekday < 5) + 0.8 * _bump(hour, 18, 1.6)
    usual = 0.05 + _bump(hour, 16, 4.2)
    weather = np.repeat(rng.lognormal(0, 0.09, days), 24)
    demand = np.outer(
        AREAS["share"], (usual + commute) * WEEKDAY_DEMAND[weekday] * weather
    )
    recruiting = np.exp(
        0.028 * week + np.repeat(rng.normal(0, 0.012, (3, days)).cumsum(1), 24, 1)
    )
    supply = (
        np.outer(AREAS["share"] * AREAS["supply"], usual + 0.6 * commute) * recruiting
    )
    pressure = np.log(demand / (supply * rng.lognormal(0, 0.17, demand.shape)))

    history = demand[:, : 24 * DAYS_OF_HISTORY]
    before = rng.multinomial(ROWS_OF_HISTORY, history.ravel() / history.sum()).reshape(
        history.shape
    )
    after = rng.poisson(demand[:, history.shape[1] :] * ROWS_OF_HISTORY / history.sum())
    cell = np.repeat(np.arange(demand.size), np.hstack([before, after]).ravel())
    area, step = np.divmod(cell, len(times))
    rows = len(cell)
    served = rng.random(rows) >= 0.18 * expit(7 * pressure.ravel()[cell] - 0.2)

    seconds = pd.to_timedelta(rng.integers(3600, size=rows), unit="s")
    log = {
        "start_time": times[step] + seconds,
        "src_area": pd.Categorical.from_codes(area, AREAS.index),
        "status": pd.Categorical.from_codes(
            served.astype(int), ["nodrivers", "confirmed"]
        ),
    }
    return pd.DataFrame(log).sort_values("start_time", ignore_index=True)


def simulated_log(seed: int, timezone: str = "UTC") -> Log:
    """The simulation, through the same reader as a real log."""
    with tempfile.TemporaryDirectory() as scratch, duckdb.connect() as database:
        path = str(Path(scratch, "simulated.parquet"))
        database.from_df(simulate(seed)).to_parquet(path)
        return read_log(path, timezone=timezone)
