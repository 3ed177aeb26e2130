"""Groups a picture's marks into lines of writing, and cuts each out at the network's height."""

import math
from dataclasses import dataclass, field

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import distance_matrix

from casebook.cases.digits.ink import MIN_CONTRAST, Ink, Mark, find_ink

HEIGHT = 32
PAPER = 64  # its shade in a view, in which the darkest ink is 255
# Each line is read at these sizes, since its own is a guess.
WRITING_HEIGHTS = (19, 22, 25)
LONGEST = 40  # a line's length over its height
COARSEST, FINEST = 56, 130  # the writing's height in the strip that views are made from
MARGIN = 12  # on either side, where a point or a faint digit may stand
STRIP = 32  # widths are padded to a multiple of this, so that lines can share a batch
# In degrees. From the first a picture is turned level. From the second it lies on its side.
SLANTED, SIDEWAYS = 17, 55


@dataclass(frozen=True)
class Line:
    views: list[np.ndarray]  # one for each of `WRITING_HEIGHTS`
    marks: list[Mark]  # with the small ones among and beside the characters


@dataclass(frozen=True)
class Writing:
    ink: Ink
    lines: list[Line] = field(default_factory=list)  # from the top
    problem: str = ""  # why there are none


def find_writing(grey: np.ndarray) -> Writing:
    ink = find_ink(grey)
    marks, frames = _without_frames(ink.marks)
    angle = _direction(marks)
    if abs(angle) >= SIDEWAYS:
        if _lie_flat(marks):
            return Writing(ink, problem="the writing seems to lie on its side")
    elif abs(angle) >= SLANTED:
        ink = find_ink(ndimage.rotate(ink.grey, angle, order=1, mode="nearest"))
        marks, frames = _without_frames(ink.marks)

    tallest = max((mark.height for mark in marks), default=0)
    shortest = max(0.35 * tallest, 7, len(ink.grey) / 60)
    characters = [mark for mark in marks if mark.height >= shortest]
    small = [mark for mark in marks if mark.height < shortest]
    picture = Image.fromarray(ink.grey)
    lines = []
    for row in _rows(characters):
        own = row + _beside(row, small)
        # Digits may touch a close frame, and so be part of it. Its whole width is read.
        around = [f for f in frames if any(_fills(mark, f) for mark in row)]
        left = min(mark.left for mark in own + around)
        right = max(mark.right for mark in own + around)
        if right - left > LONGEST * max(mark.height for mark in row):
            return Writing(ink, problem="a line is too long")
        lines.append(Line(_views(picture, row, left, right), own))
    return Writing(ink, lines, "" if lines else "no writing found")


