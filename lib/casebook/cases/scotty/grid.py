"""From counts to the hourly grid: which area-hours were short, and which are unknown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from casebook.cases.scotty.log import COVERAGE, Log
from casebook.errors import InputError, check_limit, listing
from casebook.read.table import key

MAX_AREAS, MAX_AREA_HOURS = 2_000, 20_000_000
MIN_DAYS = 3
BUSY_DAY, STRAY_SHARE = 40, 0.05


@dataclass(frozen=True)
class Grid:
    history: (
        pd.DataFrame
    )  # known hours to the end of `as_of`; nothing later affects them
    later: pd.DataFrame  # known hours after it, for scoring only
    as_of: date
    statuses: pd.DataFrame
    missing_days: int
    partial_days: list[date]  # with some requests, but too few or too early to be whole


def hourly_grid(
    log: Log,
    unserved: Sequence[str] = ("nodrivers",),
    as_of: date | None = None,
    areas: Sequence[str] = (),
    min_unserved: int = 1,
    min_unserved_share: float = 0.0,
) -> Grid:
    counts = log.counts.assign(day=_days(log.counts["time"]))
    first, last = counts["day"].min().date(), counts["day"].max().date()
    logged = _whole_days(counts, log.is_hourly)
    is_default, as_of = (
        as_of is None,
        as_of or (logged[-1].date() if len(logged) else last),
    )
    if not first <= as_of <= last:
        raise InputError(
            f"as_of {as_of} is outside the data, which runs from {first} to {last}."
        )

    words = {COVERAGE[0]} if log.is_hourly else {key(word) for word in unserved}
    is_unserved = counts["status"].isin(
        [s for s in counts["status"].unique() if key(s) in words]
    )
    counts["unserved"] = counts["requests"].where(is_unserved, 0)
    found = counts["status"].unique()
    absent = [word for word in unserved if key(word) not in map(key, found)]
    if not log.is_hourly and (absent or not words):
        raise InputError(
            f"unserved {listing(absent)} matches no status. The log has {listing(found)}."
        )
    past = counts[counts["day"] <= pd.Timestamp(as_of)]
    chosen = _chosen_areas(past["area"].unique().tolist(), areas)

    # Judged again on the past alone, so that nothing after `as_of` affects the history.
    logged_past = _whole_days(past, log.is_hourly) if as_of < last else logged

    def known_hours(counts: pd.DataFrame, days: pd.DatetimeIndex) -> pd.DataFrame:
        hours = (
            _sums(counts, chosen)
            if log.is_hourly
            else _filled(counts, days, chosen, log.has_offsets)
        )
        short = hours["unserved"] > 0
        if not log.is_hourly:
            share = hours["unserved"] / hours["requests"].clip(lower=1)
            short = (hours["unserved"] >= min_unserved) & (share >= min_unserved_share)
        return with_calendar(hours.assign(short=short))

    history = known_hours(past, logged_past)
    if (days := history["day"].nunique()) < MIN_DAYS:
        raise InputError(
            f"Too little history: {days} full days up to {as_of} (the data runs from {first} to "
            f"{last}), and {MIN_DAYS} are needed."
        )
    everything = known_hours(counts, logged) if as_of < last else history
    in_view, whole = (counts, logged) if is_default else (past, logged_past)
    partial = pd.DatetimeIndex(in_view["day"].unique()).difference(whole)
    return Grid(
        history=history,
        later=everything[everything["day"] > pd.Timestamp(as_of)],
        as_of=as_of,
        statuses=_statuses(past[past["area"].isin(chosen)]),
        missing_days=len(
            pd.date_range(history["day"].min(), as_of).difference(past["day"].unique())
        ),
        partial_days=list(partial.date),
    )


def require_both_kinds(history: pd.DataFrame) -> None:
    if history["short"].nunique() < 2:
        kind, change = (
            ("insufficient", "Raise")
            if history["short"].all()
            else ("sufficient", "Lower")
        )
        raise InputError(
            f"Every hour of the history is {kind}, so there is only one class and nothing to "
            f"forecast. {change} min_unserved or min_unserved_share, or check unserved and areas."
        )


def _days(times: pd.Series) -> pd.Series:
    return times.dt.tz_localize(None).dt.normalize()


def with_calendar(hours: pd.DataFrame) -> pd.DataFrame:
    clock = hours["time"].dt.tz_localize(None)
    return hours.assign(
        day=clock.dt.normalize(),
        weekday=clock.dt.day_of_week.astype("int8"),
        hour=clock.dt.hour.astype("int8"),
    )


def _whole_days(counts: pd.DataFrame, is_hourly: bool) -> pd.DatetimeIndex:
    """Not a day of a few strays in a busy log, nor a last day that stops early."""
    volume = counts.groupby("day")["requests"].sum()
    if is_hourly:
        return volume.index
    usual = volume.rolling(29, min_periods=1, center=True).median()
    days = volume.index[(usual < BUSY_DAY) | (volume >= STRAY_SHARE * usual)]
    return days[:-1] if _stops_early(counts[counts["day"].isin(days[-29:])]) else days


def _stops_early(recent: pd.DataFrame) -> bool:
    """Whether the last day ends before an hour by which nearly every other day was still busy."""
    hour, is_last = recent["time"].dt.hour, recent["day"] == recent["day"].max()
    after_the_stop = recent["requests"].where(hour > hour[is_last].max(), 0)
    usual = after_the_stop[~is_last].groupby(recent["day"]).sum()
    return bool(len(usual) and (usual > 0).mean() >= 0.9 and usual.median() >= 3)


def _chosen_areas(found: list[str], wanted: Sequence[str]) -> list[str]:
    by_key = {key(area): area for area in found} | {area: area for area in found}
    chosen = {name: by_key.get(name, by_key.get(key(name))) for name in wanted}
    if unknown := [name for name, area in chosen.items() if area is None]:
        raise InputError(
            f"Unknown area {listing(unknown)}. The data has {listing(sorted(found))}."
        )
    check_limit(len(chosen or found), MAX_AREAS, "areas")
    return sorted({area for area in chosen.values() if area} or found)


def _sums(counts: pd.DataFrame, areas: list[str]) -> pd.DataFrame:
    counts = counts.assign(area=counts["area"].cat.set_categories(areas))
    return (
        counts.groupby(["area", "time"], observed=True)[["requests", "unserved"]]
        .sum()
        .reset_index()
    )


def _filled(
    counts: pd.DataFrame, days: pd.DatetimeIndex, areas: list[str], has_offsets: bool
) -> pd.DataFrame:
    """Every hour of each fully logged day, from each area's first request on."""
    times = hours_of(
        counts["day"].min().date(), counts["day"].max().date(), counts["time"].dt.tz
    )
    clock = times.tz_localize(None)
    times = times[clock.normalize().isin(days) & (has_offsets | ~clock.duplicated())]
    check_limit(len(areas) * len(times), MAX_AREA_HOURS, "area-hours")

    counts = counts.assign(area=counts["area"].cat.set_categories(areas)).dropna(
        subset="area"
    )
    start = times.searchsorted(counts.groupby("area", observed=False)["time"].min())
    position = times.get_indexer(counts["time"])
    cell = (counts["area"].cat.codes.to_numpy(int) * len(times) + position)[
        position >= 0
    ]
    hours = every_hour(areas, times)
    for column in ("requests", "unserved"):
        hours[column] = np.bincount(
            cell, counts[column][position >= 0], len(hours)
        ).astype("int32")
    return hours[(np.arange(len(times)) >= start[:, None]).ravel()].reset_index(
        drop=True
    )


