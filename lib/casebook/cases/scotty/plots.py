"""Figures about area-hours and forecasts of them."""

import calendar
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import auc, precision_recall_curve, roc_curve

from casebook.show import canvas as c

MOST_PANELS, MOST_LINES, MOST_ROWS = 4, 6, 25
RISK_COLOURS = "Oranges"


@dataclass(frozen=True)
class Charts:
    """Every title carries `label`, so that simulated data says so wherever it shows."""

    area: str = "area"
    label: str = ""

    def titled(self, title: str) -> str:
        return f"{title} ({self.label})" if self.label else title

    def _emit(self, figure: Figure, title: str, caption: str, alt: str = "") -> None:
        c.emit(figure, self.titled(title), caption, alt)

    def factors(self, hours: pd.DataFrame) -> None:
        figure, panels = c.canvas(4.8, 2, 2)
        by_area = hours.groupby("area", observed=True)["short"].mean().nlargest(8)
        c.bars(panels[0, 0], c.short(by_area.index, 18), by_area, ".0%", c.RED)
        several = hours["area"].nunique() > len(by_area)
        panels[0, 0].set(
            title=f"By {self.area}{', the highest' * several}",
            xlabel="Insufficient hours",
        )
        groups = {
            "Hour": hours["hour"],
            "Weekday": hours["weekday"],
            "Day of month": hours["day"].dt.day,
        }
        for axes, (name, group) in zip(panels.flat[1:], groups.items()):
            rates = hours["short"].groupby(group).mean()
            axes.bar(rates.index, rates, color=c.RED)
            axes.set(
                title=f"By {name.lower()}", xlabel=name, ylabel="Insufficient hours"
            )
            c.percent(axes.yaxis)
        panels[0, 1].set_xticks(range(0, 24, 6))
        panels[1, 0].set_xticks(range(7), [day[:2] for day in calendar.day_abbr])
        caption = (
            "The share of known hours that were insufficient, by each of four factors."
        )
        self._emit(figure, "When and where coverage ran short", caption)

    def patterns(self, hours: pd.DataFrame) -> None:
        """The daily curve and the weekly level of the areas with most shortages."""
        areas = sorted(
            hours.groupby("area", observed=True)["short"]
            .sum()
            .nlargest(MOST_LINES)
            .index
        )
        figure, (daily, weekly) = c.canvas(3.4, 1, 2, sharey=True)
        for area in areas:
            own = hours[hours["area"] == area]
            daily.plot(own.groupby("hour")["short"].mean())
            week_end = own["day"] + (hours["day"].max() - own["day"]) % pd.Timedelta(
                days=7
            )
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
        some = f" The {len(areas)} with the most shortages." * (
            hours["area"].nunique() > len(areas)
        )
        caption = f"Left: each {self.area}'s average day. Right: its level, week by week.{some}"
        self._emit(figure, "The daily curve and the weekly level", caption)

    def histogram(self, forecasts: pd.DataFrame, threshold: float, title: str) -> None:
        figure, axes = c.canvas(2.8)
        groups = [
            forecasts["probability"][forecasts["short"] == kind]
            for kind in (False, True)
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
        self._emit(figure, title, caption)

    def quality(self, forecasts: pd.DataFrame) -> None:
        short, risk = forecasts["short"], forecasts["probability"]
        figure, (reliability, roc, precise) = c.canvas(2.9, 1, 3)
        happened, promised = calibration_curve(
            short, risk, n_bins=10, strategy="quantile"
        )
        reliability.plot(promised, happened, marker="o", ms=4)
        reliability.set(
            title="Reliability", xlabel="Predicted risk", ylabel="Share insufficient"
        )
        false_alarms, recall, _ = roc_curve(short, risk)
        roc.plot(false_alarms, recall)
        area_under = auc(false_alarms, recall)
        roc.set(
            title=f"ROC, AUC {area_under:.2f}",
            xlabel="False alarm rate",
            ylabel="Recall",
        )
        precision, recall, _ = precision_recall_curve(short, risk)
        precise.plot(recall[:-1], precision[:-1])
        precise.set(title="Precision and recall", xlabel="Recall", ylabel="Precision")
        for axes, reference in (
            (reliability, [0, 1]),
            (roc, [0, 1]),
            (precise, [short.mean()] * 2),
        ):
            axes.plot([0, 1], reference, color=c.GREY, ls="--", lw=1, zorder=0)
            axes.set(
                xlim=(0, 1), ylim=(0, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1]
            )
            c.percent(axes.xaxis, axes.yaxis)
        caption = (
            "Left: on the dashed line, a risk of 70% comes true 70% of the time. Middle and right: "
            "the dashed line is guessing, and higher is better. AUC is the share of the "
            "square under the curve."
        )
        self._emit(
            figure,
            "Can the probabilities be trusted?",
            caption,
            f"AUC is {area_under:.2f}. {caption}",
        )

    def trade_off(
        self, rates: pd.DataFrame, threshold: float, targets: Mapping[str, float]
    ) -> None:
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
        self._emit(figure, "What the threshold trades", caption)

    def risk_map(self, forecast: pd.DataFrame) -> None:
        by_area = forecast.groupby("area", observed=True)["probability"].mean()
        caption = "Darker is riskier."
        if (
            len(by_area) <= MOST_PANELS
            and len(by_area) * forecast["day"].nunique() <= 42
        ):
            figure, mesh = self._days_by_hours(forecast)
            caption += " A dot marks an hour that is flagged as insufficient."
        else:
            figure, mesh = self._areas_by_time(
                forecast, list(by_area.nlargest(MOST_ROWS).index)
            )
            which = "riskiest" if by_area.nunique() > 1 else "first"
            caption += f" The {MOST_ROWS} {which} of {len(by_area):,}." * (
                len(by_area) > MOST_ROWS
            )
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
        title = f"Risk by {self.area} and hour"
        self._emit(
            figure,
            title,
            f"{caption} Times are {forecast['time'].dt.tz}.",
            f"Heat map. Average risk: {means}.",
        )

    def _days_by_hours(self, forecast: pd.DataFrame) -> tuple[Figure, Any]:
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
            risk = own.pivot_table("probability", "day", "hour").reindex(
                columns=range(24)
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

    def _areas_by_time(
        self, forecast: pd.DataFrame, areas: list[str]
    ) -> tuple[Figure, Any]:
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


def _date_axis(axes: Axes, days: pd.Series) -> None:
    axes.set_xlim(days.min() - pd.Timedelta(days=2), days.max() + pd.Timedelta(days=3))
    locator = AutoDateLocator(minticks=2, maxticks=6)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
