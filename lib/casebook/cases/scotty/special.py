"""The calendar: weekends, public holidays and the user's own events."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date

import holidays
import numpy as np
import pandas as pd

from casebook.errors import InputError, suggestion
from casebook.read.cells import is_gap
from casebook.read.spellings import key, usual_spellings
from casebook.read.table import open_table
from casebook.read.times import LOOKS_LIKE_A_DATE, read_times

MAX_EVENTS = 100_000
DAY = pd.Timedelta(days=1)
SATURDAY_AND_SUNDAY = frozenset({5, 6})
# The share of a country's regions that keep a holiday. With fewer, many places work through it.
WIDELY_KEPT = 0.75
NEAR_DAYS = 4


@dataclass(frozen=True)
class Calendar:
    # Each special day's `name`, and its `kind`: holiday, regional, bridge or event.
    days: pd.DataFrame
    weekend: frozenset[int] = SATURDAY_AND_SUNDAY

    def is_weekend(self, days: pd.DatetimeIndex) -> np.ndarray:
        return days.day_of_week.isin(self.weekend)

    def groups_of(self, day: pd.Timestamp) -> list[Hashable]:
        """The groups of days that a special one resembles, the closest first."""
        name, kind = self.days.loc[day, ["name", "kind"]]
        if kind == "event":  # events need not resemble each other
            return [name]
        is_weekend = day.day_of_week in self.weekend
        return [(name, is_weekend), (kind, is_weekend)]

    def flags(self, days: pd.Series) -> np.ndarray:
        """For each day: is it just before a holiday, just after one, and how many are near?"""
        holiday = self.days.index[self.days["kind"] == "holiday"].to_numpy(
            "datetime64[D]"
        )
        distinct, position = np.unique(
            days.to_numpy("datetime64[D]"), return_inverse=True
        )
        until = (holiday - distinct[:, None]).astype(int)
        is_near = (until != 0) & (abs(until) <= NEAR_DAYS)
        columns = [(until == 1).any(1), (until == -1).any(1), is_near.sum(1)]
        return np.column_stack(columns)[position]

    def ordinary(self, hours: pd.DataFrame) -> pd.DataFrame:
        """The hours that are not on a special day; or all, if that would leave under half."""
        is_special = hours["day"].isin(self.days.index)
        return hours[~is_special] if 0 < is_special.mean() <= 0.5 else hours


def read_calendar(
    first: date,
    last: date,
    country: str | None,
    events: str | None,
    date_format: str | None = None,
    timezone: str = "UTC",
) -> Calendar:
    """The special days from `first` to a few days after `last`."""
    parts = [pd.DataFrame({"name": [], "kind": []}, pd.DatetimeIndex([]), dtype=str)]
    weekend = SATURDAY_AND_SUNDAY
    last = pd.Timestamp(last) + NEAR_DAYS * DAY
    if events:
        named = _read_events(events, date_format, timezone)
        named = named.map(usual_spellings(named.value_counts()))
        parts.append(named.to_frame("name").assign(kind="event"))
    if country:
        code, region = _country_and_region(country)
        weekend = frozenset(holidays.country_holidays(code, region, last.year).weekend)
        found = _holidays(code, region, range(first.year, last.year + 1))
        parts += [found, _bridges(found, weekend)]
    days = pd.concat(parts)
    days = days[~days.index.duplicated()].sort_index()
    return Calendar(days.loc[pd.Timestamp(first) : last], weekend)


def _country_and_region(country: str) -> tuple[str, str | None]:
    code, _, region = country.strip().partition("-")
    code, supported = code.upper(), holidays.list_supported_countries()
    regions = {key(each): each for each in supported.get(code, [])}
    if code not in supported or (region and key(region) not in regions):
        choices = [f"{code}-{each}" for each in regions.values()] or supported
        raise InputError(
            f"No holidays are known for {country!r}. Use a code such as US or DE-BY. "
            f"{suggestion(country, map(str.lower, choices))}"
        )
    return code, regions.get(key(region))


def _holidays(code: str, region: str | None, years: range) -> pd.DataFrame:
    """A region's holidays; or else the country's, with those that most of its regions keep."""
    own = holidays.country_holidays(code, region, years, language="en_US")
    regions = [] if region else own.subdivisions
    local = [
        holidays.country_holidays(code, each, years, language="en_US")
        for each in regions
    ]
    local = local or [own]
    kept = Counter(day for each in local for day in each)
    names = {day: name for each in [*local, own] for day, name in each.items()}
    rows = {}
    for day, name in names.items():
        share = kept[day] / len(local)
        if share > 0.5 or day in own:
            kind = "holiday" if share >= WIDELY_KEPT else "regional"
            rows[pd.Timestamp(day)] = (name, kind)
    return pd.DataFrame(
        list(rows.values()), pd.DatetimeIndex(list(rows)), ["name", "kind"]
    )


def _bridges(found: pd.DataFrame, weekend: frozenset[int]) -> pd.DataFrame:
    """Each working day that lies between a holiday and the weekend, which many take off."""
    names = {
        day + step * DAY: f"The day {word} {name}"
        for day, name in found["name"][found["kind"] == "holiday"].items()
        for step, word in ((1, "after"), (-1, "before"))
        if (day + step * DAY).day_of_week not in weekend
        and (day + 2 * step * DAY).day_of_week in weekend
    }
    days = pd.DatetimeIndex(list(names))
    return pd.DataFrame({"name": list(names.values()), "kind": "bridge"}, days)


def _read_events(source: str, date_format: str | None, timezone: str) -> pd.Series:
    """A column of dates, perhaps a second with the last day, and perhaps one of names."""
    table = open_table(source, ["date", "day"])
    cells = table.frame(MAX_EVENTS).map(str)
    if any(map(LOOKS_LIKE_A_DATE.fullmatch, table.header)):  # no header after all
        cells = pd.concat([pd.DataFrame([table.header], [1], cells.columns), cells])
    dated = [
        name for name in cells if cells[name].str.fullmatch(LOOKS_LIKE_A_DATE).any()
    ]
    if not dated:
        raise InputError(f"{table.name} needs a column of dates, such as 2024-05-01.")
    written = pd.concat([cells[dated[0]], cells[dated[:2][-1]]])
    # Midnight stands for its date in any zone. Another moment falls on a day in `timezone`.
    written = written.str.replace(r"[T ]00:00(:00)?(?!:).*", "", regex=True)
    times, _ = read_times(written, timezone, date_format, table.name)
    days = times.dt.tz_localize(None).dt.normalize()
    starts, ends = days.iloc[: len(cells)], days.iloc[len(cells) :]
    ends = ends.fillna(starts)
    if (is_bad := ~(ends - starts).dt.days.between(0, 366)).any():
        raise InputError(
            f"{table.name}, line {is_bad.idxmax()}: an event needs a first day, and its "
            "last day must follow within a year."
        )
    words = cells.drop(columns=dated)
    words = words.loc[:, ~words.map(str.isdecimal).all()]
    names = words.iloc[:, 0] if len(words.columns) else pd.Series("", cells.index)
    spread = {
        day: "Event" if is_gap(name) else name
        for name, start, end in zip(names, starts, ends)
        for day in pd.date_range(start, end)
    }
    return pd.Series(spread, dtype=str)
