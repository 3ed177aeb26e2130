"""What an hour without requests means: a quiet hour, a closed one, or a gap in the record.

Arrays of requests have a row for each area and a column for each of `times`.
"""

import numpy as np
import pandas as pd
from scipy import stats

SLOTS = 7 * 24  # the hours of a week
# A silence is a gap once the odds against it, at the usual traffic, pass e^12, or 160,000 to 1.
GAP_EVIDENCE = 12.0
SWITCH = GAP_EVIDENCE / 2  # a gap both begins and ends
TRAFFIC_EVIDENCE = 3.0  # for the record being on, from each hour with real traffic
STRAY_SHARE = 0.05  # of the usual: this little is as good as silence
STRAY_EDGES = 0.02  # an area's first and last requests may be strays, and set no norm
OPENING_DAYS = 56  # opening hours are those of an area's last eight weeks


def slots_of(times: pd.DatetimeIndex) -> np.ndarray:
    return (24 * times.day_of_week + times.hour).to_numpy()


def gaps(evidence: np.ndarray, ends_freely: bool = False) -> np.ndarray:
    """Which hours lie in a stretch where the record was off.

    This is the likeliest path through two states, on and off, where each switch costs
    `SWITCH`. So a few strays do not break a gap, and a quiet area's silence is not one.
    The record is presumed on at both ends, unless it `ends_freely`.
    """
    evidence = evidence.T.copy()
    presumed = 0.0 if ends_freely else SWITCH
    lead = np.full(evidence.shape[1], -presumed, np.float32)
    for hour in evidence:
        hour += np.minimum(np.maximum(lead, -SWITCH), SWITCH)
        lead = hour
    off = np.empty(evidence.shape, bool)
    off[-1] = lead > presumed
    is_clear, leans_off = (evidence > SWITCH) | (evidence <= -SWITCH), evidence > 0
    for at in reversed(range(len(off) - 1)):
        off[at] = np.where(is_clear[at], leans_off[at], off[at + 1])
    return off.T


def evidence_of_a_gap(requests: np.ndarray, times: pd.DatetimeIndex) -> np.ndarray:
    """For a silent hour, minus the logarithm of its chance at the usual traffic."""
    so_far, total = requests.cumsum(1), requests.sum(1, keepdims=True)
    in_core = (so_far > STRAY_EDGES * total) & (
        so_far - requests < (1 - STRAY_EDGES) * total
    )
    slots, evidence = slots_of(times), np.empty(requests.shape, np.float32, order="F")
    for hour in range(24):
        same_hour = slots % 24 == hour
        _, *daily = _usual(requests[:, same_hour], in_core[:, same_hour])
        for slot in range(hour, SLOTS, 24):
            own = requests[:, slots == slot]
            weeks, *weekly = _usual(own, in_core[:, slots == slot])
            median, surprise = np.where(weeks >= 3, weekly, daily)
            is_silent = own <= STRAY_SHARE * median
            evidence[:, slots == slot] = np.where(
                is_silent, surprise, -TRAFFIC_EVIDENCE
            )
    return evidence


def _usual(requests: np.ndarray, counted: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each area: the hours counted, their median, and the surprise of a silent one."""
    hours = counted.sum(1, keepdims=True)
    ranked = np.sort(np.where(counted, requests, -1), axis=1)[:, ::-1]
    median = np.take_along_axis(np.c_[ranked, 0 * hours], hours // 2, 1).clip(0)
    median = np.where(hours >= 3, median, 0)  # a burst or two sets no norm
    active = (ranked > 0).sum(1, keepdims=True) / (hours + 1)
    # Real traffic varies more than Poisson's, where the surprise would be the whole mean.
    return hours, median, np.maximum(-np.log1p(-active), median / 2)


def closed_slots(
    requests: np.ndarray, times: pd.DatetimeIndex, known: np.ndarray
) -> np.ndarray:
    """For each area, weekday and hour: whether it is always silent, beyond chance.

    Hours are judged alone, and together as a time of day or a whole weekday, since a quiet
    area gives too little evidence for one hour alone.
    """
    days = times.tz_localize(None).to_numpy("datetime64[D]").astype(int)
    active_days = np.where(known & (requests > 0), days.astype("int32"), -1)
    last = active_days.max(1, keepdims=True)
    first = np.where(active_days < 0, last, active_days).min(1, keepdims=True)
    counted = (days >= np.maximum(first, last - OPENING_DAYS + 1)) & (days <= last)

    slots = slots_of(times)
    hours, active, total = (
        np.stack([values[:, slots == slot].sum(1) for slot in range(SLOTS)], 1).reshape(
            -1, 7, 24
        )
        for values in (counted, counted & (requests > 0), counted * requests)
    )
    rate = total.sum((1, 2), keepdims=True) / hours.sum((1, 2), keepdims=True).clip(1)
    closed = np.zeros(hours.shape, bool)
    everything = slice(0, 7)
    for weekdays, across, least in (
        (everything, (), 4),
        (everything, (1,), 4),
        (slice(0, 5), (1,), 4),
        (slice(5, 7), (1,), 4),
        (everything, (2,), 2 * 23),
        (
            slice(5, 7),
            (2,),
            23,
        ),  # one silent Saturday or Sunday is likelier a day off than a gap
    ):
        n, busy, seen = (
            sums[:, weekdays].sum(across, keepdims=True)
            for sums in (hours, active, total)
        )
        is_beyond_chance = stats.poisson.cdf(seen, rate * n) < 1e-4
        closed[:, weekdays] |= (
            (n >= least) & (busy <= STRAY_SHARE * n) & is_beyond_chance
        )
    return closed & (active <= 1)
