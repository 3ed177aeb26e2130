"""Tells each file's format by its content, since its name may say anything."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from casebook.errors import InputError
from casebook.read import arff, delimited, files, parquet, sheets
from casebook.read.cells import Cell, has_content
from casebook.read.files import SAMPLE_ROWS, Row

PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF", b"II*\0", b"MM\0*")
SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET = b"PAR1"


@dataclass(frozen=True)
class Source:
    """A file of rows, or one sheet of a spreadsheet."""

    path: Path
    read: Callable[[], Iterable[Row]]
    sheet: sheets.Sheet | None = None
    plain_dialect: delimited.Dialect | None = None  # of text that DuckDB can read
    schema: parquet.Schema | None = None
    declares_header: bool = False
    categories: frozenset[str] = frozenset()  # columns declared not to be numbers

    def rows(self) -> Iterator[tuple[int, list[Cell]]]:
        """Every row that has something in it, with no spaces around its cells."""
        for line, cells in self.read():
            stripped = [c.strip() if isinstance(c, str) else c for c in cells]
            if has_content(stripped):
                yield line, stripped


def sources_in(paths: Sequence[Path]) -> Iterator[list[Source]]:
    """For each file, its one source; or a spreadsheet's sheets."""
    starts = {path: _first_bytes(path) for path in paths}
    texts = [
        path for path in paths if not starts[path].startswith((*SPREADSHEETS, PARQUET))
    ]
    stored = files.survey(texts)
    for path in paths:
        if path in stored:
            yield [_text_source(path, stored[path])]
        elif starts[path].startswith(PARQUET):
            schema = parquet.schema_of(path)
            read = partial(parquet.rows, path, schema)
            yield [Source(path, read, schema=schema, declares_header=True)]
        else:
            yield [
                Source(path, partial(enumerate, sheet.cells, 1), sheet)
                for sheet in sheets.read_sheets(path)
            ]


def _first_bytes(path: Path) -> bytes:
    with files.opened(path) as file:
        start = file.read(8)
    if start.startswith(PICTURES):
        raise InputError(f"{path.name} is a picture or a PDF, not a table.")
    return start


def _text_source(path: Path, text: files.Text) -> Source:
    lines = partial(files.lines, path, text.encoding)
    head = list(itertools.islice(filter(str.strip, lines()), SAMPLE_ROWS))
    if not head:
        return Source(path, list)
    if "\0" in head[0]:
        raise InputError(f"{path.name} is a binary file, not a table.")
    if any(line.lower().startswith("@relation") for line in head):
        declared = arff.attributes(lines())
        return Source(
            path,
            lambda: arff.rows(lines(), [name for name, _ in declared], path.name),
            declares_header=True,
            categories=frozenset(name for name, kind in declared if "{" in kind),
        )
    dialect = delimited.dialect_of(head)
    is_utf8 = text.encoding in ("ascii", "utf-8", "utf-8-sig")
    return Source(
        path,
        lambda: delimited.rows(lines(), dialect, path.name),
        plain_dialect=dialect if is_utf8 and text.has_one_line_ending else None,
    )
