"""Puts chosen columns of any number of table files behind one DuckDB query."""

import csv
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from casebook.errors import InputError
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


def scan(tables: list[tuple[Table, str]], scratch: Path) -> str:
    """A query over each table's select list, in which `c0`, `c1`... are its columns.

    DuckDB reads plain UTF-8 and Parquet directly. Anything else is first rewritten by Python.
    Each row also gets `file`, the position of its table in `tables`.
    """
    groups: dict[tuple[str, str, object], dict[int, Path]] = defaultdict(dict)
    for number, (table, select) in enumerate(tables):
        reader, path = _reader(table), table.source.path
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


@contextmanager
def naming_bad_lines(
    connection: duckdb.DuckDBPyConnection, tables: list[Table]
) -> Iterator[None]:
    """Around the first query of a `scan`: stop if it failed, or passed over any data."""
    try:
        yield
        problem = _first_bad_line(connection)
    except (duckdb.InvalidInputException, duckdb.IOException):
        problem = f"{tables[0].name}, or a file with it, is damaged."
    if problem:
        # Reading the rows ourselves raises a more exact error, where there is one.
        for table in tables:
            for _ in table.rows():
                pass
        raise InputError(problem)


def _first_bad_line(connection: duckdb.DuckDBPyConnection) -> str | None:
    tables = connection.sql("SELECT table_name FROM duckdb_tables").fetchall()
    if ("reject_errors",) not in tables:  # only a scan of text makes it
        return None
    found = connection.sql(r"""
        SELECT parse_filename(file_path), line
        FROM reject_errors JOIN reject_scans USING (scan_id, file_id)
        WHERE NOT regexp_full_match(csv_line, '[\s,;|\x1a]*')
        ORDER BY ALL LIMIT 1""").fetchall()
    if not found:
        return None
    ((file, line),) = found
    return f"{file}, line {line}: a quotation mark is out of place."


def _names(count: int) -> list[str]:
    return [f"c{position}" for position in range(count)]


def _reader(table: Table) -> str | None:
    source, names = table.source, _names(len(table.columns))
    if table.cells_per_line != len(names):
        return None
    if source.schema:
        return parquet.query(source.schema, "<paths>")
    dialect = source.plain_dialect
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
        "store_rejects = true, buffer_size = 8388608, hive_partitioning = false)"
    )
