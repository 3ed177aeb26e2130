"""A file's bytes and lines, gzipped or not."""

import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from casebook import inputs
from casebook.errors import InputError, check_limit
from casebook.read.cells import Cell

Row = tuple[int, Sequence[Cell]]  # a line's number, and its cells
TextRow = tuple[int, list[str]]
SAMPLE_ROWS = 300
MAX_LINE_BYTES = 2**22
BLOCK_BYTES = 2**18
ENOUGH_WORDS = 2_000
_CELLS = bytes.maketrans(b',;\t\r"', b"\n" * 5)  # puts each cell on a line of its own


class Text(NamedTuple):
    """How a text file is stored."""

    encoding: str
    has_one_line_ending: bool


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


class _Findings(NamedTuple):
    sample: bytes
    has_one_line_ending: bool


def survey(paths: Sequence[Path]) -> dict[Path, Text]:
    """How each file is stored. Exports from one system share one guess at their code page."""
    found = {path: _survey(path) for path in paths}
    encodings = {p: inputs.encoding_of(found[p].sample, p.name) for p in paths}
    legacy = [p for p in paths if not encodings[p].startswith(("ascii", "utf"))]
    if len(legacy) > 1:
        words = b"".join(sorted({found[path].sample for path in legacy}))
        encodings |= dict.fromkeys(legacy, inputs.encoding_of(words, legacy[0].name))
    return {p: Text(encodings[p], found[p].has_one_line_ending) for p in paths}


def _survey(path: Path) -> _Findings:
    """Some bytes that show the encoding, and whether all the lines end alike.

    The bytes are words with an accent. Given whole lines, chardet judges by the many digits.
    """
    words: set[bytes] = set()
    endings: set[str] = set()
    with opened(path) as file:
        while block := file.read(BLOCK_BYTES) + file.readline(MAX_LINE_BYTES):
            if not endings and b"\0" in block[:1000]:  # UTF-16 cannot be cut into words
                return _Findings(block[: 2**16], has_one_line_ending=False)
            if len(words) < ENOUGH_WORDS and not block.isascii():
                cells = set(block.translate(_CELLS).split(b"\n"))
                words |= {cell for cell in cells if not cell.isascii()}
            endings.add(_line_ending(block))
    sample = b"\n".join(sorted(words)) + b"\n"
    return _Findings(sample, has_one_line_ending=endings in ({"LF"}, {"CRLF"}))


def _line_ending(block: bytes) -> str:
    if b"\r" not in block:
        return "LF"
    codes = np.frombuffer(block, np.uint8)
    returns, feeds = (np.count_nonzero(codes == code) for code in b"\r\n")
    return "CRLF" if returns == feeds else "other"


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
