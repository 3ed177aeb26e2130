"""A log's rows, summed in DuckDB for each file, area, status and hour."""

import unicodedata

import duckdb
import numpy as np
import pandas as pd

from casebook.cases.scotty.columns import COUNT_COLUMNS, Layout
from casebook.errors import InputError, check_limit
from casebook.read import clocks
from casebook.read.cells import BLANKS, undefuse
from casebook.read.numbers import read_counts

MAX_COUNTS = 30_000_000
MAX_COUNT = 10**8
TEXTS = ("area", "status", "day", "requests_text", "unserved_text")


def tally(
    connection: duckdb.DuckDBPyConnection, rows: str, timezone: str
) -> pd.DataFrame:
    """Sums by the hour; or by the quarter of an hour, if the zone's offsets need it.

    A count in plain digits is summed here. Any other is kept as text, for `with_counts`.
    """
    offsets = [probe.utcoffset().seconds for probe in clocks.zone_probes(timezone)]
    step = 900 if any(offset % 3600 for offset in offsets) else 3600
    connection.execute(f"""CREATE OR REPLACE TABLE counts AS
        SELECT file, area, status, day, absolute, requests_text, unserved_text,
            seconds - (seconds % {step} + {step}) % {step} AS slot,
            count(*) AS rows, sum(requests) AS requests, sum(unserved) AS unserved,
            count(*) FILTER (seconds % 3600 = 0) AS on_the_hour,
            sum(seconds % {step} // 60) AS minutes
        FROM ({rows}) WHERE coalesce(time, area) IS NOT NULL GROUP BY ALL""")
    size = connection.sql("SELECT count(*) FROM counts").fetchall()[0][0]
    check_limit(size, MAX_COUNTS, "combinations of area, hour and status")
    # As enums, the texts reach pandas as categories, a byte or two a row.
    for text in TEXTS:
        connection.execute(f"""CREATE OR REPLACE TYPE {text}_enum AS ENUM (
            SELECT DISTINCT coalesce({text}, '') FROM counts UNION SELECT '')""")
    found = connection.sql("""SELECT file::INT AS file,
        coalesce(area, '')::area_enum AS area, coalesce(status, '')::status_enum AS status,
        day::day_enum AS day, slot AS seconds, absolute,
        requests_text::requests_text_enum AS requests_text,
        unserved_text::unserved_text_enum AS unserved_text,
        rows::INT AS rows, coalesce(requests, 0)::INT AS requests,
        coalesce(unserved, 0)::INT AS unserved, on_the_hour::INT AS on_the_hour,
        coalesce(minutes, 0)::INT AS minutes
        FROM counts""").df()
    return found.assign(area=_cleaned(found["area"]), status=_cleaned(found["status"]))


def _cleaned(column: pd.Series) -> pd.Categorical:
    texts = [
        undefuse(unicodedata.normalize("NFC", text).strip("\0\ufeff").strip())
        for text in column.cat.categories
    ]
    texts = ["" if text in BLANKS else text for text in texts]
    codes, distinct = pd.factorize(pd.Index(texts), sort=True)
    return pd.Categorical.from_codes(codes[column.cat.codes], distinct)


def with_counts(found: pd.DataFrame, layouts: list[Layout]) -> pd.DataFrame:
    """Read the counts that were left as text. `uncounted` marks the empty ones."""
    found = found.assign(uncounted=False)
    for at, name in enumerate(COUNT_COLUMNS[: len(layouts[0].counts)]):
        texts = found[f"{name}_text"]
        for file in found["file"][texts.notna()].unique():
            table, position = layouts[file].table, layouts[file].counts[at]
            in_file = texts[found["file"] == file]
            written = in_file.dropna().astype(str).str.strip()
            values = read_counts(
                list(written.unique()),
                is_typed=position in table.typed,
                has_plain=bool(in_file.isna().any()),
            )
            if bad := sorted(set(written) - set(values)):
                raise InputError(
                    f"{table.name}, line {table.line_of(position, bad[0])}: {bad[0][:60]!r} "
                    "is not a count. The counts must be whole numbers from 0."
                )
            each = written.map(values)
            total = each.fillna(0) * found["rows"][each.index]
            check_limit(int(total.max()), MAX_COUNT, f"{name} in one hour")
            found.loc[each.index, name] = total.astype(np.int32)
            found.loc[each.index[each.isna()], "uncounted"] = True
    return found.drop(columns=["requests_text", "unserved_text"])
