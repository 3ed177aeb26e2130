"""A labelled table to features, classes, and what its rows have in common."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casebook.cases.glass import chemistry, kinship
from casebook.cases.glass.columns import (
    CONTACT,
    Kind,
    kind_of,
    names_its_row,
    words_of,
)
from casebook.cases.glass.labels import check_classes, find_target, read_labels, whole
from casebook.cases.glass.schema import MAX_ROWS, Schema, as_words, read_dates
from casebook.errors import InputError, check_limit, listing
from casebook.read.cells import BLANKS, key, name_key, usual_spellings
from casebook.read.numbers import NumberColumn, notations_of
from casebook.read.table import Table, open_table

MAX_FEATURES = 1_000
MIN_DATES = 6
AUTO, OFF = "auto", {"", "none", "off", "false", "no"}
TOTALS = ("total", "totals", "grand total", "sum", "toplam", "summe")


@dataclass(frozen=True)
class Samples:
    features: pd.DataFrame  # floats, times and text, in the file's order
    labels: pd.Series  # text, as the file spells it
    names: dict[str, str]  # for each class, in a natural order
    schema: Schema
    # Columns left out because they name a row, person or object.
    identifiers: pd.DataFrame
    units: np.ndarray  # rows with the same number must stay in one fold
    copied: int  # rows that are a copy of an earlier one
    group: str | None  # the column that says which rows belong together
    times: pd.Series | None  # what to validate forward by
    is_glass: bool
    rows_read: int
    notes: list[str]  # everything that was left out, merged or assumed

    @property
    def codes(self) -> np.ndarray:
        """Each row's class, as its position in `names`."""
        return pd.Categorical(self.labels, list(self.names)).codes.astype(int)

    @property
    def texts(self) -> list[str]:
        """The features that are free text."""
        return [name for name, kind in self.schema.kinds.items() if kind == "text"]

    @property
    def clock(self) -> str | None:
        """The name of the column that is validated forward."""
        return None if self.times is None else str(self.times.name)

    def facts(self) -> dict[str, object]:
        """What was read, for metrics.json."""
        return {
            "rows": self.rows_read,
            "duplicates": self.copied,
            "features": list(self.features),
            "target": self.labels.name,
            "classes": self.labels.value_counts()[list(self.names)].to_dict(),
            "identifiers": list(self.identifiers),
            "group": self.group,
            "time_column": self.clock,
        }

    def summary(self) -> pd.DataFrame:
        """Each feature's kind, gaps and spread. It shows no row."""
        columns = {
            "Kind": pd.Series(self.schema.kinds),
            "Missing": self.features.isna().sum(),
            "Distinct": self.features.nunique(),
        }
        numbers = self.features.select_dtypes("number")
        spread = {
            "Mean": numbers.mean(),
            "St. dev.": numbers.std(),
            "Lowest": numbers.min(),
            "Median": numbers.median(),
            "Highest": numbers.max(),
        }
        table = pd.DataFrame(columns | spread, list(self.features))
        return table.dropna(axis=1, how="all").rename_axis("Feature")


