"""Special days: public holidays and the user's own events, and what they did before."""

from datetime import date

import holidays
import numpy as np
import pandas as pd

from casebook.errors import InputError, suggestion
from casebook.read.cells import is_gap
from casebook.read.spellings import name_key
from casebook.read.table import open_table
from casebook.read.times import LOOKS_LIKE_A_DATE, read_times

MAX_EVENTS = 100_000
NEARBY_WEEKS = 3  # on each side: the ordinary days that a special one is compared with
CLEAR = 2.5  # standard errors: an effect smaller than this may be weather
SHUT = 0.02  # the demand on a special day without any traffic
DAY = pd.Timedelta(days=1)


def special_days(
    first: date,
    last: date,
    country: str | None,
    events: str | None,
    date_format: str | None = None,
    timezone: str = "UTC",
) -> pd.DataFrame:
    """Each special day's `name`, and its `kind`: holiday or event."""
    parts = [pd.DataFrame({"name": [], "kind": []}, pd.DatetimeIndex([]), dtype=str)]
    if events:
        named = _read_events(events, date_format, timezone)
        parts.append(named.to_frame("name").assign(kind="event"))
    if country:
        named = _holidays(country, range(first.year, last.year + 1))
        parts.append(named.to_frame("name").assign(kind="holiday"))
    days = pd.concat(parts)
    return days[~days.index.duplicated()].sort_index().loc[str(first) : str(last)]


def _holidays(country: str, years: range) -> pd.Series:
    """With each working day that lies between a holiday and the weekend, which many take off."""
    code, _, region = country.strip().upper().partition("-")
    supported = holidays.list_supported_countries()
    if code not in supported or (region and region not in supported[code]):
        choices = [f"{code}-{each}" for each in supported.get(code, [])] or supported
        raise InputError(
            f"No holidays are known for {country!r}. Use a code such as US or DE-BY. "
            f"{suggestion(country, map(str.lower, choices))}"
        )
    found = holidays.country_holidays(code, region or None, years, language="en_US")
    named = {pd.Timestamp(day): name for day, name in found.items()}
    bridges = {
        day + step * DAY: f"The day {word} {name}"
        for day, name in named.items()
        for step, word in ((1, "after"), (-1, "before"))
        if found.is_working_day(day + step * DAY)
        and (day + 2 * step * DAY).day_of_week in found.weekend
    }
    days = bridges | named
    return pd.Series(list(days.values()), pd.DatetimeIndex(list(days)), str)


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


def ordinary(past: pd.DataFrame, days: pd.DataFrame) -> pd.DataFrame:
    """The hours that are not on a special day; or all, if that would leave under half."""
    is_special = past["day"].isin(days.index)
    return past[~is_special] if 0 < is_special.mean() <= 0.5 else past


def effects(past: pd.DataFrame, days: pd.DataFrame) -> pd.DataFrame:
    """For each special day, what like days in `past` multiplied `demand` and `share` by.

    `share` is the share unserved. An effect is NaN unless it stands out from the scatter of
    ordinary days. Days of the same name come first; failing those, all holidays together.
    """
    if days.empty:
        return pd.DataFrame(index=days.index, columns=["demand", "share"], dtype=float)
    # A table of verdicts has no counts.
    lost = "unserved" if past["unserved"].any() else "short"
    daily = past.groupby("day").agg(
        asked=("requests", "sum"), lost=(lost, "sum"), hours=("hour", "size")
    )
    demand = np.log((daily["asked"] + 0.5) / daily["hours"])
    share = np.log((daily["lost"] + 0.5) / (daily["asked"] + 1))
    is_shut = days.index.to_series().between(*daily.index[[0, -1]])
    is_shut &= ~days.index.isin(daily.index)

    found = {}
    for column, values in {"demand": demand, "share": share}.items():
        others = values.drop(days.index, errors="ignore")
        noise = (others - _nearby(others, others.index)).std()
        usual = _nearby(others, days.index)
        change = values.reindex(days.index) - usual
        if column == "demand":
            change = change.mask(is_shut & usual.notna(), np.log(SHUT))
        by_name = _clear(change, days["name"].map(name_key), noise, least=1)
        is_holiday = days["kind"] == "holiday"  # events need not resemble each other
        together = _clear(change, is_holiday, noise, least=2).where(is_holiday)
        found[column] = np.exp(by_name.fillna(together))
    return pd.DataFrame(found)


def _nearby(ordinary_days: pd.Series, days: pd.DatetimeIndex) -> pd.Series:
    """The mean of the same weekday in the weeks around each day."""
    steps = [n for n in range(-NEARBY_WEEKS, NEARBY_WEEKS + 1) if n]
    weeks = [ordinary_days.reindex(days + 7 * n * DAY).to_numpy() for n in steps]
    return pd.DataFrame(np.transpose(weeks), days).mean(axis=1)


def _clear(change: pd.Series, groups: pd.Series, noise: float, least: int) -> pd.Series:
    mean, count = (change.groupby(groups).transform(how) for how in ("mean", "count"))
    return mean.where((count >= least) & (mean.abs() * count**0.5 > CLEAR * noise))
