"""From counts to the hourly grid: which area-hours were short, closed or unknown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal

import numpy as np
import pandas as pd

from casebook.cases.scotty import statuses
from casebook.cases.scotty.hours import area_hours, by_day, days_of, hours_of
from casebook.cases.scotty.log import Log
from casebook.cases.scotty.span import MIN_DAYS, are_days_off, whole_days
from casebook.cases.scotty.timeline import lay_out
from casebook.errors import InputError, check_limit, listing
from casebook.read.spellings import match_known, usual_spellings

MAX_AREAS = 2_000
ENDED_AFTER_DAYS = 14
STRAY_HOURS = 2  # a day with no more known hours than this is not a day on record


@dataclass(frozen=True)
class Grid:
    """Nothing after `as_of` affects anything here but `later` and `strays`."""

    as_of: date
    is_daily: bool  # so `history`, `later` and `ahead` have a row for each day
    first_day: pd.Timestamp  # of the real traffic; `known` also has any stray before it
    # Columns: area, time, day, weekday, hour, requests, unserved, short, open.
    known: pd.DataFrame
    later: pd.DataFrame  # open hours after `as_of`, for scoring only
    closed: np.ndarray  # for each area, weekday and hour
    unknown: pd.Series  # each area's hours that the data does not cover, where any
    lists_every_hour: bool  # so the unknown hours are those that it lacks
    silent_since: dict[str, date]  # areas whose last whole days are unknown
    ended: list[str]  # those of them that are not forecast
    strays: int  # rows after the last whole day, such as bookings made ahead
    respelled: dict[str, str]  # areas, with their usual spelling
    statuses: pd.DataFrame
    succession: statuses.Succession | None

    @property
    def history(self) -> pd.DataFrame:
        """The known hours in which an area was open."""
        is_regular = self.known["open"] & (self.known["day"] >= self.first_day)
        hours = self.known[is_regular].drop(columns="open")
        return by_day(hours) if self.is_daily else hours

    @property
    def areas(self) -> list[str]:
        return list(self.known["area"].cat.categories)

    def facts(self) -> dict[str, object]:
        """What the history holds, for metrics.json."""
        return {
            "as_of": str(self.as_of),
            "areas": self.areas,
            "hours": len(self.known),
            "insufficient": self.known["short"].sum(),
            "statuses": self.statuses["rows"].to_dict(),
            "closed_hours": (~self.known["open"]).sum(),
            "unknown_hours": self.unknown.sum(),
            "ended": self.ended,
        }

    def ahead(self, days: int) -> pd.DataFrame:
        """The area-hours to forecast, with `open`."""
        areas, zone = self.known["area"].cat.categories, self.known["time"].dt.tz
        times = hours_of(self.as_of + timedelta(1), self.as_of + timedelta(days), zone)
        is_running = np.outer(~areas.isin(self.ended), np.ones(len(times), bool))
        hours = _with_open(area_hours(areas, times, is_running), self.closed)
        return by_day(hours) if self.is_daily else hours


def hourly_grid(
    log: Log,
    unserved: Sequence[str] = ("nodrivers",),
    as_of: date | None = None,
    areas: Sequence[str] = (),
    min_unserved: int = 1,
    min_unserved_share: float = 0.0,
    silence: Literal["auto", "zero"] = "auto",
    served: Sequence[str] = (),
) -> Grid:
    """The hours up to `as_of`, which by default is the last whole day of real traffic.

    With `silence` set to zero, the record is taken to have no gaps. `served` names statuses
    that are known not to be a new name for an unserved one.
    """
    counts = statuses.with_outcomes(log, unserved)
    counts["day"] = days_of(counts["time"])
    first, last = counts["day"].min().date(), counts["day"].max().date()
    has_gaps = silence == "auto"
    all_days = whole_days(counts)
    end = all_days.max().date() if len(all_days) else last
    as_of = as_of or end
    if not (first <= as_of and _may_end_on(as_of, counts, end, has_gaps)):
        raise InputError(
            f"as_of {as_of} is outside the data, which runs from {first} to {end}. "
            "If the days since were really that quiet, set silence to zero."
        )

    # From here on the history is judged on the past alone.
    is_past = counts["day"] <= pd.Timestamp(as_of)
    spellings = _area_spellings(counts, is_past)
    counts["area"] = counts["area"].map(spellings).astype("category")
    log = replace(log, blanks=log.blanks.assign(area=log.blanks["area"].map(spellings)))
    past = counts[is_past]
    chosen = _chosen_areas(past["area"].unique().tolist(), areas)
    days = all_days if is_past.all() else whole_days(past)
    if len(days) < MIN_DAYS:
        raise InputError(
            f"Too little history: {len(days)} full days up to {as_of} "
            f"(the data runs from {first} to {last}), and {MIN_DAYS} are needed."
        )

    def with_short(hours: pd.DataFrame) -> pd.DataFrame:
        share = hours["unserved"] / hours["requests"].clip(lower=1)
        is_short = (hours["unserved"] >= min_unserved) & (share >= min_unserved_share)
        is_short = hours["verdict"] if log.has_verdicts else is_short
        return hours.assign(verdict=is_short).rename(columns={"verdict": "short"})

    timeline = lay_out(past, log, chosen, days.min(), as_of, has_gaps)
    hours = with_short(timeline.known)

    later = hours.head(0)
    if as_of < end:
        whole = lay_out(counts, log, chosen, days.min(), end, has_gaps).known
        later = with_short(whole[whole["day"] > pd.Timestamp(as_of)])
        is_open = _with_open(later, timeline.closed)["open"]
        later = later[is_open | (later["requests"] > 0)]

    regular = hours[hours["day"] >= days.min()]
    last_seen = _last_days_on_record(regular, hours)
    silent_since = last_seen[last_seen < as_of - timedelta(1)]
    ended = list(last_seen.index[last_seen < as_of - timedelta(ENDED_AFTER_DAYS)])
    if len(ended) == len(chosen):
        raise InputError(
            f"{listing(ended)} had no traffic in the {ENDED_AFTER_DAYS} days up to "
            f"{as_of}, so there is nothing to forecast. Set an earlier as_of."
        )
    own = statuses.respelled(past[past["area"].isin(chosen)])
    return Grid(
        as_of=as_of,
        is_daily=log.is_daily,
        first_day=days.min(),
        known=hours,
        later=(by_day(later) if log.is_daily else later).drop(columns="open"),
        closed=timeline.closed,
        unknown=_unknown(regular, timeline.closed, as_of, ended),
        lists_every_hour=timeline.lists_every_hour,
        silent_since=silent_since.to_dict(),
        ended=ended,
        strays=int(counts["rows"][counts["day"] > pd.Timestamp(max(end, as_of))].sum()),
        respelled={
            written: usual
            for written, usual in spellings.items()
            if written != usual and usual in chosen
        },
        statuses=statuses.summary(own, log),
        succession=statuses.succession(own, log, served),
    )


def require_both_kinds(history: pd.DataFrame) -> None:
    """Refuse a history in which every hour had the same verdict."""
    if history["short"].nunique() < 2:
        is_short = history["short"].all()
        kind, change = (
            ("insufficient", "Raise") if is_short else ("sufficient", "Lower")
        )
        raise InputError(
            f"Every open hour of the history is {kind}, so there is only one class and "
            f"nothing to forecast. {change} min_unserved or min_unserved_share, or check "
            "unserved and areas."
        )


def _may_end_on(as_of: date, counts: pd.DataFrame, end: date, has_gaps: bool) -> bool:
    """Past `end`, the last whole day, only days off may follow, or a day that has begun."""
    last = counts["day"].max().date()
    if not has_gaps:
        return as_of <= last + timedelta(7)
    if as_of <= min(end + timedelta(1), last):
        return True
    if as_of > end + timedelta(7):
        return False
    return are_days_off(counts, end + timedelta(1), as_of)


def _area_spellings(counts: pd.DataFrame, is_past: pd.Series) -> dict[str, str]:
    rows = counts["rows"].where(is_past, 0)
    return usual_spellings(rows.groupby(counts["area"], observed=True).sum())


def _chosen_areas(found: list[str], wanted: Sequence[str]) -> list[str]:
    matched = set(match_known(wanted, found).values())
    if unknown := sorted(matched - set(found)):
        raise InputError(
            f"Unknown area {listing(unknown)}. The data has {listing(sorted(found))}."
        )
    chosen = sorted(matched or found)
    check_limit(len(chosen), MAX_AREAS, "areas")
    return chosen


def _with_open(hours: pd.DataFrame, closed: np.ndarray) -> pd.DataFrame:
    is_closed = closed[hours["area"].cat.codes, hours["weekday"], hours["hour"]]
    return hours.assign(open=~is_closed)


def _last_days_on_record(regular: pd.DataFrame, hours: pd.DataFrame) -> pd.Series:
    """Each area's last day with more than a stray hour or two; or else its last of all."""
    daily = regular.groupby(["area", "day"], observed=True).size()
    fullest = daily.groupby("area", observed=True).transform("max")
    on_record = daily[(daily > STRAY_HOURS) | (daily == fullest)].reset_index()
    last_days = on_record.groupby("area", observed=False)["day"].max()
    return last_days.fillna(hours.groupby("area", observed=False)["day"].max()).dt.date


def _unknown(
    hours: pd.DataFrame, closed: np.ndarray, as_of: date, ended: list[str]
) -> pd.Series:
    """Open hours that are not on record, from each area's first to `as_of` or its end."""
    times = hours_of(hours["day"].min().date(), as_of, hours["time"].dt.tz)
    times = times[~times.tz_localize(None).duplicated()]  # when the clocks go back
    slots = (24 * times.day_of_week + times.hour).to_numpy()
    areas, missing = hours["area"].cat.categories, {}
    for area, known in hours.groupby("area", observed=True)["time"]:
        is_missing = ~closed[areas.get_loc(area)].ravel()[slots]
        steps = times.searchsorted(known)
        is_missing[steps.clip(max=len(times) - 1)] = False
        end = steps[-1] if area in ended else len(times)
        missing[area] = is_missing[steps[0] : end].sum()
    counted = pd.Series(missing, dtype=int)
    return counted[counted > 0].sort_values(ascending=False, kind="stable")
