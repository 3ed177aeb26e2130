"""Which of a log's statuses count as unserved."""

from collections.abc import Sequence

import pandas as pd

from casebook.cases.scotty.columns import COVERAGE
from casebook.cases.scotty.log import Log
from casebook.errors import InputError, listing
from casebook.read.cells import key, name_key, usual_spellings

ENOUGH_TO_TELL = 20  # requests that a status would have had, had it not been renamed


def with_outcomes(log: Log, unserved: Sequence[str]) -> pd.DataFrame:
    """The log's counts with `unserved` filled in, and `verdict` for an insufficient hour."""
    counts = log.counts.assign(verdict=log.counts["status"] == COVERAGE[0])
    if log.has_verdicts or log.is_counted:
        return counts
    found = counts["status"].unique().tolist()
    absent = [word for word in unserved if _key(word) not in map(_key, found)]
    if absent or not unserved:
        raise InputError(
            f"unserved {listing(absent)} matches no status. The log has {listing(found)}."
        )
    lost = [status for status in found if _key(status) in map(_key, unserved)]
    return counts.assign(
        unserved=counts["requests"].where(counts["status"].isin(lost), 0)
    )


def _key(status: str) -> str:
    return name_key(key(status))


def summary(counts: pd.DataFrame, log: Log) -> pd.DataFrame:
    """Each status under its commonest spelling: its rows, and whether they were unserved."""
    spellings = usual_spellings(counts.groupby("status", observed=True)["rows"].sum())
    counts = counts.assign(status=counts["status"].map(spellings).astype(str))
    statuses = counts.groupby("status").agg(
        rows=("rows", "sum"),
        unserved=("verdict" if log.has_verdicts else "unserved", "any"),
        first=("time", "min"),
        last=("time", "max"),
    )
    if not (log.has_verdicts or log.is_counted):
        _refuse_renamed(statuses, counts)
    return statuses.sort_values("rows", ascending=False, kind="stable")[
        ["rows", "unserved"]
    ]


def _refuse_renamed(statuses: pd.DataFrame, counts: pd.DataFrame) -> None:
    """An unserved status that stops as another starts, at a like rate, has been renamed."""
    lost = statuses[statuses["unserved"]]
    if lost.empty:
        return
    stop, margin = lost["last"].max(), pd.Timedelta(days=1)
    is_after = counts["time"] > stop
    rate = lost["rows"].sum() / counts["rows"][~is_after].sum()
    expected = rate * counts["rows"][is_after].sum()
    heirs = statuses[
        ~statuses["unserved"]
        & (statuses["first"] > max(stop - margin, statuses["first"].min() + margin))
        & statuses["rows"].between(expected / 3, expected * 3)
    ]
    if expected >= ENOUGH_TO_TELL and len(heirs):
        raise InputError(
            f"The status {listing(lost.index)} stops on {stop:%Y-%m-%d}, just as "
            f"{listing(heirs.index)} starts. If it was renamed, name both in unserved."
        )
