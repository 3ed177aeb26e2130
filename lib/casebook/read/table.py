"""The one way to read a table: finds its header and its rows, and names what is wrong where."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from casebook import inputs
from casebook.errors import InputError, check_limit, listing
from casebook.read.rows import SAMPLE_ROWS, Row, Source, sniff

MAX_COLUMNS = 20_000
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "--", ".", "<na>"}
# A number, a date or a time, in any usual spelling.
FIGURE = re.compile(
    r"[-+−(]?[$€£]?\s?[.,]?\d[\d\s.,:'’/+-]*([eE][-+]?\d+)?\s?[%$€£)]?"
    r"|.*\d.*\d:\d\d.{0,25}|\d?\d:\d\d\s?[AaPp][Mm]"
)


def key(text: str) -> str:
    """Text without regard to case or spacing. The Turkish İ and ı both count as i."""
    folded = (
        unicodedata.normalize("NFKD", text)
        .casefold()
        .replace("ı", "i")
        .replace("\u0307", "")
    )
    return " ".join(folded.replace("_", " ").split())


def undefuse(text: str) -> str:
    """Take off the apostrophe that guards a formula in a CSV that we wrote."""
    return text[1:] if re.match(r"'[=+@-]", text) else text


@dataclass(frozen=True)
class Table:
    source: Source
    columns: list[str]
    header: list[str]  # as written; empty where the file has none
    sample: list[list[str]]
    first_line: int  # of the data
    titles: int  # lines of text above the table
    margin: int  # empty columns to its left
    cells_per_line: int  # counting empty ones on either side

    @property
    def name(self) -> str:
        return self.source.name

    def is_named(self, position: int) -> bool:
        return bool(self.header and self.header[position])

    def find(self, wanted: str) -> int | None:
        """A column's position, by its name or else by its number, counting from 1."""
        if wanted in self.columns:
            return self.columns.index(wanted)
        keys = [key(column) for column in self.columns]
        if key(wanted) in keys:
            return keys.index(key(wanted))
        return (
            int(wanted) - 1
            if wanted.isdecimal() and 0 < int(wanted) <= len(keys)
            else None
        )

    def position(self, wanted: str, parameter: str) -> int:
        if (position := self.find(wanted)) is None:
            has = (
                f"It has {listing(self.columns, 20)}"
                if self.header
                else "It has no header"
            )
            raise InputError(
                f"{self.name} has no column {wanted!r}. {has}. Set {parameter} to a name "
                "or a number."
            )
        return position

    def rows(self) -> Iterator[Row]:
        """The data rows, each exactly as wide as the table."""
        start, end = self.margin, self.margin + len(self.columns)
        for line, cells in self.source.rows():
            if line < self.first_line or cells[start:end] == self.header:
                continue  # a header repeats where exports were joined end to end
            if len(cells) < end or any(cells[end:]) or any(cells[:start]):
                raise InputError(
                    f"{self.name}, line {line}: {len(cells) - start} values, "
                    f"but the table has {len(self.columns)} columns."
                )
            yield line, cells[start:end]

    def frame(self, max_rows: int, max_cells: int = 20_000_000) -> pd.DataFrame:
        """All cells as text, indexed by line number."""
        most = min(max_rows, max_cells // len(self.columns))
        rows = dict(itertools.islice(self.rows(), most + 1))
        if len(rows) > most:
            raise InputError(f"{self.name} has more rows than the limit of {most:,}.")
        return pd.DataFrame(list(rows.values()), list(rows), self.columns, dtype=object)

    def line_of(self, position: int, text: str) -> int | None:
        """The first line whose cell in a column contains the text."""
        return next(
            (line for line, cells in self.rows() if text in cells[position]), None
        )


def open_table(path: str | Path, expected: Collection[str] = ()) -> Table:
    """Open one file. A row that holds an `expected` column name is taken as the header."""
    paths = inputs.locate(path)
    if len(paths) > 1:
        raise InputError(
            f"{inputs.shown(path)} matches {len(paths)} files, and one is needed."
        )
    source = sniff(paths[0])
    head = list(itertools.islice(source.rows(), SAMPLE_ROWS))
    if not head:
        raise InputError(f"{source.name} is empty.")
    lower = [cells for _, cells in head[len(head) // 2 :]]
    cells_per_line = Counter(map(len, reversed(lower))).most_common(1)[0][0]
    check_limit(cells_per_line, MAX_COLUMNS, f"columns in {source.name}")
    body = [cells for cells in lower if len(cells) == cells_per_line]

    if source.kind == "parquet" or (source.dialect and source.dialect.is_arff):
        titles, has_header = 0, True
    else:
        titles, has_header = _find_top(
            head, cells_per_line, body, {key(x) for x in expected}
        )
    header, data = (
        (head[titles][1], head[titles + 1 :]) if has_header else ([], head[titles:])
    )
    if not data:
        raise InputError(f"{source.name} has a header but no rows.")
    regular = [cells for _, cells in data if len(cells) == cells_per_line]
    if len(header) == cells_per_line - 1 and all(cells[-1] for cells in regular):
        if len({cells[0] for cells in regular}) < len(regular):
            raise InputError(
                f"{source.name}, line {data[0][0]}: more values than the header has names."
            )
        header = ["", *header]  # R's write.table gives the row names no heading
    used = {i for cells in [header, *regular] for i, cell in enumerate(cells) if cell}
    start, end = min(used), max(used) + 1
    header = (header + [""] * end)[start:end] if has_header else []
    names = _distinct(header or [""] * (end - start))
    sample = [cells[start:end] for cells in regular if cells[start:end] != header]
    return Table(
        source, names, header, sample, data[0][0], titles, start, cells_per_line
    )


def _distinct(header: Iterable[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, written in enumerate(header, 1):
        name = undefuse(written) or f"column {number}"
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def _find_top(
    head: list[Row], width: int, body: list[list[str]], expected: set[str]
) -> tuple[int, bool]:
    """How many title rows stand above the table, and whether a header follows them."""
    filled = sorted(sum(map(bool, cells)) for cells in body)[len(body) // 2]
    top = [cells for _, cells in head[: len(head) // 2 + 1][:30]]
    for position, cells in enumerate(top):
        count, figures = (
            sum(map(bool, cells)),
            sum(bool(FIGURE.fullmatch(c)) for c in cells),
        )
        # A row of figures is never a title, so a short first row is named as ragged.
        is_full = figures == count > 1 or (
            count > filled / 2 and (count > 1 or filled == 1)
        )
        if not is_full or (cells[0].startswith("#") and len(cells) != width):
            continue
        below = [row for _, row in head[position + 1 :] if len(row) == width]
        if count > 1 and expected & {
            key(cell) for cell in cells if not FIGURE.fullmatch(cell)
        }:
            return position, True
        following = head[position + 1][1] if position + 1 < len(head) else []
        is_caption = len(cells) != width or count < sum(map(bool, following))
        if (
            is_caption
            and figures <= count / 2
            and len(below) > 2
            and _is_header(following, below[1:])
        ):
            continue
        return position, _is_header(cells, below) if below else figures < count / 2
    return 0, _is_header(head[0][1], body)


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    """Each column votes on whether its cell in this row is like the cells below it."""
    votes: dict[str, list[bool]] = {"figures": [], "words": []}
    shift = max(0, len(below[0]) - len(cells)) if all(row[-1] for row in below) else 0
    for cell, column in zip(cells, list(zip(*below))[shift:]):
        present = [value for value in column if value.lower() not in MISSING]
        if cell.lower() in MISSING or not present:
            continue
        if (
            sum(bool(FIGURE.fullmatch(value)) for value in present[:40])
            > len(present[:40]) / 2
        ):
            votes["figures"].append(not FIGURE.fullmatch(cell))
        elif len(set(present)) <= max(1, len(present) / 2):
            votes["words"].append(key(cell) not in map(key, set(present)))
    # Columns may be named by numbers: 0, 1, 2 as pandas writes them, or wavelengths.
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    is_rising = len(numbers) > 2 and numbers == sorted(set(numbers))
    is_counting = numbers == list(range(sum(map(bool, cells))))
    if is_rising and (is_counting or (votes["words"] and all(votes["words"]))):
        return True
    cast = votes["figures"] + votes["words"]
    return not cast or sum(cast) >= len(cast) / 2
