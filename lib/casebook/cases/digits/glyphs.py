"""Single characters to compose lines from: MNIST's digits in many pens, and things to refuse."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from scipy.interpolate import make_interp_spline

from casebook.cases.digits import hands

SIDE = 56  # twice MNIST's, so that a stroke can be thinner than its pixels
THIN_SHARE = 0.6
EUROPEAN_SHARE = 0.4  # of the 1s and 7s
DRAWN_PER_DIGIT = 0.55  # drawn digits, for each of MNIST's
# The fonts come with Matplotlib.
FONTS = [
    "DejaVuSans",
    "DejaVuSans-Bold",
    "DejaVuSans-Oblique",
    "DejaVuSansMono",
    "DejaVuSansMono-Bold",
    "DejaVuSerif",
    "DejaVuSerif-Bold",
    "STIXGeneral",
    "STIXGeneralBol",
    "STIXGeneralItalic",
    "cmr10",
    "cmss10",
    "cmtt10",
]
FONT_SIZE = 56
# These could not pass for a digit even among handwriting.
UNLIKE_DIGITS = "ABCDEFHKLMNRTUVWXYZacdefhkmnprtuvwxy$%&#*+@"
Rng = np.random.Generator


@dataclass(frozen=True)
class Glyphs:
    """Pictures cropped to their ink, by symbol and by whether the pen is thin."""

    pictures: dict[tuple[str, bool], list[Image.Image]]

    def pick(self, symbol: str, is_thin: bool, rng: Rng) -> Image.Image:
        choices = self.pictures[symbol, is_thin]
        return choices[rng.integers(len(choices))]


def glyphs_from(
    images: np.ndarray, labels: np.ndarray, seed: int, invent: bool = True
) -> Glyphs:
    """Each MNIST digit in one of two pens. With `invent`, also digits and `?` that we draw."""
    rng = np.random.default_rng(seed)
    pictures = defaultdict(list)
    for image, label in zip(images, labels.tolist()):
        digit = str(label)
        is_thin = rng.random() < THIN_SHARE
        pen = int(rng.integers(2, 5) if is_thin else rng.integers(4, 8))
        glyph = Image.fromarray(image).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        if is_thin:
            glyph = _thinned(glyph, rng.uniform(0.55, 0.9))
        made = [(digit, glyph)]
        if invent:
            if digit in "17" and rng.random() < EUROPEAN_SHARE:
                made.append((digit, _european(glyph, digit, pen, rng)))
            if rng.random() < DRAWN_PER_DIGIT:
                made.append((digit, _drawn(rng.choice(hands.DIGITS[digit]), pen, rng)))
            if rng.random() < 0.2:
                made.append(("?", _no_digit(glyph, digit, pen, rng)))
            made = [(symbol, _bent(each, rng)) for symbol, each in made]
        for symbol, each in made:
            pictures[symbol, is_thin].append(each.crop(each.getbbox()))
    return Glyphs(dict(pictures))


@cache
def fonts() -> list[ImageFont.FreeTypeFont | ImageFont.ImageFont]:
    folder = resources.files("matplotlib") / "mpl-data" / "fonts" / "ttf"
    named = [ImageFont.truetype(str(folder / f"{n}.ttf"), FONT_SIZE) for n in FONTS]
    return [*named, ImageFont.load_default(FONT_SIZE)]


def _thinned(glyph: Image.Image, cut: float) -> Image.Image:
    """Keep the ridge of each stroke, which leaves a thin one unbroken."""
    blurred = ndimage.uniform_filter(np.asarray(glyph, np.float32), 5)
    ridge = blurred / ndimage.maximum_filter(blurred, 5).clip(70)
    shades = ((ridge - cut) / (0.97 - cut)).clip(0, 1)
    return Image.fromarray((255 * shades).astype("uint8"))


def _bent(glyph: Image.Image, rng: Rng) -> Image.Image:
    """The glyph with each corner of its frame moved a little."""
    width, height = glyph.size
    corners = np.array([(0, 0), (0, height), (width, height), (width, 0)])
    outwards = 8 * np.sign(corners - 1)  # so that no stroke is cut off
    moved = corners + outwards + rng.normal(0, 4, (4, 2)).clip(-8, 8)
    return glyph.transform(
        (width + 16, height + 16),
        Image.Transform.QUAD,
        moved.ravel().tolist(),
        Image.Resampling.BILINEAR,
    )


def _drawn(hand: str, pen: int, rng: Rng) -> Image.Image:
    """One of the `hands`, with every point a little off."""
    glyph = Image.new("L", (SIDE + 16, SIDE + 16))
    shake = rng.normal(0, rng.uniform(0.3, 0.55), (10, 10, 2))
    scale = np.array([rng.uniform(3.2, 4.8), 4.5])
    for stroke in hand.split(","):
        x, y = np.array([[int(x), int(y)] for x, y in map(tuple, stroke.split())]).T
        points = 14 + scale * (np.c_[x, y] + shake[x, y])
        if len(points) == 2:  # no hand draws quite straight
            points = np.insert(points, 1, points.mean(0) + rng.normal(0, 1.2, 2), 0)
        curve = make_interp_spline(range(len(points)), points, min(3, len(points) - 1))
        path = curve(np.linspace(0, len(points) - 1, 6 * len(points)))
        ImageDraw.Draw(glyph).line(path.ravel().tolist(), 255, pen, "curve")
    return glyph


def _european(glyph: Image.Image, digit: str, pen: int, rng: Rng) -> Image.Image:
    """A 1 with an upstroke, sometimes on a foot; or a 7 with a bar."""
    glyph = glyph.crop((-20, 0, SIDE + 4, SIDE))
    ink = np.asarray(glyph) > 100
    draw = ImageDraw.Draw(glyph)
    rows = np.flatnonzero(ink.any(1))
    if len(rows) < 9:
        return glyph

    def point(share: float) -> tuple[float, float]:
        row = rows[int(share * (len(rows) - 1))]
        return float(np.flatnonzero(ink[row]).mean()), float(row)

    def bar(share: float, reach: float) -> None:
        x, y = point(share)
        tilt = rng.uniform(-1, 3)
        left, right = rng.uniform(0.6, 1.3, 2) * reach
        draw.line([x - left, y + tilt, x + right, y - tilt], 255, pen)

    if digit == "7":
        bar(rng.uniform(0.45, 0.65), 10)
        return glyph
    x, y = point(0.03)
    foot_x, foot_y = point(1)
    # Any flatter, and it would be the top of a 7.
    angle = min(np.arctan2(x - foot_x, foot_y - y) + rng.uniform(0.3, 0.7), 0.85)
    length = rng.uniform(0.35, 0.95) * (foot_y - y)
    end = np.array([x - length * np.sin(angle), y + length * np.cos(angle)])
    bend = (end + np.array([x, y])) / 2 + rng.uniform(0, 2)
    draw.line([x, y, *bend, *end], 255, pen, "curve")
    if rng.random() < 0.15:
        bar(1, 9)
    return glyph


def _no_digit(glyph: Image.Image, digit: str, pen: int, rng: Rng) -> Image.Image:
    """A letter, a digit on its side, a blot such as a punched hole, or a drawing."""
    kind = rng.random()
    if kind < 0.35:
        return _drawn(rng.choice(hands.LETTERS), pen, rng)
    if kind < 0.5 and digit in "23457":
        return glyph.rotate(float(rng.choice([90, 270])), expand=True)
    picture = Image.new("L", (2 * SIDE, SIDE + 16))
    draw = ImageDraw.Draw(picture)
    if kind < 0.8:
        font = fonts()[rng.integers(len(fonts()))]
        draw.text((8, 2), rng.choice(list(UNLIKE_DIGITS)), 255, font)
    elif kind < 0.86:
        shape = draw.ellipse if rng.random() < 0.7 else draw.rectangle
        shape([8, 8, 8 + rng.uniform(30, 50), 48], 255)
    else:
        size = [rng.uniform(1, 1.9) * SIDE, SIDE - 4]
        corners = rng.uniform(4, size, (rng.integers(6, 13), 2))
        if rng.random() < 0.6:  # loops, as of joined-up writing
            corners = ndimage.zoom(corners, (8, 1), order=3).clip(2)
        draw.line(corners.ravel().tolist(), 255, pen, "curve")
    return picture
