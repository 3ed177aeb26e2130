"""A labelled table to features, classes, and what its rows have in common."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casebook.cases.glass import chemistry, kinship, roles
from casebook.cases.glass.groups import groups_of
from casebook.cases.glass.identifiers import fittest_first
from casebook.cases.glass.labels import (
    check_classes,
    find_target,
    read_labels,
    refuse_a_quantity,
    whole,
)
from casebook.cases.glass.schema import MAX_ROWS, Schema
from casebook.errors import InputError, check_limit, listing
from casebook.read.columns import Kind, holds_pairs, kind_of, read_columns, split_pairs
from casebook.read.numbers import NumberColumn
from casebook.read.spellings import key, name_key
from casebook.read.table import Table, open_table

MAX_FEATURES = 1_000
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
    decimal_mark: str | None = None,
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

    wanted = [name for name in cells if name not in dropped or name == time_column]
    pairs = [name for name in wanted if name != group and holds_pairs(cells[name])]
    columns = _columns(cells[wanted], pairs, table.name)
    check_limit(len(columns), MAX_FEATURES, f"features in {table.name}")
    empty = [name for name, column in columns.items() if not column.counts]
    kinds = {n: _kind(columns[n], table) for n in columns if n not in (*empty, group)}
    kinds |= {group: _kind(columns[group], table)} if group in kept else {}

    judged = {n: columns[n] for n in kinds if n not in (*kept, time_column)}
    signs = roles.Signs.of(judged, kinds)
    for name in signs.by_heading:
        if kinds[name] == "number" and columns[name].codes:
            kinds[name] = "category"  # an id such as A17 among numbers is no slip
    readable = {name: kinds[name] for name in kinds if name not in signs.both}
    reading = read_columns(columns, readable, date_format, decimal_mark)
    values = reading.values.reindex(labels.index)
    usable = values.drop(columns=dropped, errors="ignore")
    identifiers, found = roles.identifiers_and_group(
        judged, kinds, signs, usable, labels
    )
    if group in columns and group not in kept:
        identifiers.append(group)

    features = usable.drop(columns=identifiers, errors="ignore")
    _check_features(features, identifiers, table.name)
    if label not in kept:
        refuse_a_quantity(features, labels, table.name)
    left_out = {"on request": dropped, "as identifiers": identifiers, "as empty": empty}
    notes += [f"Left out {why}: {listing(n)}." for why, n in left_out.items() if n]
    notes += [note for name in features for note in reading.notes.get(name, [])]

    if group == AUTO:
        group, groups = (found.name, found.groups) if found else (None, None)
    else:
        groups = groups_of(cells[group]) if group else None
    copies = kinship.copies(features, labels)
    units = kinship.joined(copies, copies if groups is None else groups)
    if labels.groupby(units).first().value_counts().max() < 2:
        raise InputError(
            f"Too few independent samples to test on: the rows of {table.name} are copies, or "
            f"share a group, down to {units.max() + 1}. For no groups, set group to none."
        )
    if time_column == AUTO:
        times = roles.clock_among(features.select_dtypes("datetime"), labels)
        if times is not None and kinship.classes_come_in_turn(times, labels):
            notes.append(
                f"Each class fills its own span of {times.name!r}, so later rows cannot be "
                "tested on earlier ones, and the folds are random."
            )
            times = None
    else:
        times = _named_clock(values, time_column)

    schema = Schema(
        columns=table.columns,
        has_header=bool(table.header),
        target=label,
        kinds={name: kinds[name] for name in features},
        notations={n: each for n, each in reading.notations.items() if n in features},
        identifiers=fittest_first([columns[name] for name in identifiers]),
        date_format=date_format,
        pairs=pairs,
    )
    is_glass = chemistry.is_glass(table.columns)
    return Samples(
        features=features,
        labels=labels,
        names=chemistry.class_names(features, labels, is_glass),
        schema=schema,
        identifiers=pd.DataFrame({name: columns[name].cells for name in identifiers}),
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
    name, word = next((n, cell) for n, cell in cells.iloc[-1].items() if cell != "")
    if key(str(word)).rstrip(":") in TOTALS and (cells[name] == word).sum() == 1:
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


def _columns(
    cells: pd.DataFrame, pairs: list[str], file: str
) -> dict[str, NumberColumn]:
    columns: dict[str, pd.Series] = {}
    for name, column in cells.items():
        columns |= split_pairs(column) if name in pairs else {name: column}
    return {name: NumberColumn(column, file) for name, column in columns.items()}


def _kind(column: NumberColumn, table: Table) -> Kind:
    is_declared = column.cells.name in table.source.categories
    return "category" if is_declared else kind_of(column)


def _check_features(features: pd.DataFrame, identifiers: list[str], file: str) -> None:
    if not (features.nunique(dropna=False) > 1).any():
        raise InputError(
            f"{file} has no column that varies, besides the class and identifiers. "
            f"Taken for identifiers: {listing(identifiers)}. To use one, name it in keep."
        )


def _named_clock(values: pd.DataFrame, name: str | None) -> pd.Series | None:
    if name is None:
        return None
    if name not in values.select_dtypes(["number", "datetime"]):
        raise InputError(f"time_column {name!r} must hold dates or numbers.")
    if not roles.can_be_clock(values[name], least=2):
        raise InputError(f"time_column {name!r} is the same or empty in too many rows.")
    return values[name]
