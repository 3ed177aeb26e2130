"""Text whose cells are divided by commas, semicolons, tabs, bars or runs of spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from casebook.errors import InputError
from casebook.read.files import TextRow

DELIMITERS = "\t;,| "
TIMESTAMP = re.compile(r"[\d./-]{8,10} \d\d?:[\d:.+Z-]+( [AP]M)?")
MOST_LINES_IN_A_CELL = 50


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str


def dialect_of(lines: list[str]) -> Dialect:
    dialects = [Dialect(mark, quote) for mark in DELIMITERS for quote in "\"'"]
    return max(dialects, key=lambda dialect: _fit(lines, dialect))


def rows(lines: Iterable[str], dialect: Dialect, name: str) -> Iterator[TextRow]:
    reader, line = _split(lines, dialect), 1
    try:
        for cells in reader:
            if reader.line_num - line > MOST_LINES_IN_A_CELL:
                raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quotation mark is never closed."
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
    if dialect.delimiter == " " and TIMESTAMP.fullmatch(lines[-1].strip()):
        return -1, 0  # the space is inside the only value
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
    order = DELIMITERS.index(dialect.delimiter)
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
