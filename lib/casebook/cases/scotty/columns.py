"""Which columns of a log hold the time, the area and the outcome, and the SQL to pick them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from casebook.errors import InputError, listing
from casebook.read.cells import GAPS, is_gap
from casebook.read.quoting import sql_text
from casebook.read.spellings import key
from casebook.read.table import Table
from casebook.read.times import LOOKS_LIKE_A_DATE

HOURLY_COLUMNS = ("datetime", "src_area", "coverage")
COUNT_COLUMNS = ("requests", "unserved")
COVERAGE = ("insufficient", "sufficient")
REQUEST_ID = re.compile(
    r"((request|booking|order|ride|trip|rental|journey|call) ?)?(id|uuid)"
)
CLOCK = re.compile(r"\d\d?:\d\d")
SQL_GAPS = ", ".join(map(sql_text, sorted(GAPS)))
ONE_PLACE = "all"
# The counts of a row that gives none.
ONE_REQUEST = [
    "1 AS requests, NULL::VARCHAR AS requests_text",
    "0 AS unserved, NULL::VARCHAR AS unserved_text",
]
# Where the time and the area stand in a Scotty export without a header.
SCOTTY_WIDTH, SCOTTY_TIME, SCOTTY_AREA = 16, 4, 7


@dataclass(frozen=True)
class Wanted:
    """Columns by name or number, as the user gave them."""

    time: str
    area: str
    status: str
    requests: str | None
    unserved: str | None


@dataclass(frozen=True)
class Layout:
    """Columns by position."""

    table: Table
    time: list[int]  # one column, or a date and a time of day
    area: int | None  # None for one place
    status: int | None
    # Requests and perhaps unserved, where the data is already counted.
    counts: list[int]
    identifier: int | None
    has_verdicts: bool

    @property
    def kind(self) -> tuple[bool, bool]:
        return self.has_verdicts, bool(self.counts)

    @property
    def has_outcomes(self) -> bool:
        return self.status is not None or len(self.counts) == len(COUNT_COLUMNS)

    def select(self, by_id: bool, date_format: str | None) -> str:
        """The SQL for a row's time, area, status and counts; and its `key`, if it has an id."""
        time, *clock = (f"c{at}" for at in self.time)
        if clock:
            time = _date_and_clock(time, clock[0], "%" in (date_format or ""))
        status = "'counted'" if self.status is None else f"c{self.status}"
        counts = [_count(name, at) for name, at in zip(COUNT_COLUMNS, self.counts)]
        counts += ONE_REQUEST[len(counts) :]
        area = sql_text(ONE_PLACE) if self.area is None else f"c{self.area}"
        key = _request_key(f"c{self.identifier}") if by_id else "NULL"
        return (
            f"{time} AS time, {area} AS area, {status} AS status, "
            f"{', '.join(counts)}, {key} AS key"
        )


def _date_and_clock(date: str, clock: str, has_pattern: bool) -> str:
    if not has_pattern:  # a bare number is an hour of the day
        clock = rf"regexp_replace({clock}, '^\s*([01]?\d|2[0-3])(\.0)?\s*$', '\1:00')"
    # A spreadsheet's date often carries a time of its own.
    return rf"regexp_replace({date}, '[T ]\d\d?:.*', '') || ' ' || {clock}"


def _count(name: str, at: int) -> str:
    is_plain = f"regexp_full_match(c{at}, '[0-9]{{1,7}}([.]0)?')"
    return (
        f"CASE WHEN {is_plain} THEN c{at}::DOUBLE::INT END AS {name}, "
        f"CASE WHEN {is_plain} THEN NULL ELSE coalesce(c{at}, '') END AS {name}_text"
    )


def _request_key(column: str) -> str:
    # Trimming is slow, so it is kept for the ids that may need it.
    is_plain = f"strlen({column}) > 6 AND NOT contains({column}, ' ')"
    return (
        f"CASE WHEN {is_plain} THEN hash({column}) "
        f"WHEN lower(trim({column})) NOT IN ({SQL_GAPS}) THEN hash(trim({column})) END"
    )