def hours_of(first: date, last: date, zone: object) -> pd.DatetimeIndex:
    """Each hour of these local days: 23 or 25 of them on a day when the clocks change."""
    edges = pd.DatetimeIndex([first, last + timedelta(1)]).as_unit("s")
    start, end = edges.tz_localize(
        zone, ambiguous=np.ones(2, bool), nonexistent="shift_forward"
    )
    return pd.date_range(start, end, freq="h", inclusive="left", unit="s")


def every_hour(areas: Sequence[str], times: pd.DatetimeIndex) -> pd.DataFrame:
    codes, steps = np.divmod(np.arange(len(areas) * len(times)), max(1, len(times)))
    return pd.DataFrame(
        {"area": pd.Categorical.from_codes(codes, areas), "time": times[steps]}
    )


def hours_ahead(grid: Grid, days: int) -> pd.DataFrame:
    """The area-hours to forecast."""
    first, last = grid.as_of + timedelta(1), grid.as_of + timedelta(days)
    times = hours_of(first, last, grid.history["time"].dt.tz)
    return with_calendar(every_hour(grid.history["area"].cat.categories, times))


def classic_sample(history: pd.DataFrame) -> pd.DataFrame:
    """The history without its first 168 hours, at about the size that the recipe was made for."""
    rows = history[history["time"] >= history["time"].min() + pd.Timedelta(hours=168)]
    rows = rows[rows["day"] > history["day"].max() - pd.Timedelta(weeks=8)]
    return rows[
        rows["area"].isin(
            rows.groupby("area", observed=True)["short"].sum().nlargest(4).index
        )
    ]


def facts(log: Log, grid: Grid) -> dict[str, object]:
    """What was read, for metrics.json."""
    return {
        "rows": log.rows,
        "duplicates": log.duplicates,
        "incomplete": log.incomplete,
        "as_of": str(grid.as_of),
        "areas": list(grid.history["area"].cat.categories),
        "hours": len(grid.history),
        "insufficient": grid.history["short"].sum(),
        "statuses": grid.statuses["requests"].to_dict(),
    }


def _statuses(counts: pd.DataFrame) -> pd.DataFrame:
    """Each status under its commonest spelling, with how it was counted."""
    sums = (
        counts.groupby("status", observed=True)[["requests", "unserved"]]
        .sum()
        .reset_index()
    )
    sums = sums.astype({"status": str}).sort_values(
        ["requests", "status"], ascending=[False, True]
    )
    merged = sums.groupby(sums["status"].map(key), sort=False)
    return merged.agg(
        {"status": "first", "requests": "sum", "unserved": "any"}
    ).set_index("status")


def for_export(hours: pd.DataFrame, verdict: str, *extra: str) -> pd.DataFrame:
    """The columns of hourly.csv and forecast.csv."""
    codes, times = pd.factorize(hours["time"])
    texts = [time.isoformat() for time in times]
    if str(times.tz) == "UTC":
        texts = [text.replace("+00:00", "Z") for text in texts]
    named = {
        "src_area": hours["area"],
        "datetime": pd.Categorical.from_codes(codes, texts),
        "coverage": pd.Categorical.from_codes(
            (~hours[verdict]).astype("int8"), COVERAGE
        ),
    }
    return pd.DataFrame(named | {name: hours[name] for name in extra})
