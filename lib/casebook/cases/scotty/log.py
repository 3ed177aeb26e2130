"""Request logs and hourly tables, reduced in DuckDB to counts by area, hour and status."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from casebook import inputs
from casebook.cases.scotty import exports
from casebook.cases.scotty.columns import (
    COVERAGE,
    HOURLY_COLUMNS,
    Layout,
    Wanted,
    find_layout,
)
from casebook.errors import InputError, check_limit, listing
from casebook.read import clocks, sql, times
from casebook.read.cells import BLANKS, is_gap, key, undefuse
from casebook.read.table import open_tables

MAX_BYTES = 50 * 2**30
MAX_COUNTS = 30_000_000
SUMS = ["rows", "requests", "unserved"]


@dataclass(frozen=True)
class Log:
    # By area, time (the start of the hour, in the zone) and status: rows, requests, unserved.
    counts: pd.DataFrame
    has_verdicts: bool  # the status is the hour's coverage
    is_counted: bool  # the data gives `requests` and `unserved` itself
    has_offsets: bool  # without them, the hour that repeats in autumn is one hour
    rows: int
    duplicates: int  # rows that a later one replaced
    corrected: int  # those of them whose outcome it changed
    incomplete: dict[str, int]  # rows left out, by the value that they lack
    notes: list[str]

    @property
    def has_counts(self) -> bool:
        return self.is_counted or not self.has_verdicts

    def facts(self) -> dict[str, object]:
        """What was read, for metrics.json."""
        return {
            "rows": self.rows,
            "duplicates": self.duplicates,
            "incomplete": self.incomplete,
        }

    @property
    def lists_every_hour(self) -> bool:
        """Whether a missing hour is unknown. In a log, it is an hour without requests."""
        has_zeros = (self.counts["requests"] == 0).any() or "count" in self.incomplete
        return self.has_verdicts or bool(has_zeros)


def read_log(
    source: str | Path,
    time_column: str = "start_time",
    area_column: str = "src_area",
    status_column: str = "status",
    unserved: Sequence[str] = ("nodrivers",),
    timezone: str = "UTC",
    date_format: str | None = None,
    requests_column: str | None = None,
    unserved_column: str | None = None,
) -> Log:
    """Read a request log, data that is already counted, or a table of hourly verdicts."""
    paths = inputs.locate(source)
    check_limit(sum(path.stat().st_size for path in paths), MAX_BYTES, "bytes of log")
    names = [time_column, area_column, status_column]
    wanted = Wanted(
        time_column, area_column, status_column, requests_column, unserved_column
    )
    tables = open_tables(paths, [*names, *HOURLY_COLUMNS])
    layouts = [find_layout(table, wanted, unserved) for table in tables]
    if len({layout.kind for layout in layouts}) > 1:
        raise InputError(f"{inputs.shown(source)} mixes tables of different kinds.")

    try:
        try:
            return _read(layouts, timezone, date_format, careful=False)
        except (duckdb.InvalidInputException, duckdb.IOException):
            # DuckDB takes only regular lines. Our own reader mends the rest, or names it.
            return _read(layouts, timezone, date_format, careful=True)
    except times.UnreadableTime as error:
        places = [(layout, layout.time[0]) for layout in layouts]
        raise error.at(_where(error.text, places)) from None


def _read(
    layouts: list[Layout], timezone: str, date_format: str | None, careful: bool
) -> Log:
    first, file = layouts[0], layouts[0].table.name
    by_id = all(layout.identifier is not None for layout in layouts)
    stamped = partial(clocks.stamp_query, date_format=date_format, timezone=timezone)
    selects = [(layout.table, layout.select(by_id)) for layout in layouts]

    with sql.database() as (connection, scratch):
        rows = sql.scan(selects, scratch, careful)
        found = _count(connection, stamped(rows), timezone)
        found = found[~found["area"].isin([_heading_of_area(each) for each in layouts])]
        _refuse_bad_counts(found, connection, rows, layouts)
        total = int(found["rows"].sum())
        found, lacking = _complete(found)
        if found.empty:
            raise InputError(f"{file} has no row with an area, a time and a status.")
        days = times.day_numbers(
            list(found["day"].dropna().unique()), date_format, file
        )
        _refuse_dates_without_times(found, layouts)

        def with_hours(counts: pd.DataFrame) -> pd.DataFrame:
            instants = times.instants(counts, days, timezone, file)
            return counts.assign(time=times.start_of_hour(instants))

        found, corrected = with_hours(found), None
        if by_id or _files_share_an_hour(found):
            ranks = exports.order_of(
                found, [each.table.source.path for each in layouts]
            )
            corrected = exports.superseded(
                connection, rows, stamped, days, ranks, by_id
            )
        counts = _by_hour(found)
        if corrected is not None:
            replaced, _ = _complete(_count(connection, "FROM superseded", timezone))
            if len(replaced):
                counts -= _by_hour(with_hours(replaced)).reindex(
                    counts.index, fill_value=0
                )

    counts = counts[counts["rows"] > 0].reset_index()
    duplicates = int(found["rows"].sum() - counts["rows"].sum())
    if first.has_verdicts:
        counts, unknown = _verdicts(counts, layouts)
        if unknown:
            lacking["status"] = lacking.get("status", 0) + unknown
    return Log(
        counts=counts,
        has_verdicts=first.has_verdicts,
        is_counted=bool(first.counts),
        has_offsets=bool(found["absolute"].any()),
        rows=total,
        duplicates=duplicates,
        corrected=corrected or 0,
        incomplete=lacking,
        notes=list(dict.fromkeys(n for each in layouts for n in each.table.notes)),
    )


def _count(
    connection: duckdb.DuckDBPyConnection, rows: str, timezone: str
) -> pd.DataFrame:
    """Sums for each file, area, status and hour; or quarter of an hour, if the zone needs it."""
    offsets = [probe.utcoffset().seconds for probe in clocks.zone_probes(timezone)]
    step = 900 if any(offset % 3600 for offset in offsets) else 3600
    connection.execute(f"""CREATE OR REPLACE TABLE counts AS
        SELECT file, area, status, day, absolute,
            seconds - (seconds % {step} + {step}) % {step} AS slot,
            requests + unserved IS NULL AS uncounted,
            count(*) AS rows, sum(requests) AS requests, sum(unserved) AS unserved,
            count(*) FILTER (seconds % 3600 = 0) AS on_the_hour,
            bool_or(unserved < 0 OR unserved > requests) AS miscounted
        FROM ({rows}) WHERE coalesce(time, area) IS NOT NULL GROUP BY ALL""")
    size = connection.sql("SELECT count(*) FROM counts").fetchall()[0][0]
    check_limit(size, MAX_COUNTS, "combinations of area, hour and status")
    # As enums, the texts reach pandas as categories, a byte or two a row.
    for text in ("area", "status", "day"):
        connection.execute(f"""CREATE OR REPLACE TYPE {text}_text AS ENUM (
            SELECT DISTINCT coalesce({text}, '') FROM counts UNION SELECT '')""")
    found = connection.sql("""SELECT file::INT AS file,
        coalesce(area, '')::area_text AS area, coalesce(status, '')::status_text AS status,
        day::day_text AS day, slot AS seconds, absolute, uncounted,
        rows::INT AS rows, coalesce(requests, 0)::INT AS requests,
        coalesce(unserved, 0)::INT AS unserved, on_the_hour::INT AS on_the_hour,
        coalesce(miscounted, false) AS miscounted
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


