"""Figures made of small images, and the postal trade-off."""

import base64
import io
from collections.abc import Sequence

import numpy as np
import pandas as pd
from markupsafe import Markup
from PIL import Image, ImageOps

from casebook.cases.digits import photos
from casebook.show import canvas as c

MOST_TILES = 40
PICTURE_BYTES = 10_000_000  # in one page
PIXELS_ACROSS = 7_000  # if all the pictures of a page were laid out as a square
ENLARGEABLE = Markup(
    '<label class="enlarge"><input type="checkbox" aria-label="Enlarge the picture">'
    '<img src="data:image/jpeg;base64,{}" alt="The original picture" width="200"></label>'
)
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


def strips(
    lines: Sequence[np.ndarray], labels: Sequence[str], title: str, caption: str
) -> None:
    """Lines of writing, as `lines.as_ink` gives them, each above its label."""
    padded = [
        ImageOps.pad(
            Image.fromarray(255 - line), (256, 64), color=191, centering=(0, 0.5)
        )
        for line in lines
    ]
    tiles(
        [np.asarray(line).clip(0, 215) / 230 for line in padded],
        labels,
        title,
        caption,
        columns=3,
    )


def originals(pages: Sequence[photos.Page | None]) -> list[Markup | None]:
    """The user's pictures, for the cells of a table. A click enlarges one.

    The more there are, the smaller they are stored. Past a limit, a cell stays empty.
    """
    side = int(np.clip(PIXELS_ACROSS / len(pages) ** 0.5, 300, 1000)) if pages else 0
    cells: list[Markup | None] = []
    room = PICTURE_BYTES
    for page in pages:
        if page is None or room < 0:
            cells.append(None)
            continue
        picture = Image.fromarray(photos.read_page(page, side))
        picture.save(buffer := io.BytesIO(), "JPEG", quality=70, optimize=True)
        room -= buffer.tell()
        cells.append(ENLARGEABLE.format(base64.b64encode(buffer.getvalue()).decode()))
    return cells


def pictures(
    lines: pd.DataFrame, labels: Sequence[str], title: str, caption: str
) -> None:
    """The picture of each of these lines, above its label."""
    padded = [
        ImageOps.pad(
            Image.fromarray(photos.read_page(page, 600)), (300, 110), color=245
        )
        for page in lines["page"]
    ]
    tiles(
        [np.asarray(each) / 255 for each in padded], labels, title, caption, columns=3
    )


def steps_along(line: np.ndarray, steps: np.ndarray, symbols: Sequence[str]) -> None:
    """A line, above the probability of each symbol at each step along it."""
    figure, (above, below) = c.canvas(4.4, 2, sharex=True, height_ratios=[2, 3])
    above.imshow(line, cmap="gray_r", extent=(0, len(steps), 0, 1), aspect="auto")
    above.set_axis_off()
    below.pcolormesh(steps.T, cmap="Blues", vmin=0, vmax=1, edgecolor="white", lw=0.5)
    below.set_yticks(np.arange(len(symbols)) + 0.5, symbols, size=9)
    below.set(xlabel="Step along the line", ylabel="Symbol", ylim=(len(symbols), 0))
    caption = (
        "Darker is likelier. A symbol needs only one step, and blanks fill the rest."
    )
    c.emit(figure, "What the network sees at each step", caption)


def sorting_trade_off(
    curve: pd.DataFrame,
    chosen: pd.Series,
    allowed: float | None = None,
    tested_on: str = "test digits",
) -> None:
    """The share of codes that are `wrong` against the share `sorted`, at every cut-off."""
    figure, axes = c.canvas(3.1)
    curve = curve[curve["sorted"] > 0]
    axes.plot(curve["sorted"], curve["wrong"], label="Every cut-off")
    if allowed is not None:
        axes.axhline(allowed, color=c.GREY, ls="--", lw=1, label="Allowed")
    axes.plot(
        chosen["sorted"],
        chosen["wrong"],
        "o",
        color=c.RED,
        ms=8,
        label="The cut-off in use",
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
        f"On {tested_on}. A lower cut-off accepts more codes, and more wrong ones."
    )
    c.emit(figure, "Automation against error", caption, alt)
