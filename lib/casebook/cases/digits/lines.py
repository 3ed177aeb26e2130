"""Finds the lines of writing in a picture, and cuts each out at the network's height."""

import numpy as np
from PIL import Image
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components

HEIGHT = 32
# Each line is read at these sizes, since its own is a guess.
WRITING_HEIGHTS = (19, 22, 25)
MIN_CONTRAST = 0.12  # of ink against its paper
MOST_MARKS, MOST_WIDTH = 400, 1024
MARGIN = 12  # on either side, where a faint digit may stand
STRIP = 32  # widths are padded to a multiple of this, so that lines can share a batch


def as_ink(greys: np.ndarray) -> np.ndarray:
    """Lines of dark writing as the network takes them: paper at 64, the darkest ink at 255."""
    ranked = np.sort(greys[:, ::2, ::2].reshape(len(greys), -1), axis=1)[
        :, :, None, None
    ]
    paper, darkest = (
        ranked[:, ranked.shape[1] * 6 // 10],
        greys.min((1, 2), keepdims=True),
    )
    ink = (paper - greys) / np.maximum(paper - darkest, MIN_CONTRAST * paper + 1)
    return (64 + 191 * ink).clip(0, 255).astype(np.uint8)


def find_lines(grey: np.ndarray) -> list[list[np.ndarray]]:
    """For each line from the top, its views: one for each of `WRITING_HEIGHTS`."""
    grey = _dark_on_light(grey.astype(np.float32))
    boxes = _marks(_strength(grey))
    if not len(boxes):
        return []
    picture = Image.fromarray(grey)
    return [
        [_cut(picture, row, size) for size in WRITING_HEIGHTS] for row in _rows(boxes)
    ]


def _shrunk(grey: np.ndarray, side: int) -> np.ndarray:
    return np.asarray(Image.fromarray(grey).reduce(max(1, min(grey.shape) // side)))


def _dark_on_light(grey: np.ndarray) -> np.ndarray:
    """Ink is what stands out from its surroundings. A shadow's edge does so both ways."""
    small = _shrunk(grey, 150)
    detail = small - ndimage.uniform_filter(
        small, max(min(small.shape) // 3, 15), mode="nearest"
    )
    return 255 - grey if (detail**3).sum() > 0 and np.median(small) < 160 else grey


def _strength(grey: np.ndarray) -> np.ndarray:
    """How much darker each pixel is than the paper around it, from 0 to 1."""
    smooth = ndimage.uniform_filter(grey, 3) if min(grey.shape) > 40 else grey
    reach = max(min(grey.shape) // 10, 5)
    padded = np.pad(smooth, reach, "edge")
    paper = ndimage.grey_closing(padded, 2 * reach + 1)[reach:-reach, reach:-reach]
    strength = 1 - smooth / paper.clip(8)
    return strength - np.median(strength[::2, ::2])


def _marks(strength: np.ndarray) -> np.ndarray:
    """The top, bottom, left and right of each mark that is large enough to be writing.

    Two more columns give the left and right of what must be read with it.
    """
    top = strength.max()
    if top < MIN_CONTRAST:
        return np.empty((0, 6))
    is_ink = strength > 0.4 * np.percentile(strength[strength > top / 2], 70)
    height, width = is_ink.shape
    for axis, length in ((1, 0.5 * width), (0, 0.8 * height)):
        if length > 100:  # a rule is longer than any stroke
            thick = ndimage.maximum_filter1d(is_ink.view(np.uint8), 3, 1 - axis)
            rules = ndimage.minimum_filter1d(
                thick, int(length) | 1, axis, mode="constant"
            )
            is_ink &= ndimage.maximum_filter1d(rules, int(length) | 1, axis) == 0
    # Pieces this close belong together: a broken stroke, or one that a rule crossed.
    joined = ndimage.maximum_filter(
        is_ink.view(np.uint8), max(3, min(height, width) // 70)
    )
    parts, count = ndimage.label(joined)
    parts *= is_ink
    if not count:
        return np.empty((0, 6))
    boxes = np.array(
        [(y.start, y.stop, x.start, x.stop) for y, x in ndimage.find_objects(parts)]
    )
    weights = np.bincount(parts[is_ink], strength[is_ink] ** 2, count + 1)[1:]
    heaviest = np.argsort(-weights)[:MOST_MARKS]
    kept = heaviest[weights[heaviest] > 0.04 * weights.max()]
    boxes = _without_frames(boxes[kept], weights[kept])
    tall = boxes[:, 1] - boxes[:, 0]
    return boxes[tall >= max(0.35 * tall.max(), 7, height / 60)]


def _without_frames(boxes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A mark around others is a frame. Digits may touch a close one, so its width is kept."""
    tall = boxes[:, 1] - boxes[:, 0]
    share = tall[None] / tall[:, None]
    is_inside = ((boxes[None] - boxes[:, None]) * [1, -1, 1, -1] > 0).all(2)
    holds = is_inside & ((share > 0.4) | (weights[None] > 0.12 * weights[:, None]))
    spans = boxes[:, 2:].copy()
    for frame, mark in zip(*np.nonzero(holds & (share > 0.3))):
        spans[mark] = boxes[frame, 2:]
    return np.c_[boxes, spans][~holds.any(1)]


def _rows(boxes: np.ndarray) -> list[np.ndarray]:
    """Marks that lie beside each other, overlapping by half their height, form a line."""
    top, bottom = boxes[:, 0], boxes[:, 1]
    overlap = np.minimum.outer(bottom, bottom) - np.maximum.outer(top, top)
    is_beside = overlap > 0.5 * np.minimum.outer(bottom - top, bottom - top)
    count, row = connected_components(sparse.csr_matrix(is_beside), directed=False)
    rows = [boxes[row == number] for number in range(count)]
    heights = np.array([(own[:, 1] - own[:, 0]).max() for own in rows])
    kept = [own for own, height in zip(rows, heights) if height > 0.45 * heights.max()]
    return sorted(kept, key=lambda own: own[:, 0].mean())


def _cut(picture: Image.Image, row: np.ndarray, size: int) -> np.ndarray:
    """A line, levelled, with its writing `size` pixels high."""
    x, y = row[:, 2:4].mean(1), row[:, :2].mean(1)
    is_long = len(row) > 2 and np.ptp(x) > 2.5 * np.ptp(row[:, :2], axis=1).max()
    slope = np.polyfit(x, y, 1)[0] if is_long else 0.0
    top, bottom = (row[:, 0] - slope * x).min(), (row[:, 1] - slope * x).max()
    scale = (bottom - top) / size
    left = row[:, 4].min() - MARGIN * scale
    width = min(round((row[:, 5].max() - left) / scale) + MARGIN, MOST_WIDTH)
    origin = (top + bottom) / 2 + slope * left - scale * HEIGHT / 2

    # Sample finely, then average, or thin strokes break.
    fine = int(np.clip(np.ceil(scale), 1, 6))
    step = scale / fine
    mapping = (step, 0, left, slope * step, step, origin)
    cut = picture.transform(
        (width * fine, HEIGHT * fine),
        Image.Transform.AFFINE,
        mapping,
        Image.Resampling.BILINEAR,
        fillcolor=np.nan,
    )
    grey = np.asarray(cut.reduce(fine))
    is_outside = np.isnan(grey)
    paper = np.percentile(grey[~is_outside], 60) if not is_outside.all() else 255
    ink = as_ink(np.where(is_outside, paper, grey)[None])[0]
    return np.pad(ink, [(0, 0), (0, -width % STRIP)], constant_values=64)
