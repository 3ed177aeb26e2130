"""Figures about area-hours and forecasts of them."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, DateFormatter

from casebook.show import canvas as c
from casebook.show import maps
from casebook.show.prose import plural

MOST_PANELS, MOST_LINES = 4, 6
MOST_DEMAND_PANELS = 3
MOST_CELLS = 50_000  # of the map, which keeps a report under 3 MB


def patterns(hours: pd.DataFrame, noun: str) -> None:
    """The daily curve and the weekly level of the areas with most shortages."""
    areas = sorted(
        hours.groupby("area", observed=True)["short"].sum().nlargest(MOST_LINES).index
    )
    figure, (daily, weekly) = c.canvas(3.4, 1, 2, sharey=True)
    for area in areas:
        own = hours[hours["area"] == area]
        daily.plot(
            own.groupby("hour")["short"].mean().reindex(range(24)), marker=".", ms=3
        )
        week_end = own["day"] + (hours["day"].max() - own["day"]) % pd.Timedelta(days=7)
        weekly.plot(own["short"].groupby(week_end).mean(), marker="o", ms=3)
    daily.set(
        xlabel="Hour",
        ylabel="Insufficient hours",
        xticks=range(0, 24, 6),
        ylim=(-0.02, 1.02),
    )
    weekly.set(xlabel="Week ending")
    _date_axis(weekly, hours["day"])
    c.percent(daily.yaxis)
    c.legend_below(figure, daily.lines, areas, 3)
    caption = f"Left: each {noun}'s average day. Right: its level, week by week."
    if hours["area"].nunique() > len(areas):
        caption += f" The {len(areas)} with the most shortages."
    c.emit(figure, "The daily curve and the weekly level", caption)


def histogram(forecasts: pd.DataFrame, threshold: float, title: str) -> None:
    """The risks given to hours that were short, and to those that were not."""
    if forecasts.empty:
        return
    figure, axes = c.canvas(2.8)
    groups = [
        forecasts["probability"][forecasts["short"] == kind] for kind in (False, True)
    ]
    axes.hist(
        groups,
        np.linspace(0, 1, 21),
        color=[c.BLUE, c.RED],
        label=["Was sufficient", "Was insufficient"],
    )
    axes.axvline(
        threshold, color=c.INK, ls="--", lw=1, label=f"Threshold, {threshold:.0%}"
    )
    axes.set(xlabel="Predicted risk", ylabel="Hours", xlim=(0, 1))
    c.percent(axes.xaxis)
    c.legend_below(figure, *axes.get_legend_handles_labels())
    caption = (
        "The line is the threshold for the days ahead. Where the colours overlap, errors "
        "are unavoidable."
    )
    c.emit(figure, title, caption)


def trade_off(
    rates: pd.DataFrame, threshold: float, targets: Mapping[str, float]
) -> None:
    """Each rate against the threshold."""
    if rates.isna().all(axis=None):
        return
    figure, axes = c.canvas(3.3)
    lines = [axes.plot(rates[name])[0] for name in targets]
    for line, (name, target) in zip(lines, targets.items()):
        axes.plot(
            rates[name].where(rates[name] >= target),
            color=line.get_color(),
            lw=5,
            alpha=0.35,
        )
    lines.append(axes.axvline(threshold, color=c.INK, ls="--", lw=1))
    axes.set(xlabel="Threshold", ylabel="Score", xlim=(0, 1), ylim=(0, 1.02))
    c.percent(axes.xaxis, axes.yaxis)
    c.legend_below(figure, lines, [*map(str.capitalize, targets), "In use"], 5)
    caption = (
        "Each score at each fixed threshold, in hindsight. A line is thick where it "
        "meets its target."
    )
    c.emit(figure, "What the threshold trades", caption)


def risk_map(forecast: pd.DataFrame, noun: str) -> None:
    """The forecast as a heat map: of the unserved where there are counts, and else of the risk."""
    has_counts = "expected_unserved" in forecast
    weight = "expected_unserved" if has_counts else "probability"
    top = max(forecast[weight].max(), 1e-9) if has_counts else 1
    totals = forecast.groupby("area", observed=True)[weight].sum()
    areas = totals.sort_values(ascending=False, kind="stable").index
    days = pd.DatetimeIndex(forecast["day"].unique())
    areas = areas[: MOST_CELLS // (24 * len(days))]

    hours = forecast[forecast["open"] & forecast["area"].isin(areas)]
    # Or small areas would be blank.
    fill = (hours[weight] / top) ** (0.5 if has_counts else 1)
    columns = [
        (fill * len(maps.SHADES)).clip(upper=len(maps.SHADES) - 1).astype(int),
        hours["flagged"].astype(int),
        (100 * hours["probability"]).round().clip(1, 99).astype(int),
    ]
    readout, brief = "a {0}% risk of running short.", "Risk {0}%"
    if has_counts:
        columns += [
            hours[f"expected_{name}"].round(1) for name in ("requests", "unserved")
        ]
        columns += [
            np.ceil(hours["unserved_low"] - 1e-9).astype(int),
            hours["unserved_high"].astype(int),
        ]
        readout += " Expect {1} in all, with {2} unserved (80% range {3} to {4})."
        brief += ", {2} of {1} unserved"
    panels: dict[str, list[maps.Cell]] = {
        area: [None] * (24 * len(days)) for area in areas
    }
    places = 24 * days.get_indexer(hours["day"]) + hours["hour"]
    for area, place, *cell in zip(
        hours["area"], places, *map(pd.Series.tolist, columns)
    ):
        panels[area][place] = cell

    shown = max(1, min(MOST_PANELS, 28 // len(days)))
    caption = f"A dot marks a flagged hour. Times are {forecast['time'].dt.tz}."
    if not forecast["open"].all():
        caption += " Blank hours are closed."
    if len(totals) > shown:
        caption += (
            f" Shown: {shown} of {len(totals):,} {plural(noun)}; forecast.csv has all."
        )
    maps.week_map(
        maps.WeekMap(
            [f"{day:%a} {day.day}" for day in days], panels, readout, brief, noun
        ),
        shown,
        f"{'Expected unserved' if has_counts else 'Risk'} by {noun} and hour",
        ("0", f"{top:,.1f} unserved" if has_counts else "100% risk"),
        caption,
    )


def daily_totals(
    history: pd.DataFrame, forecasts: pd.DataFrame, column: str, label: str
) -> None:
    """Each day's total of a count in the last weeks, with what was and is forecast."""
    expected = forecasts.groupby("day")[f"expected_{column}"].sum()
    first = min(expected.index.min(), history["day"].max() - pd.Timedelta(days=27))
    actual = history[history["day"] >= first].groupby("day")[column].sum()
    figure, axes = c.canvas(2.8)
    axes.bar(actual.index, actual, color=c.GREY, label="What happened")
    axes.plot(expected.asfreq("D"), color=c.RED, marker="o", ms=3, label="Forecast")
    axes.set(xlabel="Day", ylabel=label)
    _date_axis(axes, pd.Series(actual.index.union(expected.index)))
    c.legend_below(figure, *axes.get_legend_handles_labels())
    caption = (
        "Each week was forecast before it began. The line runs on into the days ahead."
    )
    c.emit(figure, f"{label}, day by day", caption)


