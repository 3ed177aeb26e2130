"""The columns of a labelled table: read by kind, then used or set aside."""

from dataclasses import dataclass

import pandas as pd

from casebook.cases.glass import roles
from casebook.cases.glass.groups import Grouping
from casebook.errors import InputError, check_limit, listing
from casebook.read.columns import Kind, holds_pairs, kind_of, read_columns, split_pairs
from casebook.read.numbers import Notation, NumberColumn
from casebook.read.table import Table

MAX_FEATURES = 1_000


@dataclass(frozen=True)
class Choices:
    """What the user has settled, with each column by its name in the table."""

    dropped: list[str]
    kept: list[str]
    group: str | None
    time_column: str | None
    date_format: str | None
    decimal_mark: str | None


@dataclass(frozen=True)
class Features:
    values: pd.DataFrame
    kinds: dict[str, Kind]
    notations: dict[str, Notation]
    pairs: list[str]  # columns such as 120/80, which became two
    identifiers: list[NumberColumn]
    group: Grouping | None  # as measured
    named_times: pd.Series | None  # of the user's time_column, even if it is dropped
    notes: list[str]


def read_features(
    cells: pd.DataFrame, labels: pd.Series, table: Table, choices: Choices
) -> Features:
    """`cells` has every column but the class."""
    left_whole = (*choices.dropped, choices.group)
    pairs = [n for n in cells if n not in left_whole and holds_pairs(cells[n])]
    columns = {
        name: NumberColumn(column, table.name)
        for name, column in split_pairs(dict(cells), pairs).items()
    }
    empty = [name for name, column in columns.items() if not column.counts]
    kinds = {n: _kind(column, table) for n, column in columns.items() if n not in empty}

    if choices.time_column in kinds and kinds[choices.time_column] != "number":
        kinds[choices.time_column] = "date"

    settled = (*choices.kept, choices.group, choices.time_column)
    judged = {name: columns[name] for name in kinds if name not in settled}
    signs = roles.Signs.of(judged, kinds)
    for name in signs.by_heading:
        if kinds[name] == "number" and columns[name].codes:
            kinds[name] = "category"  # among ids, A17 is a value and not a typing error

    # A column that we know we shall not use is not read, so it cannot stop the run.
    named_group = {choices.group} - set(choices.kept)
    unused = {*choices.dropped, *(signs.by_heading & signs.by_values), *named_group}
    wanted = {n: kinds[n] for n in kinds if n not in unused or n == choices.time_column}
    check_limit(len(wanted), MAX_FEATURES, f"features in {table.name}")
    reading = read_columns(columns, wanted, choices.date_format, choices.decimal_mark)
    values = reading.values.reindex(labels.index)
    usable = values[[name for name in values if name not in unused]]

    identifiers, group = roles.identifiers_and_group(
        judged, kinds, signs, usable, labels
    )
    identifiers += [name for name in columns if name in named_group]
    used = usable.drop(columns=identifiers, errors="ignore")
    _check(used, identifiers, table.name)

    left_out = {
        "on request": choices.dropped,
        "as identifiers": [n for n in identifiers if n not in choices.dropped],
        "as empty": [n for n in empty if n not in choices.dropped],
    }
    notes = [f"Left out {why}: {listing(n)}." for why, n in left_out.items() if n]
    return Features(
        values=used,
        kinds={name: kinds[name] for name in used},
        notations={n: each for n, each in reading.notations.items() if n in used},
        pairs=pairs,
        identifiers=[columns[name] for name in identifiers],
        group=group,
        named_times=values.get(choices.time_column),
        notes=notes + [note for name in used for note in reading.notes.get(name, [])],
    )


def _kind(column: NumberColumn, table: Table) -> Kind:
    is_declared = column.cells.name in table.source.categories
    return "category" if is_declared else kind_of(column)


def _check(features: pd.DataFrame, identifiers: list[str], file: str) -> None:
    if not (features.nunique(dropna=False) > 1).any():
        raise InputError(
            f"{file} has no column that varies, besides the class and identifiers. "
            f"Taken for identifiers: {listing(identifiers)}. To use one, name it in keep."
        )
