"""Puts chosen columns of any number of table files behind one DuckDB query."""

import csv
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from casebook.read import parquet
from casebook.read.files import is_gzip, opened
from casebook.read.quoting import sql_paths, sql_text
from casebook.read.table import Table

MEMORY_LIMIT = (
    "450MB"  # past this DuckDB spills to disk, so a log of any length fits in 1 GB
)


@contextmanager
def database() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """A connection, and a scratch folder that goes away with it."""
    with tempfile.TemporaryDirectory(prefix="casebook-") as scratch:
        settings = {
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(Path(scratch, "spill")),
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        with duckdb.connect(
            config={name: str(v) for name, v in settings.items()}
        ) as connection:
            connection.execute("SET TimeZone = 'UTC'")
            connection.execute("SET threads = least(current_setting('threads'), 4)")
            # Jupyter without widgets has no bar to turn off.
            with suppress(duckdb.InvalidInputException):
                connection.execute("SET enable_progress_bar = false")
            yield connection, Path(scratch)


def scan(tables: list[tuple[Table, str]], scratch: Path, careful: bool) -> str:
    """A query over each table's select list, in which `c0`, `c1`... are its columns.

    DuckDB reads plain UTF-8 and Parquet directly. Anything else, and everything when `careful`,
    first goes through `Table.rows`, which mends what can be mended and names the line otherwise.
    Each row also gets `file`, the position of its table in `tables`.
    """
    groups: dict[tuple[str, str, object], dict[int, Path]] = defaultdict(dict)
    for number, (table, select) in enumerate(tables):
        reader, path = _reader(table, careful), table.source.path
        if reader is None:
            path = scratch / f"{number}.csv"
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows(
                    cells for _, cells in table.rows()
                )
            reader = _csv_reader(_names(len(table.columns)), ",", '"', 0, "none")
        # DuckDB casts every file to the first one's types, so each schema is read apart.
        groups[select, reader, table.source.schema][number] = path
    return " UNION ALL ".join(
        f"SELECT {select}, {list(paths)}[file_index::INT + 1] AS file "
        f"FROM {reader.replace('<paths>', sql_paths(list(paths.values())))}"
        for (select, reader, _), paths in groups.items()
    )


def _names(count: int) -> list[str]:
    return [f"c{position}" for position in range(count)]


def _reader(table: Table, careful: bool) -> str | None:
    source, names = table.source, _names(len(table.columns))
    if careful or table.cells_per_line != len(names):
        return None
    if source.schema:
        return parquet.query(source.schema, "<paths>")
    dialect = source.utf8_dialect
    if not dialect or dialect.delimiter == " " or table.first_line > 2:
        return None
    if _pads_quotes(source.path, dialect.quote):
        return None
    compression = "gzip" if is_gzip(source.path) else "none"
    return _csv_reader(
        names, dialect.delimiter, dialect.quote, table.first_line - 1, compression
    )


def _pads_quotes(path: Path, quote: str) -> bool:
    """DuckDB would keep the quotes of `a,  "b"` as part of the text."""
    with opened(path) as file:
        return f" {quote}".encode() in file.read(2**14)


def _csv_reader(
    names: list[str], delimiter: str, quote: str, skip: int, compression: str
) -> str:
    return (
        f"read_csv(<paths>, columns = {dict.fromkeys(names, 'VARCHAR')}, auto_detect = false, "
        f"header = false, skip = {skip}, delim = {sql_text(delimiter)}, quote = {sql_text(quote)}, "
        f"escape = {sql_text(quote)}, compression = '{compression}', strict_mode = true, "
        "buffer_size = 8388608, hive_partitioning = false)"
    )
