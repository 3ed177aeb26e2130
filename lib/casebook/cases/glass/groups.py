"""Finds the column whose rows belong together, such as one patient's visits.

It is measured: keep a column's values out of each other's folds, and see if the score falls.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from casebook.cases.glass import kinship, probe
from casebook.cases.glass.identifiers import MANY_CODES, MANY_NAMES, fewest_names
from casebook.read.cells import is_gap
from casebook.read.spellings import usual_spellings

MOST_MEASURED = 3  # columns
COLLAPSE = 0.05  # in the probability that the true class gets
MIN_AGREEMENT = 0.1  # with less, knowing a row's group could not gain that much
PURE = 0.9
FILLER = 0.3  # of the rows
SMALL_GROUP = 20  # rows
SERIAL_ENDING = re.compile(r"[-_./ ][A-Za-z]{0,6}\d+[a-z]?(\.\w{2,4})?$")


@dataclass(frozen=True)
class Grouping:
    name: str  # of the column
    groups: np.ndarray  # a number for each row
    count: int  # of groups with several rows
    agreement: float  # of their rows in class: 0 by chance, and 1 if complete

    @property
    def distinct(self) -> int:
        """The number of groups, counting those of one row."""
        return len(np.unique(self.groups))

    @property
    def is_pure(self) -> bool:
        return self.count >= MANY_NAMES and self.agreement >= PURE

    @property
    def is_numerous(self) -> bool:
        """Many values, with few rows or one class to each. New samples will have others."""
        is_small = len(self.groups) <= SMALL_GROUP * self.distinct
        return self.count >= MANY_CODES and (is_small or self.is_pure)

    def encloses(self, other: "Grouping") -> bool:
        """Whether each of the other's groups lies within one of these, as children in homes."""
        combinations = len(set(zip(self.groups, other.groups)))
        none_is_split = combinations == other.distinct
        return none_is_split and self.distinct < other.distinct


def groups_of(cells: pd.Series) -> np.ndarray:
    """A number for each row, shared by rows with the same value. An empty cell stands alone."""
    texts = cells.map(str)
    filled = texts[~cells.map(is_gap) & cells.notna()]
    names = filled.map(usual_spellings(filled.value_counts())).reindex(cells.index)
    return _numbered(pd.factorize(names, sort=True)[0])


def _numbered(codes: np.ndarray) -> np.ndarray:
    """With a number of its own for each row whose code is -1."""
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def grouping_by(name: str, codes: np.ndarray, labels: pd.Series) -> Grouping | None:
    """None where too few values repeat, or where a value is just a class by another name.

    `codes` numbers each row's value, from 0.
    """
    # A value that fills much of a column of many, such as 0 or "unknown", names nobody.
    sizes = np.bincount(codes)
    usual_size = np.median(sizes[sizes > 0])
    is_filler = sizes > max(kinship.STANDS_OUT * usual_size, FILLER * len(codes))
    groups = _numbered(np.where(is_filler[codes], -1, pd.factorize(codes)[0]))
    sizes = np.bincount(groups)
    count = int((sizes > 1).sum())
    if count < fewest_names(name):
        return None

    # The number of rows of each class in each group.
    table = pd.DataFrame({"group": groups, "class": labels.to_numpy()})
    alike = table.value_counts(sort=False)
    class_sizes = alike.groupby("class").sum()
    is_mostly_one_group = alike.groupby("class").max() > 0.75 * class_sizes
    if class_sizes[is_mostly_one_group].sum() >= len(labels) / 2:
        return None

    # For a row that shares its group, the share of the others in it that have its class.
    others = sizes[alike.index.get_level_values("group")] - 1
    shares = (alike - 1) / others.clip(1)
    agreeing = np.average(shares, weights=alike * (others > 0))
    by_chance = ((class_sizes / len(labels)) ** 2).sum()
    return Grouping(name, groups, count, (agreeing - by_chance) / (1 - by_chance))


def grouping_by_identifier(cells: pd.Series, labels: pd.Series) -> Grouping | None:
    """By its values; or where each is unique, by their stems, as in `S01_1` and `S01_2`."""
    groups = groups_of(cells)
    if len(np.unique(groups)) == len(groups):
        groups = groups_of(cells.map(str).str.replace(SERIAL_ENDING, "", regex=True))
    return grouping_by(str(cells.name), groups, labels)


