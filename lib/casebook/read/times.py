"""Times as people write them. DuckDB reads the clock on every row; the few distinct dates come
back to Python, where the whole column settles the order of day and month."""

import re
from collections.abc import Collection
from datetime import date

import duckdb
import numpy as np
import pandas as pd

from casebook.errors import InputError
from casebook.read.rows import sql_text

EPOCH = date(1970, 1, 1)
MONTHS = "january february march april may june july august september october november december"
ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}

_ISO = r"[12]\d\d\d-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?"
_CLOCK = (
    r"(?i)^(.*?)[\s\x{a0}T,_]+(\d\d?)[:.](\d\d)(?:[:.][0-5]\d(?:[.,]\d+)?)?[\s\x{a0}\x{202f}]*"
    r"(?:([ap])\.?m\.?)?\s*(Z|UTC|GMT)?\s*(?:([+-])(\d\d?):?(\d\d)?)?(?: UTC)?$"
)


class UnreadableTime(Exception):
    """Carries the text, for the caller to find its file and line."""

    def at(self, where: str) -> InputError:
        return InputError(
            f"{where}: {str(self)[:60]!r} is not a date and time. Mend it, or set date_format."
        )


def stamp_query(rows: str, date_format: str | None) -> str:
    """Add three columns to a query that has the text `time`.

    `day`: the date as written, where Python must read it; else NULL, which means 1970-01-01.
    `seconds`: from the start of that day; NULL where the text has no time of day.
    `absolute`: whether the time is in UTC, as opposed to the log's own zone.
    """
    exact, exact_is_absolute = "NULL::TIMESTAMPTZ", False
    if date_format and date_format not in ORDERS:
        exact = f"try_strptime(trim(time), {sql_text(date_format)})"
        exact_is_absolute = bool(re.search("%[zZ]|Z$", date_format))
    return f"""
    WITH a AS (
        SELECT *, CASE WHEN regexp_full_match(time, '{_ISO}')
            THEN epoch_ms(try_cast(time AS TIMESTAMP)) // 1000 END AS iso
        FROM ({rows})
    ), b AS (
        SELECT *,
            CASE WHEN iso IS NULL THEN epoch_ms({exact}) // 1000 END AS exact,
            CASE WHEN iso IS NULL THEN try_cast(replace(time, ',', '.') AS DOUBLE) END AS number,
            CASE WHEN iso IS NOT NULL AND length(time) > 16 AND NOT ends_with(time, 'Z')
                THEN nullif(regexp_extract(time, '[+-][0-9:]+$'), '') END AS iso_offset
        FROM a
    ), c AS (
        SELECT *,
            CASE WHEN iso IS NOT NULL THEN iso - CASE WHEN iso_offset IS NULL THEN 0 ELSE
                     (iso_offset[1] || '60')::INT * (60 * iso_offset[2:3]::INT
                     + CASE WHEN length(iso_offset) > 3 THEN right(iso_offset, 2)::INT ELSE 0 END)
                     END
                 WHEN exact IS NOT NULL THEN exact
                 WHEN number BETWEEN 2e4 AND 8e4 THEN round((number - 25569) * 86400)::BIGINT
                 WHEN number BETWEEN 1e8 AND 4e9 THEN floor(number)::BIGINT
                 WHEN number BETWEEN 1e11 AND 4e12 THEN floor(number / 1000)::BIGINT
            END AS instant
        FROM b
    ), d AS (
        SELECT *, CASE WHEN instant IS NULL THEN regexp_extract(trim(time), '{_CLOCK}',
            ['day', 'hour', 'minute', 'half', 'zone', 'sign', 'hours', 'minutes']) END AS part
        FROM c
    ), e AS (
        SELECT *, CASE WHEN instant IS NULL AND part.minute < '60'
                AND try_cast(part.hour AS INT) <= CASE WHEN part.half = '' THEN 24 ELSE 12 END THEN
            3600 * CASE lower(part.half) WHEN '' THEN part.hour::INT
                WHEN 'a' THEN part.hour::INT % 12 ELSE part.hour::INT % 12 + 12 END
            + 60 * part.minute::INT
            - (part.sign || '60')::INT
                * (60 * ('0' || part.hours)::INT + ('0' || part.minutes)::INT)
            END AS clock
        FROM d
    )
    SELECT * EXCLUDE (iso, exact, number, iso_offset, instant, part, clock),
        CASE WHEN instant IS NOT NULL THEN NULL WHEN clock IS NOT NULL THEN part.day
            ELSE coalesce(trim(time), '') END AS day,
        coalesce(instant, clock) AS seconds,
        CASE WHEN iso IS NOT NULL THEN ends_with(time, 'Z') OR iso_offset IS NOT NULL
             WHEN exact IS NOT NULL THEN {exact_is_absolute}
             WHEN instant IS NOT NULL THEN number >= 1e8
             ELSE clock IS NOT NULL AND part.zone || part.sign <> '' END AS absolute
    FROM e"""


