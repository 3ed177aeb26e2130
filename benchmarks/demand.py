"""The demand report on four real series, which must be in the folder of real data."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import measure
from benchmarks.cells import run
from casebook.cases.scotty import backtest, features

WEEKS = 13
WEEK = pd.Timedelta(weeks=1)
# Each series' country, and the RMSE of Chronos-2 on the same hours.
SERIES = {
    "bikes": ("US", 54.0),
    "pedestrians": ("AU-VIC", 269),
    "bank_calls": ("US", 225),
    "emergency": ("US", 2.70),
}
SHORT_WEEKS = (2, 3, 4, 6, 8)


def _report(name: str, scratch: Path) -> tuple[dict, pd.DataFrame]:
    """The report's variables, and the file's rows for its last 13 weeks with their forecasts.

    The conditions end with the data, so the last of those weeks is the report's real forecast.
    """
    path = measure.REAL / f"demand/{name}.csv.gz"
    conditions = path.with_name(f"{name}.conditions.csv.gz")
    rows = pd.read_csv(path, parse_dates=["time"])
    last_day = rows["time"].max().normalize()
    report = run(
        "demand",
        scratch,
        quick=False,
        data=str(path),
        area_column="area",
        requests_column="requests",
        conditions=str(conditions) if conditions.exists() else None,
        country=SERIES[name][0],
        as_of=(last_day - WEEK).date(),
        backtest_weeks=WEEKS - 1,
        handle_minutes=3,
    )
    issued = pd.concat([report["tested"].drop(columns="requests"), report["forecast"]])
    issued["time"] = issued["time"].dt.tz_localize(None)
    rows = rows[rows["time"].dt.normalize() > last_day - WEEKS * WEEK]
    return report, rows.merge(issued, "left", on=["area", "time"])


def _against_last_week(report: dict, weeks: int) -> float:
    """Our RMSE over that of "same as last week", where the model sees only so many weeks."""
    history, ours, theirs = report["history"], [], []
    model = report["model"]
    for week in report["scored"]:
        start = week["start"].iloc[0]
        past = history[
            history["day"].between(start - weeks * WEEK, start, inclusive="left")
        ]
        ours.append(
            model.fit(past, start).predict(week)["expected_requests"].to_numpy()
        )
        theirs.append(features.same_hour_before(past, week, "requests", weeks=1))
    actual = report["tested"]["requests"]
    return backtest.rmse(np.concatenate(ours), actual) / backtest.rmse(
        np.concatenate(theirs), actual
    )


def demand(scratch: Path) -> None:
    """The last 13 weeks of each series, each forecast from before it."""
    if not (measure.REAL / "demand").exists():
        print("  Skipped: set CASEBOOK_REAL_DATA to a folder that has the series.")
        return
    ratios, seconds = [], 0.0
    for name, (_, chronos) in SERIES.items():
        report, rows = _report(name, scratch)
        rmse = backtest.rmse(rows["expected_requests"].fillna(0), rows["requests"])
        ends = rows[["requests_low", "requests_high"]].fillna(0).to_numpy().T
        ratios.append(rmse / chronos)

        started = time.process_time()
        asked = {week["start"].iloc[0]: week for week in report["scored"]}
        for start, hours in (asked | {report["first_ahead"]: report["ahead"]}).items():
            report["demand_model"](start, report["foreseen"].columns).predict(hours)
        seconds += time.process_time() - started

        short = [f"{_against_last_week(report, weeks):.2f}" for weeks in SHORT_WEEKS]
        print(
            f"  {name}: RMSE {rmse:.4g}, {ratios[-1]:.2f} of Chronos-2's; "
            f"ranges held {rows['requests'].between(*ends).mean():.1%}\n"
            f"    with {SHORT_WEEKS} weeks of history, over last week's RMSE: {', '.join(short)}\n"
            f"    rosters: {report['replay'].round(3).to_numpy().tolist()}",
            flush=True,
        )
    print(
        f"  Geometric mean {np.exp(np.log(ratios).mean()):.3f}; {seconds:.0f} s of CPU"
    )
