"""Request logs and hourly tables, reduced in DuckDB to counts by area, hour and status."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from casebook import inputs
from casebook.cases.scotty import ids
from casebook.cases.scotty.columns import (
    COVERAGE,
    HOURLY_COLUMNS,
    Layout,
    Wanted,
    find_demand_layout,
    find_layout,
)
from casebook.cases.scotty.overlap import Overlap, exports_in, replaced_rows
from casebook.cases.scotty.tally import tally, with_counts
from casebook.errors import InputError, check_limit, listing
from casebook.read import clocks, sql, times
from casebook.read.cells import is_gap
from casebook.read.spellings import key
from casebook.read.table import Table, open_tables

MAX_BYTES = 50 * 2**30
REGULAR_SHARE = 0.8
SUMS = ["rows", "requests", "unserved"]


@dataclass(frozen=True)
class Log:
    # By area, time (the start of the hour, in the zone) and status: rows, requests, unserved.
    counts: pd.DataFrame
    has_verdicts: bool  # the status is the hour's coverage
    is_counted: bool  # the data gives `requests` and `unserved` itself
    has_outcomes: bool  # some requests may be unserved; without, it is demand alone
    is_daily: bool  # it has dates without times
    has_offsets: bool  # without them, the hour that repeats in autumn is one hour
    rows: int
    duplicates: int  # rows that a later one replaced
    corrected: int  # those of them whose outcome it changed, where ids tell
    incomplete: dict[str, int]  # rows left out, by the value that they lack
    blanks: pd.DataFrame  # the area and time of those that lack only a status or count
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
    overlap: Overlap | None = None,
) -> Log:
    """Read a request log, data that is already counted, or a table of hourly verdicts.

    `overlap` says what to do where files share hours. Unset, their counts decide.
    """
    names = [time_column, area_column, status_column]
    wanted = Wanted(
        time_column, area_column, status_column, requests_column, unserved_column
    )
    tables = _open(source, [*names, *HOURLY_COLUMNS])
    layouts = [find_layout(table, wanted, unserved) for table in tables]
    if len({layout.kind for layout in layouts}) > 1:
        raise InputError(f"{inputs.shown(source)} mixes tables of different kinds.")
    return _read_naming_bad_times(layouts, timezone, date_format, overlap)


def read_demand(
    source: str | Path,
    time_column: str | None = None,
    area_column: str | None = None,
    requests_column: str | None = None,
    timezone: str = "UTC",
    date_format: str | None = None,
    overlap: Overlap | None = None,
) -> Log:
    """Read requests without outcomes: a log, or counts by the day, the hour or less."""
    names = (time_column, area_column, requests_column)
    tables = _open(source, [name for name in names if name])
    layouts = [find_demand_layout(table, *names) for table in tables]
    log = _read_naming_bad_times(layouts, timezone, date_format, overlap)
    if not requests_column:
        _refuse_a_table_of_counts(log, layouts[0])
    return log


def _open(source: str | Path, expected: list[str]) -> list[Table]:
    paths = inputs.locate(source)
    check_limit(sum(path.stat().st_size for path in paths), MAX_BYTES, "bytes of log")
    return open_tables(paths, expected)


def _refuse_a_table_of_counts(log: Log, layout: Layout) -> None:
    """A log's rows vary from hour to hour. A table that is already counted has just so many."""
    table = layout.table
    taken = {*layout.time, layout.area, layout.identifier}
    numeric = [
        name
        for at, name in enumerate(table.columns)
        if at not in taken and any(row[at][:1].isdecimal() for row in table.sample)
    ]
    commonest = log.counts["rows"].value_counts(normalize=True).iloc[0]
    if numeric and commonest > REGULAR_SHARE and _is_on_a_timetable(layout):
        raise InputError(
            f"{table.name} has the same number of rows for nearly every period, so it seems to be "
            f"counted already. Set requests_column to one of {listing(numeric)}."
        )


def _is_on_a_timetable(layout: Layout) -> bool:
    """Whether the first rows' clock times, if they have any, are all on five-minute marks."""
    clocks = (
        re.search(r":(\d\d)", row[layout.time[-1]]) for row in layout.table.sample
    )
    return all(int(clock[1]) % 5 == 0 for clock in clocks if clock)


def _read_naming_bad_times(
    layouts: list[Layout],
    timezone: str,
    date_format: str | None,
    overlap: Overlap | None,
) -> Log:
    try:
        return _read(layouts, timezone, date_format, overlap)
    except times.UnreadableTime as error:
        places = [(layout, layout.time[0]) for layout in layouts]
        raise error.at(_where(error.text, places)) from None


