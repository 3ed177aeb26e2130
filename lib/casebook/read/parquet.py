"""The cells of a Parquet file."""

import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from casebook.errors import InputError
from casebook.read.cells import Cell, typed_number
from casebook.read.files import Row
from casebook.read.quoting import sql_paths

Schema = tuple[tuple[str, str], ...]  # each column's name and type
_AS_TEXT = {
    "INT96": "{}::TIMESTAMPTZ::VARCHAR",
    # Some programs store text without saying that it is text.
    "BLOB": "coalesce(try(decode({0})), {0}::VARCHAR)",
}


@contextmanager
def _connection(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with duckdb.connect() as connection:
            yield connection.execute("SET TimeZone = 'UTC'")
    except duckdb.Error:
        raise InputError(
            f"{path.name} is a truncated or damaged Parquet file."
        ) from None


def schema_of(path: Path) -> Schema:
    """INT96 times do not say their zone. It is UTC, unless pandas wrote that they have none."""
    paths = sql_paths([path])
    with _connection(path) as connection:
        stored = f"SELECT name FROM parquet_schema({paths}) WHERE type = 'INT96'"
        in_utc = {name for (name,) in connection.sql(stored).fetchall()}
        about = f"SELECT value FROM parquet_kv_metadata({paths}) WHERE key = 'pandas'"
        for (pandas_notes,) in connection.sql(about).fetchall():
            in_utc -= {
                column["name"]
                for column in json.loads(pandas_notes)["columns"]
                if column["pandas_type"] == "datetime"
            }
        file = connection.sql(f"FROM read_parquet({paths}, hive_partitioning = false)")
        return tuple(
            (name, "INT96" if name in in_utc else str(kind))
            for name, kind in zip(file.columns, file.types)
        )


def query(schema: Schema, paths: str) -> str:
    """The columns `c0`, `c1`... and `file_index`, of files that share a schema."""
    texts = [
        f"{_AS_TEXT.get(kind, '{}::VARCHAR').format(f'#{at + 1}')} AS c{at}"
        for at, (_, kind) in enumerate(schema)
    ]
    reader = f"read_parquet({paths}, hive_partitioning = false)"
    return f"(SELECT {', '.join(texts)}, file_index FROM {reader})"


def rows(path: Path, schema: Schema) -> Iterator[Row]:
    yield 0, [name for name, _ in schema]
    with _connection(path) as connection:
        result = connection.execute(f"FROM {query(schema, sql_paths([path]))}")
        batches = iter(lambda: result.fetchmany(2_000), [])
        for line, (*cells, _) in enumerate(itertools.chain.from_iterable(batches), 1):
            yield line, [_cell(text, kind) for text, (_, kind) in zip(cells, schema)]


def _cell(text: str | None, kind: str) -> Cell:
    """A number comes through its shortest text, or a 32-bit 0.1 would be 0.10000000149."""
    if text is None:
        return ""
    if kind.endswith(("INT", "INTEGER")):
        return int(text)
    if kind.startswith(("FLOAT", "DOUBLE", "DECIMAL")) and not kind.endswith("]"):
        return typed_number(float(text))
    return text