def groupings_by_features(features: pd.DataFrame, labels: pd.Series) -> list[Grouping]:
    """Of the columns in which most rows share their value with another."""
    found = []
    for name, column in features.select_dtypes(exclude="datetime").items():
        grouping = grouping_by(name, _numbered(pd.factorize(column)[0]), labels)
        if grouping is None:
            continue
        size_of_own_group = np.bincount(grouping.groups)[grouping.groups]
        if np.median(size_of_own_group) < 2:
            continue
        # A fraction stands for a person only if it is that person's own, like a height.
        has_fractions = column.dtype == float and (column % 1 > 0).any()
        if grouping.is_pure or not has_fractions:
            found.append(grouping)
    return found


def best_first(groupings: list[Grouping]) -> list[Grouping]:
    return sorted(groupings, key=lambda each: -round(each.agreement, 9))


def those_that_leak(
    groupings: list[Grouping],
    features: pd.DataFrame,
    labels: pd.Series,
    coded: Collection[str],
) -> list[Grouping]:
    """The grouping that flatters the score, then any around it that still does.

    Each grouping is first tried on the other columns. A category such as a town may truly
    predict, so its own column is tried only if its values are like names. They must be many,
    and either each go with one class or be in a column that `coded` names.
    """
    if features.empty or not groupings:
        return []
    classes = pd.factorize(labels, sort=True)[0]

    def leaks(grouping: Grouping, order: np.ndarray) -> bool:
        if grouping.agreement < MIN_AGREEMENT:
            return False
        rows = _sample(order, grouping.groups)
        x = probe.as_numbers(features.iloc[rows])
        collapses = partial(_collapses, classes[rows], grouping.groups[rows])
        if collapses(x.drop(columns=grouping.name, errors="ignore")):
            return True
        is_name_like = grouping.is_pure or grouping.name in coded
        is_tried_alone = grouping.name in x and grouping.is_numerous and is_name_like
        return is_tried_alone and collapses(x[[grouping.name]])

    # The rows get an order that follows from their values, so the file's order cannot matter.
    order = np.argsort(probe.scrambled(features) + classes.astype("uint64"))
    units = kinship.copies(features, labels)
    found: list[Grouping] = []
    while True:
        # Rows that are already kept together count once.
        order = order[~pd.Index(units[order]).duplicated()]
        likeliest = best_first(groupings)[:MOST_MEASURED]
        leak = next((each for each in likeliest if leaks(each, order)), None)
        if leak is None:
            return found
        found.append(leak)
        units = leak.groups
        groupings = [each for each in groupings if each.encloses(leak)]


def _sample(order: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Few enough rows to be quick, taken in whole groups or large parts of them."""
    group_of_row = pd.Series(pd.factorize(groups[order])[0])
    most_in_a_group = max(SMALL_GROUP, probe.MOST_ROWS // group_of_row.nunique())
    place_in_group = group_of_row.groupby(group_of_row).cumcount()
    allowed = group_of_row[place_in_group < most_in_a_group]
    group_by_group = allowed.sort_values(kind="stable").index
    return order[group_by_group[: probe.MOST_ROWS].sort_values()]


def _collapses(y: np.ndarray, groups: np.ndarray, x: pd.DataFrame) -> bool:
    """Whether folds of whole groups score far worse than folds that mix them.

    To mix them we keep the folds and shuffle the rows within each class. Both scores then
    come from folds with the same classes in them.
    """
    if x.empty:
        return False
    lots = np.random.default_rng(0).random(len(y))
    shuffled = np.empty(len(y), int)
    for label in np.unique(y):
        members = np.flatnonzero(y == label)
        shuffled[members] = members[np.argsort(lots[members])]
    mixed, apart = (
        probe.out_of_fold(rows, y, groups)[np.arange(len(y)), y]
        for rows in (x.to_numpy()[shuffled], x.to_numpy())
    )
    # Each class counts equally, as far as it has the rows to be measured.
    weights = 1 / np.bincount(y)[y].clip(min=SMALL_GROUP)
    weights /= weights.sum()
    fall = weights @ (mixed - apart)
    error = np.sqrt(weights**2 @ (mixed - apart - fall) ** 2)
    return bool(fall >= max(COLLAPSE, 3 * error))
