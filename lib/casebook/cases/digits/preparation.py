"""Digits: prepare a picture as MNIST's were, and turn digit accuracy into postal figures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage, stats
from scipy.signal import find_peaks
from skimage.filters import threshold_otsu
from skimage.morphology import disk, skeletonize

from casebook import inputs
from casebook.cases.digits.datasets import ImageSet, read_idx
from casebook.cases.digits.photos import read_pictures

SIDE, BOX = 28, 20
CODE_LENGTH = 5
SMALL = 48  # a picture with fewer pixels a side has no room for shadows
MIN_CONTRAST = 12  # grey levels between ink and paper
STROKE_WIDTH = (
    2.4  # pixels of the 20-pixel box; thinner strokes are thickened to MNIST's usual
)


def are_digits(found: ImageSet) -> bool:
    """Whether the classes are 0 to 9 and look, on average, like MNIST's."""
    if found.classes != list("0123456789") or found.images.shape[1:] != (SIDE, SIDE):
        return False
    folder = inputs.DATASETS / "mnist"
    images = read_idx(folder / "t10k-images-idx3-ubyte.gz", 3)
    labels = read_idx(folder / "t10k-labels-idx1-ubyte.gz", 1)
    means = [
        (found.images[found.labels == d].mean(0), images[labels == d].mean(0))
        for d in range(10)
    ]
    return bool(
        np.mean([np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in means]) > 0.75
    )


def _light_on_dark(grey: np.ndarray) -> np.ndarray:
    """For an evenly lit picture: paper is the shade of its corners, edges and bulk."""
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    paper = np.mean(
        [grey.mean(), border.mean(), grey[[0, 0, -1, -1], [0, -1, 0, -1]].mean()]
    )
    return 255.0 - grey if paper > np.percentile(grey, [0.1, 99.9]).mean() else grey


def _ink(grey: np.ndarray) -> np.ndarray:
    """How far each pixel stands out from the paper around it, whatever the lighting."""
    light = _light_on_dark(grey)
    paper = np.percentile(light, 25)
    is_scan = (
        paper < 25 and light.max() > 200
    )  # pure white or black paper needs no evening out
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


def _strokes(ink: np.ndarray) -> np.ndarray | None:
    """The digit alone, cropped, from 0 to 1. None where nothing is written."""
    if ink.max() < MIN_CONTRAST:
        return None
    strength = np.percentile(ink[ink >= ink.max() / 2], 75)
    grain = np.median(np.abs(np.diff(ink)))
    if strength < max(MIN_CONTRAST, 12 * grain if max(ink.shape) >= SMALL else 0):
        return None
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
        return None
    shades = np.clip((ink / strength - 0.15) / 0.75, 0, 1) * ndimage.maximum_filter(
        kept, 3
    )
    return shades[box].astype(np.float32)


def prepare(grey: np.ndarray) -> np.ndarray | None:
    """Light on dark, fitted to a 20-pixel box, centred by mass in 28x28. None if blank."""
    strokes = _strokes(_ink(grey.astype(np.float32)))
    if strokes is None:
        return None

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
    return np.clip(
        1.4 * canvas - 0.15, 0, 1
    )  # resizing twice blurs more than MNIST's once


def _fit_to(grey: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """For images other than digits: light on dark, at the training images' size."""
    small = _resized(_light_on_dark(grey.astype(np.float32)), shape)
    return (
        (small - small.min()) / np.ptp(small) if np.ptp(small) >= MIN_CONTRAST else None
    )


@dataclass(frozen=True)
class NewPictures:
    sources: list[str]
    originals: list[np.ndarray]  # the first few, for the report
    seen: np.ndarray  # what the network is given; all zero where a picture is blank

    @property
    def blank(self) -> np.ndarray:
        return self.seen.max(axis=(1, 2)) == 0

    def table(self, probabilities: np.ndarray, classes: list[str]) -> pd.DataFrame:
        """The rows of predictions.csv. A blank picture gets no answer."""
        answers = {
            "prediction": np.array(classes)[probabilities.argmax(1)],
            "confidence": probabilities.max(1).astype(float).round(4),
        }
        table = pd.DataFrame({"source": self.sources} | answers)
        table.loc[self.blank, list(answers)] = None
        return table


def new_pictures(
    source: str,
    shape: tuple[int, ...] = (SIDE, SIDE),
    digits: bool = True,
    shown: int = 24,
) -> NewPictures:
    sources: list[str] = []
    originals: list[np.ndarray] = []
    seen = []
    for picture in read_pictures(source):
        grey = picture.grey
        if (
            picture.is_prepared
            and grey.shape == shape
            and (not digits or np.median(grey) < 128)
        ):
            image = grey / 255 if np.ptp(grey) >= MIN_CONTRAST else None
        else:
            image = prepare(grey) if digits else _fit_to(grey, shape)
        sources.append(picture.source)
        originals += [grey] * (len(originals) < shown)
        seen.append(
            np.zeros(shape, np.float32) if image is None else image.astype(np.float32)
        )
    return NewPictures(sources, originals, np.stack(seen))


def sorting_curve(
    confidence: np.ndarray, right: np.ndarray, cut_offs: np.ndarray
) -> pd.DataFrame:
    """At each cut-off: the share of letters sorted by machine, and the share of those sent wrong.

    A letter is sorted when all its digits reach the cut-off. Digits are taken as independent.
    """
    accepted = len(right) - np.sort(confidence).searchsorted(cut_offs)
    correct = right.sum() - np.sort(confidence[right]).searchsorted(cut_offs)
    errors = accepted - correct
    error_at_most = np.nan_to_num(stats.beta.ppf(0.9, errors + 1, correct), nan=1)
    curve = {
        "sorted": (accepted / len(right)) ** CODE_LENGTH,
        "wrong": 1 - (1 - errors / np.maximum(accepted, 1)) ** CODE_LENGTH,
        "wrong_at_most": 1 - (1 - error_at_most) ** CODE_LENGTH,  # with 90% confidence
    }
    return pd.DataFrame(curve, cut_offs)
