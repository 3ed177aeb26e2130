"""Single characters to compose lines from: MNIST's digits in many pens, and things to refuse."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from scipy.interpolate import make_interp_spline

SIDE = 56  # twice MNIST's, so that a stroke can be thinner than its pixels
OTHER = 10  # the class of whatever is not a digit
LETTERS = "ACEFHKMNPRUVWXYacdefhkmnprtuvwxy"  # none that could pass for a digit
PRINTED_SHARE, DRAWN_SHARE, EUROPEAN_SHARE = 0.03, 0.22, 0.4
# Ways to write each digit, many of which MNIST's American writers seldom used. A stroke is a
# smooth curve through points "xy" on a grid of 10 by 10, from the top left; commas part strokes.
HANDS = [
    ["50 22 16 39 67 72 50 31", "51 23 17 49 76 62 41 72 91", "40 13 17 49 77 73 40"],
    [
        "15 60,60 55 49",
        "14 50,50 59,29 89",
        "18 50,50 79",
        "61 33 34 52 61,61 39",
        "70 29",
    ],
    [
        "12 40 72 55 19,19 48 89",
        "10 70,70 19,19 89",
        "22 50 72 47 19 17 47 69 98",
        "24 12 40 72 56 29,29 88",
    ],
    ["11 50 62 34,34 76 58 19", "10 70,70 34,34 75 68 19", "21 60 62 44 66 58 29 17"],
    [
        "30 15,15 85,62 59",
        "50 16,16 86,60 69",
        "40 24 16 46 75,73 66 59",
        "20 14 35 64,60 69",
        "50 17 56 86,64 59",
    ],
    [
        "80 30,30 24,24 65 68 19",
        "80 41 33 56 48 19",
        "30 33 65 58 18,31 90",
        "91 50 32 55 57 29 08",
    ],
    ["60 23 17 49 77 55 27", "50 24 28 59 76 46 39", "70 34 18 39 57 46 17"],
    [
        "10 80,80 39,25 85",
        "21 90,90 19",
        "30 90,90 54 09",
        "12 10,10 70,70 59,35 85",
        "11 40 71,71 49,15 95",
        "31 80,80 29",
    ],
    [
        "61 40 22 55 68 39 27 54 71",
        "50 22 44 72 50,44 17 49 77 44",
        "71 30 23 66 49 17 80",
    ],
    [
        "61 30 13 44 71,71 69",
        "71 40 12 34 72,72 76 59 18",
        "44 12 40 72 44,44 39",
        "64 22 40 71 64 47 39",
        "34 22 50 82 55 34,33 29",
        "54 13 20 60 73 54,54 58 29",
    ],
]


@dataclass(frozen=True)
class Glyphs:
    """For a thin pen and a thick one, the pictures of each class, cropped to their ink."""

    by_pen: tuple[list[list[Image.Image]], list[list[Image.Image]]]

    def pick(self, label: int, is_thin: bool, rng: np.random.Generator) -> Image.Image:
        choices = self.by_pen[0 if is_thin else 1][label]
        return choices[rng.integers(len(choices))]


def glyphs_from(
    images: np.ndarray, labels: np.ndarray, seed: int, invent: bool = True
) -> Glyphs:
    """Each MNIST digit once, in one of the two pens. With `invent`, some give way to drawn ones."""
    rng = np.random.default_rng(seed)
    by_pen = tuple([[] for _ in range(OTHER + 1)] for _ in "ab")  # type: ignore[var-annotated]
    fonts = [ImageFont.load_default(size) for size in (40, 48)]
    for number, (image, label) in enumerate(zip(images, labels.tolist())):
        is_thin = number % 5 < 3
        large = Image.fromarray(image).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        glyph = _thinned(large, rng.uniform(0.6, 0.9)) if is_thin else large
        pen = int(rng.integers(2, 4) if is_thin else rng.integers(4, 6))
        source = rng.random() if invent else 1
        if source < PRINTED_SHARE:
            glyph = _printed(str(label), fonts[number % 2], pen)
        elif source < PRINTED_SHARE + DRAWN_SHARE:
            glyph = _drawn(HANDS[label][rng.integers(len(HANDS[label]))], pen, rng)
        elif label in (1, 7) and rng.random() < EUROPEAN_SHARE:
            glyph = _european(glyph, label, pen, rng)
        by_pen[not is_thin][label].append(glyph.crop(glyph.getbbox()))
        if number % 7 == 0:
            other = _no_digit(glyph, label, fonts[number % 2], pen, rng)
            by_pen[not is_thin][OTHER].append(other.crop(other.getbbox()))
    return Glyphs((by_pen[0], by_pen[1]))


def _thinned(glyph: Image.Image, cut: float) -> Image.Image:
    """Keep the ridge of each stroke, which leaves a thin one unbroken."""
    blurred = ndimage.uniform_filter(np.asarray(glyph, np.float32), 5)
    ridge = blurred / ndimage.maximum_filter(blurred, 5).clip(70)
    return Image.fromarray(
        (255 * ((ridge - cut) / (0.97 - cut)).clip(0, 1)).astype("uint8")
    )


def _printed(
    character: str, font: ImageFont.FreeTypeFont | ImageFont.ImageFont, pen: int
) -> Image.Image:
    glyph = Image.new("L", (SIDE + 8, SIDE + 8))
    ImageDraw.Draw(glyph).text((6, 0), character, 255, font, stroke_width=pen // 4)
    return glyph


def _drawn(hand: str, pen: int, rng: np.random.Generator) -> Image.Image:
    """One of `HANDS`, with every point a little off."""
    glyph, shake = (
        Image.new("L", (SIDE + 16, SIDE + 16)),
        rng.normal(0, 0.42, (10, 10, 2)),
    )
    scale = np.array([rng.uniform(3.2, 4.8), 4.5])
    for stroke in hand.split(","):
        x, y = np.array([[int(x), int(y)] for x, y in map(tuple, stroke.split())]).T
        points = 12 + scale * (np.c_[x, y] + shake[x, y])
        curve = make_interp_spline(range(len(x)), points, min(3, len(x) - 1))
        path = curve(np.linspace(0, len(x) - 1, 6 * len(x)))
        ImageDraw.Draw(glyph).line(path.ravel().tolist(), 255, pen, "curve")
    return glyph


def _european(
    glyph: Image.Image, label: int, pen: int, rng: np.random.Generator
) -> Image.Image:
    """A 1 with an upstroke, sometimes on a foot; or a 7 with a bar."""
    glyph = glyph.crop((-20, 0, SIDE + 4, SIDE))
    ink, draw = np.asarray(glyph) > 100, ImageDraw.Draw(glyph)
    rows = np.flatnonzero(ink.any(1))
    if len(rows) < 9:
        return glyph

    def point(share: float) -> tuple[float, float]:
        row = rows[int(share * (len(rows) - 1))]
        return float(np.flatnonzero(ink[row]).mean()), float(row)

    def bar(share: float, reach: float) -> None:
        (x, y), tilt = point(share), rng.uniform(-1, 3)
        left, right = rng.uniform(0.6, 1.3, 2) * reach
        draw.line([x - left, y + tilt, x + right, y - tilt], 255, pen)

    if label == 7:
        bar(rng.uniform(0.45, 0.65), 10)
        return glyph
    (x, y), (foot_x, foot_y) = point(0.03), point(1)
    # Any flatter, and it would be the top of a 7.
    angle = min(np.arctan2(x - foot_x, foot_y - y) + rng.uniform(0.3, 0.7), 0.85)
    length = rng.uniform(0.35, 0.95) * (foot_y - y)
    end = np.array([x - length * np.sin(angle), y + length * np.cos(angle)])
    bend = (end + np.array([x, y])) / 2 + rng.uniform(0, 2)
    draw.line([x, y, *bend, *end], 255, pen, "curve")
    if rng.random() < 0.15:
        bar(1, 9)
    return glyph


def _no_digit(
    glyph: Image.Image,
    label: int,
    font: ImageFont.FreeTypeFont | ImageFont.ImageFont,
    pen: int,
    rng: np.random.Generator,
) -> Image.Image:
    """A printed letter, a digit on its side as a handwritten one, or a drawing."""
    kind = rng.random()
    if kind < 0.4:
        return _printed(LETTERS[rng.integers(len(LETTERS))], font, pen)
    if kind < 0.75 and label in (2, 3, 4, 5, 7):
        return glyph.rotate(float(rng.choice([90, 270])), expand=True)
    drawing = Image.new("L", (2 * SIDE, SIDE))
    corners = rng.uniform(
        4, [rng.uniform(1, 1.9) * SIDE, SIDE - 4], (rng.integers(6, 13), 2)
    )
    if rng.random() < 0.6:  # loops, as of joined-up writing
        corners = ndimage.zoom(corners, (8, 1), order=3).clip(2)
    ImageDraw.Draw(drawing).line(corners.ravel().tolist(), 255, pen, "curve")
    return drawing
