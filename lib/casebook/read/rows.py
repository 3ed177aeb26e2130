"""The cells of a CSV, spreadsheet, ARFF or Parquet file as text, with their line numbers."""

import csv
import gzip
import io
import itertools
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO, Any

import duckdb
from python_calamine import CalamineError, CalamineWorkbook

from casebook import inputs
from casebook.errors import InputError, check_limit

Row = tuple[int, list[str]]
SAMPLE_ROWS = 300
MAX_SPREADSHEET_BYTES = 200 * 2**20
MAX_LINE_BYTES = 2**22
PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF", b"II*\0", b"MM\0*")
SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Dialect:
    encoding: str
    delimiter: str
    quote: str
    is_arff: bool = False


@dataclass(frozen=True)
class Source:
    path: Path
    kind: str  # "text", "spreadsheet" or "parquet"
    dialect: Dialect | None = None

    @property
    def name(self) -> str:
        return self.path.name

    def rows(self) -> Iterator[Row]:
        """Every row that has something in it, its cells stripped of surrounding spaces."""
        if self.dialect:
            found = _text_rows(self.path, self.dialect)
        else:
            found = (
                _sheet_rows(self.path)
                if self.kind == "spreadsheet"
                else _parquet_rows(self.path)
            )
        for line, cells in found:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped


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


def sniff(path: Path) -> Source:
    """Tell a file's format by its content, since its name may say anything."""
    with opened(path) as file:
        start = file.read(8)
        if start.startswith(PICTURES):
            raise InputError(f"{path.name} is a picture or a PDF, not a table.")
        if start.startswith(SPREADSHEETS):
            check_limit(
                path.stat().st_size, MAX_SPREADSHEET_BYTES, f"bytes in {path.name}"
            )
            return Source(path, "spreadsheet")
        if start.startswith(b"PAR1"):
            return Source(path, "parquet")
        file.seek(0)
        encoding = (
            inputs.encoding_of(_telling_bytes(file), path.name) if start else "ascii"
        )
    lines = list(
        itertools.islice((x for x in _lines(path, encoding) if x.strip()), SAMPLE_ROWS)
    )
    if not lines:
        raise InputError(f"{path.name} is empty.")
    if "\0" in lines[0]:
        raise InputError(f"{path.name} is a binary file, not a table.")
    if any(line.lower().startswith("@relation") for line in lines):
        return Source(path, "text", Dialect(encoding, ",", "'", is_arff=True))
    dialects = [Dialect(encoding, d, quote) for d in "\t;,| " for quote in "\"'"]
    return Source(path, "text", max(dialects, key=lambda dialect: _fit(lines, dialect)))


def _telling_bytes(file: IO[bytes]) -> bytes:
    """The part of a file that shows its encoding, which may be one word in the last line."""
    block = file.read(2**16)
    if b"\0" in block:
        return block  # UTF-16
    words: dict[bytes, None] = {}
    start = block[:3] if block.startswith(b"\xef\xbb\xbf") else b""
    while block and len(words) < 2_000:
        block += file.readline(MAX_LINE_BYTES)
        if not block.isascii():
            pieces = set(
                block.translate(bytes.maketrans(b',;\t\r"', b"\n" * 5)).split(b"\n")
            )
            words |= dict.fromkeys(
                sorted(piece for piece in pieces if not piece.isascii())
            )
        block = file.read(2**22)
    return start + b"\n".join(words) + b"\n"


def _lines(path: Path, encoding: str) -> Iterator[str]:
    with opened(path) as file:
        text = io.TextIOWrapper(file, encoding)
        try:
            for line in iter(lambda: text.readline(MAX_LINE_BYTES), ""):
                check_limit(
                    len(line),
                    MAX_LINE_BYTES - 1,
                    f"characters in a line of {path.name}",
                )
                yield line.lstrip("\ufeff").rstrip("\x1a")
        except UnicodeError:
            raise InputError(
                f"{path.name} mixes text encodings. Save it as UTF-8."
            ) from None


def _split(lines: Iterable[str], dialect: Dialect) -> Any:
    if dialect.delimiter == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(
        lines,
        delimiter=dialect.delimiter,
        quotechar=dialect.quote,
        skipinitialspace=True,
    )


