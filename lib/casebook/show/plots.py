"""Figures that any case can use."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from casebook.show.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    bars,
    canvas,
    emit,
    percent,
    short,
)
from casebook.show.prose import number
from casebook.show.tables import round_parts

MOST_BARS = 20
MOST_ANNOTATED = 14


def bar_chart(
    values: pd.Series,
    title: str,
    unit: str,
    caption: str,
    style: str = ",.0f",
    colours: Any = BLUE,
) -> None:
    if len(values) > MOST_BARS:
        caption += f" The first {MOST_BARS} of {len(values):,}."
    values = values.head(MOST_BARS)
    figure, axes = canvas(1.1 + 0.27 * len(values))
    bars(axes, values.index, values, style, colours)
    axes.set_xlabel(unit)
    described = "; ".join(
        f"{label}: {value:{style}}" for label, value in values.items()
    )
    emit(figure, title, caption, f"{unit}. {described}.")


def training_curves(history: Any, title: str) -> None:
    """Loss and accuracy by epoch, from the `History` that `fit` returns, or several in turn."""
    parts = history if isinstance(history, list) else [history]
    curves = pd.concat([pd.DataFrame(part.history, part.epoch) for part in parts])
    measures = [name for name in ("loss", "accuracy") if name in curves]
    figure, panels = canvas(2.9, 1, len(measures), squeeze=False)
    epochs = curves.index + 1
    for axes, measure in zip(panels[0], measures):
        for prefix, label, colour in (
            ("", "Training", BLUE),
            ("val_", "Validation", ORANGE),
        ):
            if prefix + measure in curves:
                marker = "o" if len(epochs) < 20 else ""
                axes.plot(
                    epochs,
                    curves[prefix + measure],
                    marker=marker,
                    ms=3.5,
                    color=colour,
                    label=label,
                    lw=1.4,
                )
        axes.set(xlabel="Epoch", ylabel=measure.capitalize())
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        if measure == "accuracy":
            percent(axes.yaxis)
    panels[0, 0].legend()
    ends = ", ".join(
        f"{name.replace('val_', 'validation ')} {values.iloc[-1]:.3f}"
        for name, values in curves.items()
    )
    caption = (
        "Loss is the error that training reduces. "
        "An epoch is one pass over the training rows."
    )
    emit(figure, title, caption, f"After epoch {epochs[-1]}: {ends}.")


def matrix(
    axes: Axes, shades: pd.DataFrame, texts: np.ndarray, **colouring: Any
) -> Any:
    """A labelled heat map, with its values written in while they fit."""
    rows, columns = shades.shape
    mesh = axes.pcolormesh(
        shades.to_numpy(),
        edgecolor="white",
        lw=0.8 * (rows < 30),
        rasterized=rows >= 30,
        **colouring,
    )
    step = -(-rows // 25)
    labels = short(shades.columns[::step], 26)
    slant: dict[str, Any] = (
        {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
        if max(map(len, labels)) * len(labels) * len(axes.figure.axes) > 54
        else {}
    )
    axes.set_xticks(np.arange(0, columns, step) + 0.5, labels, **slant)
    axes.set_yticks(np.arange(0, rows, step) + 0.5, short(shades.index[::step], 26))
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if rows <= MOST_ANNOTATED:
        is_dark = (
            mesh.to_rgba(shades.fillna(0).to_numpy())[..., :3] @ [0.3, 0.59, 0.11] < 0.5
        )
        for (row, column), text in np.ndenumerate(texts):
            if text:
                colour = "white" if is_dark[row, column] else INK
                axes.text(
                    column + 0.5,
                    row + 0.5,
                    text,
                    ha="center",
                    va="center",
                    color=colour,
                    size=9 if rows * len(axes.figure.axes) < 11 else 7,
                    in_layout=False,
                )
    return mesh


def confusion_matrices(
    tables: Mapping[str, pd.DataFrame], title: str, caption: str = ""
) -> None:
    """Tables from `scores.confusion`, side by side, shaded by the share of each true class."""
    first = next(iter(tables.values()))
    if not first.any(axis=None):
        return
    longest = max(map(len, short(first.index, 26)))
    height = min(6.4, 1.9 + 0.33 * len(first) + 0.045 * longest * (len(first) > 2))
    figure, panels = canvas(height, 1, len(tables), squeeze=False)
    summaries = []
    for axes, (name, table) in zip(panels[0], tables.items()):
        texts = table.apply(round_parts, axis=1).map(
            lambda count: f"{count:,.0f}" if count or len(first) == 2 else ""
        )
        matrix(
            axes,
            table.div(table.sum(axis=1).clip(lower=1), axis=0),
            texts.to_numpy(),
            cmap="Blues",
            vmin=0,
            vmax=1,
        )
        right = np.trace(table) / table.to_numpy().sum()
        summaries.append(
            f"{name}: {number(right, '.2%' if right > 0.97 else '.1%')} right"
        )
        axes.set(title=summaries[-1], xlabel="Predicted class")
        if axes is panels[0, 0]:
            axes.set_ylabel("True class")
        else:
            axes.set_yticks([])
    reading = (
        "Right answers lie on the diagonal. Shading is the share of each true class."
    )
    emit(
        figure,
        title,
        f"{caption} {reading}".strip(),
        f"Confusion matrix. {'; '.join(summaries)}.",
    )


def probability_curves(truth: np.ndarray, risk: np.ndarray, positive: str) -> None:
    """Reliability, ROC, and precision against recall. Nothing, unless both outcomes occur."""
    from sklearn.calibration import calibration_curve
    from sklearn.metrics import auc, precision_recall_curve, roc_curve

    if len(np.unique(truth)) < 2:
        return
    figure, (reliability, roc, precise) = canvas(2.9, 1, 3)
    happened, promised = calibration_curve(truth, risk, n_bins=10, strategy="quantile")
    reliability.plot(promised, happened, marker="o", ms=4)
    share = f"Share {short([positive], 14)[0]}"
    reliability.set(title="Reliability", xlabel="Predicted chance", ylabel=share)
    false_alarms, recall, _ = roc_curve(truth, risk)
    area = auc(false_alarms, recall)
    roc.plot(false_alarms, recall)
    roc.set(title=f"ROC, AUC {area:.2f}", xlabel="False alarm rate", ylabel="Recall")
    precision, recall, _ = precision_recall_curve(truth, risk)
    precise.plot(recall[:-1], precision[:-1])
    precise.set(title="Precision and recall", xlabel="Recall", ylabel="Precision")
    guessing = {reliability: [0, 1], roc: [0, 1], precise: [truth.mean(), truth.mean()]}
    for axes, line in guessing.items():
        axes.plot([0, 1], line, color=GREY, ls="--", lw=1, zorder=0)
        axes.set(xlim=(0, 1), ylim=(0, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        percent(axes.xaxis, axes.yaxis)
    caption = (
        "Reliability: on the dashed line, a chance of 70% comes true 70% of the time. In the "
        "other two the dashed line is guessing, and higher is better. AUC is the share of "
        "the square under the curve."
    )
    emit(figure, "Can the probabilities be trusted?", caption, f"AUC is {area:.2f}.")


def comparison(
    scores: pd.DataFrame,
    chosen: str | None,
    title: str,
    unit: str,
    caption: str,
    style: str = ".1%",
) -> None:
    """A dot and an interval for each row of a frame with `score`, `low` and `high`."""
    figure, axes = canvas(1.2 + 0.33 * len(scores))
    rows = np.arange(len(scores))
    colours = [BLUE if name == chosen else GREY for name in scores.index]
    axes.hlines(rows, scores["low"], scores["high"], colours, lw=2.5)
    axes.scatter(
        scores["score"], rows, 45, [INK if c == GREY else c for c in colours], zorder=3
    )
    axes.set_yticks(rows, short(scores.index, 40))
    axes.set(xlabel=unit, ylim=(len(rows) - 0.4, -0.6))
    axes.secondary_yaxis("right").set_yticks(
        rows, [format(score, style) for score in scores["score"]]
    )
    axes.child_axes[0].tick_params(length=0)
    axes.child_axes[0].spines[:].set_visible(False)
    axes.grid(axis="x", color="#eceef1")
    axes.set_axisbelow(True)
    if style.endswith("%"):
        percent(axes.xaxis)
    described = "; ".join(
        f"{name}: {score:{style}}" for name, score in scores["score"].items()
    )
    emit(figure, title, caption, f"{unit}. {described}.")
