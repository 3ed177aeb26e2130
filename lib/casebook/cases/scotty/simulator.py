"""A simulated request log with the columns, dates and size of Scotty's, which we cannot ship.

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
# Each area's share of demand, its drivers per rider, and its centre.
AREAS = pd.DataFrame(
    {
        "share": [0.27, 0.05, 0.68],
        "supply": [1.16, 1.4, 1.05],
        "lat": [41.0, 41.1, 41.06],
    },
    index=["sxk3", "sxk8", "sxk9"],
).assign(lon=[28.9, 28.7, 29.0])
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

    def place(prefix: str, area: np.ndarray) -> dict[str, object]:
        blocks = [name + block for name in AREAS.index for block in "bcfgu"]
        return {
            f"{prefix}_lat": rng.normal(AREAS["lat"].to_numpy()[area], 0.03),
            f"{prefix}_lon": rng.normal(AREAS["lon"].to_numpy()[area], 0.05),
            f"{prefix}_area": pd.Categorical.from_codes(area, AREAS.index),
            f"{prefix}_sub_area": pd.Categorical.from_codes(
                5 * area + rng.integers(5, size=rows), blocks
            ),
        }

    def if_served(values: np.ndarray) -> pd.Series:
        return pd.Series(values, dtype="Int64").where(served)

    log = {
        "id": np.arange(rows) + 1,
        "trip_id": if_served(served.cumsum()),
        "driver_id": if_served(rng.integers(1, 2_000, rows)),
        "rider_id": rng.integers(1, 40_000, rows),
        "start_time": times[step]
        + pd.to_timedelta(rng.integers(3600, size=rows), unit="s"),
        **place("src", area),
        **place(
            "dest", np.where(rng.random(rows) < 0.7, area, rng.integers(3, size=rows))
        ),
        "distance": rng.gamma(2, 2.5, rows),
        "status": pd.Categorical.from_codes(
            served.astype(int), ["nodrivers", "confirmed"]
        ),
        "confirmed_time_sec": rng.geometric(0.05, rows) * served,
    }
    return pd.DataFrame(log).sort_values("start_time", ignore_index=True)


def simulated_log(seed: int, timezone: str = "UTC") -> Log:
    """The simulation, through the same reader as a real log."""
    with tempfile.TemporaryDirectory() as scratch, duckdb.connect() as database:
        path = str(Path(scratch, "simulated.parquet"))
        database.from_df(
            simulate(seed)[["start_time", "src_area", "status"]]
        ).to_parquet(path)
        return read_log(path, timezone=timezone)
