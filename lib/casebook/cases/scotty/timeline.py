"""Counts on an axis of hours, with each silent hour judged: quiet, closed or unknown."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from casebook.cases.scotty import silence
from casebook.cases.scotty.hours import area_hours, hours_of, wall_hours
from casebook.cases.scotty.log import Log
from casebook.errors import check_limit

MAX_AREA_HOURS = 20_000_000


@dataclass(frozen=True)
class Timeline:
    known: pd.DataFrame  # area-hours, with requests, unserved, verdict and open
    closed: np.ndarray  # in the week to come, for each area, weekday and hour
    lists_every_hour: bool  # so an hour that the data lacks is unknown


def lay_out(
    counts: pd.DataFrame,
    log: Log,
    areas: list[str],
    first_day: pd.Timestamp,
    last: date,
    has_gaps: bool = True,
) -> Timeline:
    """The hours of these areas up to the end of `last`, and every earlier hour with a row.

    Without `has_gaps`, every silence after an area's first request is a real zero.
    """
    counts = counts[counts["day"] <= pd.Timestamp(last)]
    wall = wall_hours(counts["day"], last)
    check_limit(len(areas) * len(wall), MAX_AREA_HOURS, "area-hours")
    times = hours_of(counts["day"].min().date(), last, counts["time"].dt.tz)
    positions = wall.get_indexer(times.tz_localize(None))
    # Without offsets, the hour that repeats in autumn cannot be told from the first.
    is_kept = (positions >= 0) & (log.has_offsets | ~pd.Index(positions).duplicated())
    times, positions = times[is_kept], positions[is_kept]

    steps = times.searchsorted(counts["time"], "right") - 1
    sums = {
        name: _sums(counts, counts[name], areas, steps, len(times))[:-1]
        for name in ("rows", "requests", "unserved", "verdict")
    }
    regular = counts["requests"].where(counts["day"] >= first_day, 0)
    by_wall = _sums(counts, regular, areas, positions[steps], len(wall))
    in_gap, was_closed, closed = _judge(by_wall)

    is_listed = sums["rows"] > 0
    has_begun = np.logical_or.accumulate(
        is_listed & (wall[positions] >= first_day), axis=1
    )
    is_zero = has_begun & ~is_listed
    lists_every_hour = has_gaps and log.has_verdicts
    if has_gaps:
        is_zero &= ~in_gap.take(positions, 1) & ~_blank_hours(log, areas, times)
        listed_zeros = is_listed & (sums["requests"] == 0)
        lists_every_hour |= bool(listed_zeros.sum() > is_zero.sum())

    is_known = is_listed if lists_every_hour else is_listed | is_zero
    known = area_hours(areas, times, is_known).assign(
        requests=sums["requests"][is_known],
        unserved=sums["unserved"][is_known],
        verdict=sums["verdict"][is_known] > 0,
    )
    is_active = (known["requests"] > 0) | known["verdict"]
    known["open"] = is_active | ~was_closed.take(positions, 1)[is_known]
    return Timeline(known, closed, lists_every_hour)


def _sums(
    counts: pd.DataFrame,
    values: pd.Series,
    areas: list[str],
    steps: np.ndarray,
    hours: int,
) -> np.ndarray:
    """A row for each area, and a last one for all other areas together."""
    codes = counts["area"].cat.set_categories(areas).cat.codes.to_numpy(int)
    cells = np.where(codes < 0, len(areas), codes) * hours + steps
    sums = np.bincount(cells, values, (len(areas) + 1) * hours)
    return sums.astype("int32").reshape(-1, hours)


def _judge(requests: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each area's gaps, its closed hours, and those of the week to come.

    A quiet area says too little by itself, so what holds for the whole log holds for it.
    """
    verdicts = [_judge_area(own) for own in (*requests, requests.sum(0))]
    in_gap, was_closed, closed = (np.array(each) for each in zip(*verdicts))

    # The whole log also looks silent while only its busy areas are missing. So its gap
    # counts for every area only if most traffic was on record just before or after it.
    share = requests.sum(1) / max(requests.sum(), 1)
    missing = sum(part * own for part, own in zip(share, in_gap))
    is_mostly_on = np.r_[missing <= 0.5, False]
    starts, ends = silence.runs_of(in_gap[-1])
    is_shared = is_mostly_on[starts - 1] | is_mostly_on[ends]
    shared_gaps = silence.flags_of(
        starts[is_shared], ends[is_shared], requests.shape[1]
    )

    areas = slice(0, -2)  # without the other areas and the whole log
    return (
        in_gap[areas] | shared_gaps,
        was_closed[areas] | was_closed[-1],
        (closed[areas] | closed[-1]).reshape(-1, 7, 24),
    )


def _judge_area(requests: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    arrivals = silence.arrivals_in(requests)
    was_closed, closed = silence.closed_hours(arrivals)
    starts, ends = silence.runs_of(silence.gaps(arrivals))
    open_so_far = np.r_[0, (~was_closed).cumsum()]
    has_open_hours = open_so_far[ends] > open_so_far[starts]
    in_gap = silence.flags_of(
        starts[has_open_hours], ends[has_open_hours], len(requests)
    )
    return in_gap, was_closed, closed


def _blank_hours(log: Log, areas: list[str], times: pd.DatetimeIndex) -> np.ndarray:
    """Hours for which the data has a row, but no count or status in it."""
    codes = pd.Index(areas).get_indexer(log.blanks["area"])
    steps = times.get_indexer(log.blanks["time"])
    is_placed = (codes >= 0) & (steps >= 0)
    is_blank = np.zeros((len(areas), len(times)), bool)
    is_blank[codes[is_placed], steps[is_placed]] = True
    return is_blank
