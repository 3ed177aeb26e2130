"""Files that cover the same hours: exports of the same requests, or separate sources?

The test is on their counts for the hours that they share. Separate sources differ by at
least what chance gives. Exports of the same requests agree far more closely than that.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import chdtr

from casebook.errors import InputError
from casebook.read.spellings import name_key

Overlap = Literal["add", "latest"]

DAY = 86_400
NEIGHBOURS = 10  # the later files with which a file is compared
SEAM = 0.01  # of a file's requests: sharing less than this decides next to nothing


@dataclass(frozen=True)
class Export:
    """One file's counts. Hours are in seconds since 1970."""

    path: Path
    rows: np.ndarray  # its positions in the frame of all counts
    cell_of_row: np.ndarray
    cells: pd.DataFrame  # by area-hour: area, hour, rows, requests, minutes
    statuses: frozenset[str]
    first: int
    last: int

    @property
    def lateness(self) -> tuple[int, str]:
        """The later file is the one that reaches further, or else the later by name."""
        return self.last, re.sub(r"\d+", lambda n: n[0].zfill(20), self.path.stem)

    def covers(self, cells: pd.DataFrame) -> pd.Series:
        """Whether it would have had all of each area-hour's requests."""
        return (
            cells["hour"].between(self.first, self.last, "neither")
            & cells["area"].isin(self.cells["area"])
            & (cells["hour"] // DAY).isin(self.cells["hour"] // DAY)
        )


def exports_in(counts: pd.DataFrame, paths: Sequence[Path]) -> dict[int, Export]:
    """Each file that has counts, by its number, from the earliest to the latest."""
    names = counts["area"].cat.categories.map(name_key)
    area = pd.factorize(names)[0][counts["area"].cat.codes]
    hour = counts["time"].astype("int64").to_numpy()
    sums = counts[["rows", "requests", "minutes"]].assign(area=area, hour=hour)
    sums.index = pd.Index(hour * len(names) + area)

    exports = {}
    for file, rows in counts.groupby("file").indices.items():
        own = sums.iloc[rows]
        cells = own.groupby(level=0).sum()
        cells["hour"], cells["area"] = np.divmod(cells.index.to_numpy(), len(names))
        statuses = frozenset(map(str.casefold, counts["status"].iloc[rows].unique()))
        exports[file] = Export(
            paths[file], rows, own.index.to_numpy(), cells, statuses, *_span(cells)
        )
    return dict(sorted(exports.items(), key=lambda pair: pair[1].lateness))


def _span(cells: pd.DataFrame) -> tuple[int, int]:
    """A file's first and last hour, without stray dates and bookings made far ahead."""
    day = cells["hour"] // DAY
    daily = cells["rows"].groupby(day).sum()
    usual = np.average(daily, weights=daily)
    full = daily.index[daily >= usual / 10]
    hours = cells["hour"][day.between(full.min() - 1, full.max() + 1)]
    return hours.min(), hours.max()


def replaced_rows(
    exports: Sequence[Export], overlap: Overlap | None, is_counted: bool
) -> np.ndarray:
    """The positions of the counts that another export of the same hours replaces."""
    replaced = [np.empty(0, int)]
    for earlier, later in _pairs(exports):
        if (overlap or _verdict(earlier, later, is_counted)) == "add":
            continue
        # Where the later file starts or stops, it may have only a part of an hour.
        rival_rows = later.cells["rows"].reindex(earlier.cells.index, fill_value=0)
        loses = later.covers(earlier.cells) | (rival_rows >= earlier.cells["rows"])
        cells = earlier.cells.index
        replaced.append(earlier.rows[np.isin(earlier.cell_of_row, cells[loses])])
        replaced.append(later.rows[np.isin(later.cell_of_row, cells[~loses])])
    return np.unique(np.concatenate(replaced))


def _pairs(exports: Sequence[Export]) -> Iterator[tuple[Export, Export]]:
    """The files that have an area in common, and spans that meet."""
    firsts = np.array([export.first for export in exports])
    areas = [set(export.cells["area"]) for export in exports]
    for at, earlier in enumerate(exports):
        meeting = (at + 1 + np.flatnonzero(firsts[at + 1 :] <= earlier.last)).tolist()
        sharing = [other for other in meeting if not areas[at].isdisjoint(areas[other])]
        for other in sharing[:NEIGHBOURS]:
            yield earlier, exports[other]


def _verdict(earlier: Export, later: Export, is_counted: bool) -> Overlap:
    if earlier.statuses.isdisjoint(later.statuses):
        return "add"
    a, b = _shared_hours(earlier, later)
    if _tell_the_same_story(a, b):
        return "latest"
    requests = min(export.cells["requests"].sum() for export in (earlier, later))
    if min(a["requests"].sum(), b["requests"].sum()) <= SEAM * requests:
        # A log that is cut in two has some of an hour on each side. A count is whole.
        is_restated = is_counted and len(a) and a["rows"].equals(b["rows"])
        return "latest" if is_restated else "add"
    if _are_independent(a, b, is_counted) and not _takes_over(earlier, later):
        return "add"
    raise InputError(
        f"{earlier.path.name} and {later.path.name} cover some of the same hours, and their "
        "counts do not show whether they hold the same requests. Set overlap to latest if "
        "they do, or to add if they are separate sources."
    )


def _shared_hours(earlier: Export, later: Export) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each file's counts, in the area-hours that both hold whole."""
    cells = earlier.cells.combine_first(later.cells)
    a, b = (each.cells.reindex(cells.index, fill_value=0) for each in (earlier, later))
    is_alike = (a["rows"] == b["rows"]) & (a["minutes"] == b["minutes"])
    is_shared = (earlier.covers(cells) & later.covers(cells)) | is_alike
    is_shared &= a["requests"] + b["requests"] > 0
    return a[is_shared], b[is_shared]


def _disagreement(a: pd.Series, b: pd.Series, share: float) -> tuple[float, float]:
    """Chi-squared for each hour, where `a` should have this share of the two; and its p-value.

    Independent sources give 1 or more. The p-value is their chance of agreeing this well.
    """
    total = a + b
    chi_squared = ((a - share * total) ** 2 / (share * (1 - share) * total)).sum()
    return chi_squared / len(total), chdtr(len(total), chi_squared)


def _tell_the_same_story(a: pd.DataFrame, b: pd.DataFrame) -> bool:
    if a.empty:
        return False
    disagreement, chance = _disagreement(a["requests"], b["requests"], 0.5)
    # Parts that were dealt out in turn have equal counts too, but of other minutes.
    same_minutes = (a["minutes"] == b["minutes"])[a["rows"] == b["rows"]]
    return disagreement < 0.5 and chance < 0.01 and not same_minutes.mean() < 0.5


def _are_independent(a: pd.DataFrame, b: pd.DataFrame, is_counted: bool) -> bool:
    total = (a["requests"] + b["requests"]).sum()
    share = a["requests"].sum() / total
    disagreement, chance = _disagreement(a["requests"], b["requests"], share)
    # Large counts that were revised by a few per cent also differ by more than chance.
    is_close = (a["requests"] - b["requests"]).abs().sum() < 0.05 * total
    return (disagreement > 0.9 or chance > 0.001) and not (is_counted and is_close)


def _takes_over(earlier: Export, later: Export) -> bool:
    """Whether one file starts as the other ends, as successive exports of one source do."""
    shared = earlier.last - max(earlier.first, later.first)
    return shared < 0.5 * min(each.last - each.first for each in (earlier, later))
