"""Prepares a photograph of one digit as MNIST's were, or says why it holds no such thing."""

import itertools

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.signal import find_peaks
from skimage.filters import threshold_otsu
from skimage.morphology import disk, skeletonize

SIDE, BOX = 28, 20
SMALL = 48  # a picture with fewer pixels a side has no room for shadows
WIDEST = 1.2  # times its height. Anything wider has a rule or a neighbour joined to it
MIN_CONTRAST = 12  # grey levels between ink and paper
STROKE_WIDTH = (
    2.4  # pixels of the 20-pixel box; thinner strokes are thickened to MNIST's usual
)


class NoDigit(Exception):
    """Carries the reason why a picture gets no answer."""


def _border(image: np.ndarray) -> np.ndarray:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _light_on_dark(grey: np.ndarray) -> np.ndarray:
    """For an evenly lit picture: paper is the shade of its corners, edges and bulk."""

    paper = np.mean(
        [grey.mean(), _border(grey).mean(), grey[[0, 0, -1, -1], [0, -1, 0, -1]].mean()]
    )
    return 255.0 - grey if paper > np.percentile(grey, [0.1, 99.9]).mean() else grey


def _ink(grey: np.ndarray) -> np.ndarray:
    """How far each pixel stands out from the paper around it, whatever the lighting."""
    light = _light_on_dark(grey)
    paper = np.percentile(light, 25)
    # Paper that is pure white or black all round needs no evening out.
    is_scan = np.percentile(_border(light), 85) < 25 and light.max() > 200
    ink = light - paper if is_scan or max(grey.shape) < SMALL else _ink_in_photo(grey)
    return np.maximum(ink - _ruling(np.maximum(ink, 0)), 0)


def _ink_in_photo(grey: np.ndarray) -> np.ndarray:
    # A shadow or a table's edge can outweigh the ink, so polarity is judged on local detail.
    coarse = _resized(grey, (48, 48))
    detail = coarse - ndimage.median_filter(coarse, 15, mode="nearest")
    is_dark = (detail**3 * np.outer(*[np.hanning(48)] * 2)).sum() < 0
    smooth = ndimage.gaussian_filter(grey, max(grey.shape) / 400)
    reach = max(grey.shape) // 8  # padded, or one side of a slope would look like ink
    remove_strokes = ndimage.grey_closing if is_dark else ndimage.grey_opening
    paper = remove_strokes(np.pad(smooth, reach, "edge"), 2 * reach + 1)[
        reach:-reach, reach:-reach
    ]
    ink = np.abs(smooth - paper)
    if is_dark:  # ink in a shadow stands out less
        ink *= np.minimum(2, np.median(paper) / np.maximum(paper, 1))
    return ink - np.percentile(ink, 40)


def _ruling(ink: np.ndarray) -> float:
    """How dark the paper's printed lines are. Unlike a digit, they keep crossing opposite edges."""
    darkest = 0.0
    for edges in (ink[[1, -2]], ink.T[[1, -2]]) if min(ink.shape) > 3 else ():
        peaks = [
            find_peaks(edge, prominence=max(5, edge.max() / 3))[0] for edge in edges
        ]
        if min(map(len, peaks)) >= 3:
            darkest = max(
                darkest, *(np.percentile(e[at], 90) for e, at in zip(edges, peaks))
            )
    return 1.1 * darkest


