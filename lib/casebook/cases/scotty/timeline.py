"""When a log was really being written: its whole days, and each area's known hours."""

from datetime import date

import numpy as np
import pandas as pd

from casebook.cases.scotty import silence
from casebook.cases.scotty.hours import hours_of
from casebook.cases.scotty.log import Log
from casebook.errors import check_limit

MAX_AREA_HOURS = 20_000_000
MIN_DAYS = 3
DAYS_BETWEEN_SPELLS = 28


class Timeline:
    """Counts on an axis of hours, which skips all but a week of any run of empty days."""

    def __init__(self, counts: pd.DataFrame, log: Log, last: date) -> None:
        self._counts, self._log = counts, log
        logged = counts["day"].unique().to_numpy()
        days = (logged[:, None] + np.arange(8).astype("timedelta64[D]")).ravel()
        times = hours_of(counts["day"].min().date(), last, counts["time"].dt.tz)
        wall = times.tz_localize(None)
        is_distinct = log.has_offsets | ~wall.duplicated()
        self.times = times[wall.normalize().isin(days) & is_distinct]
        self._days = self.times.tz_localize(None).normalize()
        self._steps = self.times.get_indexer(counts["time"])

        self.total = self._sums("requests", np.zeros(len(counts), int), 1)
        evidence = silence.evidence_of_a_gap(self.total, self.times)
        self.off = silence.gaps(evidence, ends_freely=True)[0]
        hours = {
            "off": self.off,
            "requests": np.where(self.off, 0, self.total[0]),
            "missed": np.where(self.off, evidence[0], 0),
        }
        daily = pd.DataFrame(hours).groupby(self._days)
        stops_early = daily["off"].last() & (daily["missed"].sum() > silence.SWITCH)
        is_whole = ~stops_early & ~daily["off"].all()
        self.whole_days = _in_company(
            is_whole.index[is_whole & (daily["requests"].sum() > 0)]
        )
        # Days off may follow the last day with traffic.
        is_near = is_whole.index <= self.whole_days.max() + pd.Timedelta(days=7)
        self.last_day = is_whole.index[is_whole & is_near].max()

    def lay_out(self, areas: list[str]) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Each sum as an array of areas by hours, and which of those hours are known."""
        check_limit(len(areas) * len(self.times), MAX_AREA_HOURS, "area-hours")
        codes = self._counts["area"].cat.set_categories(areas).cat.codes.to_numpy(int)
        sums = {
            name: self._sums(name, codes, len(areas))
            for name in ("rows", "requests", "unserved", "verdict")
        }
        in_traffic = (self._days >= self.whole_days.min()) & (
            self._days <= self.last_day
        )
        if self._log.lists_every_hour:
            return sums, (sums["rows"] > 0) & in_traffic
        is_on = in_traffic & ~self.off
        has_started = np.logical_or.accumulate((sums["rows"] > 0) & is_on, axis=1)
        is_off = silence.gaps(silence.evidence_of_a_gap(sums["requests"], self.times))
        return sums, has_started & is_on & ~is_off

    def _sums(self, column: str, codes: np.ndarray, rows: int) -> np.ndarray:
        kept = (codes >= 0) & (self._steps >= 0)
        cells = (codes * len(self.times) + self._steps)[kept]
        sums = np.bincount(cells, self._counts[column][kept], rows * len(self.times))
        return sums.astype("int32").reshape(rows, -1)


def _in_company(days: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Not a day or two on their own, such as an export whose year was mistyped."""
    spell = (days.to_series().diff().dt.days > DAYS_BETWEEN_SPELLS).cumsum()
    length = spell.map(spell.value_counts())
    return days[length >= min(MIN_DAYS, length.max())]
