"""One line of characters, written large: by hand, into a form, or in print."""

import string
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageDraw

from casebook.cases.digits.glyphs import Glyphs, Rng, fonts

TALL = 40  # a digit's height
BASE = 80  # the line that digits stand on
START = 30
PAGE = (720, 120)
# In print, even an O or an l can be told from a digit.
PRINTED_OTHERS = string.ascii_letters + 3 * "OZSBIGD" + "$%&#*+@:()"


@dataclass
class Line:
    """White strokes on black, and the box around those that are as tall as digits."""

    image: Image.Image = field(default_factory=lambda: Image.new("L", PAGE))
    text: str = ""
    top: float = BASE - TALL / 2
    bottom: float = BASE - TALL / 2
    right: float = START

    def take_in(self, top: float, bottom: float) -> None:
        self.top = min(self.top, top)
        self.bottom = max(self.bottom, bottom)


class Hand:
    """One writer's pen, width of digits, spacing and tidiness."""

    def __init__(self, glyphs: Glyphs, rng: Rng) -> None:
        self.glyphs = glyphs
        self.rng = rng
        self.is_thin = rng.random() < 0.62
        self.pen = int(rng.integers(2, 5) if self.is_thin else rng.integers(4, 8))
        self.stretch = np.exp(rng.uniform(-0.3, 0.6))
        self.spacing = rng.choice(
            [-0.04, 0.05, 0.15, 0.3, 0.6], p=[0.1, 0.25, 0.33, 0.22, 0.1]
        )
        self.is_even = rng.random() < 0.4
        self.joins_digits = rng.random() < 0.15

    def write(self, text: str, room: float) -> Line:
        """As much of the text as fits the room."""
        line = Line()
        for symbol in text:
            if line.text and line.right > START + room:
                break
            if symbol in ".,":
                self._point(line, symbol)
            elif symbol == "-":
                self._dash(line, closes=text[len(line.text) :] == "-")
            elif symbol == "/":
                self._slash(line)
            else:
                self._character(line, symbol)
            line.text += symbol
        return line

    def fill_in(self, text: str, room: float) -> Line:
        """Write into a row of boxes, or over a comb. Some cells may stay empty."""
        rng = self.rng
        line = Line()
        draw = ImageDraw.Draw(line.image)
        shade = int(rng.integers(90, 256))
        pen = int(rng.integers(1, 5))
        spare = rng.uniform(3, 18)  # above and below a digit
        width = rng.uniform(0.75, 1.05) * (TALL + 2 * spare)
        top = BASE - TALL - spare
        bottom = BASE + spare
        kind = rng.choice(["apart", "joined", "comb"], p=[0.3, 0.3, 0.4])
        between = rng.uniform(3, 14) if kind == "apart" else 0
        tooth = bottom - rng.uniform(0.2, 0.65) * (bottom - top)
        cells = [*text, *[""] * rng.choice([0, 0, 0, 1, 2])]
        for symbol in cells:
            left = line.right
            if line.text and left > START + room:
                break
            right = left + width
            if kind == "comb":
                corners = [left, tooth, left, bottom, right, bottom, right, tooth]
                draw.line(corners, shade, pen)
            else:
                draw.rectangle([left, top, right + pen - 1, bottom], None, shade, pen)
            if symbol:
                glyph = self._sized(symbol, widest=width - 4)
                x = left + (width - glyph.width) / 2 + rng.normal(0, 3)
                y = BASE - (TALL + glyph.height) / 2 + rng.normal(0, 2.5)
                self._place(line, glyph, x, y)
            line.text += symbol
            line.right = right + between
        # The line finder sometimes takes the form's strokes for writing, and sometimes not.
        if rng.random() < 0.55:
            line.take_in(tooth if kind == "comb" else top, bottom)
        return line

    def _sized(self, symbol: str, widest: float) -> Image.Image:
        glyph = self.glyphs.pick(symbol, self.is_thin, self.rng)
        unevenness = 0.12 if self.is_even else 0.5 if symbol == "0" else 0.33
        height = TALL * (1 - unevenness * self.rng.random() ** 2)
        if symbol in "14579" and not self.is_even and self.rng.random() < 0.15:
            height *= self.rng.uniform(1.1, 1.4)  # a long tail
        stretch = self.stretch * self.rng.uniform(0.85, 1.15)
        width = np.clip(height * stretch * glyph.width / glyph.height, 3, widest)
        return glyph.resize((round(width), round(height)), Image.Resampling.BILINEAR)

    def _place(self, line: Line, glyph: Image.Image, x: float, y: float) -> None:
        line.image.paste(255, (round(x), round(y)), glyph)
        line.take_in(y, y + glyph.height)

    def _character(self, line: Line, symbol: str) -> None:
        rng = self.rng
        glyph = self._sized(symbol, widest=1.7 * TALL)
        y = BASE - glyph.height - rng.uniform(0, 0.8) * (TALL - glyph.height)
        y += rng.normal(0, 1 if self.is_even else 2.5)
        self._place(line, glyph, line.right, y)
        end = line.right + glyph.width
        gap = TALL * (self.spacing + rng.uniform(-0.1, 0.1))
        line.right = end + (max(gap, 4) if glyph.width < 12 else gap)
        if self.joins_digits and symbol in "025" and rng.random() < 0.7:
            # The pen runs on to the next digit: from the foot of a 2, or else from the top.
            leaves = y + glyph.height - 3 if symbol == "2" else y + 3
            arrives = leaves + rng.uniform(-5, 3)
            path = [end - glyph.width / 3, leaves, max(line.right, end) + 8, arrives]
            ImageDraw.Draw(line.image).line(path, 255, max(self.pen - 1, 2))

    def _point(self, line: Line, symbol: str) -> None:
        rng = self.rng
        draw = ImageDraw.Draw(line.image)
        radius = self.pen / 2 + rng.uniform(0.3, 1.8)
        x = line.right + radius + rng.uniform(0, 7)
        y = BASE - radius - abs(rng.normal(0, 6 if symbol == "." else 2))
        if symbol == ".":
            wider = rng.uniform(0, 2)
            draw.ellipse([x - radius, y - radius, x + radius + wider, y + radius], 255)
        else:
            tail = [x - rng.uniform(0, 6), y + rng.uniform(9, 17)]
            draw.line([x, y - 2, x + 1, y + 3, *tail], 255, self.pen, "curve")
        line.right = x + radius + rng.uniform(1, 8) + TALL * max(self.spacing, 0)

    def _dash(self, line: Line, closes: bool) -> None:
        """The dash that closes an amount may stand at any height, and may be double."""
        rng = self.rng
        left = line.right + rng.uniform(3, 8)
        right = left + rng.uniform(11, 40 if closes else 28)
        y = BASE - TALL * (rng.uniform(0, 0.85) if closes else rng.uniform(0.3, 0.62))
        for below in (0, 9) if closes and rng.random() < 0.3 else (0,):
            path = [left, y + below, right, y + below - rng.uniform(-2, 4)]
            ImageDraw.Draw(line.image).line(path, 255, self.pen)
        line.right = right + rng.uniform(3, 8) + TALL * max(self.spacing, 0)

    def _slash(self, line: Line) -> None:
        """It is taller than a 1, or leans further, and it is straight."""
        rng = self.rng
        top = BASE - TALL - rng.uniform(0, 10)
        bottom = BASE + rng.uniform(2, 12)
        left = line.right + rng.uniform(-2, 5)
        right = left + (bottom - top) * rng.uniform(0.25, 0.6)
        ImageDraw.Draw(line.image).line([left, bottom, right, top], 255, self.pen)
        line.take_in(top, bottom)
        line.right = right + rng.uniform(-2, 5) + TALL * max(self.spacing, 0)


def printed(text: str, room: float, rng: Rng) -> Line:
    """The text in one font, with some letter or sign for each `?`."""
    line = Line()
    draw = ImageDraw.Draw(line.image)
    font = fonts()[rng.integers(len(fonts()))]
    tracking = rng.choice([0, 0, rng.uniform(-3, 16)])
    bolder = int(rng.random() < 0.25)
    for symbol in text:
        if line.text and line.right > START + room:
            break
        character = rng.choice(list(PRINTED_OTHERS)) if symbol == "?" else symbol
        place = (line.right, BASE)
        draw.text(place, character, 255, font, "ls", stroke_width=bolder)
        if symbol not in ".,-":
            _, top, _, bottom = draw.textbbox(place, character, font, "ls")
            line.take_in(top, bottom)
        line.right += font.getlength(character) + tracking
        line.text += symbol
    return line
