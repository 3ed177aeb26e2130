"""The forecasts on the bundled flights, and on any like log in the folder of real data."""

import time
from pathlib import Path

import pandas as pd

from benchmarks import measure
from benchmarks.cells import run

WEEKS = 13
FLIGHTS = {
    "time_column": "scheduled",
    "area_column": "airport",
    "status_column": "outcome",
    "country": "US",
}
LOGS = {
    "New York": {
        "data": "flights",
        "unserved": "late,cancelled",
        "timezone": "America/New_York",
    }
}
if (northwest := measure.REAL / "logs/northwest_flights.csv.gz").exists():
    LOGS["Northwest"] = {"data": str(northwest), "unserved": "late"}


def counts(scratch: Path) -> None:
    """The last 13 weeks, each forecast from before it. Every hour counts, open or not."""
    for name, settings in LOGS.items():
        report = run(
            "scotty", scratch, quick=False, backtest_weeks=WEEKS, **FLIGHTS, **settings
        )
        tested, known = report["tested"], report["grid"].known
        hours = known[known["day"] >= tested["day"].min()].merge(tested, "left")
        rmse = [
            ((hours[column] - hours[f"expected_{column}"].fillna(0)) ** 2).mean() ** 0.5
            for column in ("requests", "unserved")
        ]
        brier = ((hours["short"] - hours["probability"].fillna(0)) ** 2).mean()
        held = [f"{own['range_held']:.1%}" for own in report["count_scores"].values()]
        started = time.process_time()
        for week in report["scored"]:
            report["forecast_week"](
                week["start"].iloc[0], week[list(report["history"])]
            )
        print(
            f"  {name}: RMSE {rmse[0]:.3f} and {rmse[1]:.3f}, Brier {brier:.4f}; ranges held "
            f"{' and '.join(held)}; "
            f"{time.process_time() - started:.1f} s of CPU"
        )
    if (labels := measure.REAL / "scotty/hourly-coverage.csv").exists():
        report = run("scotty", scratch, quick=False, data=str(labels))
        print(f"  Scotty's real labels: {report['board']['brier'].round(4).to_dict()}")


def ranges(scratch: Path) -> None:
    """How often the quoted range held the next five weeks' score, over a year."""
    for name, settings in LOGS.items():
        report = run("scotty", scratch, backtest_weeks=47, **FLIGHTS, **settings)
        weeks, scores, held = report["settled"], report["backtest"].scores, []
        notebook = report["range_ahead"].__globals__
        for end in range(5, len(weeks) - 4):
            tested = pd.concat(weeks[end - 5 : end])
            notebook["scored"], notebook["score"] = weeks[end - 5 : end], scores(tested)
            notebook["weekly"] = pd.DataFrame(map(scores, weeks[max(0, end - 9) : end]))
            notebook["daily"] = pd.DataFrame(
                scores(day) for _, day in tested.groupby("day")
            )
            ahead = scores(pd.concat(weeks[end : end + 5]))
            spans = {measure: report["range_ahead"](measure) for measure in ahead}
            held.append(
                {m: low <= ahead[m] <= high for m, (low, high) in spans.items()}
            )
        print(f"  {name}, of {len(held)} windows: {pd.DataFrame(held).sum().to_dict()}")
