"""Figures made of small images, and the postal trade-off."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from casebook.show import canvas as c

MOST_TILES = 40
TILE = 84


def tiles(
    images: Sequence[np.ndarray] | np.ndarray,
    labels: Sequence[str],
    title: str,
    caption: str,
    columns: int = 10,
    signed: bool = False,
) -> None:
    """A grid of labelled images, from 0 to 1; or `signed`, blue below zero and red above.

    They are pasted into one image, since a set of axes for each is slow.
    """
    stack, labels = np.asarray(images[:MOST_TILES], float), labels[:MOST_TILES]
    if not labels:
        return
    height, width = stack.shape[1:]
    lines = max(label.count("\n") + 1 for label in labels)
    step_x = round(width * 1.12)
    step_y = height + round(step_x * columns / c.WIDTH_INCHES * (0.1 + 0.16 * lines))
    rows = -(-len(stack) // columns)
    sheet = np.full((rows * step_y, columns * step_x), np.nan)
    figure, axes = c.canvas(
        0.45 + (c.WIDTH_INCHES - 0.1) * sheet.shape[0] / sheet.shape[1]
    )
    for position, (image, label) in enumerate(zip(stack, labels)):
        top, left = position // columns * step_y, position % columns * step_x
        sheet[top : top + height, left : left + width] = image
        for number, line in enumerate(c.short(label.split("\n"), 100 // columns)):
            place = (left + width / 2, top + height)
            axes.annotate(
                line,
                place,
                (0, -2 - 11 * number),
                textcoords="offset points",
                ha="center",
                va="top",
                size=9,
                in_layout=False,
            )
    limit = np.percentile(np.abs(stack), 92)
    colouring = (
        {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
        if signed
        else {"cmap": "gray", "vmin": 0, "vmax": 1}
    )
    axes.imshow(sheet, interpolation="none", **colouring)
    axes.set_axis_off()
    c.emit(
        figure,
        title,
        caption,
        f"{caption} Labels: {'; '.join(labels)}.".replace("\n", ", "),
    )


def side_by_side(
    originals: Sequence[np.ndarray],
    seen: np.ndarray,
    labels: Sequence[str],
    title: str,
    caption: str,
) -> None:
    """Each picture beside what the network was given."""

    def tile(grey: np.ndarray) -> np.ndarray:
        method = (
            Image.Resampling.NEAREST
            if max(grey.shape) < TILE
            else Image.Resampling.BILINEAR
        )
        return (
            np.asarray(ImageOps.pad(Image.fromarray(grey), (TILE, TILE), method, 225))
            / 255
        )

    gap = np.ones((TILE, 3))
    pairs = [
        np.hstack([tile(a), gap, tile((255 * b).astype(np.uint8))])
        for a, b in zip(originals, seen)
    ]
    tiles(pairs, labels[: len(pairs)], title, caption, columns=4)


def sorting_trade_off(curve: pd.DataFrame, chosen: pd.Series, allowed: float) -> None:
    """The share of codes that are `wrong` against the share `sorted`, at every cut-off."""
    figure, axes = c.canvas(3.1)
    curve = curve[curve["sorted"] > 0]
    axes.plot(curve["sorted"], curve["wrong"], label="Every cut-off")
    axes.axhline(allowed, color=c.GREY, ls="--", lw=1, label="Allowed")
    axes.plot(
        chosen["sorted"],
        chosen["wrong"],
        "o",
        color=c.RED,
        ms=8,
        label="Cut-off from validation",
    )
    axes.set(
        xlabel="Codes left to the model",
        ylabel="Of those, wrong",
        xlim=(0, 1.02),
    )
    c.percent(axes.xaxis, axes.yaxis)
    axes.legend(loc="upper left")
    alt = (
        f"At the cut-off, {chosen['sorted']:.1%} are accepted and {chosen['wrong']:.2%} of "
        "those go wrong."
    )
    caption = (
        "On the test images. A lower cut-off accepts more codes, and more wrong ones."
    )
    c.emit(figure, "Automation against error", caption, alt)
