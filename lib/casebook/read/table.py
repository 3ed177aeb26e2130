"""The one way to read a table: finds its header and rows, and names what is wrong where."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from casebook import inputs
from casebook.errors import InputError, check_limit, listing
from casebook.read.cells import Cell, has_content, undefuse
from casebook.read.files import SAMPLE_ROWS
from casebook.read.formats import Source, sources_in
from casebook.read.header import find_top
from casebook.read.spellings import key

MAX_COLUMNS = 20_000
Line = int | str  # `12`, or `12 of sheet 'May'`


class _NoRows(Exception):
    """Among several files or sheets, one without rows is no error."""


@dataclass(frozen=True)
class Table:
    source: Source
    columns: list[str]
    header: list[str]  # as written; empty where the file has none
    sample: list[list[str]]  # the first rows, as text
    typed: frozenset[int]  # the columns in which those rows have a typed number
    first_line: int  # of the data
    titles: int  # lines of text above the table
    margin: int  # empty columns to its left
    cells_per_line: int  # counting empty ones on either side
    names_sheet: bool = False  # its spreadsheet has other sheets that are read
    continued: tuple["Table", ...] = ()  # on later sheets
    notes: tuple[str, ...] = ()  # on the sheets that were joined or left out

    @property
    def name(self) -> str:
        return self.source.path.name

    def is_named(self, position: int) -> bool:
        return bool(self.header and self.header[position])

    def find(self, wanted: str, by_number: bool = True) -> int | None:
        """A column's position, by its name or else by its number, counting from 1."""
        if wanted in self.columns:
            return self.columns.index(wanted)
        keys = [key(column) for column in self.columns]
        if key(wanted) in keys:
            return keys.index(key(wanted))
        is_number = by_number and wanted.isdecimal() and 0 < int(wanted) <= len(keys)
        return int(wanted) - 1 if is_number else None

    def position(self, wanted: str, parameter: str) -> int:
        if (position := self.find(wanted)) is None:
            has = listing(self.columns, 20) if self.header else "no header"
            raise InputError(
                f"{self.name} has no column {wanted!r}. It has {has}. "
                f"Set {parameter} to a name or a number."
            )
        return position

    def column(self, wanted: str, parameter: str) -> str:
        return self.columns[self.position(wanted, parameter)]

    def rows(self) -> Iterator[tuple[Line, list[Cell]]]:
        """The data rows, each exactly as wide as the table."""
        start, end = self.margin, self.margin + len(self.columns)
        sheet = self.source.sheet if self.names_sheet else None
        for number, cells in self.source.rows():
            if number < self.first_line or cells[start:end] == self.header:
                continue  # a header repeats where exports were joined end to end
            line = f"{number} of sheet {sheet.name!r}" if sheet else number
            if len(cells) < end or has_content(cells[:start] + cells[end:]):
                raise InputError(
                    f"{self.name}, line {line}: {len(cells) - start} values, "
                    f"but the table has {len(self.columns)} columns."
                )
            yield line, cells[start:end]
        for table in self.continued:
            order = [table.position(name, "data") for name in self.columns]
            yield from ((n, [row[at] for at in order]) for n, row in table.rows())

    def frame(self, max_rows: int, max_cells: int = 20_000_000) -> pd.DataFrame:
        """All the cells, indexed by line."""
        most = min(max_rows, max_cells // len(self.columns))
        rows = dict(itertools.islice(self.rows(), most + 1))
        if len(rows) > most:
            raise InputError(f"{self.name} has more rows than the limit of {most:,}.")
        return pd.DataFrame(list(rows.values()), list(rows), self.columns, dtype=object)

    def line_of(self, position: int, text: str) -> Line | None:
        """The first line whose cell in a column is the text, or else contains it."""
        containing = None
        for line, cells in self.rows():
            if str(cells[position]) == text:
                return line
            if containing is None and text in str(cells[position]):
                containing = line
        return containing


def open_table(path: str | Path, expected: Collection[str] = ()) -> Table:
    """Open one file. A row that holds an `expected` column name is taken as the header."""
    paths = inputs.locate(path)
    if len(paths) > 1:
        raise InputError(
            f"{inputs.shown(path)} matches {len(paths)} files, and one is needed."
        )
    first, *others = open_tables(paths, expected)
    return replace(first, continued=tuple(others))


def open_tables(paths: list[Path], expected: Collection[str] = ()) -> list[Table]:
    """A table for each file that has rows, and for each sheet that continues another."""
    tables, empty = [], []
    wanted = {key(name) for name in expected}
    for path, sources in zip(paths, sources_in(paths)):
        try:
            is_text = len(sources) == 1 and not sources[0].sheet
            tables += (
                [_lay_out(sources[0], wanted)] if is_text else _sheets(sources, wanted)
            )
        except _NoRows as reason:
            empty.append(f"{path.name} {reason}.")
    if not tables:
        raise InputError(empty[0])
    return tables


def _sheets(sources: list[Source], expected: set[str]) -> list[Table]:
    """The fullest visible sheet, and the visible sheets that have the same header."""
    sheets = {source.sheet.name: source.sheet for source in sources if source.sheet}
    visible = {n: source for n, source in zip(sheets, sources) if sheets[n].is_visible}
    if not visible:
        raise _NoRows("is empty")
    fullest = max(visible, key=lambda name: sum(map(len, sheets[name].cells)))
    main = _lay_out(visible[fullest], expected)
    header = sorted(key(cell) for cell in main.header if cell)

    def continues(source: Source) -> bool:
        top = [map(str, cells) for _, cells in itertools.islice(source.rows(), 30)]
        return any(sorted(map(key, filter(None, row))) == header for row in top[:-1])

    read = {
        name: main if name == fullest else _lay_out(source, set(header))
        for name, source in visible.items()
        if name == fullest or continues(source)
    }
    notes = []
    if len(read) > 1:
        notes.append(f"The sheets {listing(read)} of {main.name} were joined.")
    if unread := [name for name in sheets if name not in read]:
        notes.append(
            f"Sheets of {main.name} that are hidden or have other columns were not read: "
            f"{listing(unread)}."
        )
    return [
        replace(table, names_sheet=len(read) > 1, notes=tuple(notes))
        for table in read.values()
    ]


def _lay_out(source: Source, expected: set[str]) -> Table:
    name = source.path.name
    first_rows = list(itertools.islice(source.rows(), SAMPLE_ROWS))
    head = [(line, list(map(str, cells))) for line, cells in first_rows]
    if not head:
        raise _NoRows("is empty")
    lower = [cells for _, cells in head[len(head) // 2 :]]
    width = Counter(map(len, reversed(lower))).most_common(1)[0][0]
    check_limit(width, MAX_COLUMNS, f"columns in {name}")
    body = [cells for cells in lower if len(cells) == width]

    titles, has_header = (
        (0, True) if source.declares_header else find_top(head, width, body, expected)
    )
    header = head[titles][1] if has_header else []
    data = head[titles + 1 :] if has_header else head[titles:]
    if not data:
        raise _NoRows("has a header but no rows")
    regular = [cells for _, cells in data if len(cells) == width]
    if len(header) == width - 1 and all(cells[-1] for cells in regular):
        if len({cells[0] for cells in regular}) < len(regular):
            raise InputError(
                f"{name}, line {data[0][0]}: more values than the header has names."
            )
        header = ["", *header]  # R's write.table gives the row names no heading
    used = {i for cells in [header, *regular] for i, cell in enumerate(cells) if cell}
    start, end = min(used), max(used) + 1
    padded = (header + [""] * end)[start:end]
    header = padded if has_header else []
    sample = [cells[start:end] for cells in regular if cells[start:end] != header]
    first_line = data[0][0]
    typed = frozenset(
        at
        for line, cells in first_rows
        for at, cell in enumerate(cells[start:end])
        if line >= first_line and not isinstance(cell, str)
    )
    names = _distinct(padded)
    return Table(source, names, header, sample, typed, first_line, titles, start, width)


def _distinct(header: Iterable[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, written in enumerate(header, 1):
        name = undefuse(written) or f"column {number}"
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)
