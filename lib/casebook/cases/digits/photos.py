"""A user's pictures, upright and grey, or the rows of a pixel table."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from casebook import inputs
from casebook.cases.digits.datasets import read_pixel_table
from casebook.errors import InputError, check_limit

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
MAX_PIXELS = 120_000_000
WORKING_SIDE = 320


@dataclass(frozen=True)
class Picture:
    source: str  # a file's name, or a row's number from 1
    grey: np.ndarray  # 0 to 255
    is_prepared: bool  # a pixel table is already in the form of the training images


def read_pictures(source: str) -> Iterator[Picture]:
    """A picture, a folder or glob of pictures, or a Kaggle-style CSV."""
    paths = inputs.locate(source)
    if (
        len(paths) == 1
        and paths[0].is_file()
        and paths[0].suffix.lower() not in SUFFIXES
    ):
        images, _ = read_pixel_table(paths[0])
        yield from (
            Picture(str(row), image, True) for row, image in enumerate(images, 1)
        )
        return
    files = [
        path for path in inputs.files_of(source) if path.suffix.lower() in SUFFIXES
    ]
    if not files:
        raise InputError(f"{inputs.shown(source)} holds no PNG or JPEG picture.")
    names_differ = len({path.name for path in files}) == len(files)
    for path in files:
        yield Picture(
            path.name if names_differ else inputs.shown(path), read_grey(path), False
        )


def read_grey(path: str | Path) -> np.ndarray:
    name = Path(path).name
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as file:
            check_limit(file.width * file.height, MAX_PIXELS, f"pixels in {name}")
            file.draft(
                "L", (2 * WORKING_SIDE, 2 * WORKING_SIDE)
            )  # JPEG decodes small, and fast
            picture = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError:
        raise InputError(
            f"Too many pixels in {name}: the limit is {MAX_PIXELS:,}."
        ) from None
    except (UnidentifiedImageError, OSError, SyntaxError):
        raise InputError(f"{name} is not a picture, or is truncated.") from None
    if picture.mode.startswith(
        ("I", "F")
    ):  # 16 bits, which `convert` would clip to white
        picture = Image.fromarray((np.asarray(picture) / 257).astype(np.uint8))
    picture = (
        picture.convert("RGBA").convert("LA")
        if picture.has_transparency_data
        else picture.convert("L")
    )
    picture.thumbnail((WORKING_SIDE, WORKING_SIDE), Image.Resampling.BOX)
    if picture.mode == "L":
        return np.asarray(picture)
    grey, alpha = np.moveaxis(np.asarray(picture, np.float32), -1, 0)
    solid = grey[alpha > alpha.max() / 2]
    if not solid.size:
        return np.full(grey.shape, 255, np.uint8)
    # Where the solid part is paper, extend it; where it is ink, lay it on the opposite shade.
    shade = float(np.median(solid))
    is_paper = solid.size > grey.size / 2 or np.ptp(np.percentile(solid, [2, 98])) > 100
    backdrop = shade if is_paper else 255.0 * (shade < 128)
    return (backdrop + (grey - backdrop) * alpha / 255).round().astype(np.uint8)