def find_layout(table: Table, wanted: Wanted, unserved: Sequence[str]) -> Layout:
    values = _distinct_values(table)
    names = [wanted.time, wanted.area, wanted.status]
    if not table.header:
        names = _found_by_content(table, names, values, unserved)
    elif table.find(wanted.status) is None:
        # Perhaps an hourly table, with our own names.
        names = [
            usual
            if table.find(given) is None and table.find(usual) is not None
            else given
            for given, usual in zip(names, HOURLY_COLUMNS)
        ]
    time, area, status = names
    time_at = time_positions(table, time)
    area_at = table.position(area, "area_column")

    if wanted.requests or wanted.unserved:
        if not (wanted.requests and wanted.unserved):
            raise InputError(
                "Set both requests_column and unserved_column, or neither."
            )
        counts = [
            table.position(wanted.requests, "requests_column"),
            table.position(wanted.unserved, "unserved_column"),
        ]
        return Layout(table, time_at, area_at, None, counts, None, has_verdicts=False)

    status_at = table.position(status, "status_column")
    if key(table.columns[status_at]) == "coverage" or values[status_at] & {*COVERAGE}:
        counts = [at for at in map(table.find, COUNT_COLUMNS) if at is not None]
        counts = counts if len(counts) == len(COUNT_COLUMNS) else []
        return Layout(
            table, time_at, area_at, status_at, counts, None, has_verdicts=True
        )

    return Layout(
        table,
        time_at,
        area_at,
        status_at,
        [],
        _identifier(table, values),
        has_verdicts=False,
    )


def find_demand_layout(
    table: Table, time: str | None, area: str | None, requests: str | None
) -> Layout:
    """For data without outcomes. With no `area` it is one place; with no `requests`, a log."""
    return Layout(
        table,
        time=time_positions(table, time or _found_time(table)),
        area=table.position(area, "area_column") if area else None,
        status=None,
        counts=[table.position(requests, "requests_column")] if requests else [],
        identifier=None if requests else _identifier(table, _distinct_values(table)),
        has_verdicts=False,
    )


def _found_time(table: Table) -> str:
    """The only column of dates, unless their times of day may stand in another."""
    dates = only_column_of_dates(table, "Set time_column.")
    columns = dict(zip(table.columns, zip(*table.sample)))
    if any(":" in cell for cell in columns.pop(dates)):
        return dates
    for name, cells in columns.items():
        if key(name) in ("hour", "time") or all(map(CLOCK.match, cells)):
            raise InputError(
                f"In {table.name}, {name!r} may be the time of day. If so, set time_column to "
                f"'{dates},{name}'. For a forecast by the day, set it to {dates!r}."
            )
    return dates


def time_positions(table: Table, time: str) -> list[int]:
    """One column; or two, for `Date,Time`."""
    is_split = table.find(time) is None and time.count(",") == 1
    parts = time.split(",") if is_split else [time]
    return [table.position(part, "time_column") for part in parts]


def only_column_of_dates(table: Table, advice: str) -> str:
    dated = [
        name
        for name, cells in zip(table.columns, zip(*table.sample))
        if any(map(LOOKS_LIKE_A_DATE.fullmatch, cells))
    ]
    if len(dated) != 1:
        found = (
            f"dates in {listing(dated)}" if dated else "no column that looks like dates"
        )
        raise InputError(f"{table.name} has {found}. {advice}")
    return dated[0]


def _distinct_values(table: Table) -> list[set[str]]:
    return [
        {key(cell) for cell in set(column) if not is_gap(cell)}
        for column in zip(*table.sample)
    ]


def _identifier(table: Table, values: list[set[str]]) -> int | None:
    distinct_rows = len(set(map(tuple, table.sample)))
    identifiers = (
        at
        for at, name in enumerate(table.header)
        if REQUEST_ID.fullmatch(key(name)) and len(values[at]) > distinct_rows / 2
    )
    return next(identifiers, None)


def _found_by_content(
    table: Table, names: list[str], values: list[set[str]], unserved: Sequence[str]
) -> list[str]:
    """Without a header, a column is taken only where no other could be meant."""
    words = {*COVERAGE, "confirmed", *map(key, unserved)}
    statuses = [at for at, seen in enumerate(values) if seen & words]
    clocks = [
        at
        for at, seen in enumerate(values)
        if any(re.search(r"\d:\d\d", text) for text in seen)
    ]
    areas = [at for at in range(len(values)) if at not in statuses + clocks]
    if len(values) == SCOTTY_WIDTH and clocks == [SCOTTY_TIME]:
        areas = [SCOTTY_AREA]
    elif len(areas) > 1:
        areas = [at for at in areas if len(values[at]) < 0.9 * len(table.sample)]
    return [
        str(found[0] + 1) if len(found) == 1 and table.find(given) is None else given
        for given, found in zip(names, (clocks, areas, statuses))
    ]
