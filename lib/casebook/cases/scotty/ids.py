"""Rows with one id are one request, and the latest of them holds its outcome."""

from collections.abc import Callable

import duckdb
import pandas as pd


def superseded(
    connection: duckdb.DuckDBPyConnection,
    rows: str,
    stamped: Callable[[str], str],
    days: pd.Series,
    ranks: list[int],
) -> int | None:
    """Fill the table `superseded` with the rows that a later one replaces.

    Returns how many of them changed their outcome, or None where no id repeats.
    """
    connection.execute(f"""CREATE OR REPLACE TABLE repeated AS
        SELECT key FROM ({rows}) WHERE key IS NOT NULL GROUP BY key HAVING count(*) > 1""")
    if not connection.sql("FROM repeated LIMIT 1").fetchall():
        return None

    connection.register("days", days.rename("number").rename_axis("day").reset_index())
    connection.execute(f"""SET preserve_insertion_order = true;
        CREATE OR REPLACE TABLE twins AS
        FROM (SELECT *, row_number() OVER () AS line FROM ({rows})) SEMI JOIN repeated USING (key);
        SET preserve_insertion_order = false""")
    # An id alone is not enough, since some systems start again from 1 in every export.
    request = "hash(key, lower(trim(area)), coalesce(number, 0) * 1440 + seconds // 60)"
    connection.execute(f"""CREATE OR REPLACE TABLE superseded AS
        WITH dated AS (
            SELECT twins.*, number, {ranks}[file + 1] AS rank,
                lower(trim(status)) AS outcome
            FROM ({stamped("FROM twins")}) AS twins
            LEFT JOIN days ON twins.day = days.day::VARCHAR
        )
        SELECT *, first(outcome) OVER latest <> outcome AS changed FROM dated
        WINDOW latest AS (PARTITION BY {request} ORDER BY rank DESC, line DESC)
        QUALIFY row_number() OVER latest > 1""")
    ((changed,),) = connection.sql(
        "SELECT count(*) FROM superseded WHERE changed"
    ).fetchall()
    return changed
