"""Request logs and hourly tables, reduced in DuckDB to counts by area, hour and status."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from casebook import inputs
from casebook.errors import InputError, check_limit, listing
from casebook.read import times
from casebook.read.sql import database, scan
from casebook.read.table import MISSING, Table, key, open_table, undefuse

MAX_BYTES = 50 * 2**30
MAX_COUNTS = 30_000_000
HOURLY_COLUMNS = ("datetime", "src_area", "coverage")
COVERAGE = ("insufficient", "sufficient")
REQUEST_ID = re.compile(
    r"((request|booking|order|ride|trip|rental|journey|call) ?)?(id|uuid)"
)
SCOTTY_WIDTH, SCOTTY_AREA = (
    16,
    7,
)  # where the area stands in a Scotty export without a header


@dataclass(frozen=True)
class Log:
    counts: (
        pd.DataFrame
    )  # area, time (start of the hour, in the zone), status, requests
    is_hourly: bool  # a row is an hour's verdict, not a request
    has_offsets: (
        bool  # without them, the hour that repeats in autumn cannot be told apart
    )
    rows: int
    duplicates: int
    incomplete: dict[str, int]  # rows left out, by the value that they lack


@dataclass(frozen=True)
class _Columns:
    time: list[int]  # one column, or a date and a time of day
    area: int
    status: int
    identifier: int | None
    is_hourly: bool


def read_log(
    source: str | Path,
    time_column: str = "start_time",
    area_column: str = "src_area",
    status_column: str = "status",
    unserved: Sequence[str] = ("nodrivers",),
    timezone: str = "UTC",
    date_format: str | None = None,
) -> Log:
    paths = inputs.locate(source)
    check_limit(sum(path.stat().st_size for path in paths), MAX_BYTES, "bytes of log")
    wanted = (time_column, area_column, status_column)
    tables = _open_all(paths, [*wanted, *HOURLY_COLUMNS])
    layouts = [(table, _find_columns(table, wanted, unserved)) for table in tables]
    if len({columns.is_hourly for _, columns in layouts}) > 1:
        raise InputError(
            f"{inputs.shown(source)} mixes request logs with hourly tables."
        )
    selects = [(table, _select(table, columns)) for table, columns in layouts]
    by_id = all(columns.identifier is not None for _, columns in layouts)

    with database() as (connection, scratch):
        for careful in (False, True):
            try:
                rows = times.stamp_query(scan(selects, scratch, careful), date_format)
                found = _count(connection, rows, timezone, by_id, len(tables) > 1)
                counts, lacking = _tidy(found, timezone, date_format, tables[0].name)
                break
            except (
                duckdb.InvalidInputException,
                duckdb.IOException,
                times.UnreadableTime,
            ) as error:
                if careful or (
                    isinstance(error, times.UnreadableTime) and _has_digit(error)
                ):
                    raise _explained(error, layouts) from None

    if counts.empty:
        raise InputError(
            f"{tables[0].name} has no row with an area, a time and a status."
        )
    is_hourly = layouts[0][1].is_hourly
    if is_hourly:
        counts = _verdicts(counts, layouts, lacking)
    elif (
        counts["time"].nunique() > 1 and not (found["seconds"].fillna(0) % 86_400).any()
    ):
        raise InputError(
            f"{tables[0].name}: the time column holds dates but no time of day. "
            "If that has its own column, name both: time_column Date,Time."
        )
    total = int(found["rows"].sum())
    kept = int(counts["requests"].sum())
    duplicates = total - kept - sum(lacking.values())
    return Log(
        counts, is_hourly, bool(found["absolute"].any()), total, duplicates, lacking
    )


def _open_all(paths: list[Path], expected: list[str]) -> list[Table]:
    """Among daily exports, a day with no rows is a gap in the log, not an error."""
    tables, refusals = [], []
    for path in paths:
        try:
            tables.append(open_table(path, expected))
        except InputError as error:
            if not str(error).endswith(("is empty.", "but no rows.")):
                raise
            refusals.append(error)
    if not tables:
        raise refusals[0]
    return tables


def _find_columns(
    table: Table, wanted: tuple[str, str, str], unserved: Sequence[str]
) -> _Columns:
    time, area, status = wanted
    values = [{key(cell) for cell in column} - MISSING for column in zip(*table.sample)]
    if not table.header:
        time, area, status = _guess_by_content(table, wanted, values, unserved)
    elif table.find(status) is None and table.find(HOURLY_COLUMNS[2]) is not None:
        pairs = zip(wanted, HOURLY_COLUMNS)
        time, area, status = (
            usual if table.find(given) is None else given for given, usual in pairs
        )
    parts = (
        time.split(",") if table.find(time) is None and time.count(",") == 1 else [time]
    )
    time_at = [table.position(part, "time_column") for part in parts]
    area_at, status_at = (
        table.position(area, "area_column"),
        table.position(status, "status_column"),
    )
    is_hourly = key(table.columns[status_at]) == "coverage" or bool(
        values[status_at] & {*COVERAGE}
    )
    named = [
        at for at, name in enumerate(table.header) if REQUEST_ID.fullmatch(key(name))
    ]
    distinct_rows = len(set(map(tuple, table.sample)))
    identifier = next(
        (at for at in named if len(values[at]) > 0.5 * distinct_rows), None
    )
    return _Columns(time_at, area_at, status_at, identifier, is_hourly)


def _guess_by_content(
    table: Table,
    wanted: tuple[str, str, str],
    values: list[set[str]],
    unserved: Sequence[str],
) -> list[str]:
    """Without a header, a column is taken only where no other could be meant."""
    words = {*COVERAGE, "confirmed", *map(key, unserved)}
    statuses = [at for at, seen in enumerate(values) if seen & words]
    clocks = [
        at
        for at, seen in enumerate(values)
        if any(re.search(r"\d:\d\d", v) for v in seen)
    ]
    rest = [at for at in range(len(values)) if at not in statuses + clocks]
    rest = [
        at for at in rest if len(rest) == 1 or len(values[at]) < 0.9 * len(table.sample)
    ]
    areas = [SCOTTY_AREA] if len(values) == SCOTTY_WIDTH and clocks == [4] else rest
    return [
        str(found[0] + 1) if len(found) == 1 and table.find(given) is None else given
        for given, found in zip(wanted, (clocks, areas, statuses))
    ]


def _select(table: Table, columns: _Columns) -> str:
    time, *clock = (f"c{at}::VARCHAR" for at in columns.time)
    if clock:  # a spreadsheet's date often carries a time of its own
        time = rf"regexp_replace({time}, '[T ]\d\d?:.*', '') || ' ' || {clock[0]}"
    # Row numbers differ between exports of the same requests, so unnamed columns do not count.
    named = [
        at for at in range(len(table.columns)) if table.is_named(at) or not table.header
    ]
    named.sort(key=lambda at: key(table.columns[at]))
    request = ", ".join(f"trim(c{at}::VARCHAR)" for at in named)
    identifier = "NULL" if columns.identifier is None else f"c{columns.identifier}"
    return (
        f"{time} AS time, c{columns.area}::VARCHAR AS area, c{columns.status}::VARCHAR AS status, "
        f"{identifier}::VARCHAR AS id, hash({request}) AS content"
    )


def _count(
    connection: duckdb.DuckDBPyConnection,
    rows: str,
    timezone: str,
    by_id: bool,
    many: bool,
) -> pd.DataFrame:
    """Rows and distinct requests for each area, status and hour or quarter of an hour."""
    probes = pd.date_range("1990-01-01", "2040-01-01", freq="6MS", tz="UTC").tz_convert(
        timezone
    )
    step = 900 if any(probe.utcoffset().seconds % 3600 for probe in probes) else 3600
    group = "area, status, day, slot, absolute"
    slot = f"seconds - (seconds % {step} + {step}) % {step}"
    connection.execute(
        f"CREATE OR REPLACE VIEW log AS SELECT *, {slot} AS slot FROM ({rows})"
    )
    requests = "count(*)"
    if by_id:
        unnamed = "id IS NULL OR id IN ('NA', 'null', 'NULL')"
        requests = (
            f"count(DISTINCT hash(id, seconds)) FILTER (NOT ({unnamed})) + count(*) FILTER "
            f"({unnamed})"
        )
    connection.execute(f"""CREATE OR REPLACE TABLE counts AS
        SELECT {group}, count(*) AS rows, {requests} AS requests, min(file) <> max(file) AS shared
        FROM log WHERE coalesce(time, area, status) IS NOT NULL GROUP BY ALL""")
    ((size, shared),) = connection.sql(
        "SELECT count(*), bool_or(shared) FROM counts"
    ).fetchall()
    check_limit(size, MAX_COUNTS, "combinations of area, hour and status")
    if many and shared and not by_id:
        # Identical rows in one file are separate requests; in another file they are an overlap.
        same = " AND ".join(
            f"counts.{c} IS NOT DISTINCT FROM o.{c}" for c in group.split(", ")
        )
        connection.execute(f"""UPDATE counts SET requests = o.requests FROM (
            SELECT {group}, sum(most) AS requests FROM (
                SELECT {group}, content, max(copies) AS most FROM (
                    SELECT {group}, content, file, count(*) AS copies FROM log
                    WHERE hash({group}) IN (SELECT hash({group}) FROM counts WHERE shared)
                    GROUP BY ALL) GROUP BY ALL) GROUP BY ALL) AS o WHERE {same}""")
    # As enums, the texts reach pandas as categories, a byte or two a row.
    for text in ("area", "status", "day"):
        connection.execute(f"""CREATE OR REPLACE TYPE {text}_text AS ENUM (
            SELECT DISTINCT coalesce({text}, '') FROM counts UNION SELECT '')""")
    return connection.sql("""SELECT coalesce(area, '')::area_text AS area,
        coalesce(status, '')::status_text AS status, day::day_text AS day, slot AS seconds,
        absolute, rows::INT AS rows, requests::INT AS requests
        FROM counts""").df()


def _tidy(
    found: pd.DataFrame, timezone: str, date_format: str | None, file: str
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Counts by clean area, local hour and status, and the numbers of incomplete rows."""
    area, status = (_cleaned(found[column]) for column in ("area", "status"))
    no_time = found["day"].isin(
        [d for d in found["day"].cat.categories if d.lower() in MISSING]
    )
    gaps = {"time": no_time, "area": ~no_time & (area == "")}
    gaps["status"] = ~no_time & (area != "") & (status == "")
    lacking = {
        what: int(found["rows"][gap].sum()) for what, gap in gaps.items() if gap.any()
    }
    found = found.assign(area=area, status=status)[
        ~np.logical_or.reduce(list(gaps.values()))
    ]

    found = found.assign(time=times.local_hours(found, timezone, date_format, file))
    counts = found.groupby(["area", "time", "status"], observed=True)["requests"].sum()
    return counts.reset_index(), lacking


