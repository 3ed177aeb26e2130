"""From counts to the hourly grid: which area-hours were short, closed or unknown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from casebook.cases.scotty import silence, statuses
from casebook.cases.scotty.hours import area_hours, days_of, hours_of
from casebook.cases.scotty.log import Log
from casebook.cases.scotty.timeline import MIN_DAYS, Timeline
from casebook.errors import InputError, check_limit, listing
from casebook.read.cells import name_key, usual_spellings

MAX_AREAS = 2_000
ENDED_AFTER_DAYS = 14


@dataclass(frozen=True)
class Grid:
    """Nothing after `as_of` affects anything here but `later` and `strays`."""

    as_of: date
    # Columns: area, time, day, weekday, hour, requests, unserved, short, open.
    known: pd.DataFrame
    later: pd.DataFrame  # open hours after `as_of`, for scoring only
    closed: np.ndarray  # for each area, weekday and hour
    unknown: pd.Series  # each area's hours that the data does not cover, where any
    silent_since: dict[str, date]  # areas whose last whole days are unknown
    ended: list[str]  # those of them that are not forecast
    strays: int  # rows outside the real traffic, such as bookings made ahead
    respelled: dict[str, str]  # areas, with their usual spelling
    statuses: pd.DataFrame

    @property
    def history(self) -> pd.DataFrame:
        """The known hours in which an area was open."""
        return self.known[self.known["open"]].drop(columns="open")

    def facts(self) -> dict[str, object]:
        """What the history holds, for metrics.json."""
        return {
            "as_of": str(self.as_of),
            "areas": list(self.known["area"].cat.categories),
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
        return _with_open(area_hours(areas, times, is_running), self.closed)


def hourly_grid(
    log: Log,
    unserved: Sequence[str] = ("nodrivers",),
    as_of: date | None = None,
    areas: Sequence[str] = (),
    min_unserved: int = 1,
    min_unserved_share: float = 0.0,
) -> Grid:
    """The hours up to `as_of`, which by default is the last whole day of real traffic."""
    counts = statuses.with_outcomes(log, unserved).assign(
        day=days_of(log.counts["time"])
    )
    first, last = counts["day"].min().date(), counts["day"].max().date()
    whole_days = Timeline(counts, log, last).whole_days
    end = whole_days.max().date() if len(whole_days) else last
    as_of = as_of or end
    outside = InputError(
        f"as_of {as_of} is outside the data, which runs from {first} to {end}."
    )
    if not first <= as_of <= end + timedelta(7):
        raise outside

    is_past = counts["day"] <= pd.Timestamp(as_of)
    spellings = _area_spellings(counts, is_past)
    counts["area"] = counts["area"].map(spellings).astype("category")
    past = counts[is_past]
    chosen = _chosen_areas(past["area"].unique().tolist(), areas)

    def hours_in(timeline: Timeline) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        sums, known = timeline.lay_out(chosen)
        hours = area_hours(chosen, timeline.times, known)
        requests, lost = sums["requests"][known], sums["unserved"][known]
        is_short = (lost >= min_unserved) & (
            lost / requests.clip(1) >= min_unserved_share
        )
        is_short = sums["verdict"][known] > 0 if log.has_verdicts else is_short
        hours = hours.assign(requests=requests, unserved=lost, short=is_short)
        return hours, sums["requests"], known

    # Judged on the past alone, so that nothing after `as_of` affects the history.
    timeline = Timeline(past, log, as_of)
    if len(timeline.whole_days) < MIN_DAYS:
        raise InputError(
            f"Too little history: {len(timeline.whole_days)} full days up to {as_of} "
            f"(the data runs from {first} to {last}), and {MIN_DAYS} are needed."
        )
    # Past the end, only days off may follow, or a day that the data has begun.
    if as_of > max(timeline.last_day.date(), min(end + timedelta(1), last), end):
        raise outside
    hours, requests, known = hours_in(timeline)
    closed = silence.closed_slots(requests, timeline.times, known)
    closed |= silence.closed_slots(timeline.total, timeline.times, ~timeline.off[None])
    hours = _with_open(hours, closed)

    later = hours.head(0)
    if as_of < end:
        later = _with_open(hours_in(Timeline(counts, log, last))[0], closed)
        later = later[(later["day"] > pd.Timestamp(as_of)) & later["open"]]
    last_known = hours.groupby("area", observed=True)["day"].max().dt.date
    silent_since = {
        a: day for a, day in last_known.items() if day < as_of - timedelta(1)
    }
    ended = _ended(hours, as_of)
    if len(ended) == len(chosen):
        raise InputError(
            f"{listing(ended)} had no traffic in the {ENDED_AFTER_DAYS} days up to "
            f"{as_of}, so there is nothing to forecast. Set an earlier as_of."
        )
    start = hours["day"].min()
    is_stray = ~counts["day"].between(start, pd.Timestamp(max(end, as_of)))
    return Grid(
        as_of=as_of,
        known=hours,
        later=later.drop(columns="open"),
        closed=closed,
        unknown=_unknown(hours, closed, as_of, ended),
        silent_since=silent_since,
        ended=ended,
        strays=int(counts["rows"][is_stray].sum()),
        respelled={
            written: usual
            for written, usual in spellings.items()
            if written != usual and usual in chosen
        },
        statuses=statuses.summary(past[past["area"].isin(chosen)], log),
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


def _area_spellings(counts: pd.DataFrame, is_past: pd.Series) -> dict[str, str]:
    rows = counts["rows"].where(is_past, 0)
    return usual_spellings(rows.groupby(counts["area"], observed=True).sum())


def _chosen_areas(found: list[str], wanted: Sequence[str]) -> list[str]:
    by_key = {name_key(area): area for area in found}
    if unknown := [name for name in wanted if name_key(name) not in by_key]:
        raise InputError(
            f"Unknown area {listing(unknown)}. The data has {listing(sorted(found))}."
        )
    chosen = sorted({by_key[name_key(name)] for name in wanted} or found)
    check_limit(len(chosen), MAX_AREAS, "areas")
    return chosen


def _with_open(hours: pd.DataFrame, closed: np.ndarray) -> pd.DataFrame:
    is_closed = closed[hours["area"].cat.codes, hours["weekday"], hours["hour"]]
    return hours.assign(open=~is_closed)


def _ended(hours: pd.DataFrame, as_of: date) -> list[str]:
    """Areas with no more than a stray hour or two on record for over two weeks."""
    is_recent = hours["day"] >= pd.Timestamp(as_of - timedelta(ENDED_AFTER_DAYS))
    by_area = is_recent.groupby(hours["area"], observed=False).agg(["sum", "size"])
    has_ended = (by_area["sum"] <= 2) & (by_area["sum"] < by_area["size"].clip(lower=1))
    return list(by_area.index[has_ended])


def _unknown(
    hours: pd.DataFrame, closed: np.ndarray, as_of: date, ended: list[str]
) -> pd.Series:
    """Open hours that are not on record, from each area's first on."""
    times = hours_of(hours["day"].min().date(), as_of, hours["time"].dt.tz)
    times = times[~times.tz_localize(None).duplicated()]  # when the clocks go back
    spans = hours.groupby("area", observed=True).agg(
        first=("time", "min"), last=("time", "max"), known=("open", "sum")
    )
    slots, areas, missing = silence.slots_of(times), hours["area"].cat.categories, {}
    for area, first, last, known in spans.itertuples():
        end = times.searchsorted(last, "right") if area in ended else len(times)
        own = slots[times.searchsorted(first) : end]
        missing[area] = (~closed[areas.get_loc(area)].ravel()[own]).sum() - known
    counted = pd.Series(missing, dtype=int)
    return counted[counted > 0].sort_values(ascending=False, kind="stable")
