"""What a team takes from forecasts: where the trouble gathers, and how earlier ones did."""

import numpy as np
import pandas as pd

from casebook.cases.scotty import backtest
from casebook.read.spellings import name_key

WORST_SHARE, MOST_HOURS_SHARE = 1 / 3, 0.2
USUAL_DAYS = 28
FORECAST_COLUMNS = ["probability", "flagged", "expected_unserved", "expected_requests"]


def with_closed_hours(issued: pd.DataFrame, ahead: pd.DataFrame) -> pd.DataFrame:
    """A row for every hour ahead. Closed ones get zeros, and are not flagged."""
    added = issued.columns.difference(ahead.columns)
    forecast = ahead.merge(issued[["area", "time", *added]], "left")
    numbers = issued[added].select_dtypes(["number", "bool"])
    return forecast.fillna(dict.fromkeys(numbers, 0)).astype(numbers.dtypes)


def stretches(
    forecast: pd.DataFrame, history: pd.DataFrame, weight: str, most: int = 8
) -> pd.DataFrame:
    """Runs of hours, in one area and day, among the worst that hold a third of `weight`.

    They are ranked by their sum of it, as `total`. `usual_requests` and `usual_share` describe
    the same hours of the last four weeks; `change` is the area's last week against those.
    """
    ranked = forecast[weight].sort_values(ascending=False).to_numpy()
    enough = ranked.cumsum().searchsorted(WORST_SHARE * ranked.sum())
    bar = ranked[: min(enough, int(MOST_HOURS_SHARE * len(ranked))) + 1].min(
        initial=np.inf
    )
    is_bad = (forecast[weight] >= bar) & (forecast[weight] > 0)
    slot = forecast[["area", "day"]].assign(is_bad=is_bad)
    run = ((slot != slot.shift()).any(axis=1) | (forecast["hour"].diff() > 1)).cumsum()

    age = (history["day"].max() - history["day"]).dt.days
    recent, counted = history[age < USUAL_DAYS], ["requests", "unserved"]
    by_slot = recent.groupby(["area", "weekday", "hour"], observed=True)[counted].mean()
    hours = forecast[is_bad].join(by_slot, on=["area", "weekday", "hour"])
    runs = hours.groupby(run[is_bad]).agg(
        area=("area", "first"),
        day=("day", "first"),
        start=("hour", "first"),
        end=("hour", "last"),
        hours=("hour", "size"),
        total=(weight, "sum"),
        risk=("probability", "mean"),
        usual_requests=("requests", "sum"),
        usual_unserved=("unserved", "sum"),
    )
    runs = runs.sort_values("total", ascending=False, kind="stable").head(most)
    by_area = recent.groupby("area", observed=False)["unserved"]
    last_week = recent[age[age < USUAL_DAYS] < 7].groupby("area", observed=False)[
        "unserved"
    ]
    lost, due = last_week.sum(), by_area.mean() * last_week.size()
    # Or it may be luck.
    change = (lost / due - 1).where((lost - due).abs() > 3 * due**0.5)
    day_format = "%A" if forecast["day"].nunique() <= 7 else "%a %d %b"
    names = [
        f"{run.day:{day_format}} {run.start:02}:00–{run.end + 1:02}:00, {run.area}"
        for run in runs.itertuples()
    ]
    return runs.assign(
        usual_share=runs["usual_unserved"] / runs["usual_requests"].replace(0, np.nan),
        change=change[runs["area"]].to_numpy(),
    ).set_axis(pd.Index(names, name="Stretch"))


def week_on_week(history: pd.DataFrame, forecast: pd.DataFrame) -> pd.DataFrame:
    """Each area's share of insufficient hours in the last two weeks, and in the forecast."""
    weeks_ago = ((forecast["day"].min() - history["day"]).dt.days - 1) // 7
    shares = {
        name: history[weeks_ago == ago].groupby("area", observed=False)["short"].mean()
        for name, ago in (("The week before", 1), ("Last week", 0))
    }
    ahead = forecast[forecast["open"]].groupby("area", observed=False)["probability"]
    table = pd.DataFrame(shares | {"Forecast": ahead.mean()}).dropna(subset="Forecast")
    return table.sort_values("Forecast", ascending=False, kind="stable")


def in_the_event(
    forecast: pd.DataFrame, known: pd.DataFrame
) -> dict[str, object] | None:
    """A forecast's dates and scores, on those of its hours whose outcome is known."""
    known = known[known["time"].between(forecast["time"].min(), forecast["time"].max())]
    sent = forecast.filter(["area", "time", *FORECAST_COLUMNS])
    outcomes = known.filter(["area", "time", "short", "unserved", "requests"])
    marked = pd.merge(_by_area_key(sent), _by_area_key(outcomes))
    if marked.empty:
        return None
    facts = {
        "hours": len(marked),
        "first_day": str(forecast["time"].min().date()),
        "last_day": str(forecast["time"].max().date()),
    }
    if "probability" not in marked:
        totals = {
            name: marked[name].sum() for name in ("expected_requests", "requests")
        }
        return (
            backtest.errors(marked["expected_requests"], marked["requests"])
            | facts
            | totals
        )
    if "expected_unserved" in marked:
        facts["expected_unserved"] = marked["expected_unserved"].sum()
        facts["unserved"] = marked["unserved"].sum()
    return backtest.scores(marked) | facts


def _by_area_key(hours: pd.DataFrame) -> pd.DataFrame:
    return hours.assign(area=hours["area"].astype("category").map(name_key).astype(str))
