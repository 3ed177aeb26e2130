"""What paper, scanners and cameras do to clean strokes."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from casebook.cases.digits.glyphs import Rng


def add_ruling(
    strokes: Image.Image, top: float, bottom: float, rng: Rng
) -> Image.Image:
    """Printed lines and specks, around writing that reaches from `top` to `bottom`."""
    width, height = strokes.size
    sheet = Image.new("L", strokes.size)
    draw = ImageDraw.Draw(sheet)
    shade = int(rng.integers(40, 240))
    pen = int(rng.integers(1, 4))
    drift = rng.normal(0, 3)
    if rng.random() < 0.3:
        y = bottom + rng.uniform(-0.3 * (bottom - top), 8)
        draw.line([0, y, width, y + drift], shade, pen)
    if rng.random() < 0.12:
        y = top + rng.uniform(-8, 4)
        draw.line([0, y, width, y + drift], shade, pen)
    if rng.random() < 0.06:  # the edge of a field
        x = rng.uniform(0, 10)
        draw.line([x, 0, x, height], shade, pen)
    if rng.random() < 0.07:  # squared paper
        step = rng.uniform(18, 70)
        for at in np.arange(rng.uniform(0, step), width, step):
            draw.line([at, 0, at, height], shade // 2, 2)
            draw.line([0, at, width, at], shade // 2, 2)
    if rng.random() < 0.15:  # specks, which are smaller or fainter than a point
        for x, y in rng.uniform(0, strokes.size, (rng.integers(1, 9), 2)):
            draw.ellipse([x, y, x + 2, y + 2], int(rng.integers(60, 170)))
    return Image.fromarray(np.maximum(np.asarray(strokes), np.asarray(sheet)))


def photographed(strokes: np.ndarray, rng: Rng) -> np.ndarray:
    """Grey pictures: fading ink, patterned paper, shadows, blur and grain."""
    y, x = (
        axis.astype("float32")
        for axis in np.ogrid[: strokes.shape[1], : strokes.shape[2]]
    )

    def each(low: float, high: float, share: float = 1) -> np.ndarray:
        """A value for each picture. Outside a `share` of them it is 0."""
        shape = (len(strokes), 1, 1)
        values = rng.uniform(low, high, shape) * (rng.random(shape) < share)
        return values.astype("float32")

    def wave(slowest: float, fastest: float) -> np.ndarray:
        angle = each(0, np.pi)
        along = x * np.cos(angle) + y * np.sin(angle)
        ripple = each(0, 4) * np.sin(x * each(0.03, 0.3))
        return np.sin(each(slowest, fastest) * along + ripple + each(0, 6))

    ink = (strokes / np.float32(255)) ** each(0.55, 1.2)
    # A fax has no shades of grey.
    ink += each(1, 1, 0.06) * ((ink > each(0.3, 0.5)) - ink)
    ink *= 1 - each(0, 0.26, 0.8) * (1 + wave(0.1, 0.9))

    # Security paper has fine lines, and dots where two patterns cross.
    first, second = wave(0.7, 3), wave(0.7, 3)
    pattern = each(0, 0.16, 0.5) * first + each(0, 0.1, 0.3) * second
    pattern += each(0, 0.2, 0.15) * first * second
    pattern -= each(0, 0.3, 0.2) * np.square(np.square(wave(0.3, 1.2).clip(0)))
    depth = each(0.3, 0.95)
    grey = (1 - depth * ink) * (1 + 0.8 * depth * pattern)
    grey += each(0, 1, 0.6) * (ndimage.gaussian_filter(grey, (0, 0.8, 0.8)) - grey)

    grain = each(0, 0.06, 0.7) * rng.standard_normal(strokes.shape, "float32")
    edge = (x - each(0, x.max()) + (y - y.mean()) * each(-1, 1)) * each(-1, 1)
    shadow = each(0.1, 0.55, 0.1) * (edge + 0.5).clip(0, 1)
    return 255 * grey * (1 + depth * grain) * (1 - shadow)
