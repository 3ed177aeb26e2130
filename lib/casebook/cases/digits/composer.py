"""Lines of digits to train on, with all that paper, pens and cameras do to real ones."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from casebook.cases.digits.glyphs import OTHER, Glyphs
from casebook.cases.digits.lines import HEIGHT, as_ink
from casebook.progress import counted

WIDTH, MOST_DIGITS = 128, 8
BATCH = 1_000
Rng = np.random.Generator


def compose(
    glyphs: Glyphs, count: int, seed: int, length: int | None = None
) -> tuple[np.ndarray, list[str]]:
    """Lines as the network sees them, and their texts, with `?` for what is no digit.

    With `length`, each holds that many digits and nothing else to read.
    """
    rng = np.random.default_rng(seed)
    images, texts = np.empty((count, HEIGHT, WIDTH), np.uint8), []
    for start in counted(range(0, count, BATCH), "thousand lines"):
        labels = [_labels(rng, length) for _ in range(min(BATCH, count - start))]
        strokes = np.stack([_written(glyphs, own, rng) for own in labels])
        images[start : start + BATCH] = as_ink(_on_paper(strokes, rng))
        texts += [
            "".join("0123456789?"[label] for label in own) or "?" for own in labels
        ]
    return images, texts


def _labels(rng: Rng, length: int | None) -> list[int]:
    if length:
        return rng.integers(10, size=length).tolist()
    size = rng.choice(
        MOST_DIGITS + 1, p=[0.02, 0.07, 0.05, 0.12, 0.26, 0.29, 0.13, 0.04, 0.02]
    )
    labels, kind = rng.integers(10, size=size), rng.random()
    if kind < 0.08:  # a word, or a code with a letter in it
        labels[rng.random(size) < rng.choice([0.25, 0.9])] = OTHER
    elif kind < 0.25 and size > 2:  # runs, as in 12000, are hard to count
        labels[-rng.integers(2, min(size, 5)) :] = rng.choice(
            [0, 0, int(rng.integers(10))]
        )
    return labels.tolist()


def _written(glyphs: Glyphs, labels: list[int], rng: Rng) -> np.ndarray:
    """One hand's line: its size, pen, slant and spacing, with stray marks, rules and boxes."""
    height, stretch = rng.uniform(15, 27), np.exp(rng.uniform(-0.2, 0.55))
    is_thin, spacing = (
        rng.random() < 0.6,
        rng.choice([0.03, 0.15, 0.3, 0.6], p=[0.3, 0.35, 0.25, 0.1]),
    )
    has_boxes, is_even = rng.random() < 0.07, rng.random() < 0.4
    line = Image.new("L", (4 * WIDTH, HEIGHT))
    draw, base, x = (
        ImageDraw.Draw(line),
        (HEIGHT + height) / 2 + rng.normal(0, 1),
        rng.uniform(2, 16),
    )
    pen, box_shade = 1 if is_thin else 2, int(rng.integers(70, 256))
    for label in labels:
        glyph, (size, lift, gap, mark) = glyphs.pick(label, is_thin, rng), rng.random(4)
        tall = min(
            height * (1 - size**2 * (0.12 if is_even else 0.45 if label == 0 else 0.3)),
            30,
        )
        wide = np.clip(tall * stretch * glyph.width / glyph.height, 2, 1.7 * tall)
        top = base - tall - (lift - 0.3) * (height - tall + 2)
        if has_boxes:
            pitch = max(wide + 5, height)
            draw.rectangle(
                [x, base - height - 2, x + pitch, base + 2], outline=box_shade
            )
            left, x = x + (pitch - wide) / 2, x + pitch + 3 * (spacing > 0.2)
        else:
            left, x = (
                x,
                x + wide + height * (spacing + 0.24 * (gap - 0.5)) + 2 * (wide < 6),
            )
        small = glyph.resize((round(wide), round(tall)), Image.Resampling.BILINEAR)
        line.paste(255, (round(left), round(top)), small)
        if mark < 0.07 and not has_boxes:  # a point or comma between thousands
            y = base - rng.uniform(0, 0.35) * height
            draw.line(
                [x + 2, y, x + rng.uniform(0.5, 3), y + rng.choice([1, 1, 4])], 255, 2
            )
            x += rng.uniform(4, 9)
    if rng.random() < 0.2:  # the dash or equals sign that closes an amount
        y, reach = base - rng.uniform(0, 0.8) * height, rng.uniform(4, 16)
        for below in (0, 4)[: rng.integers(1, 3)]:
            draw.line(
                [x + 3, y + below, x + 3 + reach, y + below - rng.uniform(0, 2)],
                255,
                pen,
            )
        x += reach + 3

    squeeze, slant = max(1, (x + 4) / WIDTH), rng.normal(0.06, 0.19)
    tilt = rng.normal(0, 0.02) * (HEIGHT - height) / 10
    mapping = (squeeze, slant, -slant * HEIGHT / 2, tilt, 1, -tilt * x / squeeze / 2)
    line = line.transform(
        (WIDTH, HEIGHT), Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR
    )
    return np.maximum(np.asarray(line), _ruling(base, height, rng))


