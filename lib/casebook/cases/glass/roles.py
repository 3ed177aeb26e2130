"""Each column's part in a labelled table: a feature, an identifier, the group or the clock."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from casebook.cases.glass import groups, identifiers
from casebook.cases.glass.groups import Grouping
from casebook.read.columns import Kind, words_of
from casebook.read.numbers import NumberColumn

MIN_DATES = 6


@dataclass(frozen=True)
class Signs:
    """The columns that could be identifiers at all, and those that show each sign of it."""

    able: set[str]
    by_heading: set[str]
    by_values: set[str]

    @classmethod
    def of(
        cls, columns: Mapping[str, NumberColumn], kinds: Mapping[str, Kind]
    ) -> "Signs":
        able = {n for n in columns if identifiers.can_identify(columns[n], kinds[n])}
        return cls(
            able,
            {n for n in able if identifiers.has_telling_heading(columns[n])},
            {n for n in able if identifiers.holds_codes(columns[n], kinds[n])},
        )


def identifiers_and_group(
    columns: Mapping[str, NumberColumn],
    kinds: Mapping[str, Kind],
    signs: Signs,
    values: pd.DataFrame,
    labels: pd.Series,
) -> tuple[list[str], Grouping | None]:
    """Of `columns`, those that identify; and the one that ties rows together, if any.

    `values` holds every column that may be a feature. One that the user dropped is not in it,
    but may still tie rows together.
    """
    unread = set(columns) - set(values)
    repeating = groups.groupings_by_features(values.filter(list(columns)), labels)

    @cache
    def grouping_of(name: str) -> Grouping | None:
        return groups.grouping_by_identifier(columns[name].cells, labels)

    def groupings_by(names: set[str]) -> list[Grouping]:
        found = (grouping_of(name) for name in columns if name in names)
        return [grouping for grouping in found if grouping]

    # First, the identifiers that need no score. Some seem to predict, since each value
    # always goes with one class, or since the rows were numbered class by class.
    pure = {grouping.name for grouping in repeating if grouping.is_pure}
    named = signs.by_heading & (signs.by_values | unread | pure)
    for name in signs.by_values - unread:
        is_number = kinds[name] == "number"
        if is_number and identifiers.numbers_the_rows(values[name], labels):
            named.add(name)

    # Second, the columns whose rows flatter the score unless they stay together.
    candidates = groupings_by(named | (signs.able & (unread | signs.by_values)))
    tried = {grouping.name for grouping in candidates} | named
    candidates += [grouping for grouping in repeating if grouping.name not in tried]
    with_digits = {each.name for each in repeating if _has_digits(values[each.name])}
    features = values.drop(columns=list(named), errors="ignore")
    leaks = groups.those_that_leak(
        candidates, features, labels, coded=signs.by_heading | with_digits
    )
    # A trait such as age goes with the person too, but its order predicts for new people.
    traits = {
        leak.name
        for leak in leaks
        if kinds[leak.name] == "number"
        and not (leak.is_pure or leak.name in named | signs.by_heading | unread)
        and identifiers.predicts(values[leak.name], "number", labels)
    }
    for leak in leaks:
        # A column of a few large groups, such as sites, stays a feature: a site may recur.
        is_like_names = (
            leak.is_numerous or leak.is_pure or leak.name in signs.by_heading
        )
        if is_like_names and leak.name in signs.able - traits:
            named.add(leak.name)

    # Third, the columns that show one sign and do not predict.
    for name in (signs.by_heading | signs.by_values) - named - unread:
        if not identifiers.predicts(values[name], kinds[name], labels):
            named.add(name)

    in_order = [name for name in columns if name in named]
    if leaking := [leak for leak in leaks if leak.name not in traits]:
        return in_order, leaking[-1]  # the last encloses the others
    # Keeping an identifier's rows together costs nothing, even where no leak showed.
    by_identifiers = groups.best_first(groupings_by(named))
    if by_identifiers:
        return in_order, by_identifiers[0]
    # Without one, a trait is all that we have to keep a person's rows together.
    return in_order, leaks[-1] if leaks else None


def _has_digits(column: pd.Series) -> bool:
    return all(re.search(r"\d", str(value)) for value in column.dropna().unique())


def clock_among(dates: pd.DataFrame, labels: pd.Series) -> pd.Series | None:
    """The column of dates in which neighbours most often share a class, so can leak most."""
    usable = [
        times
        for name, times in dates.items()
        if can_be_clock(times, MIN_DATES)
        and not re.search(r"birth|\bdob\b|\bborn\b", words_of(name))
    ]
    return max(usable, key=lambda times: _likeness(times, labels), default=None)


def can_be_clock(times: pd.Series, least: int) -> bool:
    return times.nunique() >= least and times.notna().mean() > 0.9


def _likeness(times: pd.Series, labels: pd.Series) -> float:
    """The share of rows that have the commonest class of their stretch of time."""
    stretch = np.ceil(times.rank(pct=True) * len(times) ** 0.5)
    return pd.crosstab(stretch, labels).max(axis=1).sum() / len(labels)
