"""Labelled sets of small grey images: a folder of IDX files, or a Kaggle-style CSV."""

import math
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from casebook import inputs
from casebook.errors import InputError, check_limit, listing
from casebook.read.cells import is_gap
from casebook.read.files import opened
from casebook.read.numbers import read_numbers
from casebook.read.spellings import key
from casebook.read.table import open_table

MAX_PIXELS = 200_000_000
REFERENCE_DIGITS = 20_000
MIN_SIDE, MAX_SIDE, MAX_CLASSES, MIN_IMAGES = 8, 64, 100, 100


@dataclass(frozen=True)
class ImageSet:
    images: np.ndarray  # count x height x width, 0 to 255
    labels: np.ndarray  # positions in `classes`
    classes: list[str]  # as the file spells them
    is_test: np.ndarray | None  # the publisher's own split, where there is one
    copies: np.ndarray  # a number for each image, which its exact copies share
    rows_read: int


def read_image_set(source: str) -> ImageSet:
    """A folder of the four usual IDX files, or a CSV of labels and pixels."""
    path, is_test = inputs.locate(source)[0], None
    if path.is_dir():
        training, test = (_idx_pair(path, part) for part in ("train", "t10k|test"))
        if training[0].shape[1:] != test[0].shape[1:]:
            raise InputError(
                f"The training and test images in {path.name} differ in size."
            )
        images, labels = (np.concatenate(pair) for pair in zip(training, test))
        rows_read, is_test = len(images), np.arange(len(images)) >= len(training[0])
    else:
        images, written = read_pixel_table(source)
        if written is None:
            raise InputError(
                f"{path.name} has pixels but no label column. Use it as predict."
            )
        rows_read, has_label = len(images), ~np.vectorize(is_gap)(written)
        images, labels = images[has_label], written[has_label]
    # The publisher's split stands as it is. In ours, copies must stay on one side.
    copies = np.arange(len(images))
    if is_test is None:
        copies = pd.factorize(pd.Series([image.tobytes() for image in images]))[0]
    values, codes = np.unique(labels, return_inverse=True)
    classes = sorted(
        map(str, values), key=lambda text: (not text.isdecimal(), text.zfill(9))
    )
    if len(classes) < 2:
        raise InputError(
            f"{path.name} has only one class ({listing(classes)}); two are needed."
        )
    check_limit(len(classes), MAX_CLASSES, f"classes in {path.name}")
    if (distinct := len(np.unique(copies))) < MIN_IMAGES:
        raise InputError(
            f"{path.name} has {distinct} distinct images, and {MIN_IMAGES} are needed."
        )
    if not all(MIN_SIDE <= side <= MAX_SIDE for side in images.shape[1:]):
        raise InputError(
            f"The images of {path.name} must be {MIN_SIDE} to {MAX_SIDE} pixels a side."
        )
    positions = np.array([classes.index(str(value)) for value in values])
    return ImageSet(images, positions[codes], classes, is_test, copies, rows_read)


def mnist(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The bundled images and labels: `train` or `t10k`."""
    return _idx_pair(inputs.DATASETS / "mnist", part)


@cache
def reference_digits() -> tuple[np.ndarray, np.ndarray]:
    """MNIST's first training images and their labels, to tell what looks like a digit."""
    images, labels = mnist("train")
    return images[:REFERENCE_DIGITS], labels[:REFERENCE_DIGITS]


def are_digits(found: ImageSet) -> bool:
    """Whether the classes are 0 to 9 and look, on average, like MNIST's."""
    if found.classes != list("0123456789") or found.images.shape[1:] != (28, 28):
        return False
    images, labels = reference_digits()
    own, theirs = (
        [pixels[named == digit].mean(0).ravel() for digit in range(10)]
        for pixels, named in ((found.images, found.labels), (images, labels))
    )
    return bool(np.mean([np.corrcoef(a, b)[0, 1] for a, b in zip(own, theirs)]) > 0.75)


def _idx_pair(folder: Path, part: str) -> tuple[np.ndarray, np.ndarray]:
    arrays = []
    for kind, dimensions in (("images", 3), ("labels", 1)):
        pattern = re.compile(rf"({part})[-_.]{kind}[-_.]idx", re.IGNORECASE)
        paths = [path for path in inputs.files_of(folder) if pattern.search(path.name)]
        if not paths:
            usual = f"{part.split('|')[0]}-{kind}-idx{dimensions}-ubyte"
            raise InputError(
                f"The folder {inputs.shown(folder)} has no {usual} file, packed or not."
            )
        arrays.append(read_idx(paths[0], dimensions))
    images, labels = arrays
    if len(images) != len(labels) or not len(images):
        raise InputError(
            f"{folder.name} has {len(images):,} images but {len(labels):,} labels."
        )
    return images, labels


def read_idx(path: Path, dimensions: int) -> np.ndarray:
    with opened(path) as file:
        header = file.read(4 + 4 * dimensions)
        if (
            header[:4] != bytes([0, 0, 8, dimensions])
            or len(header) < 4 + 4 * dimensions
        ):
            raise InputError(
                f"{path.name} is not an IDX file of bytes in {dimensions} dimensions."
            )
        shape = np.frombuffer(header[4:], ">u4").tolist()
        check_limit(size := math.prod(shape), MAX_PIXELS, f"pixels in {path.name}")
        content = file.read(size + 1)
    if len(content) != size:
        problem = "truncated" if len(content) < size else "damaged"
        raise InputError(
            f"{path.name} is {problem}: its header promises {size:,} bytes of data."
        )
    return np.frombuffer(content, np.uint8).reshape(shape)


def read_pixel_table(source: str | Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Square images, one to a row, and their labels as text if there is a column of them."""
    table = open_table(source, ["label"])
    keys = [key(name) for name in table.columns]
    pixels = [
        at for at, name in enumerate(keys) if re.fullmatch(r"(pixel ?|\d+x)?\d+", name)
    ]
    label = next(
        (at for at, name in enumerate(keys) if name in ("label", "class", "target")),
        None,
    )
    if not pixels:  # the usual layout without names: the label, if any, then the pixels
        has_label = math.isqrt(len(keys)) ** 2 != len(keys)
        label = (label or 0) if has_label else None
        pixels = [at for at in range(len(keys)) if at != label]
    else:
        pixels.sort(
            key=lambda at: [int(number) for number in re.findall(r"\d+", keys[at])]
        )
    side = math.isqrt(len(pixels))
    if side**2 != len(pixels) or side < MIN_SIDE:
        raise InputError(
            f"{table.name} has {len(keys)} columns, not a label and a square of pixels."
        )

    rows: list[np.ndarray] = []
    labels: list[str] = []
    for line, cells in table.rows():
        check_limit((len(rows) + 1) * side**2, MAX_PIXELS, f"pixels in {table.name}")
        texts = [cells[at] for at in pixels]
        try:
            row = np.array(texts, np.float32)
        except ValueError:  # rare, so this reading need not be fast
            column = pd.DataFrame({"pixels": texts}, [line] * len(texts), dtype=object)
            row = read_numbers(column, table.name).to_numpy(np.float32)[:, 0]
        if not 0 <= row.min() <= row.max() <= 255:
            raise InputError(
                f"{table.name}, line {line}: every pixel must be a number from 0 to 255."
            )
        rows.append(row)
        labels.append("" if label is None else str(cells[label]).removesuffix(".0"))
    images = np.stack(rows).reshape(-1, side, side)
    images *= 255 if images.max() <= 1 else 1
    return images.round().astype(np.uint8), None if label is None else np.array(labels)
