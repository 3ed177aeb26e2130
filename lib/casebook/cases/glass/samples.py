"""A labelled table to features, classes, and what its rows have in common."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casebook.cases.glass import chemistry, kinship, roles
from casebook.cases.glass.features import Choices, read_features
from casebook.cases.glass.groups import groups_of
from casebook.cases.glass.identifiers import fittest_first
from casebook.cases.glass.labels import (
    check_classes,
    find_target,
    read_labels,
    refuse_a_quantity,
    whole,
)
from casebook.cases.glass.schema import Schema, read_cells
from casebook.errors import InputError, listing
from casebook.read.spellings import key, name_key
from casebook.read.table import Table, open_table

AUTO, OFF = "auto", {"", "none", "off", "false", "no"}
MANY_COPIES = 0.02  # as a share of the rows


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
    def classes(self) -> list[str]:
        """The classes' names, in a natural order."""
        return list(self.names.values())

    @property
    def are_tied(self) -> bool:
        """Whether plain random folds could flatter a model, by groups, dates or many copies."""
        has_many_copies = self.copied > MANY_COPIES * len(self.labels)
        return bool(self.group or self.clock or has_many_copies)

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
    cells, notes = read_cells(table)
    rows_read = len(cells)
    group = _setting(table, group, "group")
    time_column = _setting(table, time_column, "time_column")
    choices = Choices(
        dropped=[table.column(name, "drop") for name in drop],
        kept=[table.column(name, "keep") for name in keep],
        group=None if group == AUTO else group,
        time_column=None if time_column == AUTO else time_column,
        date_format=date_format,
        decimal_mark=decimal_mark,
    )
    label = _target(table, cells, target, choices)
    labels = _labels(cells[label], table.name, notes)
    cells = cells.loc[labels.index].drop(columns=label)

    read = read_features(cells, labels, table, choices)
    features = read.values
    notes += read.notes
    if label not in choices.kept:
        refuse_a_quantity(features, labels, table.name)

    copies = kinship.copies(features, labels)
    if choices.group:
        groups = groups_of(cells[choices.group])
    elif group == AUTO and read.group:
        group, groups = read.group.name, read.group.groups
    else:
        group, groups = None, copies
    units = kinship.joined(copies, groups)
    if labels.groupby(units).first().value_counts().max() < 2:
        raise InputError(
            f"Too few independent samples to test on: the rows of {table.name} are copies, or "
            f"share a group, down to {units.max() + 1}. For no groups, set group to none."
        )

    times = None
    if choices.time_column:
        times = _named_clock(read.named_times, choices.time_column)
    elif time_column == AUTO:
        times = _found_clock(features, labels, notes)

    schema = Schema(
        columns=table.columns,
        has_header=bool(table.header),
        target=label,
        kinds=read.kinds,
        notations=read.notations,
        identifiers=fittest_first(read.identifiers),
        date_format=date_format,
        pairs=read.pairs,
    )
    is_glass = chemistry.is_glass(table.columns)
    return Samples(
        features=features,
        labels=labels,
        names=chemistry.class_names(features, labels, is_glass),
        schema=schema,
        identifiers=pd.DataFrame(
            {each.cells.name: each.cells for each in read.identifiers}
        ),
        units=units,
        copied=len(copies) - len(np.unique(copies)),
        group=group,
        times=times,
        is_glass=is_glass,
        rows_read=rows_read,
        notes=notes,
    )


def positive_class(
    samples: Samples,
    positive: str | None,
    recall: float | None = None,
    miss_cost: float | None = None,
) -> str | None:
    """Of two classes, the name of the one to find: that given, or else the rarer."""
    if recall and miss_cost:
        raise InputError("recall and miss_cost both set the threshold. Give only one.")
    if len(samples.names) != 2:
        if positive or recall or miss_cost:
            raise InputError(
                "positive, recall and miss_cost need two classes, "
                f"and there are {len(samples.names)}."
            )
        return None
    if positive is None:
        first, second = np.bincount(samples.codes)
        return samples.classes[int(second <= first)]
    for spelled, name in samples.names.items():
        if name_key(whole(positive)) in (name_key(whole(spelled)), name_key(name)):
            return name
    raise InputError(f"positive {positive!r} is not one of {listing(samples.names)}.")


def _setting(table: Table, given: str | None, parameter: str) -> str | None:
    if given is None or (key(given) in OFF and table.find(given) is None):
        return None
    return AUTO if given == AUTO else table.column(given, parameter)


def _labels(column: pd.Series, file: str, notes: list[str]) -> pd.Series:
    labels, merged = read_labels(column)
    if merged:
        notes.append(f"Read as other spellings of a commoner class: {listing(merged)}.")
    if unlabelled := int(labels.isna().sum()):
        notes.append(f"Rows left out for having no class: {unlabelled:,}.")
    check_classes(labels.dropna(), file)
    return labels.dropna()


def _target(
    table: Table, cells: pd.DataFrame, given: str | None, choices: Choices
) -> str:
    validated_by = (choices.group, choices.time_column)
    taken = (*choices.dropped, *choices.kept, *validated_by)
    if given:
        label = table.column(given, "target")
    else:
        others = [name for name in cells if name not in taken]
        label = find_target(cells[others or list(cells)], bool(table.header))
    if label in validated_by:
        raise InputError(f"{label!r} is the class, so it cannot be validated by.")
    return label


def _named_clock(times: pd.Series | None, name: str) -> pd.Series:
    if times is None or not roles.can_be_clock(times, least=2):
        raise InputError(f"time_column {name!r} is the same or empty in too many rows.")
    return times


def _found_clock(
    features: pd.DataFrame, labels: pd.Series, notes: list[str]
) -> pd.Series | None:
    times = roles.clock_among(features.select_dtypes("datetime"), labels)
    if times is not None and kinship.classes_come_in_turn(times, labels):
        notes.append(
            f"Each class fills its own span of {times.name!r}, so later rows cannot be "
            "tested on earlier ones, and the folds are random."
        )
        return None
    return times
