"""The SQL that reads the time of day on every row, and leaves unusual dates for pandas."""

import re

import pandas as pd

from casebook.read.quoting import sql_text

_ISO = r"[12]\d\d\d-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?"
_COMPACT = r"(19\d{6}[T ]?\d{4}|20\d{6}[T ]?\d\d)(\d\d){0,2}"
_CLOCK = (
    r"(?i)^(.*?)[\s\x{a0}T,_:]+(\d\d?)[:.](\d\d)(?:[:.]([0-5]\d)(?:[.,]\d+)?)?"
    r"[\s\x{a0}\x{202f}]*(?:([ap])\.?m\.?)?\s*([a-z]{0,5})\s*(?:([+-])(\d\d?):?(\d\d)?)?"
    r"(?: UTC| \(.*\))?( \d{4})?$"
)
_CLOCK_PARTS = "day hour minute second half zone sign hours minutes year".split()  # noqa: SIM905


def zone_probes(timezone: str) -> pd.DatetimeIndex:
    """A winter and a summer moment of each year, to learn the zone's offsets from."""
    return pd.date_range("1990", "2040", freq="6MS", tz="UTC").tz_convert(timezone)


def stamp_query(rows: str, date_format: str | None, timezone: str) -> str:
    """Add three columns to a query that has the text `time`.

    `day`: the date as written, where pandas must read it; else NULL, which means 1970-01-01.
    `seconds`: from the start of that day; NULL where the text has no time of day.
    `absolute`: whether the time is in UTC, as opposed to the log's own zone.
    """
    pattern = date_format if date_format and "%" in date_format else None
    # DuckDB's %Z takes BST for Bangladesh, so abbreviations are left to `_offset_of`.
    pattern = None if pattern and "%Z" in pattern else pattern
    pattern_is_absolute = bool(pattern and re.search("%z|Z$", pattern))
    return f"""
    WITH a AS (
        SELECT *, CASE WHEN regexp_full_match(time, '{_ISO}')
            THEN epoch_ms(try_cast(time AS TIMESTAMP)) // 1000 END AS iso
        FROM ({rows})
    ), b AS (
        SELECT *,
            CASE WHEN iso IS NULL THEN epoch_ms({_exact(pattern)}) // 1000 END AS exact,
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
                 WHEN number BETWEEN 4e11 AND 4e12 THEN floor(number / 1000)::BIGINT
            END AS instant
        FROM b
    ), d AS (
        SELECT *, CASE WHEN instant IS NULL
            THEN regexp_extract(trim(time), '{_CLOCK}', {_CLOCK_PARTS}) END AS part
        FROM c
    ), e AS (
        SELECT *, CASE WHEN instant IS NULL AND part.minute < '60'
                AND try_cast(part.hour AS INT) <= CASE WHEN part.half = '' THEN 24 ELSE 12 END THEN
            3600 * CASE lower(part.half) WHEN '' THEN part.hour::INT
                WHEN 'a' THEN part.hour::INT % 12 ELSE part.hour::INT % 12 + 12 END
            + 60 * part.minute::INT + ('0' || part.second)::INT
            - {_offset_of("part.zone", timezone)}
            - (part.sign || '60')::INT
                * (60 * ('0' || part.hours)::INT + ('0' || part.minutes)::INT)
            END AS clock
        FROM d
    )
    SELECT * EXCLUDE (iso, exact, number, iso_offset, instant, part, clock),
        CASE WHEN instant IS NOT NULL THEN NULL
             WHEN clock IS NOT NULL THEN part.day || part.year
             ELSE coalesce(trim(time), '') END AS day,
        coalesce(instant, clock) AS seconds,
        CASE WHEN iso IS NOT NULL THEN ends_with(time, 'Z') OR iso_offset IS NOT NULL
             WHEN exact IS NOT NULL THEN {pattern_is_absolute}
             WHEN instant IS NOT NULL THEN number >= 1e8
             ELSE clock IS NOT NULL AND part.zone || part.sign <> '' END AS absolute
    FROM e"""


def _exact(pattern: str | None) -> str:
    """SQL for a time in the user's pattern, or else in digits alone: 202404010001."""
    if not pattern:
        digits = "rpad(regexp_replace(time, '[T ]', ''), 14, '0')"
        return (
            f"CASE WHEN regexp_full_match(time, '{_COMPACT}') "
            f"THEN try_strptime({digits}, '%Y%m%d%H%M%S') END"
        )
    # A field between separators may lack its leading zero, as in 7:15:55.
    text = r"regexp_replace(trim(time), '\b(\d):', '0\1:', 'g')"
    # A spreadsheet made 130 of 0130.
    if clock := re.search(r"(?<!%.)%H%M(%S)?$", pattern):
        last = rf"regexp_extract({text}, '\d+$')"
        zeros = f"repeat('0', {len(clock[0])} - length({last}))"
        text = rf"regexp_replace({text}, '\d+$', '') || {zeros} || {last}"
    parsed = f"try_strptime({text}, {sql_text(pattern)})"
    if not re.search("%[YymdHM]%[YymdHMS]", pattern) or "%z" in pattern:
        return parsed
    # Where fields touch, a missing zero moves the border between them.
    is_whole = f"length(strftime({parsed}, {sql_text(pattern)})) = length({text})"
    return f"CASE WHEN {is_whole} THEN {parsed} END"


def _offset_of(abbreviation: str, timezone: str) -> str:
    """SQL for the seconds that an abbreviation is ahead of UTC; NULL unless the zone uses it."""
    offsets = {
        probe.tzname().upper(): int(probe.utcoffset().total_seconds())
        for probe in zone_probes(timezone)
    }
    offsets |= dict.fromkeys(["", "Z", "UTC", "GMT"], 0)
    cases = " ".join(f"WHEN {sql_text(name)} THEN {n}" for name, n in offsets.items())
    return f"CASE upper({abbreviation}) {cases} END"
