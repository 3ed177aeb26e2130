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
from casebook.cases.glass.identifiers import MANY_CODES, MANY_NAMES, PERSON
from casebook.read.cells import is_gap
from casebook.read.columns import words_of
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
    def is_pure(self) -> bool:
        return self.count >= MANY_NAMES and self.agreement >= PURE

    @property
    def is_numerous(self) -> bool:
        """Many values, with few rows or one class to each. New samples will have others."""
        is_small = len(self.groups) <= SMALL_GROUP * len(np.unique(self.groups))
        return self.count >= MANY_CODES and (is_small or self.is_pure)

    def encloses(self, other: "Grouping") -> bool:
        """Whether each of the other's groups lies within one of these, as children in homes."""
        own, others = (len(np.unique(each.groups)) for each in (self, other))
        combined = len(np.unique(self.groups * 2 * len(self.groups) + other.groups))
        return own < others == combined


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
    if count < (3 if PERSON.fullmatch(words_of(name)) else MANY_NAMES):
        return None

    classes = pd.factorize(labels)[0]
    pairs, alike = np.unique(groups * len(labels) + classes, return_counts=True)
    largest_group = pd.Series(alike).groupby(pairs % len(labels)).max().to_numpy()
    is_one_group = largest_group > 0.75 * np.bincount(classes)
    if is_one_group[classes].mean() >= 0.5:
        return None
    # For each row that has fellows, the share of them that have its class.
    fellows = sizes[pairs // len(labels)] - 1
    agreeing = np.average((alike - 1) / fellows.clip(1), weights=alike * (fellows > 0))
    by_chance = ((np.bincount(classes) / len(classes)) ** 2).sum()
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
        if not grouping or np.median(np.bincount(grouping.groups)[grouping.groups]) < 2:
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

    A town may predict by right, so a column's own values are tried only if they are like
    names: many and `coded`, or many and each of one class.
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
    own = pd.Series(pd.factorize(groups[order])[0])
    most_in_a_group = max(SMALL_GROUP, probe.MOST_ROWS // own.nunique())
    own = own[own.groupby(own).cumcount() < most_in_a_group]
    return order[own.sort_values(kind="stable").index[: probe.MOST_ROWS].sort_values()]


def _collapses(y: np.ndarray, groups: np.ndarray, x: pd.DataFrame) -> bool:
    """Whether folds of whole groups score far worse than folds that mix them.

    To mix them we deal each class's rows out again, so both sets of folds have the same classes.
    """
    if x.empty:
        return False
    dealt = np.empty(len(y), int)
    lots = np.random.default_rng(0).random(len(y))
    dealt[np.argsort(y, kind="stable")] = np.lexsort((lots, y))
    mixed, apart = (
        probe.out_of_fold(rows, y, groups)[np.arange(len(y)), y]
        for rows in (x.to_numpy()[dealt], x.to_numpy())
    )
    # Each class counts equally, as far as it has the rows to be measured.
    weights = 1 / np.bincount(y)[y].clip(min=SMALL_GROUP)
    weights /= weights.sum()
    fall = weights @ (mixed - apart)
    error = np.sqrt(weights**2 @ (mixed - apart - fall) ** 2)
    return bool(fall >= max(COLLAPSE, 3 * error))