def local_hours(
    stamps: pd.DataFrame, timezone: str, date_format: str | None, file: str
) -> pd.DatetimeIndex:
    """The start of each row's hour, from the three columns of `stamp_query`.

    A clock time that happens twice is taken as the first; one that is skipped, as the next.
    """
    written = stamps["day"].astype("category").cat.remove_unused_categories()
    days = _days_since_epoch(list(written.cat.categories), date_format, file)
    day_of_code = np.array(
        [*(days[text] for text in written.cat.categories), 0]
    )  # NULL is -1
    seconds = (
        stamps["seconds"].fillna(0).to_numpy("int64")
        + 86_400 * day_of_code[written.cat.codes]
    )
    naive = pd.to_datetime(seconds, unit="s")
    local = naive.tz_localize(
        timezone, ambiguous=np.ones(len(naive), bool), nonexistent="shift_forward"
    )
    instants = local.where(
        ~stamps["absolute"], naive.tz_localize("UTC").tz_convert(timezone)
    )
    return (
        instants - pd.to_timedelta(60 * instants.minute + instants.second, unit="s")
    ).as_unit("s")


def read_times(
    texts: pd.Series, timezone: str, date_format: str | None, file: str
) -> pd.Series:
    """The hours of a column that is already in memory, and indexed by line."""
    with duckdb.connect() as database:
        database.execute("SET TimeZone = 'UTC'")
        database.register("texts", pd.DataFrame({"time": texts.unique()}))
        stamps = database.sql(
            stamp_query("SELECT time::VARCHAR AS time FROM texts", date_format)
        ).df()
    try:
        return texts.map(
            pd.Series(local_hours(stamps, timezone, date_format, file), stamps["time"])
        )
    except UnreadableTime as error:
        is_bad = texts.str.startswith(str(error)) if str(error) else texts == ""
        raise error.at(f"{file}, line {is_bad.idxmax()}") from None


def _days_since_epoch(
    texts: Collection[str], date_format: str | None, file: str
) -> dict[str, int]:
    """Read every date in one order of day, month and year, or ask for `date_format`."""
    orders = [_order_of(date_format)] if date_format else ["dmy", "mdy"]
    short = [
        re.findall(r"\d+", text)
        for text in texts
        if re.fullmatch(r"\d\d\D\d\d\D\d\d", text)
    ]
    if not date_format and len({p[2] for p in short}) > 2 >= len({p[0] for p in short}):
        orders = ["ymd"]  # 17-10-01, 17-10-02, 17-10-03 are days in a row, not years
    readings = [{text: _read_date(text, order) for text in texts} for order in orders]
    readings.sort(key=lambda reading: sum(day is None for day in reading.values()))
    best = {text: day for text, day in readings[0].items() if day}
    if unreadable := sorted(readings[0].keys() - best.keys()):
        raise UnreadableTime(unreadable[0])
    for other in readings[1:]:
        if all(other.values()) and (
            differing := sorted(t for t in texts if other[t] != best[t])
        ):
            raise InputError(
                f"{file}: {differing[0]!r} may be day first or month first, and no date in the "
                "column settles it. Set date_format to day-first or month-first."
            )
    return {text: (day - EPOCH).days for text, day in best.items()}


def _order_of(date_format: str) -> str:
    if date_format in ORDERS:
        return ORDERS[date_format]
    letters = (
        "".join(re.findall(r"%-?([dmbByY])", date_format)).lower().replace("b", "m")
    )
    if sorted(letters) != ["d", "m", "y"]:
        raise InputError(
            f"date_format {date_format!r} must be day-first, month-first, year-first, "
            "or a pattern such as %d/%m/%Y %H:%M."
        )
    return letters


def _read_date(text: str, order: str) -> date | None:
    plain = re.sub(
        r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b| at$",
        "",
        text.lower(),
    )
    parts = re.findall(
        r"\d+|[^\W\d]+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", plain)
    )
    if len(parts) != 3 or re.search(r"[^\w\s,./-]", plain):
        return None
    if len(parts[0]) == 4 and parts[0].isdecimal():
        order = order if order[0] == "y" else "ymd"
    elif not parts[0].isdecimal():
        order = "mdy"
    elif not parts[1].isdecimal() and order[0] != "y":
        order = "dmy"
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    named = [
        n
        for n, name in enumerate(MONTHS.split(), 1)
        if month[2:] and name.startswith(month)
    ]
    try:
        century = 0 if len(year) != 2 else 2000 if int(year) < 70 else 1900
        found = date(century + int(year), named[0] if named else int(month), int(day))
    except (ValueError, OverflowError):
        return None
    return found if 1900 <= found.year < 2200 else None