def days_ahead(
    history: pd.DataFrame, forecast: pd.DataFrame, noun: str, area_noun: str
) -> None:
    """The last week as it was, and the forecast with its range, for the busiest areas."""
    areas, caption = _busiest(forecast, area_noun)
    last_week = history[history["day"] >= forecast["day"].min() - pd.Timedelta(weeks=1)]
    step = "h" if forecast["hour"].any() else "D"
    figure, panels = c.canvas(
        1.6 + 1.7 * len(areas), len(areas), sharex=True, squeeze=False
    )
    for area, axes in zip(areas, panels.flat):
        past, ahead = (
            _by_wall_clock(f[f["area"] == area], step) for f in (last_week, forecast)
        )
        axes.plot(past["requests"], color=c.INK, lw=1, label="Last week")
        axes.plot(ahead["expected_requests"], color=c.BLUE, lw=1.3, label="Forecast")
        ends = (ahead["requests_low"], ahead["requests_high"])
        axes.fill_between(
            ahead.index, *ends, color=c.BLUE, alpha=0.2, lw=0, label="80% range"
        )
        axes.set(ylabel=plural(noun).capitalize(), ylim=(0, None), xmargin=0)
        if forecast["area"].nunique() > 1:
            axes.set_title(c.short([area])[0])
    days = pd.date_range(
        forecast["day"].min() - pd.Timedelta(weeks=1), forecast["day"].max()
    )
    axes.set_xticks(days[:: math.ceil(len(days) / 7)])
    axes.xaxis.set_major_formatter(DateFormatter("%a %d"))
    axes.set(xlabel="Day")
    c.legend_below(figure, *axes.get_legend_handles_labels())
    period = "hour" if step == "h" else "day"
    c.emit(
        figure,
        "Last week, and the days ahead",
        f"{plural(noun).capitalize()} in each {period}.{caption}",
    )


