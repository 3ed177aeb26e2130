"""Exports that overlap hold some requests twice. The later export's row wins."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import duckdb
import pandas as pd


def order_of(found: pd.DataFrame, paths: Sequence[Path]) -> list[int]:
    """Each export's rank: by the last hour that it reaches, and then by its name."""
    reach = found.groupby("file")["time"].max().rank(method="dense")

    def lateness(file: int) -> tuple[float, str]:
        padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), paths[file].stem)
        return reach.get(file, 0), padded

    ranked = sorted(range(len(paths)), key=lateness)
    return pd.Series(range(len(paths)), ranked).sort_index().tolist()


def superseded(
    connection: duckdb.DuckDBPyConnection,
    rows: str,
    stamped: Callable[[str], str],
    days: pd.Series,
    ranks: list[int],
    by_id: bool,
) -> int | None:
    """Fill the table `superseded` with the rows that a later one replaces.

    Returns how many of them changed their outcome, or None where nothing repeats.
    """
    repeats = "count(*) > 1" if by_id else "min(file) <> max(file)"
    connection.execute(f"""CREATE OR REPLACE TABLE repeated AS
        SELECT key FROM ({rows}) WHERE key IS NOT NULL GROUP BY key HAVING {repeats}""")
    if not connection.sql("FROM repeated LIMIT 1").fetchall():
        return None

    connection.register("days", days.rename("number").rename_axis("day").reset_index())
    connection.execute(f"""SET preserve_insertion_order = true;
        CREATE OR REPLACE TABLE twins AS
        FROM (SELECT *, row_number() OVER () AS line FROM ({rows})) SEMI JOIN repeated USING (key);
        SET preserve_insertion_order = false""")
    # An id alone is not enough, since some systems start again from 1 in every export.
    # Without one, identical rows in one file are separate requests, and pair off in turn.
    request = (
        "hash(key, lower(trim(area)), coalesce(number, 0) * 1440 + seconds // 60)"
        if by_id
        else "hash(key, row_number() OVER (PARTITION BY key, file ORDER BY outcome))"
    )
    # Files whose matching rows mostly differ in outcome are not exports of the same requests.
    is_overlap = (
        "true" if by_id else "avg(changed::INT) OVER (PARTITION BY file, winner) < 0.5"
    )
    connection.execute(f"""CREATE OR REPLACE TABLE superseded AS
        WITH a AS (
            SELECT twins.*, number, {ranks}[file + 1] AS rank,
                hash(lower(trim(status)), requests, unserved) AS outcome
            FROM ({stamped("FROM twins")}) AS twins
            LEFT JOIN days ON twins.day = days.day::VARCHAR
        ), b AS (
            SELECT *, {request} AS request FROM a
        ), c AS (
            SELECT *, first(file) OVER latest AS winner,
                first(outcome) OVER latest <> outcome AS changed
            FROM b WINDOW latest AS (PARTITION BY request ORDER BY rank DESC, line DESC)
            QUALIFY row_number() OVER latest > 1
        )
        FROM c QUALIFY row_number() OVER () > 0 AND {is_overlap}""")
    return connection.sql("SELECT count(*) FROM superseded WHERE changed").fetchall()[
        0
    ][0]
