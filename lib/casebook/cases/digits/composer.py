"""Lines to train on, with all that hands, forms, paper and cameras do to real ones."""

import re

import numpy as np
from PIL import Image

from casebook.cases.digits import paper, writing
from casebook.cases.digits.glyphs import Glyphs, Rng
from casebook.cases.digits.lines import HEIGHT, MARGIN, PAPER, as_ink
from casebook.progress import counted

WIDTH = 128
MOST_SYMBOLS = 12
BATCH = 1_000
FINE = 2  # lines are composed at twice their size, so that thin strokes stay smooth
# The share of lines with 1, 2, 3 … digits.
LENGTHS = [0.1, 0.05, 0.11, 0.23, 0.28, 0.15, 0.05, 0.03]
PRINTED, IN_A_FORM = 0.14, 0.1
UPSIDE_DOWN, TURNED, BLANK = 0.035, 0.015, 0.01
# Upside down, these handwritten digits are digits still. Any other character becomes `?`.
STILL_DIGITS = {"0": "0", "1": "1", "6": "9", "8": "8", "9": "6"}


def compose(
    glyphs: Glyphs, count: int, seed: int, length: int | None = None
) -> tuple[np.ndarray, list[str]]:
    """Lines as the network sees them, and their texts. `?` is a letter, or anything else.

    With `length`, each is a handwritten code of that many digits, with nothing else to read.
    """
    rng = np.random.default_rng(seed)
    images = np.empty((count, HEIGHT, WIDTH), np.uint8)
    texts: list[str] = []
    for start in counted(range(0, count, BATCH), "thousand lines"):
        size = min(BATCH, count - start)
        strokes, written, ends = zip(*(_one(glyphs, length, rng) for _ in range(size)))
        batch = as_ink(paper.photographed(np.stack(strokes), rng))
        # Past its end, a real line is padded with plain paper.
        is_padding = np.arange(WIDTH) >= np.array(ends)[:, None, None]
        images[start : start + size] = np.where(is_padding, PAPER, batch)
        texts += written
    return images, texts


def _digits(count: int, rng: Rng) -> str:
    return "".join(map(str, rng.integers(10, size=count)))


def _any_text(rng: Rng) -> str:
    """A code, an amount, a date, or a word."""
    symbols = list(_digits(1 + rng.choice(len(LENGTHS), p=LENGTHS), rng))
    if len(symbols) > 2 and rng.random() < 0.18:  # runs, as in 12000, are hard to count
        run = rng.integers(2, min(len(symbols), 5))
        symbols[-run:] = [rng.choice(["0", "0", _digits(1, rng)])] * run
    kind = rng.random()
    if kind < 0.07:
        symbols[rng.integers(len(symbols))] = "?"
    elif kind < 0.1:
        symbols = ["?" if rng.random() < 0.9 else each for each in symbols]
    elif kind < 0.14:
        parts = (_digits(int(rng.integers(1, 3)), rng) for _ in range(3))
        return str(rng.choice(list("///.-"))).join(parts)
    elif kind < 0.17:
        symbols.insert(0, rng.choice(list("---.")))
    elif kind < 0.42 and len(symbols) > 1:
        symbols.insert(rng.integers(1, len(symbols)), rng.choice(list("......,,,--/")))
    if rng.random() < 0.16:
        symbols += rng.choice([".", ".", "-", "-", ".-", ",-"])
    return "".join(symbols)


def _one(glyphs: Glyphs, length: int | None, rng: Rng) -> tuple[np.ndarray, str, float]:
    """A line's strokes, its text, and where its picture ends."""
    height = rng.uniform(17, 27)
    text = _digits(length, rng) if length else _any_text(rng)
    # The last character starts within this room. A line that is still too wide is squeezed.
    room = np.inf if length else (WIDTH - height) * 1.15 * writing.TALL / height
    hand = writing.Hand(glyphs, rng)
    style = rng.random()
    is_printed = style < PRINTED and not length
    if is_printed:
        line = writing.printed(text, room, rng)
        slant, stretch = rng.normal(0, 0.04), rng.uniform(0.85, 1.12)
    elif style > 1 - IN_A_FORM:
        line = hand.fill_in(re.sub("[.,/-]", "", text), 1.15 * room)
        slant, stretch = rng.normal(0, 0.03), 1.0
    else:
        line = hand.write(text, room)
        slant, stretch = rng.normal(0.08, 0.22), 1.0

    mishap = 1.0 if length else rng.random()
    if mishap < UPSIDE_DOWN:
        _turn(line, 180)
        kept = {**STILL_DIGITS, "1": "?"} if is_printed else STILL_DIGITS
        line.text = "".join(kept.get(symbol, "?") for symbol in reversed(line.text))
    elif mishap < UPSIDE_DOWN + TURNED and len(line.text) > 3:
        _turn(line, rng.choice([-1, 1]) * rng.choice([90, rng.uniform(30, 90)]))
        line.text = "?"
    elif 1 - BLANK < mishap < 1:
        line = writing.Line(
            text="?", right=line.right, top=line.top, bottom=line.bottom
        )

    strokes, end = _scaled(line, height, slant, stretch, rng)
    top = FINE * (HEIGHT - height) / 2
    strokes = paper.add_ruling(strokes, top, top + FINE * height, rng)
    return np.asarray(strokes.reduce(FINE)), line.text, end


def _turn(line: writing.Line, degrees: float) -> None:
    turned = line.image.crop(line.image.getbbox())
    turned = turned.rotate(degrees, Image.Resampling.BILINEAR, expand=True)
    turned = turned.crop(turned.getbbox())
    turned.thumbnail((writing.PAGE[0], 1.6 * writing.TALL))
    line.image = Image.new("L", writing.PAGE)
    line.image.paste(turned, (writing.START, writing.START))
    line.top = writing.START
    line.bottom = writing.START + turned.height
    line.right = writing.START + turned.width


def _scaled(
    line: writing.Line, height: float, slant: float, stretch: float, rng: Rng
) -> tuple[Image.Image, float]:
    """The line with its writing `height` pixels high, a little tilted; and where it ends."""
    scale = max(line.bottom - line.top, writing.TALL / 2) / height
    margin = rng.uniform(3, MARGIN + 3) + abs(slant) * height / 3
    written = line.right - writing.START
    across = max(scale / stretch, written / (WIDTH - 1.5 * margin))
    width = written / across
    # A short line cannot be levelled, so it may be tilted further.
    tilt = np.clip(rng.normal(0, 2.2 / max(width, 16)), -0.3, 0.3)
    middle = (line.top + line.bottom) / 2 + rng.normal(0, 0.7 * scale)
    # From a pixel of the result to its place on the page.
    to_x = [
        across,
        slant * scale,
        writing.START - across * margin - slant * scale * HEIGHT / 2,
    ]
    to_y = [
        tilt * scale,
        scale,
        middle - scale * (HEIGHT / 2 + tilt * (margin + width / 2)),
    ]
    mapping = np.array([to_x, to_y]) / [FINE, FINE, 1]
    strokes = line.image.transform(
        (FINE * WIDTH, FINE * HEIGHT),
        Image.Transform.AFFINE,
        mapping.ravel().tolist(),
        Image.Resampling.BILINEAR,
    )
    return strokes, 2 * margin + width + rng.uniform(0, 12)
