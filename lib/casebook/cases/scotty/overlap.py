"""Files that cover the same hours: exports of the same requests, or separate sources?

The test is on their counts for the hours that they share. Separate sources differ by at
least what chance gives. Exports of the same requests agree far more closely than that.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtr

from casebook.errors import InputError
from casebook.read.spellings import name_key

Overlap = Literal["add", "latest"]

AREAS = 2**32  # more than any log has
NEIGHBOURS = 5  # the later files with which a file is compared
SEAM = 0.01  # files that share less than this part of their requests only touch


class Cells(NamedTuple):
    """A file's sums for some area-hours."""

    rows: np.ndarray
    requests: np.ndarray
    minutes: np.ndarray  # past the hour, summed over the rows


@dataclass(frozen=True)
class Export:
    """One file's counts.

    A cell is one area in one hour, packed into one number: hour * AREAS + area.
    """

    path: Path
    positions: np.ndarray  # of its counts, in the frame of all counts
    cell_of_count: np.ndarray
    cells: np.ndarray  # sorted
    sums: Cells  # for each of them
    statuses: frozenset[str]
    first: int  # hour
    last: int

    @property
    def lateness(self) -> tuple[int, str]:
        """The later file is the one that reaches further, or else the later by name."""
        return self.last, re.sub(r"\d+", lambda n: n[0].zfill(20), self.path.stem)

    @cached_property
    def areas(self) -> frozenset[int]:
        return frozenset(np.unique(self.cells % AREAS).tolist())

    def at(self, cells: np.ndarray) -> Cells:
        """Its sums for these cells, with 0 for a cell that it lacks."""
        nearest = self.cells.searchsorted(cells).clip(max=len(self.cells) - 1)
        is_found = self.cells[nearest] == cells
        return Cells(*(np.where(is_found, each[nearest], 0) for each in self.sums))

    def covers(self, cells: np.ndarray) -> np.ndarray:
        """Whether it would have had all of each cell's requests."""
        hours, areas = np.divmod(cells, AREAS)
        return (
            (self.first < hours)
            & (hours < self.last)
            & np.isin(areas, self.cells % AREAS, kind="table")
            & np.isin(hours // 24, self.cells // AREAS // 24)
        )


def exports_in(counts: pd.DataFrame, paths: Sequence[Path]) -> dict[int, Export]:
    """Each file that has counts, by its number, from the earliest to the latest."""
    names = counts["area"].cat.categories.map(name_key)
    areas = pd.factorize(names)[0][counts["area"].cat.codes]
    all_cells = counts["time"].astype("int64").to_numpy() // 3600 * AREAS + areas
    values = counts[list(Cells._fields)].to_numpy()
    statuses = counts["status"].cat.categories.str.casefold().to_numpy()
    status_codes = counts["status"].cat.codes.to_numpy()

    exports = {}
    for file, positions in counts.groupby("file").indices.items():
        cells, which = np.unique(all_cells[positions], return_inverse=True)
        sums = Cells(*(np.bincount(which, each) for each in values[positions].T))
        first, last = _span(cells // AREAS, sums.rows)
        exports[file] = Export(
            path=paths[file],
            positions=positions,
            cell_of_count=all_cells[positions],
            cells=cells,
            sums=sums,
            statuses=frozenset(statuses[np.unique(status_codes[positions])]),
            first=first,
            last=last,
        )
    return dict(sorted(exports.items(), key=lambda pair: pair[1].lateness))


def _span(hours: np.ndarray, rows: np.ndarray) -> tuple[int, int]:
    """A file's first and last hour, without stray dates and bookings made far ahead."""
    days, which = np.unique(hours // 24, return_inverse=True)
    daily = np.bincount(which, rows)
    full = days[daily >= np.average(daily, weights=daily) / 10]
    is_near = (full[0] - 1 <= hours // 24) & (hours // 24 <= full[-1] + 1)
    return hours[is_near].min(), hours[is_near].max()


def replaced_rows(
    exports: Sequence[Export], overlap: Overlap | None, is_counted: bool
) -> np.ndarray:
    """The positions of the counts that another export of the same hours replaces."""
    replaced = [np.empty(0, int)]
    for earlier, later in _pairs(exports):
        if (overlap or _verdict(earlier, later, is_counted)) == "add":
            continue
        # Where the later file starts or stops, it may have only a part of an hour.
        cells = earlier.cells
        loses = later.covers(cells) | (later.at(cells).rows >= earlier.sums.rows)
        replaced.append(earlier.positions[np.isin(earlier.cell_of_count, cells[loses])])
        replaced.append(later.positions[np.isin(later.cell_of_count, cells[~loses])])
    return np.unique(np.concatenate(replaced))


def _pairs(exports: Sequence[Export]) -> Iterator[tuple[Export, Export]]:
    """The files that have an area in common, and spans that meet."""
    firsts = np.array([export.first for export in exports])
    for at, earlier in enumerate(exports):
        meeting = (at + 1 + np.flatnonzero(firsts[at + 1 :] <= earlier.last)).tolist()
        others = (exports[other] for other in meeting)
        sharing = (each for each in others if not each.areas.isdisjoint(earlier.areas))
        for later in itertools.islice(sharing, NEIGHBOURS):
            yield earlier, later


def _verdict(earlier: Export, later: Export, is_counted: bool) -> Overlap:
    if earlier.statuses.isdisjoint(later.statuses):
        return "add"
    a, b = _shared_hours(earlier, later)
    if _tell_the_same_story(a, b):
        return "latest"
    requests = min(earlier.sums.requests.sum(), later.sums.requests.sum())
    if min(a.requests.sum(), b.requests.sum()) <= SEAM * requests:
        # A log that was cut in two has part of an hour on each side, and the parts add up.
        # Counted data that lists the same rows on both sides has stated them twice.
        is_restated = is_counted and a.rows.any() and np.array_equal(a.rows, b.rows)
        return "latest" if is_restated else "add"
    if _are_independent(a, b, is_counted) and not _takes_over(earlier, later):
        return "add"
    raise InputError(
        f"{earlier.path.name} and {later.path.name} cover some of the same hours, and their "
        "counts do not show whether they hold the same requests. Set overlap to latest if "
        "they do, or to add if they are separate sources."
    )


def _shared_hours(earlier: Export, later: Export) -> tuple[Cells, Cells]:
    """Each file's counts, in the area-hours that both hold whole."""
    only_later = later.cells[earlier.at(later.cells).rows == 0]
    cells = np.r_[earlier.cells, only_later]
    a, b = earlier.at(cells), later.at(cells)
    is_alike = (a.rows == b.rows) & (a.minutes == b.minutes)
    is_shared = (earlier.covers(cells) & later.covers(cells)) | is_alike
    shared = cells[is_shared & (a.requests + b.requests > 0)]
    return earlier.at(shared), later.at(shared)


def _disagreement(a: Cells, b: Cells, share: float) -> tuple[float, float]:
    """Chi-squared for each cell, where `a` should have this share of the two; and its p-value.

    Independent sources give 1 or more. The p-value is their chance of agreeing this well.
    """
    total = a.requests + b.requests
    variance = share * (1 - share) * total
    chi_squared = ((a.requests - share * total) ** 2 / variance).sum()
    return chi_squared / len(total), chdtr(len(total), chi_squared)


def _tell_the_same_story(a: Cells, b: Cells) -> bool:
    if not len(a.rows):
        return False
    disagreement, chance = _disagreement(a, b, share=0.5)
    # Files that took alternate rows of one log have equal counts too, but other minutes.
    is_equal = a.rows == b.rows
    differ_in_minutes = (a.minutes != b.minutes)[is_equal].sum() > is_equal.sum() / 2
    return disagreement < 0.5 and chance < 0.01 and not differ_in_minutes


def _are_independent(a: Cells, b: Cells, is_counted: bool) -> bool:
    total = (a.requests + b.requests).sum()
    disagreement, chance = _disagreement(a, b, share=a.requests.sum() / total)
    # Large counts that were revised by a few per cent also differ by more than chance.
    is_close = np.abs(a.requests - b.requests).sum() < 0.05 * total
    return (disagreement > 0.9 or chance > 0.001) and not (is_counted and is_close)


def _takes_over(earlier: Export, later: Export) -> bool:
    """Whether one file starts as the other ends, as successive exports of one source do."""
    shared = earlier.last - max(earlier.first, later.first)
    return shared < 0.5 * min(each.last - each.first for each in (earlier, later))
