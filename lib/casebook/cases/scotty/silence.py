"""What an hour without requests means.

A silence that returns at the same hours each week is a real zero. A single silence too long
for the traffic is a gap in the record, whose hours are unknown.

Each function takes one area's requests by the hour of the wall clock, from a Monday at 00:00.
"""

import numpy as np

DAY, WEEK = 24, 7 * 24
# Chance leaves a stretch silent once in e^12 times, or 160,000, if it usually has 12 arrivals.
TOO_MANY = 12
NEARBY_WEEKS = 8


def runs_of(flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of true values starts, and where it has ended."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def flags_of(starts: np.ndarray, ends: np.ndarray, length: int) -> np.ndarray:
    """The reverse of `runs_of`."""
    steps = np.bincount(starts, minlength=length + 1)
    steps -= np.bincount(ends, minlength=length + 1)
    return steps.cumsum()[:length] > 0


def arrivals_in(requests: np.ndarray) -> np.ndarray:
    """The requests, counted as independent arrivals.

    Where requests come in clumps, a silence is less surprising. A clump's size shows in how
    much the same hour differs from week to week, beyond what chance would give.
    """
    since_first = np.trim_zeros(requests, "f").astype(float)
    lag = WEEK if len(since_first) >= 2 * WEEK else DAY
    now, before = since_first[lag:], since_first[:-lag]
    is_busy = now + before > 0
    spread = (now - before)[is_busy] ** 2 / (now + before)[is_busy]
    return requests / max(1, np.median(spread) if len(spread) else 1)


def usual_arrivals(
    arrivals: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """What each stretch of hours holds in the nearest weeks; without any, on the nearest days."""
    by_week = _in_nearest(WEEK, arrivals, starts, ends)
    if not np.isnan(by_week).any():
        return by_week
    by_day = _in_nearest(DAY, arrivals, starts, ends)
    return np.nan_to_num(np.where(np.isnan(by_week), by_day, by_week))


def _in_nearest(
    period: int, arrivals: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """What each stretch holds when moved to the two nearest periods that are on record.

    We take the lesser of the two, so a silence that returns is found to be usual. A stretch
    longer than the period cannot return, and is judged by the two together.
    """
    is_evidence = _hours_on_record(arrivals, period)
    arrived = np.r_[0, arrivals.cumsum()]
    evidence = np.r_[0, is_evidence.cumsum()]
    width = np.minimum(ends - starts, period)

    found = np.full((2, len(starts)), np.nan)
    filled = np.zeros(len(starts), int)
    for distance in period * np.arange(1, NEARBY_WEEKS + 1):
        for shifted in (starts - distance, ends + distance - width):
            asking = np.flatnonzero(filled < 2)
            left = shifted[asking].clip(0, len(arrivals))
            right = (shifted + width)[asking].clip(0, len(arrivals))
            held = arrived[right] - arrived[left]
            is_on_record = evidence[right] - evidence[left] == width[asking]
            is_telling = is_on_record | (held > 0)
            answered = asking[is_telling]
            found[filled[answered], answered] = held[is_telling]
            filled[answered] += 1
        if (filled == 2).all():
            break
    periods = (ends - starts) / period
    # Minus the logarithm of the chance that all their arrivals missed the stretch.
    surprise = np.nansum(found, 0) * np.log1p(periods / filled.clip(1))
    return np.where((periods < 1) | (filled == 0), np.fmin(*found), surprise)


def gaps(arrivals: np.ndarray) -> np.ndarray:
    """The hours of each silence that is too long for the traffic."""
    starts, ends = runs_of(_has_begun(arrivals) & (arrivals == 0))
    is_gap = usual_arrivals(arrivals, starts, ends) >= TOO_MANY
    return flags_of(starts[is_gap], ends[is_gap], len(arrivals))


def closed_hours(arrivals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The silences that return beyond chance: in the history, and in the week to come."""
    is_evidence = _hours_on_record(arrivals, WEEK)
    spare = -len(arrivals) % WEEK
    weekly = np.pad(arrivals, (0, spare)).reshape(-1, WEEK)
    is_seen = np.pad(is_evidence, (0, spare)).reshape(-1, WEEK)
    recency = is_seen[::-1].cumsum(0)[::-1] * is_seen  # 1 in a slot's latest week

    is_recent = is_seen & (recency <= NEARBY_WEEKS)
    always = _always_silent((weekly * is_recent).sum(0), is_recent.sum(0))
    for_a_time = _silent_for_a_time(weekly, is_seen)
    past = (always | for_a_time).ravel()[: len(arrivals)] & (arrivals == 0)
    ahead = always | (for_a_time & (recency == 1)).any(0)
    return past, ahead & ~_just_opened(arrivals, ahead)


def _always_silent(arrived: np.ndarray, weeks: np.ndarray) -> np.ndarray:
    """Hours of the week that had nothing in `weeks`, in stretches that should have had many."""
    rate = arrived.sum() / max(weeks.sum(), 1)

    def beyond_chance(is_silent: np.ndarray, hours_seen: np.ndarray) -> np.ndarray:
        if not is_silent.any():
            return is_silent
        # The week is a ring, so we start it at an hour that is not silent.
        turn = np.argmin(is_silent)
        busy_so_far = np.roll(~is_silent, -turn).cumsum()
        stretch = np.roll(busy_so_far, turn)  # the hours of one silence share a number
        expected = np.bincount(stretch, rate * hours_seen * is_silent)[stretch]
        return is_silent & (expected >= TOO_MANY)

    is_silent = (arrived == 0).reshape(7, DAY)
    weeks = weeks.reshape(7, DAY)
    has_returned = weeks >= 2
    # A whole Saturday or Sunday need not return: it is likelier a day off than a gap.
    has_returned[5:] |= (is_silent & (weeks > 0))[5:].all(1, keepdims=True)
    each_week = beyond_chance((is_silent & has_returned).ravel(), weeks.ravel())
    each_day = beyond_chance(is_silent.all(0) & (weeks.sum(0) >= 3), weeks.sum(0))
    return each_week | np.tile(each_day, 7)


def _silent_for_a_time(weekly: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
    """Where an hour of the week that is otherwise busy was silent for three weeks running."""
    is_silent = is_seen & (weekly == 0)
    streak = (weekly > 0).cumsum(0) * WEEK + np.arange(WEEK)  # a number for each streak

    def over_streak(values: np.ndarray) -> np.ndarray:
        return np.bincount(streak.ravel(), (values * is_silent).ravel())[streak]

    traffic = weekly.sum(1, keepdims=True) * is_seen
    share_of_traffic = over_streak(traffic) / traffic.sum(0).clip(1e-9)
    # The chance that all of this hour's arrivals fell in the other weeks.
    chance = (1 - share_of_traffic).clip(0) ** weekly.sum(0)
    return is_silent & (over_streak(is_seen) >= 3) & (chance < np.exp(-TOO_MANY))


def _just_opened(arrivals: np.ndarray, closed: np.ndarray) -> np.ndarray:
    """Hours that opened on both of the last two days will open on the other open days too."""
    daily = arrivals.reshape(-1, DAY)
    last_two = np.flatnonzero(daily.any(1))[-2:]
    if len(last_two) < 2 or last_two[0] < 7:
        return np.zeros(WEEK, bool)
    now, week_before = daily[last_two], daily[last_two - 7]
    is_new = now.all(0) & (now.sum(0) >= TOO_MANY / 2) & ~week_before.any(0)
    is_new &= _has_begun(arrivals)[DAY * (last_two[0] - 7)]
    is_open_day = ~closed.reshape(7, DAY).all(1)
    return np.outer(is_open_day, is_new).ravel()


def _has_begun(arrivals: np.ndarray) -> np.ndarray:
    return np.logical_or.accumulate(arrivals > 0)


def _hours_on_record(arrivals: np.ndarray, period: int) -> np.ndarray:
    """The hours from the first arrival on, without silences of a whole period or more.

    A silence that fills a whole week says nothing about any one hour of the week.
    """
    starts, ends = runs_of(arrivals == 0)
    is_long = ends - starts >= period
    in_long_silence = flags_of(starts[is_long], ends[is_long], len(arrivals))
    return _has_begun(arrivals) & ~in_long_silence