def read_samples(
    source: str,
    target: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    group: str | None = AUTO,
    time_column: str | None = AUTO,
    date_format: str | None = None,
) -> Samples:
    """Read a labelled table. `group` and `time_column` are a column, `auto`, or `none`."""
    table = chemistry.name_columns(open_table(source, [target] if target else []))
    cells, notes = _cells(table)
    rows_read = len(cells)
    dropped = [table.column(name, "drop") for name in drop]
    kept = [table.column(name, "keep") for name in keep]
    group, time_column = (
        _setting(table, given, parameter)
        for given, parameter in ((group, "group"), (time_column, "time_column"))
    )
    if target:
        label = table.column(target, "target")
    else:
        others = [
            name for name in cells if name not in (*dropped, *kept, group, time_column)
        ]
        label = find_target(cells[others or list(cells)], bool(table.header))
    if label in (group, time_column):
        raise InputError(f"{label!r} is the class, so it cannot be validated by.")
    labels = _labels(cells[label], table.name, notes)
    cells = cells.loc[labels.index].drop(columns=label)

    parsed = {name: NumberColumn(cells[name], table.name) for name in cells}
    kinds: dict[str, Kind] = {
        name: "category" if name in table.source.categories else kind_of(column)
        for name, column in parsed.items()
    }
    identifiers = [
        name
        for name, kind in kinds.items()
        if name not in (*kept, time_column)
        and (name == group or _is_identifier(cells[name], kind, table))
    ]
    empty = [name for name, column in parsed.items() if not column.counts]
    aside = {"on request": dropped, "as identifiers": identifiers, "as empty": empty}
    unused: list[str] = []
    for reason, names in aside.items():
        if fresh := [name for name in names if name not in unused]:
            notes.append(f"Left out {reason}: {listing(fresh)}.")
            unused += fresh
    used = {name: kind for name, kind in kinds.items() if name not in unused}
    check_limit(len(used), MAX_FEATURES, f"features in {table.name}")

    schema = Schema(
        columns=table.columns,
        has_header=bool(table.header),
        target=label,
        kinds=used,
        notations=notations_of({n: parsed[n] for n in used if used[n] == "number"}),
        identifiers=sorted(
            identifiers,
            key=lambda name: (
                bool(CONTACT.fullmatch(words_of(name))),
                -cells[name].nunique(),
            ),
        ),
        date_format=date_format,
    )
    features = _features(parsed, schema, table.name, notes)
    copies = kinship.copies(features, labels)
    if group == AUTO:
        group, groups = _find_groups(
            cells[identifiers], features.drop(columns=kept, errors="ignore"), labels
        )
    else:
        groups = kinship.groups_of(cells[group]) if group else None
    units = kinship.joined(copies, copies if groups is None else groups)
    if labels.groupby(units).first().value_counts().max() < 2:
        raise InputError(
            f"Too few independent samples to test on: the rows of {table.name} are copies, or "
            f"share a group, down to {units.max() + 1}."
        )
    times = _times(time_column, parsed, kinds, schema, table.name)
    if (
        time_column == AUTO
        and times is not None
        and _classes_come_in_turn(labels, times)
    ):
        notes.append(
            f"Each class fills its own span of {times.name!r}, so later rows cannot be "
            "tested on earlier ones, and the folds are random."
        )
        times = None
    is_glass = chemistry.is_glass(table.columns)
    return Samples(
        features=features,
        labels=labels,
        names=chemistry.class_names(features, labels, is_glass),
        schema=schema,
        identifiers=cells[identifiers],
        units=units,
        copied=len(copies) - len(np.unique(copies)),
        group=group,
        times=times,
        is_glass=is_glass,
        rows_read=rows_read,
        notes=notes,
    )


def positive_class(
    samples: Samples, positive: str | None, recall: float | None
) -> int | None:
    """Of two classes, the code of the one to find: that named, or else the rarer."""
    if len(samples.names) != 2:
        if positive or recall:
            raise InputError(
                f"positive and recall need two classes, and there are {len(samples.names)}."
            )
        return None
    if positive is None:
        counts = np.bincount(samples.codes)
        return int(counts[1] <= counts[0])
    for code, spellings in enumerate(samples.names.items()):
        if name_key(whole(positive)) in (name_key(whole(text)) for text in spellings):
            return code
    raise InputError(f"positive {positive!r} is not one of {listing(samples.names)}.")


def _setting(table: Table, given: str | None, parameter: str) -> str | None:
    if given is None or (key(given) in OFF and table.find(given) is None):
        return None
    return AUTO if given == AUTO else table.column(given, parameter)


def _cells(table: Table) -> tuple[pd.DataFrame, list[str]]:
    cells, notes = table.frame(MAX_ROWS), list(table.notes)
    if table.titles:
        notes.append(f"Lines above the table, read as a title: {table.titles}.")
    if key(next(filter(None, cells.iloc[-1]))).rstrip(":") in TOTALS:
        notes.append(f"Line {cells.index[-1]} was left out as a row of totals.")
        cells = cells.iloc[:-1]
    return cells, notes


