"""What an operations team takes from a forecast: its worst stretches, and an earlier one's fate."""

import numpy as np
import pandas as pd

STRETCH_QUANTILE = 0.8


def riskiest_stretches(forecast: pd.DataFrame, most: int = 8) -> pd.DataFrame:
    """Runs of flagged hours among each area's worst fifth, within a day.

    Ranked by risk and length; each area's worst comes before any area's second.
    """
    bar = forecast.groupby("area", observed=True)["probability"].transform(
        "quantile", STRETCH_QUANTILE
    )
    risky = forecast["flagged"] & (forecast["probability"] >= bar)
    slot = forecast[["area", "day"]].assign(risky=risky)
    run = (slot != slot.shift()).any(axis=1).cumsum()
    runs = (
        forecast[risky]
        .groupby(run[risky])
        .agg(
            area=("area", "first"),
            day=("day", "first"),
            start=("hour", "first"),
            end=("hour", "last"),
            hours=("hour", "size"),
            risk=("probability", "mean"),
        )
    )
    runs = runs.iloc[
        np.argsort(-runs["risk"] * runs["hours"] / (runs["hours"] + 0.3), kind="stable")
    ]
    turn = runs.groupby("area", observed=True).cumcount()
    runs = runs.iloc[np.argsort(turn, kind="stable")].head(most)
    long_horizon = forecast["day"].nunique() > 7
    names = [
        f"{run.day:%A}{f' {run.day.day} {run.day:%b}' * long_horizon} "
        f"{run.start:02}:00–{run.end + 1:02}:00, {run.area}"
        for run in runs.itertuples()
    ]
    return runs[["hours", "risk"]].set_axis(pd.Index(names, name="Stretch"))


def against_truth(forecast: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """The forecast hours whose outcome is known, with that outcome."""
    known = known[known["time"].between(forecast["time"].min(), forecast["time"].max())]
    columns = forecast[["area", "time", "probability", "flagged"]].astype({"area": str})
    return columns.merge(known[["area", "time", "day", "short"]].astype({"area": str}))


def week_on_week(history: pd.DataFrame, forecast: pd.DataFrame) -> pd.DataFrame:
    """Each area's share of insufficient hours in the last two weeks, and in the forecast."""
    weeks_ago = ((forecast["day"].min() - history["day"]).dt.days - 1) // 7
    shares = {
        name: history[weeks_ago == ago].groupby("area", observed=False)["short"].mean()
        for name, ago in (("The week before", 1), ("Last week", 0))
    }
    shares["Forecast"] = forecast.groupby("area", observed=False)["probability"].mean()
    return pd.DataFrame(shares).sort_values("Forecast", ascending=False, kind="stable")
