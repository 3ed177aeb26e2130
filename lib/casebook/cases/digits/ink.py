"""Finds the marks in a picture, whatever its paper and lighting. Both readers start here."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

MIN_CONTRAST = 0.12  # of ink against its paper
BLACK, WHITE = 20, 235
LIGHT_PAPER = 160  # no lighter ink would show on it
COARSE = 33  # pixels a side, which is enough to tell ink from paper
MOST_MARKS = 400
LIGHTEST_MARK = 0.04  # as a share of the heaviest. Anything lighter is a speck
HAIRLINE = 40  # a stroke this many times longer than it is thick is a crease or a rule
SHORTEST_RULE = 100  # pixels


@dataclass(frozen=True)
class Mark:
    """Strokes that hang together: a character, or several that touch."""

    label: int  # in `Ink.labels`
    top: int
    bottom: int
    left: int
    right: int
    weight: float  # how much ink it has
    area: int  # in pixels

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def size(self) -> int:
        return max(self.height, self.width)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def is_hairline(self) -> bool:
        """A stroke's area is its length times its thickness."""
        return self.size**2 >= HAIRLINE * self.area

    def surrounds(self, other: "Mark") -> bool:
        return (
            self.top < other.top
            and self.bottom > other.bottom
            and self.left < other.left
            and self.right > other.right
        )


@dataclass(frozen=True)
class Ink:
    grey: np.ndarray  # the picture, dark on light
    strength: np.ndarray  # how much darker each pixel is than its paper, from 0 to 1
    labels: np.ndarray  # for each pixel, the label of its mark, or 0
    marks: list[Mark]


def find_ink(grey: np.ndarray) -> Ink:
    grey = _dark_on_light(grey.astype(np.float32))
    strength = _strength(grey)
    strongest = strength.max()
    if strongest < MIN_CONTRAST:
        return Ink(grey, strength, np.zeros(grey.shape, int), [])
    usual_ink = np.percentile(strength[strength > strongest / 2], 70)
    height, width = grey.shape
    is_ink = _without_rules(
        strength > 0.4 * usual_ink, axis=1, longest_stroke=0.5 * width
    )
    is_writing = _without_rules(is_ink, axis=0, longest_stroke=0.8 * height)
    ink = _with_marks(grey, strength, is_writing)
    # In a close crop, the writing is as tall as an upright rule, so a thick one may be a 1.
    tallest = max((mark.height for mark in ink.marks), default=height)
    if tallest > 0.6 * height and is_writing.sum() < is_ink.sum():
        pen = max(height // HAIRLINE, 1) | 1  # odd, so that it has a middle pixel
        is_thick = ndimage.grey_opening(is_ink.view(np.uint8), (1, pen)) > 0
        return _with_marks(grey, strength, is_writing | is_thick)
    return ink


def _with_marks(grey: np.ndarray, strength: np.ndarray, is_ink: np.ndarray) -> Ink:
    # Pieces this close belong together: a broken stroke, or one that a rule crossed.
    reach = max(3, min(grey.shape) // 70)
    labels, count = ndimage.label(ndimage.maximum_filter(is_ink.view(np.uint8), reach))
    labels *= is_ink
    weights = np.bincount(labels[is_ink], strength[is_ink] ** 2, count + 1)
    areas = np.bincount(labels[is_ink], minlength=count + 1)
    boxes = ndimage.find_objects(labels)
    marks = []
    for label in np.argsort(-weights)[:MOST_MARKS].tolist():
        if weights[label] > LIGHTEST_MARK * weights.max():
            y, x = boxes[label - 1]
            marks.append(
                Mark(
                    label,
                    y.start,
                    y.stop,
                    x.start,
                    x.stop,
                    weights[label],
                    areas[label],
                )
            )
    return Ink(grey, strength, labels, marks)


def _dark_on_light(grey: np.ndarray) -> np.ndarray:
    """Ink stands out from the median of its surroundings, and the edge of a shadow does not."""
    # In a close crop, ink may fill half of the picture, but not of its border.
    border = np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
    if border >= WHITE or np.median(grey[::4, ::4]) >= LIGHT_PAPER:
        return grey
    if border <= BLACK:
        return 255 - grey
    coarse = np.asarray(
        Image.fromarray(grey).resize((COARSE, COARSE), Image.Resampling.BILINEAR)
    )
    detail = coarse - ndimage.median_filter(coarse, COARSE // 3, mode="nearest")
    # Frames and tables lie towards the edges, so the middle counts most.
    weights = np.hanning(COARSE)
    is_light_on_dark = weights @ detail**3 @ weights > 0
    return 255 - grey if is_light_on_dark else grey


def _paper(grey: np.ndarray) -> np.ndarray:
    """The picture without its narrow dark parts."""
    reach = max(min(grey.shape) // 7, 5)  # wider than half of any stroke
    # Padded, or one side of a slope would look like ink.
    padded = np.pad(grey, reach, "edge")
    return ndimage.grey_closing(padded, 2 * reach + 1)[reach:-reach, reach:-reach]


def _strength(grey: np.ndarray) -> np.ndarray:
    smooth = ndimage.uniform_filter(grey, 3) if min(grey.shape) > 40 else grey
    strength = 1 - smooth / _paper(smooth).clip(8)
    return strength - np.median(strength[::2, ::2])


def _without_rules(is_ink: np.ndarray, axis: int, longest_stroke: float) -> np.ndarray:
    """A printed rule runs straight along an axis, and is longer than any stroke."""
    if longest_stroke <= SHORTEST_RULE:
        return is_ink
    length = int(longest_stroke) | 1
    thick = ndimage.maximum_filter1d(is_ink.view(np.uint8), 3, 1 - axis)
    rules = ndimage.minimum_filter1d(thick, length, axis, mode="constant")
    return is_ink & (ndimage.maximum_filter1d(rules, length, axis) == 0)