def _cleaned(column: pd.Series) -> pd.Categorical:
    texts = [
        undefuse(unicodedata.normalize("NFC", text).strip("\0").strip())
        for text in column.cat.categories
    ]
    texts = [
        "" if text in ("NULL", "null", r"\N") else text for text in texts
    ]  # from a database
    codes, distinct = pd.factorize(pd.Index(texts), sort=True)
    return pd.Categorical.from_codes(codes[column.cat.codes], distinct)


def _verdicts(
    counts: pd.DataFrame, layouts: list[tuple[Table, _Columns]], lacking: dict[str, int]
) -> pd.DataFrame:
    """An hourly table has one verdict for each hour. `NA` leaves the hour unknown."""
    verdict = (
        counts["status"]
        .astype(str)
        .map({text: key(text) for text in counts["status"].unique()})
    )
    unknown = verdict.isin(MISSING)
    if odd := counts["status"][~unknown & ~verdict.isin(COVERAGE)].tolist():
        where = _where(odd[0], [(table, columns.status) for table, columns in layouts])
        raise InputError(
            f"{where}: coverage is {odd[0]!r}, and must be {' or '.join(COVERAGE)}."
        )
    if unknown.all():
        raise InputError(
            f"{layouts[0][0].name} has no hour whose coverage is {listing(COVERAGE)}."
        )
    if unknown.any():
        lacking["status"] = lacking.get("status", 0) + int(
            counts["requests"][unknown].sum()
        )
    counts = counts.assign(status=verdict, requests=1)[~unknown].drop_duplicates()
    if len(clashes := counts[counts.duplicated(["area", "time"])]):
        raise InputError(
            f"{layouts[0][0].name} calls {clashes['area'].iloc[0]!r} at {clashes['time'].iloc[0]} "
            "both sufficient and insufficient."
        )
    return counts


def _has_digit(error: Exception) -> bool:
    """Text without a digit may be a repeated header, which the careful reading skips."""
    return any(character.isdigit() for character in str(error))


def _explained(error: Exception, layouts: list[tuple[Table, _Columns]]) -> InputError:
    if not isinstance(error, times.UnreadableTime):
        return InputError(
            f"{layouts[0][0].name} cannot be read: {str(error).splitlines()[0]}"
        )
    where = _where(str(error), [(table, columns.time[0]) for table, columns in layouts])
    return error.at(where)


def _where(text: str, columns: list[tuple[Table, int]]) -> str:
    for table, position in columns:
        if line := table.line_of(position, text):
            return f"{table.name}, line {line}"
    return columns[0][0].name
