"""Figures about a table's features."""

import numpy as np
import pandas as pd
import seaborn as sns

from casebook.show import canvas as c
from casebook.show.prose import shortened

MOST_PAIRED, MOST_POINTS = 9, 600
MOST_CORRELATED = 12


def class_colours(classes: list[str]) -> list[str]:
    """A class keeps its colour throughout. Past the palette's end, classes share grey."""
    return (c.PALETTE + [c.GREY] * len(classes))[: len(classes)]


def pair_plot(features: pd.DataFrame, labels: np.ndarray, classes: list[str]) -> None:
    """All panels are drawn in one set of axes, which takes a twentieth of the time of 81."""
    rows = np.random.default_rng(0).permutation(len(features))[:MOST_POINTS]
    shown = features.iloc[rows, :MOST_PAIRED]
    unit = (
        0.07 + 0.86 * (shown - shown.min()) / (shown.max() - shown.min()).replace(0, 1)
    ).to_numpy()
    labels, size, colours = labels[rows], shown.shape[1], class_colours(classes)
    figure, axes = c.canvas(7.2)
    below, across = np.tril_indices(size, -1)
    handles = []
    for label in np.argsort(
        -np.bincount(labels, minlength=len(classes)), kind="stable"
    ):
        own = unit[labels == label]
        x, y = (across + own[:, across]).ravel(), (below + 1 - own[:, below]).ravel()
        axes.plot(
            x,
            y,
            "o",
            ms=18 / size,
            mew=0,
            alpha=0.8,
            color=colours[label],
            rasterized=True,
        )
        # A row for each class.
        strip = np.arange(size) + 0.12 + 0.76 * label / (len(classes) - 1)
        x, y = (np.arange(size) + own).ravel(), np.tile(strip, len(own))
        axes.plot(
            x, y, "|", ms=28 / size, mew=0.6, color=colours[label], rasterized=True
        )
    for colour in colours[: len(c.PALETTE)]:
        handles += axes.plot([], [], "o", color=colour)
    edges = np.arange(size + 1)
    axes.hlines(edges, 0, np.minimum(edges + 1, size), "#dde1e6", lw=0.8)
    axes.vlines(edges, np.maximum(edges - 1, 0), size, "#dde1e6", lw=0.8)
    names = c.short(shown.columns, 20)
    slant = (
        {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
        if len("".join(names)) > 45
        else {}
    )
    axes.set_xticks(edges[:-1] + 0.5, names, **slant)
    axes.set_yticks(edges[:-1] + 0.5, names)
    axes.set(xlim=(-0.01, size + 0.01), ylim=(size + 0.01, -0.01))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    c.legend_below(figure, handles, classes[: len(handles)], 3)
    caption = (
        "Each panel runs from a feature's lowest value to its highest. The diagonal has a "
        "row for each class."
    )
    if features.shape[1] > size:
        caption += f" The first {size} of {features.shape[1]} numeric features."
    if len(features) > len(rows):
        caption += f" A random {len(rows):,} rows."
    c.emit(figure, "Every pair of features, by class", caption)


def correlations(features: pd.DataFrame) -> None:
    table = features.iloc[:, :MOST_CORRELATED].corr()
    caption = "At 1 two features rise together. At −1 one falls as the other rises."
    if features.shape[1] > len(table):
        caption += f" The first {len(table)} of {features.shape[1]} numeric features."
    with c.figure("How the features move together", caption, height=4.8) as axes:
        sns.heatmap(
            table.rename(index=shortened, columns=shortened),
            vmin=-1,
            vmax=1,
            cmap="RdBu_r",
            annot=True,
            fmt="z.1f",
            lw=0.8,
            cbar=False,
            ax=axes,
        )
