"""Which of a log's statuses count as unserved."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from casebook.cases.scotty.columns import COVERAGE
from casebook.cases.scotty.log import Log
from casebook.errors import InputError, listing
from casebook.read.spellings import folded, usual_spellings

ENOUGH_TO_TELL = 20  # requests that a status would have had, had it not been renamed
COMPARED_DAYS = 14


class Succession(NamedTuple):
    stopped: list[str]
    day: pd.Timestamp
    started: list[str]


def with_outcomes(log: Log, unserved: Sequence[str]) -> pd.DataFrame:
    """The log's counts with `unserved` filled in, and `verdict` for an insufficient hour."""
    counts = log.counts.assign(verdict=log.counts["status"] == COVERAGE[0])
    if log.has_verdicts or log.is_counted or not log.has_outcomes:
        return counts
    found = counts["status"].unique().tolist()
    absent = [word for word in unserved if folded(word) not in map(folded, found)]
    if absent or not unserved:
        raise InputError(
            f"unserved {listing(absent)} matches no status. The log has {listing(found)}."
        )
    lost = [status for status in found if folded(status) in map(folded, unserved)]
    return counts.assign(
        unserved=counts["requests"].where(counts["status"].isin(lost), 0)
    )


def respelled(counts: pd.DataFrame) -> pd.DataFrame:
    """With each status under its commonest spelling."""
    spellings = usual_spellings(counts.groupby("status", observed=True)["rows"].sum())
    return counts.assign(status=counts["status"].map(spellings).astype("category"))


def summary(counts: pd.DataFrame, log: Log) -> pd.DataFrame:
    """Each status's rows, and whether they were unserved."""
    statuses = counts.groupby("status", observed=True).agg(
        rows=("rows", "sum"),
        unserved=("verdict" if log.has_verdicts else "unserved", "any"),
    )
    statuses.index = statuses.index.astype(str)
    return statuses.sort_values("rows", ascending=False, kind="stable")


def succession(
    counts: pd.DataFrame, log: Log, served: Sequence[str]
) -> Succession | None:
    """A status that starts as the unserved ones stop. It may be their new name.

    If it also goes on at their rate, within the scatter of days, we stop and ask.
    """
    lost = counts[counts["unserved"] > 0]
    stop = lost["day"].max()
    if log.has_verdicts or log.is_counted or not stop < counts["day"].max():
        return None
    daily = counts.pivot_table("rows", "day", "status", "sum", 0, observed=True)
    shares = daily.div(daily.sum(axis=1), axis=0)
    stopped = list(lost["status"].unique())
    before = shares[shares.index < stop][stopped].sum(axis=1).tail(COMPARED_DAYS)
    after = shares[shares.index > stop].head(COMPARED_DAYS)
    expected = before.mean() * daily[daily.index > stop].sum(axis=None)
    if before.empty or expected < ENOUGH_TO_TELL:
        return None

    is_new = daily[daily.index < stop - pd.Timedelta(days=1)].sum() == 0
    named = {folded(status) for status in (*served, *stopped)}
    new = [status for status in daily.columns[is_new] if folded(status) not in named]
    started = [status for status in new if after[status].any()]
    for status in started:
        if _is_a_like_rate(before, after[status]):
            raise InputError(
                f"The status {listing(stopped)} stops on {stop:%Y-%m-%d}, just as "
                f"{status!r} starts at a like rate. If it was renamed, name both in "
                "unserved. If not, name the new one in served."
            )
    return Succession(stopped, stop, started) if started else None


def _is_a_like_rate(before: pd.Series, after: pd.Series) -> bool:
    """Whether two series of daily shares are within a quarter, or three standard errors."""
    error = np.sqrt(before.var() * (1 / len(before) + 1 / len(after)))
    return abs(after.mean() - before.mean()) <= max(before.mean() / 4, 3 * error)
