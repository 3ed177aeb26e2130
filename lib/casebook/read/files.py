"""A file's bytes and lines, gzipped or not."""

import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from casebook import inputs
from casebook.errors import InputError, check_limit

Row = tuple[int, list[str]]  # a line's number, and its cells
SAMPLE_ROWS = 300
MAX_LINE_BYTES = 2**22
TELLING_CELLS = 2_000


def is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A file's bytes, unpacked if it is gzip."""
    try:
        with gzip.open(path) if is_gzip(path) else path.open("rb") as file:
            yield file
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path.name} is a truncated or damaged gzip file.") from None
    except (IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror}.") from None


def encodings_of(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file's encoding. Exports from one system share a code page, so they share a guess."""
    samples = {path: _telling_bytes(path) for path in paths}
    found = {path: inputs.encoding_of(samples[path], path.name) for path in paths}
    legacy = [path for path in paths if not found[path].startswith(("ascii", "utf"))]
    if len(legacy) > 1:
        cells = {cell for path in legacy for cell in samples[path].split(b"\n")}
        shared = inputs.encoding_of(b"\n".join(sorted(cells)), legacy[0].name)
        found |= dict.fromkeys(legacy, shared)
    return found


def _telling_bytes(path: Path) -> bytes:
    """The cells that are not ASCII. The only one may be in the last line."""
    cells: set[bytes] = set()
    with opened(path) as file:
        block = file.read(2**16)
        if b"\0" in block:  # UTF-16 cannot be cut at a byte
            return block
        while block and len(cells) < TELLING_CELLS:
            block += file.readline(MAX_LINE_BYTES)
            if not block.isascii():
                cut = block.translate(bytes.maketrans(b',;\t\r"', b"\n\n\n\n\n"))
                cells |= {cell for cell in set(cut.split(b"\n")) if not cell.isascii()}
            block = file.read(2**22)
    return b"\n".join(sorted(cells)) + b"\n"


def lines(path: Path, encoding: str) -> Iterator[str]:
    what = f"characters in a line of {path.name}"
    with opened(path) as file:
        text = io.TextIOWrapper(file, encoding)
        try:
            for line in iter(lambda: text.readline(MAX_LINE_BYTES), ""):
                check_limit(len(line), MAX_LINE_BYTES - 1, what)
                yield line.lstrip("\ufeff").rstrip("\x1a")
        except UnicodeError:
            raise InputError(
                f"{path.name} mixes text encodings. Save it as UTF-8."
            ) from None
