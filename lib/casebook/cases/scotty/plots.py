"""Figures about area-hours and forecasts of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from casebook.show import canvas as c
from casebook.show.prose import plural

MOST_PANELS, MOST_LINES, MOST_ROWS = 4, 6, 25
RISK_COLOURS = "Oranges"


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
        "Hours at or right of the line are flagged. Where the colours overlap, errors "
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
    """The forecast as a heat map. Closed hours are blank."""
    forecast = forecast.assign(
        probability=forecast["probability"].where(forecast["open"])
    )
    by_area = forecast.groupby("area", observed=True)["probability"].mean()
    caption = "Darker is riskier."
    if not forecast["open"].all():
        caption += " Blank hours are closed."
    if len(by_area) <= MOST_PANELS and len(by_area) * forecast["day"].nunique() <= 42:
        figure, mesh = _days_by_hours(forecast)
        caption += " A dot marks an hour that is flagged as insufficient."
    else:
        figure, mesh = _areas_by_time(forecast, list(by_area.nlargest(MOST_ROWS).index))
        if len(by_area) > MOST_ROWS:
            which = "riskiest" if by_area.nunique() > 1 else "first"
            caption += f" The {MOST_ROWS} {which} of {len(by_area):,}."
    bar = figure.colorbar(
        mesh,
        ax=figure.axes,
        label="Risk of insufficient coverage",
        aspect=35,
        pad=0.02,
        shrink=0.8,
    )
    bar.outline.set_visible(False)
    c.percent(bar.ax.yaxis)
    means = "; ".join(
        f"{area}: {risk:.0%}" for area, risk in by_area.nlargest(5).items()
    )
    title = f"Risk by {noun} and hour"
    c.emit(
        figure,
        title,
        f"{caption} Times are {forecast['time'].dt.tz}.",
        f"Heat map. Average risk: {means}.",
    )


def _days_by_hours(forecast: pd.DataFrame) -> tuple[Figure, Any]:
    groups, days = (
        forecast.groupby("area", observed=True),
        forecast["day"].nunique(),
    )
    figure, panels = c.canvas(
        max(3, 0.9 + len(groups) * (0.35 + 0.19 * days)),
        len(groups),
        squeeze=False,
        sharex=True,
    )
    for axes, (area, own) in zip(panels[:, 0], groups):
        risk = (
            own.groupby(["day", "hour"])["probability"]
            .mean()
            .unstack()
            .reindex(columns=range(24))
        )
        mesh = axes.pcolormesh(
            risk, cmap=RISK_COLOURS, vmin=0, vmax=1, edgecolor="white", lw=0.6
        )
        flagged = own[own["flagged"]]
        colours = np.where(flagged["probability"] > 0.6, "white", c.INK)
        axes.scatter(
            flagged["hour"] + 0.5,
            risk.index.get_indexer(flagged["day"]) + 0.5,
            7,
            colours,
            lw=0,
        )
        axes.set_yticks(
            np.arange(days) + 0.5,
            [f"{day:%a} {day.day}" for day in risk.index],
            size=9,
        )
        axes.set_title(c.short([area], 60)[0], fontweight="bold", pad=3)
        axes.set_ylim(days, 0)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    axes.set_xticks(range(0, 25, 3), [f"{hour:02}:00" for hour in range(0, 25, 3)])
    axes.set_xlabel("Time of day")
    return figure, mesh


def _areas_by_time(forecast: pd.DataFrame, areas: list[str]) -> tuple[Figure, Any]:
    risk = forecast[forecast["area"].isin(areas)].pivot(
        index="area", columns="time", values="probability"
    )
    figure, axes = c.canvas(max(3, 1.3 + 0.19 * len(areas)))
    mesh = axes.imshow(
        risk.loc[areas],
        cmap=RISK_COLOURS,
        vmin=0,
        vmax=1,
        aspect="auto",
        interpolation="nearest",
    )
    _, starts = np.unique(risk.columns.date, return_index=True)
    starts = starts[:: -(-len(starts) // 7)]
    axes.set_xticks(
        starts - 0.5,
        [f"{day:%a} {day.day}" for day in risk.columns[starts]],
        ha="left",
    )
    axes.set_yticks(range(len(areas)), c.short(areas), size=9)
    axes.set_xlabel("Day, from midnight")
    return figure, mesh


def daily_unserved(history: pd.DataFrame, forecasts: pd.DataFrame, noun: str) -> None:
    """Each day's unserved in the last weeks, with what was and is forecast."""
    expected = forecasts.groupby("day")["expected_unserved"].sum()
    first = min(expected.index.min(), history["day"].max() - pd.Timedelta(days=27))
    actual = history[history["day"] >= first].groupby("day")["unserved"].sum()
    figure, axes = c.canvas(2.8)
    axes.bar(actual.index, actual, color=c.GREY, label="What happened")
    axes.plot(expected.asfreq("D"), color=c.RED, marker="o", ms=3, label="Forecast")
    axes.set(xlabel="Day", ylabel=f"Unserved {plural(noun)}")
    _date_axis(axes, pd.Series(actual.index.union(expected.index)))
    c.legend_below(figure, *axes.get_legend_handles_labels())
    caption = (
        "Each week was forecast before it began. The line runs on into the days ahead."
    )
    c.emit(figure, f"Unserved {plural(noun)}, day by day", caption)


def _date_axis(axes: Axes, days: pd.Series) -> None:
    axes.set_xlim(days.min() - pd.Timedelta(days=2), days.max() + pd.Timedelta(days=3))
    locator = AutoDateLocator(minticks=2, maxticks=6)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