def as_ink(greys: np.ndarray) -> np.ndarray:
    """Lines of dark writing as the network takes them."""
    ranked = np.sort(greys[:, ::2, ::2].reshape(len(greys), -1), axis=1)
    paper = ranked[:, ranked.shape[1] * 6 // 10, None, None]
    darkest = greys.min(axis=(1, 2), keepdims=True)
    ink = (paper - greys) / np.maximum(paper - darkest, MIN_CONTRAST * paper + 1)
    return (PAPER + (255 - PAPER) * ink).clip(0, 255).astype(np.uint8)


def _without_frames(marks: list[Mark]) -> tuple[list[Mark], list[Mark]]:
    """The marks that may be writing; and the frames, each of which surrounds such a mark."""

    def is_frame(mark: Mark) -> bool:
        return any(
            mark.surrounds(other)
            and (other.height > 0.4 * mark.height or other.weight > 0.12 * mark.weight)
            for other in marks
        )

    frames = [mark for mark in marks if is_frame(mark)]
    return [mark for mark in marks if mark not in frames], frames


def _fills(mark: Mark, frame: Mark) -> bool:
    return frame.surrounds(mark) and mark.height > 0.3 * frame.height


def _large(marks: list[Mark]) -> list[Mark]:
    """The marks of about the size that holds the most ink."""
    if not marks:
        return []
    sizes = [mark.size for mark in marks]
    weights = [mark.weight for mark in marks]
    usual = np.quantile(sizes, 0.5, weights=weights, method="inverted_cdf")
    return [mark for mark in marks if 0.45 * usual <= mark.size <= 2.5 * usual]


def _direction(marks: list[Mark]) -> float:
    """In degrees, clockwise: the way in which most marks follow their neighbours. Else 0."""
    marks = _large(marks)
    if len(marks) < 2:
        return 0
    centres = np.array([mark.centre for mark in marks])
    starts, ends = minimum_spanning_tree(distance_matrix(centres, centres)).nonzero()
    steps = centres[ends] - centres[starts]
    longest = 2.5 * max(mark.size for mark in marks)
    steps = steps[np.linalg.norm(steps, axis=1) < longest]
    if not len(steps):
        return 0
    # Doubled, the angles of a step and of its opposite are the same, so they can be averaged.
    angles = np.arctan2(steps[:, 1], steps[:, 0])
    mean_angle = np.arctan2(np.sin(2 * angles).sum(), np.cos(2 * angles).sum()) / 2
    along = np.cos(
        angles - mean_angle
    )  # 1 in that direction, and -1 in the opposite one
    agrees = np.abs(along) > np.cos(np.radians(35))
    # Among a few marks, such as the parts of a per cent sign, two may line up by chance.
    if agrees.mean() < (0.6 if len(steps) > 4 else 1):
        return 0
    # Laid end to end, the steps that agree give the direction more exactly.
    forwards = steps * np.sign(along)[:, None]
    across, down = forwards[agrees].sum(axis=0)
    angle = np.degrees(np.arctan2(down, across))
    # Two characters of unlike height would seem slanted.
    return float(angle) if agrees.sum() > 1 or abs(angle) >= SIDEWAYS else 0


def _lie_flat(marks: list[Mark]) -> bool:
    """Upright digits are taller than wide. Bars, such as a 1 or an underline, do not vote."""
    shapes = [mark.width / mark.height for mark in _large(marks)]
    return bool(np.median([shape for shape in shapes if shape < 2.5] or [0]) > 0.95)


def _rows(marks: list[Mark]) -> list[list[Mark]]:
    """Marks that lie beside each other, overlapping by half their height, form a line."""
    top = np.array([mark.top for mark in marks])
    bottom = np.array([mark.bottom for mark in marks])
    overlap = np.minimum.outer(bottom, bottom) - np.maximum.outer(top, top)
    is_beside = overlap > 0.5 * np.minimum.outer(bottom - top, bottom - top)
    count, numbers = connected_components(is_beside, directed=False)
    rows = [[marks[at] for at in np.flatnonzero(numbers == n)] for n in range(count)]
    rows = [row for row in rows if not all(mark.is_hairline for mark in row)]
    heights = [max(mark.height for mark in row) for row in rows]
    kept = [row for row, own in zip(rows, heights) if own > 0.45 * max(heights)]
    return sorted(kept, key=lambda row: np.mean([mark.top for mark in row]))


def _beside(row: list[Mark], small: list[Mark]) -> list[Mark]:
    """The small marks that belong to a row, such as a minus sign or the bar of a 5."""
    top = min(mark.top for mark in row)
    bottom = max(mark.bottom for mark in row)
    height = bottom - top
    left = min(mark.left for mark in row) - 1.5 * height
    right = max(mark.right for mark in row) + 1.5 * height
    return [
        mark
        for mark in small
        if top - 0.25 * height < mark.centre[1] < bottom
        and mark.right > left
        and mark.left < right
        and mark.width < 2 * height
    ]


def _views(
    picture: Image.Image, row: list[Mark], left: float, right: float
) -> list[np.ndarray]:
    """A line, levelled, at each of the `WRITING_HEIGHTS`."""
    x, y = np.array([mark.centre for mark in row]).T
    heights = np.array([mark.height for mark in row])
    is_long = len(row) > 2 and np.ptp(x) > 2.5 * heights.max()
    slope = np.polyfit(x, y, 1)[0] if is_long else 0.0
    top = (y - heights / 2 - slope * x).min()
    bottom = (y + heights / 2 - slope * x).max()

    # First a strip with room for the widest view, fine enough that no thin stroke breaks.
    tall = np.clip(bottom - top, COARSEST, FINEST)  # the writing's height in the strip
    step = (bottom - top) / tall  # pixels of the picture to one of the strip
    length = (right - left) / step
    spare = tall / min(WRITING_HEIGHTS)
    size = np.ceil([length + 2 * MARGIN * spare, HEIGHT * spare]).astype(int) + 2
    start = left - step * (size[0] - length) / 2
    origin = (top + bottom) / 2 + slope * start - step * size[1] / 2
    cut = picture.transform(
        tuple(size),
        Image.Transform.AFFINE,
        (step, 0, start, slope * step, step, origin),
        Image.Resampling.BILINEAR,
        fillcolor=np.nan,
    )
    grey = np.asarray(cut)
    inside = grey[::2, ::2][~np.isnan(grey[::2, ::2])]
    paper = np.percentile(inside, 60) if inside.size else 255
    strip = Image.fromarray(np.where(np.isnan(grey), np.float32(paper), grey))

    views = []
    for height in WRITING_HEIGHTS:
        scale = tall / height
        width = round(length / scale) + 2 * MARGIN
        half = scale * np.array([width, HEIGHT]) / 2
        box = np.r_[size / 2 - half, size / 2 + half].clip(0, np.tile(size, 2))
        part = strip.resize((width, HEIGHT), Image.Resampling.BOX, tuple(box))
        view = np.full((HEIGHT, STRIP * math.ceil(width / STRIP)), PAPER, np.uint8)
        view[:, :width] = as_ink(np.asarray(part)[None])[0]
        views.append(view)
    return views