def _ruling(base: float, height: float, rng: Rng) -> np.ndarray:
    sheet = Image.new("L", (WIDTH, HEIGHT))
    draw, (under, over, side, squared) = ImageDraw.Draw(sheet), rng.random(4)
    shade, drift = int(rng.integers(40, 220)), rng.normal(0, 1.5)
    if under < 0.3:
        y = base + rng.uniform(-0.3 * height, 4)
        draw.line([0, y, WIDTH, y + drift], shade)
    if over < 0.1:
        y = base - height + rng.uniform(-4, 2)
        draw.line([0, y, WIDTH, y + drift], shade)
    if side < 0.08:
        x = rng.uniform(0, 3)
        draw.line([x, 0, x, HEIGHT], shade)
    if squared < 0.08:
        step = rng.uniform(9, 34)
        for at in np.arange(rng.uniform(0, step), WIDTH, step):
            draw.line([at, 0, at, HEIGHT], shade // 2)
            draw.line([0, at, WIDTH, at], shade // 2)
    return np.asarray(sheet)


def _on_paper(strokes: np.ndarray, rng: Rng) -> np.ndarray:
    """Grey pictures: fading ink, patterned paper, shadows, blur and grain."""

    def each(low: float, high: float, share: float = 1) -> np.ndarray:
        shape = (len(strokes), 1, 1)
        return (rng.uniform(low, high, shape) * (rng.random(shape) < share)).astype(
            "float32"
        )

    y, x = np.ogrid[:HEIGHT, :WIDTH]
    y, x = y.astype("float32"), x.astype("float32")

    def wave(lowest: float, highest: float) -> np.ndarray:
        angle, pace = each(0, np.pi), each(lowest, highest)
        ripple = each(0, 3) * np.sin(x * each(0.05, 0.3))
        return np.sin(
            pace * (x * np.cos(angle) + y * np.sin(angle)) + ripple + each(0, 6)
        )

    ink = (strokes / np.float32(255)) ** each(0.6, 1.2) * (
        1 - each(0, 0.2) * (1 + wave(0.1, 0.9))
    )
    blur = each(0, 1, 0.5)
    ink += blur * (ndimage.gaussian_filter(ink, (0, 0.7, 0.7)) - ink)
    depth = each(0.35, 0.95)
    pattern = each(0, 0.16, 0.45) * wave(0.8, 3) + each(0, 0.1, 0.25) * wave(0.8, 3)
    grain = each(0, 0.06, 0.7) * rng.standard_normal(strokes.shape, "float32")
    edge = (x - each(0, WIDTH) + (y - 16) * each(-1, 1)) * each(-1, 1)
    shadow = each(0.1, 0.55, 0.15) * (edge + 0.5).clip(0, 1)
    return 255 * (1 - depth * ink) * (1 + depth * (pattern + grain)) * (1 - shadow)