def _resized(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.asarray(
        Image.fromarray(image).resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    )


def _stand_apart(marks: np.ndarray, kept: np.ndarray, box: tuple[slice, ...]) -> bool:
    """Whether two tall marks stand side by side, as digits do and the strokes of one do not."""
    pieces = ndimage.find_objects(ndimage.label(marks & kept, np.ones((3, 3)))[0])
    tall = [x for y, x in pieces if y.stop - y.start > 0.6 * kept[box].shape[0]]
    return any(
        min(a.stop, b.stop) - max(a.start, b.start)
        < 0.5 * min(a.stop - a.start, b.stop - b.start)
        for a, b in itertools.combinations(tall, 2)
    )


def _strokes(ink: np.ndarray) -> np.ndarray:
    """The digit alone, cropped, from 0 to 1."""
    if ink.max() < MIN_CONTRAST:
        raise NoDigit("blank")
    strength = np.percentile(ink[ink >= ink.max() / 2], 75)
    grain = np.median(np.abs(np.diff(ink)))
    if strength < max(MIN_CONTRAST, 12 * grain if max(ink.shape) >= SMALL else 0):
        raise NoDigit("blank")
    marks = ink > max(0.35 * strength, threshold_otsu(ink))
    # Pieces this close belong together: a broken stroke, or the bar of a 5.
    parts, count = ndimage.label(
        ndimage.maximum_filter(marks, max(3, max(ink.shape) // 24))
    )
    parts *= marks
    weights = ndimage.sum_labels(ink**2, parts, range(1, count + 1))
    boxes = ndimage.find_objects(parts)
    spans = np.array([[(part.start, part.stop) for part in box] for box in boxes])
    main = spans[weights.argmax()]
    size = np.ptp(main, axis=1).max()
    gap = np.maximum(spans[..., 0] - main[:, 1], main[:, 0] - spans[..., 1]).max(1)
    at_edge = ((spans[..., 0] == 0) | (spans[..., 1] == ink.shape)).any(1) & (
        max(ink.shape) >= SMALL
    )
    belongs = (weights > 0.06 * weights.max()) & (gap < 0.5 * size) & ~at_edge
    kept = np.isin(parts, np.flatnonzero(belongs | (weights == weights.max())) + 1)
    box = ndimage.find_objects(kept.astype(int))[0]
    if max(kept[box].shape) < max(4, max(ink.shape) / 25):  # a speck
        raise NoDigit("blank")
    if (
        _stand_apart(marks, kept, box)
        or weights[~belongs & ~at_edge].sum() > 0.25 * weights.max()
    ):
        raise NoDigit("more than one mark")
    if kept[box].shape[1] > WIDEST * kept[box].shape[0]:
        raise NoDigit("too wide for one digit")
    shades = np.clip((ink / strength - 0.15) / 0.75, 0, 1) * ndimage.maximum_filter(
        kept, 3
    )
    return shades[box].astype(np.float32)


def prepare(grey: np.ndarray) -> np.ndarray:
    """Light on dark, fitted to a 20-pixel box, centred by mass in 28x28."""
    strokes = _strokes(_ink(grey.astype(np.float32)))

    def fitted(image: np.ndarray, side: int) -> np.ndarray:
        shape = np.maximum(
            1, np.round(np.multiply(image.shape, side / max(image.shape)))
        )
        return _resized(image, tuple(shape.astype(int)))

    large = fitted(strokes, 4 * BOX)
    width = large.sum() / max(1, skeletonize(large > 0.3).sum())
    if (extra := round((4 * STROKE_WIDTH - width) / 2)) > 0:
        large = ndimage.grey_dilation(np.pad(large, extra), footprint=disk(extra))
    small = fitted(large, BOX)
    canvas = np.zeros((SIDE, SIDE), np.float32)
    corner = np.round(SIDE / 2 - np.array(ndimage.center_of_mass(small))).astype(int)
    top, left = np.clip(corner, 0, SIDE - np.array(small.shape))
    canvas[top : top + small.shape[0], left : left + small.shape[1]] = (
        small / small.max()
    )
    # Resizing twice blurs more than MNIST's once.
    return np.clip(1.4 * canvas - 0.15, 0, 1)


def fit_to(grey: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """For images other than digits: light on dark, at the training images' size."""
    small = _resized(_light_on_dark(grey.astype(np.float32)), shape)
    if np.ptp(small) < MIN_CONTRAST:
        raise NoDigit("blank")
    return (small - small.min()) / np.ptp(small)