def _heading_of_area(layout: Layout) -> str | None:
    """A header repeats where exports were joined end to end."""
    is_named = layout.table.is_named(layout.area)
    return layout.table.header[layout.area] if is_named else None


def _complete(found: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """The counts that have every value, and the numbers of rows that lack one."""
    days = found["day"].cat.categories
    gaps = {
        "time": found["day"].isin(filter(times.is_no_time, days)),
        "area": found["area"] == "",
        "status": found["status"] == "",
        "count": found["uncounted"],
    }
    lacks = np.select(list(gaps.values()), range(len(gaps)), -1)
    lacking = {what: found["rows"][lacks == at].sum() for at, what in enumerate(gaps)}
    return found[lacks < 0], {what: int(n) for what, n in lacking.items() if n}


def _by_hour(found: pd.DataFrame) -> pd.DataFrame:
    return found.groupby(["area", "time", "status"], observed=True)[SUMS].sum()


def _files_share_an_hour(found: pd.DataFrame) -> bool:
    if found["file"].nunique() == 1:
        return False
    hours = found[["area", "time", "file"]].drop_duplicates()
    return bool(hours.duplicated(["area", "time"]).any())


def _refuse_dates_without_times(found: pd.DataFrame, layouts: list[Layout]) -> None:
    """Some programs leave out 00:00. That explains about as many rows as any other full hour."""
    bare = found[found["seconds"].isna()]
    advice = "If the time has its own column, name both: time_column Date,Time."
    if len(found) > 1 and not (found["seconds"].fillna(0) % 86_400).any():
        raise InputError(
            f"{layouts[0].table.name}: the time column holds dates but no time of day. {advice}"
        )
    if bare["rows"].sum() > 3 + 3 * found["on_the_hour"].sum() / 23:
        day = bare.groupby("day", observed=True)["rows"].sum().idxmax()
        raise InputError(
            f"{_where(day, [(layout, layout.time[0]) for layout in layouts])}: {day!r} has no "
            f"time of day. {bare['rows'].sum():,} rows have none, too many for midnight."
        )


def _refuse_bad_counts(
    found: pd.DataFrame,
    connection: duckdb.DuckDBPyConnection,
    rows: str,
    layouts: list[Layout],
) -> None:
    if found["miscounted"].any():
        ((file, area, time),) = connection.execute(
            f"""SELECT file, area, time FROM ({rows})
            WHERE (unserved < 0 OR unserved > requests) AND area IS DISTINCT FROM ?
            ORDER BY ALL LIMIT 1""",
            [_heading_of_area(layouts[0])],
        ).fetchall()
        raise InputError(
            f"{layouts[file].table.name}, {area!r} at {time}: the counts must be whole "
            "numbers from 0, with no more unserved than requests."
        )


def _verdicts(counts: pd.DataFrame, layouts: list[Layout]) -> tuple[pd.DataFrame, int]:
    """One verdict for each hour, and the number of rows that leave theirs unknown."""
    file, written = layouts[0].table.name, counts["status"].astype(str)
    verdict = written.map({text: key(text) for text in written.unique()})
    unknown = verdict.isin(filter(is_gap, verdict.unique()))
    if odd := written[~unknown & ~verdict.isin(COVERAGE)].tolist():
        where = _where(odd[0], [(layout, layout.status or 0) for layout in layouts])
        raise InputError(
            f"{where}: coverage is {odd[0]!r}, and must be {' or '.join(COVERAGE)}."
        )
    if unknown.all():
        raise InputError(f"{file} has no hour whose coverage is {listing(COVERAGE)}.")
    once = {name: counts[name] // counts["rows"] for name in SUMS}
    hours = counts.assign(status=verdict.astype("category"), **once)[~unknown]
    hours = hours.drop_duplicates(["area", "time", "status"])
    if len(clashes := hours[hours.duplicated(["area", "time"])]):
        area, time = clashes.iloc[0][["area", "time"]]
        raise InputError(
            f"{file} calls {area!r} at {time} both sufficient and insufficient."
        )
    return hours, int(counts["rows"][unknown].sum())


def _where(text: str, columns: list[tuple[Layout, int]]) -> str:
    for layout, position in columns:
        if line := layout.table.line_of(position, text):
            return f"{layout.table.name}, line {line}"
    return columns[0][0].table.name
