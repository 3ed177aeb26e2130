"""A user's pictures, upright and grey."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from casebook import inputs
from casebook.errors import InputError, check_limit

FORMATS = [
    "PNG",
    "JPEG",
    "AVIF",
    "WEBP",
    "TIFF",
    "BMP",
    "GIF",
    "JPEG2000",
    "PPM",
]
# Its wheels are under the GPL, so it is an extra.
if find_spec("pillow_heif"):
    import_module("pillow_heif").register_heif_opener()
    FORMATS.append("HEIF")
HEIC_SUFFIXES = {".heic", ".heif", ".hif"}
HEIC_BRANDS = {b"ftypheic", b"ftypheix"}  # as bytes 4 to 12 of such a file
NEEDS_EXTRA = "HEIC needs an extra: pip install '.[heic]'"
SUFFIXES = HEIC_SUFFIXES | {
    end for end, kind in Image.registered_extensions().items() if kind in FORMATS
}
SUBFILE_TYPE, THUMBNAIL = 254, 1  # a TIFF's tag, and a flag in it
ORIENTATION, ON_ITS_SIDE = 274, (5, 6, 7, 8)
MAX_PIXELS = 120_000_000
WORKING_SIDE = 320
NOTHING = np.full((1, 1), 255, np.uint8)
Result = TypeVar("Result")
Page = tuple[Path, int]  # a file, and a place among its pages


@dataclass(frozen=True)
class Picture:
    source: str  # a file's name, or a row's number from 1
    grey: np.ndarray  # 0 to 255
    # A pixel table is already in the form of the training images.
    is_prepared: bool = False
    problem: str = ""  # why it could not be read
    page: Page | None = None  # to read it again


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
    if path.suffix.lower() in SUFFIXES or _is_heic(path):
        return True
    with (
        suppress(OSError, Image.DecompressionBombError),
        Image.open(path, formats=FORMATS),
    ):
        return True
    return False


def _is_heic(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        brand = file.read(12)[4:]
        is_named_so = path.suffix.lower() in HEIC_SUFFIXES
        return brand in HEIC_BRANDS or (is_named_so and brand.startswith(b"ftyp"))
    return False


def read_pictures(files: list[Path], side: int = WORKING_SIDE) -> Iterator[Picture]:
    """Each page of each file. A damaged one does not cost the others their answers."""
    names_differ = len({path.name for path in files}) == len(files)
    common = Path(os.path.commonpath([path.resolve().parent for path in files]))
    for path in files:
        name = (
            path.name if names_differ else path.resolve().relative_to(common).as_posix()
        )
        if "HEIF" not in FORMATS and _is_heic(path):
            yield Picture(name, NOTHING, problem=NEEDS_EXTRA)
            continue
        try:
            pages = read_pages(path, side)
        except InputError as error:
            if len(files) == 1:
                raise
            yield Picture(name, NOTHING, problem=str(error))
            continue
        for at, grey in enumerate(pages):
            source = name if len(pages) == 1 else f"{name}, page {at + 1}"
            yield Picture(source, grey, page=(path, at))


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
            # Given a path, Pillow maps a plain TIFF into memory, and scrambles a turned one.
            path.open("rb") as stream,
            Image.open(stream, formats=FORMATS) as file,
        ):
            pages = []
            for page in _pages(file):
                check_limit(
                    page.width * page.height, MAX_PIXELS, f"pixels in {path.name}"
                )
                page.draft("L", (2 * side, 2 * side))  # JPEG decodes small, and fast
                tallness = _pixel_tallness(page)
                pages.append(_grey(ImageOps.exif_transpose(page), side, tallness))
            if not pages:
                raise ValueError("It holds only thumbnails.")
            return pages
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(
            f"Too many pixels in {path.name}: the limit is {MAX_PIXELS:,}."
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError):
        raise InputError(f"{path.name} is not a picture, or is truncated.") from None


def read_page(page: Page, side: int) -> np.ndarray:
    path, at = page
    return _last_file(path, path.stat().st_mtime_ns, side)[at]


@lru_cache(maxsize=1)
def _last_file(path: Path, changed: int, side: int) -> list[np.ndarray]:
    """A scanner's file is not decoded again for each of its pages."""
    return read_pages(path, side)


def _pages(file: Image.Image) -> Iterator[Image.Image]:
    if file.format != "TIFF" or getattr(file, "n_frames", 1) == 1:
        yield file
        return
    for page in ImageSequence.Iterator(file):
        if not page.getexif().get(SUBFILE_TYPE, 0) & THUMBNAIL:
            yield page


def _pixel_tallness(page: Image.Image) -> float:
    """A pixel's height over its width, once upright. In a fax it is about 2."""
    across, down = map(float, page.info.get("dpi", (1, 1)))
    # Other formats often hold a resolution that means nothing.
    if page.format != "TIFF" or not (down > 0 and 0.25 <= across / down <= 4):
        return 1
    is_turned = page.getexif().get(ORIENTATION) in ON_ITS_SIDE
    return down / across if is_turned else across / down


def _grey(picture: Image.Image, side: int, tallness: float) -> np.ndarray:
    # The file does not say how many bits it uses.
    if picture.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(picture, np.float32)).clip(0)
        picture = Image.fromarray((255 * values / (values.max() or 1)).astype(np.uint8))
    picture = (
        picture.convert("RGBA").convert("LA")
        if picture.has_transparency_data
        else picture.convert("L")
    )
    size = np.array([picture.width, picture.height * tallness])
    width, height = (size * min(1, side / size.max())).round().clip(1).astype(int)
    picture = picture.resize((width, height), Image.Resampling.BOX, reducing_gap=2)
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