def roster(forecast: pd.DataFrame, area_noun: str) -> None:
    """The staff for each hour of the first week ahead, for the busiest areas."""
    first_week = forecast[
        forecast["day"] < forecast["day"].min() + pd.Timedelta(weeks=1)
    ]
    areas, caption = _busiest(first_week, area_noun)
    figure, panels = c.canvas(1 + 2.3 * len(areas), len(areas), squeeze=False)
    for area, axes in zip(areas, panels.flat):
        own = first_week[first_week["area"] == area]
        staff = own.pivot_table("staff", "day", "hour", "max")
        staff.index = staff.index.strftime("%a %d")
        sns.heatmap(
            staff,
            mask=staff == 0,
            vmin=0,
            vmax=max(staff.max(axis=None), 1),
            cmap="Blues",
            annot=True,
            fmt=".0f",
            annot_kws={"size": 9 if staff.max(axis=None) < 100 else 7},
            lw=0.5,
            cbar=False,
            xticklabels=2,
            ax=axes,
        )
        axes.set(xlabel="Hour", ylabel="")
        axes.tick_params(length=0, rotation=0)
        if forecast["area"].nunique() > 1:
            axes.set_title(c.short([area])[0])
    c.emit(
        figure,
        "The roster",
        f"People needed in each hour. A blank hour needs nobody.{caption}",
    )


def _busiest(forecast: pd.DataFrame, noun: str) -> tuple[list[str], str]:
    """The areas to draw, and a sentence for the caption if that is not all of them."""
    totals = forecast.groupby("area", observed=True)["expected_requests"].sum()
    areas = list(totals.nlargest(MOST_DEMAND_PANELS).index)
    if len(totals) == len(areas):
        return areas, ""
    return (
        areas,
        f" Shown: {len(areas)} of {len(totals):,} {plural(noun)}; forecast.csv has all.",
    )


def _by_wall_clock(hours: pd.DataFrame, step: str) -> pd.DataFrame:
    """One area's numbers, with a break in the line wherever an hour is missing."""
    wall = hours["day"] + pd.to_timedelta(hours["hour"], "h")
    return hours.select_dtypes("number").groupby(wall).mean().asfreq(step)


def _date_axis(axes: Axes, days: pd.Series) -> None:
    axes.set_xlim(days.min() - pd.Timedelta(days=2), days.max() + pd.Timedelta(days=3))
    locator = AutoDateLocator(minticks=2, maxticks=6)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