def _fit(lines: list[str], dialect: Dialect) -> tuple[float, int]:
    """How well a dialect cuts the lines into a rectangle. Ties go to the earlier delimiter."""
    try:
        rows = list(_split(lines, dialect))
    except csv.Error:
        return 0, 0
    width, count = Counter(map(len, rows)).most_common(1)[0]
    # In coarse steps, so that a title or a ragged line does not hand the file to a rival.
    regularity = (
        (count >= 0.5 * len(rows)) + (count >= 0.8 * len(rows)) if width > 1 else 0
    )
    swallowed_lines = len(rows) < 0.5 * len(lines)
    quoted_cells = sum(
        bool(re.fullmatch(r"\s*(['\"]).*\1\s*", c)) for row in rows[:50] for c in row
    )
    order = "\t;,| ".index(dialect.delimiter)
    is_last_resort = dialect.delimiter == " " and not _spaces_divide_numbers(lines)
    score = regularity - 1.5 * is_last_resort - swallowed_lines - order / 100
    return score + (dialect.delimiter == " " and not is_last_resort) / 10, -quoted_cells


def _spaces_divide_numbers(lines: list[str]) -> bool:
    """True for `1,52 13,64 4,49`, and for numbers lined up by uneven runs of tabs."""
    if "\t" in lines[-1]:
        is_even = len({len(line.split()) for line in lines}) == 1
        return is_even and len({line.count("\t") for line in lines}) > 1
    decimal_commas = sum(
        bool(re.fullmatch(r"-?\d+,\d+", word)) for word in lines[-1].split()
    )
    return decimal_commas > 1 and not any(mark in lines[-1] for mark in (";", ", "))


def _text_rows(path: Path, dialect: Dialect) -> Iterator[Row]:
    lines = _lines(path, dialect.encoding)
    if dialect.is_arff:
        yield from _arff_rows(lines, path.name)
        return
    reader, line = _split(lines, dialect), 1
    try:
        for cells in reader:
            if reader.line_num - line > 50:
                raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{path.name}, line {line}: a quotation mark is never closed."
        ) from None


def _arff_rows(lines: Iterable[str], name: str) -> Iterator[Row]:
    quoted = r"""'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)\""""
    columns = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if found := re.match(rf"@attribute\s+(?:{quoted}|(\S+))", line, re.IGNORECASE):
            columns.append(found[found.lastindex or 0])
        elif line.lower().startswith("@data"):
            yield number, columns
        elif line.startswith("{"):
            raise InputError(f"{name}, line {number}: sparse ARFF is not supported.")
        elif line and line[0] not in "%@" and columns:
            cells = re.findall(rf"(?:^|,)\s*(?:{quoted}|([^,]*))", line)
            texts = [
                "" if bare.strip() == "?" else one + two + bare
                for one, two, bare in cells
            ]
            yield number, [re.sub(r"\\(.)", r"\1", text) for text in texts]


def _cell_text(value: object) -> str:
    if isinstance(value, datetime):  # spreadsheets store 14:00 as 13:59:59.9997
        return (value + timedelta(milliseconds=5)).isoformat(" ", "seconds")
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None else str(value)


def _sheet_rows(path: Path) -> Iterator[Row]:
    """The rows of the fullest sheet, since the first is often a cover or notes."""
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False)
                for name in book.sheet_names
            ]
    except CalamineError as error:
        raise InputError(
            f"{path.name} is not a readable spreadsheet: {error}."
        ) from None
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    for line, cells in enumerate(sheet.to_python(skip_empty_area=False), 1):
        yield line, [_cell_text(cell) for cell in cells]


def _parquet_rows(path: Path) -> Iterator[Row]:
    try:
        with duckdb.connect() as database:
            result = database.execute(f"SET TimeZone = 'UTC'; {parquet_query([path])}")
            yield 0, [column[0] for column in result.description]
            batches = iter(lambda: result.fetchmany(2_000), [])
            for line, cells in enumerate(itertools.chain.from_iterable(batches), 1):
                yield line, [cell or "" for cell in cells]
    except duckdb.Error:
        raise InputError(
            f"{path.name} is a truncated or damaged Parquet file."
        ) from None


def parquet_query(paths: list[Path]) -> str:
    reader = f"read_parquet({sql_paths(paths)}, hive_partitioning = false)"
    return f"SELECT COLUMNS(*)::VARCHAR FROM {reader}"


def sql_text(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def sql_paths(paths: list[Path]) -> str:
    """DuckDB takes each path as a glob, so `[` and `*` in a real name are escaped."""
    escaped = (re.sub(r"([*?[])", r"[\1]", str(path.resolve())) for path in paths)
    return f"[{', '.join(map(sql_text, escaped))}]"