def _labels(column: pd.Series, file: str, notes: list[str]) -> pd.Series:
    labels, merged = read_labels(column)
    if merged:
        notes.append(f"Read as other spellings of a commoner class: {listing(merged)}.")
    if unlabelled := int(labels.isna().sum()):
        notes.append(f"Rows left out for having no class: {unlabelled:,}.")
    check_classes(labels.dropna(), file)
    return labels.dropna()


def _is_identifier(column: pd.Series, kind: Kind, table: Table) -> bool:
    position = table.columns.index(column.name)
    return names_its_row(column, kind, position == 0, table.is_named(position))


def _features(
    parsed: dict[str, NumberColumn], schema: Schema, file: str, notes: list[str]
) -> pd.DataFrame:
    converted, respelled = {}, []
    for name, kind in schema.kinds.items():
        cells = parsed[name].cells
        if kind == "number":
            converted[name] = parsed[name].values(schema.notations[name])
            notes.extend(filter(None, [parsed[name].note]))
        elif kind == "date":
            converted[name] = read_dates(cells, schema.date_format, file)
        else:
            levels = cells[~cells.isin(BLANKS)].value_counts()
            spellings = usual_spellings(levels) if kind == "category" else {}
            converted[name] = as_words(cells, spellings)
            if len(set(spellings.values())) < len(spellings):
                respelled.append(name)
    if respelled:
        notes.append(
            f"Values that differ in case or spacing are one in {listing(respelled)}."
        )
    features = pd.DataFrame(converted)
    if not (features.nunique(dropna=False) > 1).any():
        raise InputError(
            f"{file} has no column that varies, besides the class and identifiers. "
            f"Taken for identifiers: {listing(schema.identifiers)}. To use one, name it in keep."
        )
    return features


def _find_groups(
    identifiers: pd.DataFrame, features: pd.DataFrame, labels: pd.Series
) -> tuple[str | None, np.ndarray | None]:
    """Of the columns that tie rows together, the one whose rows agree most in class."""
    named = {name: kinship.named_groups(column) for name, column in identifiers.items()}
    unnamed = {
        name: kinship.unnamed_groups(column, labels)
        for name, column in features.select_dtypes(exclude="datetime").items()
    }
    for candidates in (named, unnamed):
        usable = {
            name: groups
            for name, groups in candidates.items()
            if groups is not None and kinship.leaves_classes_to_learn(groups, labels)
        }
        if usable:
            best = max(usable, key=lambda name: kinship.agreement(usable[name], labels))
            return best, usable[best]
    return None, None


def _classes_come_in_turn(labels: pd.Series, times: pd.Series) -> bool:
    in_order = labels[times.dropna().sort_values(kind="stable").index]
    return (in_order != in_order.shift()).sum() <= labels.nunique()


def _times(
    wanted: str | None,
    parsed: dict[str, NumberColumn],
    kinds: dict[str, Kind],
    schema: Schema,
    file: str,
) -> pd.Series | None:
    """By default, the fullest column of dates that says when a sample was taken."""
    names = [wanted] if wanted else []
    if wanted == AUTO:
        names = [
            name
            for name, kind in kinds.items()
            if kind == "date"
            and not re.search(r"birth|\bdob\b|\bborn\b", words_of(name))
        ]
    found = []
    for name in names:
        column = parsed[name]
        if kinds[name] == "number":
            times = column.values(notations_of({name: column})[name])
        else:
            times = read_dates(column.cells, schema.date_format, file)
        if (
            times.nunique() >= (MIN_DATES if wanted == AUTO else 2)
            and times.notna().mean() > 0.9
        ):
            found.append(times)
        elif wanted != AUTO:
            raise InputError(
                f"time_column {name!r} is the same or empty in too many rows."
            )
    return max(
        found, key=lambda t: (t.count(), t.is_monotonic_increasing), default=None
    )
