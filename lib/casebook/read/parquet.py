"""Parquet files, with every column as text."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from casebook.errors import InputError
from casebook.read.files import Row
from casebook.read.quoting import sql_paths

Schema = tuple[tuple[str, str], ...]  # each column's name and type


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
    """Spark's INT96 times are in UTC, though they do not say so."""
    paths = sql_paths([path])
    with _connection(path) as connection:
        stored = f"SELECT name FROM parquet_schema({paths}) WHERE type = 'INT96'"
        in_utc = {name for (name,) in connection.sql(stored).fetchall()}
        file = connection.sql(f"FROM read_parquet({paths}, hive_partitioning = false)")
        return tuple(
            (name, "INT96" if name in in_utc else str(kind))
            for name, kind in zip(file.columns, file.types)
        )


def query(schema: Schema, paths: str) -> str:
    """The columns `c0`, `c1`... and `file_index`, of files that share a schema."""
    texts = [
        f"#{at + 1}{'::TIMESTAMPTZ' if kind == 'INT96' else ''}::VARCHAR AS c{at}"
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
            yield line, [cell or "" for cell in cells]
