"""Prepares the ink of one digit as MNIST's digits were prepared."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.morphology import disk, skeletonize

from casebook.cases.digits.ink import Ink, Mark

SIDE, BOX = 28, 20
LARGE = 4 * BOX  # the size at which strokes are measured
MIN_CONTRAST = 12  # grey levels between ink and paper
# In pixels of the 20-pixel box. Thinner strokes are thickened to MNIST's usual width.
STROKE_WIDTH = 2.4


def prepare(ink: Ink, marks: list[Mark]) -> np.ndarray:
    """The marks light on dark, fitted to a 20-pixel box, and centred by mass in 28x28."""
    strokes = _strokes(ink, marks)
    # MNIST has hardly any digit that is wider than tall, so such a one is made square.
    is_wide = strokes.shape[1] > strokes.shape[0]
    large = _resized(strokes, (LARGE, LARGE)) if is_wide else _fitted(strokes, LARGE)
    width = large.sum() / max(1, skeletonize(large > 0.3).sum())
    if (extra := round((4 * STROKE_WIDTH - width) / 2)) > 0:
        large = ndimage.grey_dilation(np.pad(large, extra), footprint=disk(extra))
    small = _fitted(large, BOX)
    canvas = np.zeros((SIDE, SIDE), np.float32)
    corner = np.round(SIDE / 2 - np.array(ndimage.center_of_mass(small))).astype(int)
    top, left = np.clip(corner, 0, SIDE - np.array(small.shape))
    height, width = small.shape
    canvas[top : top + height, left : left + width] = small / small.max()
    # Resizing twice blurs more than MNIST's once.
    return np.clip(1.4 * canvas - 0.15, 0, 1)


def fit_to(grey: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """For images other than digits: light on dark, at the training images' size, from 0 to 1.

    A blank one is all 0.
    """
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    corners = grey[[0, 0, -1, -1], [0, -1, 0, -1]]
    paper = np.mean([grey.mean(), border.mean(), corners.mean()])
    is_dark_on_light = paper > np.percentile(grey, [0.1, 99.9]).mean()
    small = _resized((255 - grey if is_dark_on_light else grey).astype("f4"), shape)
    if np.ptp(small) < MIN_CONTRAST:
        return np.zeros(shape)
    return (small - small.min()) / np.ptp(small)


def _strokes(ink: Ink, marks: list[Mark]) -> np.ndarray:
    """The marks alone, cropped, from 0 to 1."""
    is_own = np.isin(ink.labels, [mark.label for mark in marks])
    box = ndimage.find_objects(is_own.view(np.uint8))[0]
    strength = ink.strength[box]
    full = np.percentile(strength[is_own[box]], 85)
    shades = np.clip((strength / full - 0.15) / 0.75, 0, 1)
    return (shades * ndimage.maximum_filter(is_own[box], 3)).astype(np.float32)


def _fitted(image: np.ndarray, side: int) -> np.ndarray:
    shape = np.round(np.multiply(image.shape, side / max(image.shape)))
    return _resized(image, tuple(shape.clip(1).astype(int)))


def _resized(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.asarray(
        Image.fromarray(image).resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    )