def _read(
    layouts: list[Layout],
    timezone: str,
    date_format: str | None,
    overlap: Overlap | None,
) -> Log:
    first, file = layouts[0], layouts[0].table.name
    tables = [layout.table for layout in layouts]
    paths = [table.source.path for table in tables]
    by_id = all(layout.identifier is not None for layout in layouts)
    stamped = partial(clocks.stamp_query, date_format=date_format, timezone=timezone)
    selects = [(each.table, each.select(by_id, date_format)) for each in layouts]

    with sql.database() as (connection, scratch):
        rows = sql.scan(selects, scratch)
        with sql.naming_bad_lines(connection, tables):
            found = tally(connection, stamped(rows), timezone)
        found = found[~found["area"].isin([_heading_of_area(each) for each in layouts])]
        found = with_counts(found, layouts)
        lacks = _what_is_lacking(found)
        incomplete = found["rows"].groupby(lacks, observed=True).sum().to_dict()
        rows_read = int(found["rows"].sum())
        if lacks.notna().all():
            raise InputError(f"{file} has no row with an area, a time and a status.")

        found = found[~lacks.isin(["time", "area"])]
        written_days = list(found["day"].dropna().unique())
        days, _ = times.day_numbers(written_days, date_format, file)
        is_daily = len(found) > 1 and not (found["seconds"].fillna(0) % 86_400).any()
        _refuse_missing_times_of_day(found, layouts, is_daily)

        def with_hours(counts: pd.DataFrame) -> pd.DataFrame:
            instants = times.instants(counts, days, timezone, file)
            return counts.assign(time=times.start_of_hour(instants))

        found = with_hours(found)
        is_blank = lacks[found.index].notna()
        blanks, found = found[is_blank], found[~is_blank]
        _refuse_more_unserved_than_requests(found, layouts)

        corrected, kept = None, found
        if by_id:
            ranks = _ranks(found, paths)
            corrected = ids.superseded(connection, rows, stamped, days, ranks)
        if corrected is not None:
            stale = with_counts(tally(connection, "FROM superseded", timezone), layouts)
            kept = _without(found, with_hours(stale[_what_is_lacking(stale).isna()]))

    if len(layouts) > 1 and (overlap or not by_id):
        exports = list(exports_in(kept, paths).values())
        replaced = replaced_rows(exports, overlap, is_counted=bool(first.counts))
        kept = kept.drop(kept.index[replaced])
    counts = kept.groupby(["area", "time", "status"], observed=True)[SUMS].sum()
    counts = counts.reset_index()
    duplicates = int(found["rows"].sum() - counts["rows"].sum())
    if first.has_verdicts:
        counts, unknown = _verdicts(counts, layouts)
        if unknown:
            incomplete["status"] = incomplete.get("status", 0) + unknown
    return Log(
        counts=counts,
        has_verdicts=first.has_verdicts,
        is_counted=bool(first.counts),
        has_outcomes=first.has_outcomes,
        is_daily=is_daily,
        has_offsets=bool(found["absolute"].any()),
        rows=rows_read,
        duplicates=duplicates,
        corrected=corrected or 0,
        incomplete=incomplete,
        blanks=blanks[["area", "time"]],
        notes=list(dict.fromkeys(note for table in tables for note in table.notes)),
    )


def _heading_of_area(layout: Layout) -> str | None:
    """A header repeats where exports were joined end to end."""
    if layout.area is None or not layout.table.is_named(layout.area):
        return None
    return layout.table.header[layout.area]


def _what_is_lacking(found: pd.DataFrame) -> pd.Series:
    """For each count, the first value that its rows lack, or NaN."""
    days = found["day"].cat.categories
    gaps = {
        "time": found["day"].isin(filter(times.is_no_time, days)),
        "area": found["area"] == "",
        "status": found["status"] == "",
        "count": found["uncounted"],
    }
    codes = np.select(list(gaps.values()), range(len(gaps)), -1)
    return pd.Series(pd.Categorical.from_codes(codes, list(gaps)), found.index)


def _ranks(found: pd.DataFrame, paths: list[Path]) -> list[int]:
    """Each file's place, from the earliest export to the latest."""
    in_order = list(exports_in(found, paths)) if len(paths) > 1 else [0]
    rank_of = {file: rank for rank, file in enumerate(in_order)}
    return [rank_of.get(file, -1) for file in range(len(paths))]


def _without(found: pd.DataFrame, stale: pd.DataFrame) -> pd.DataFrame:
    whole, part = (
        counts.groupby(["file", "area", "time", "status"], observed=True)[
            [*SUMS, "minutes"]
        ].sum()
        for counts in (found, stale)
    )
    left = whole - part.reindex(whole.index, fill_value=0)
    return left[left["rows"] > 0].reset_index()


def _refuse_missing_times_of_day(
    found: pd.DataFrame, layouts: list[Layout], is_daily: bool
) -> None:
    """Some programs leave out 00:00. That explains about as many rows as any other full hour."""
    bare = found[found["seconds"].isna()]
    advice = "If the time has its own column, name both: time_column Date,Time."
    if is_daily and layouts[0].has_outcomes:
        raise InputError(
            f"{layouts[0].table.name}: the time column holds dates but no time of day. {advice}"
        )
    if not is_daily and bare["rows"].sum() > 3 + 3 * found["on_the_hour"].sum() / 23:
        day = bare.groupby("day", observed=True)["rows"].sum().idxmax()
        raise InputError(
            f"{_where(day, [(layout, layout.time[0]) for layout in layouts])}: {day!r} has no "
            f"time of day. {bare['rows'].sum():,} rows have none, too many for midnight."
        )


def _refuse_more_unserved_than_requests(
    found: pd.DataFrame, layouts: list[Layout]
) -> None:
    if len(bad := found[found["unserved"] > found["requests"]]):
        file, area, time = bad.sort_values("time").iloc[0][["file", "area", "time"]]
        raise InputError(
            f"{layouts[file].table.name}, {area!r} at {time:%Y-%m-%d %H:%M}: the counts "
            "must be whole numbers from 0, with no more unserved than requests."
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
