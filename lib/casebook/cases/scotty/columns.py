"""Which columns of a log hold the time, the area and the outcome, and the SQL to pick them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from casebook.errors import InputError
from casebook.read.cells import GAPS, is_gap, key
from casebook.read.quoting import sql_text
from casebook.read.table import Table

HOURLY_COLUMNS = ("datetime", "src_area", "coverage")
COUNT_COLUMNS = ("requests", "unserved")
COVERAGE = ("insufficient", "sufficient")
REQUEST_ID = re.compile(
    r"((request|booking|order|ride|trip|rental|journey|call) ?)?(id|uuid)"
)
SQL_GAPS = ", ".join(map(sql_text, sorted(GAPS)))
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
    area: int
    status: int | None
    counts: list[int]  # requests and unserved, where the data is already counted
    identifier: int | None
    has_verdicts: bool

    @property
    def kind(self) -> tuple[bool, bool]:
        return self.has_verdicts, bool(self.counts)

    def select(self, by_id: bool) -> str:
        """`key` is equal where two rows may be one request, whatever its outcome."""
        time, *clock = (f"c{at}" for at in self.time)
        if clock:  # a spreadsheet's date often carries a time of its own
            time = rf"regexp_replace({time}, '[T ]\d\d?:.*', '') || ' ' || {clock[0]}"
        status = "'counted'" if self.status is None else f"c{self.status}"
        one_request = ["1", "0"]
        requests, unserved = [_whole_number(at) for at in self.counts] or one_request
        return (
            f"{time} AS time, c{self.area} AS area, {status} AS status, "
            f"{requests} AS requests, {unserved} AS unserved, {self._key(by_id)} AS key"
        )

    def _key(self, by_id: bool) -> str:
        if by_id:
            name = f"c{self.identifier}"
            # Trimming is slow, so it is kept for the ids that may need it.
            is_plain = f"strlen({name}) > 6 AND NOT contains({name}, ' ')"
            return (
                f"CASE WHEN {is_plain} THEN hash({name}) "
                f"WHEN lower(trim({name})) NOT IN ({SQL_GAPS}) THEN hash(trim({name})) END"
            )
        table = self.table
        # Row numbers differ between exports of the same requests, and have no heading.
        telling = [
            at
            for at in sorted(
                range(len(table.columns)), key=lambda at: key(table.columns[at])
            )
            if (table.is_named(at) or not table.header)
            and at not in (self.status, *self.counts)
        ]
        return f"hash({', '.join(f'trim(c{at})' for at in telling)})"


def _whole_number(at: int) -> str:
    """SQL for a count: NULL where the cell is empty, and -1 where it holds no count."""
    digits = rf"regexp_replace(trim(c{at}), '[\pZ,'']([0-9]{{3}})', '\1', 'g')"
    number = f"try_cast(replace({digits}, ',', '.') AS DOUBLE)"
    return (
        f"CASE WHEN coalesce(lower(trim(c{at})), '') IN ({SQL_GAPS}) THEN NULL "
        f"WHEN {number} BETWEEN 0 AND 1e8 AND {number} % 1 = 0 THEN {number}::INT ELSE -1 END"
    )


def find_layout(table: Table, wanted: Wanted, unserved: Sequence[str]) -> Layout:
    values = [
        {key(cell) for cell in column if not is_gap(cell)}
        for column in zip(*table.sample)
    ]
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
    is_split = table.find(time) is None and time.count(",") == 1
    parts = time.split(",") if is_split else [time]
    time_at = [table.position(part, "time_column") for part in parts]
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

    distinct_rows = len(set(map(tuple, table.sample)))
    identifiers = (
        at
        for at, name in enumerate(table.header)
        if REQUEST_ID.fullmatch(key(name)) and len(values[at]) > distinct_rows / 2
    )
    identifier = next(identifiers, None)
    return Layout(
        table, time_at, area_at, status_at, [], identifier, has_verdicts=False
    )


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
