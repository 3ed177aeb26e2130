"""A user's pictures, upright and grey."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import pi_heif
from PIL import Image, ImageOps, ImageSequence

from casebook import inputs
from casebook.errors import InputError, check_limit

pi_heif.register_heif_opener()
FORMATS = [
    "PNG",
    "JPEG",
    "HEIF",
    "AVIF",
    "WEBP",
    "TIFF",
    "BMP",
    "GIF",
    "JPEG2000",
    "PPM",
]
SUFFIXES = {
    end for end, kind in Image.registered_extensions().items() if kind in FORMATS
}
MAX_PIXELS = 120_000_000
WORKING_SIDE = 320
Result = TypeVar("Result")


@dataclass(frozen=True)
class Picture:
    source: str  # a file's name, or a row's number from 1
    grey: np.ndarray  # 0 to 255
    is_prepared: bool = (
        False  # a pixel table is already in the form of the training images
    )
    problem: str = ""  # why it could not be read


def find_pictures(source: str) -> tuple[list[Path], list[str]]:
    """The files that are pictures, by name or by content; and the names of all else."""
    paths = [
        path
        for match in inputs.locate(source)
        for path in (sorted(match.glob("[!.]*")) if match.is_dir() else [match])
    ]
    check_limit(len(paths), inputs.MAX_FILES, "files")
    is_picture = {path: path.is_file() and _is_picture(path) for path in paths}
    others = [
        f"{p.name}/" if p.is_dir() else p.name for p in paths if not is_picture[p]
    ]
    return [path for path in paths if is_picture[path]], others


def _is_picture(path: Path) -> bool:
    if path.suffix.lower() in SUFFIXES:
        return True
    with (
        suppress(OSError, Image.DecompressionBombError),
        Image.open(path, formats=FORMATS),
    ):
        return True
    return False


def read_pictures(files: list[Path], side: int = WORKING_SIDE) -> Iterator[Picture]:
    """Each page of each file. A damaged one does not cost the others their answers."""
    names_differ = len({path.name for path in files}) == len(files)
    common = Path(os.path.commonpath([path.resolve().parent for path in files]))
    for path in files:
        name = (
            path.name if names_differ else path.resolve().relative_to(common).as_posix()
        )
        try:
            pages = read_pages(path, side)
        except InputError as error:
            if len(files) == 1:
                raise
            yield Picture(name, np.full((1, 1), 255, np.uint8), problem=str(error))
            continue
        for number, grey in enumerate(pages, 1):
            yield Picture(name if len(pages) == 1 else f"{name}, page {number}", grey)


def examined(
    pictures: Iterable[Picture], examine: Callable[[Picture], Result]
) -> Iterator[tuple[Picture, Result]]:
    """Each picture with its result. Two are examined at a time, and few are held in memory."""
    pictures = iter(pictures)
    with ThreadPoolExecutor(2) as threads:
        while batch := list(islice(pictures, 32)):
            yield from zip(batch, threads.map(examine, batch))


def read_pages(path: Path, side: int) -> list[np.ndarray]:
    """A file's picture, at most `side` pixels long. Only a TIFF, from a scanner, has several."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=FORMATS) as file,
        ):
            pages = []
            for page in (
                ImageSequence.Iterator(file) if file.format == "TIFF" else [file]
            ):
                check_limit(
                    page.width * page.height, MAX_PIXELS, f"pixels in {path.name}"
                )
                page.draft("L", (2 * side, 2 * side))  # JPEG decodes small, and fast
                pages.append(_grey(ImageOps.exif_transpose(page), side))
            return pages
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(
            f"Too many pixels in {path.name}: the limit is {MAX_PIXELS:,}."
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError):
        raise InputError(f"{path.name} is not a picture, or is truncated.") from None


def _grey(picture: Image.Image, side: int) -> np.ndarray:
    # The file does not say how many bits it uses.
    if picture.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(picture, np.float32)).clip(0)
        picture = Image.fromarray((255 * values / (values.max() or 1)).astype(np.uint8))
    picture = (
        picture.convert("RGBA").convert("LA")
        if picture.has_transparency_data
        else picture.convert("L")
    )
    picture.thumbnail((side, side), Image.Resampling.BOX)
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
