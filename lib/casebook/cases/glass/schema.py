"""How a table's columns were read, so that a file of new samples is read in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casebook.cases.glass.columns import IDENTIFIER, Kind, words_of
from casebook.cases.glass.labels import whole
from casebook.errors import InputError, listing
from casebook.read.cells import BLANKS, is_gap, name_key, undefuse
from casebook.read.numbers import Notation, NumberColumn, notations_of
from casebook.read.table import Table, open_table
from casebook.read.times import read_times

MAX_ROWS = 200_000


@dataclass(frozen=True)
class Schema:
    columns: list[str]  # all of the file's
    has_header: bool
    target: str
    kinds: dict[str, Kind]  # of the features
    notations: dict[str, Notation]  # of those that are numbers
    identifiers: list[str]  # the fittest to name a sample comes first
    date_format: str | None


@dataclass(frozen=True)
class NewSamples:
    features: pd.DataFrame  # indexed by row number, from 1
    ids: pd.Series  # the file's own; without any, the row number
    labels: pd.Series  # NaN where the file gives no class
    notes: list[str]


def read_dates(cells: pd.Series, date_format: str | None, file: str) -> pd.Series:
    return read_times(cells, "UTC", date_format, file).dt.tz_localize(None)


def as_words(cells: pd.Series, spellings: Mapping[str, str]) -> pd.Series:
    words = {
        text: spellings.get(text, text) for text in cells.unique() if text not in BLANKS
    }
    return cells.map(words).astype(object)


def read_new_samples(
    source: str, schema: Schema, known: pd.DataFrame, classes: list[str]
) -> NewSamples:
    """New samples, matched by column name to the `known` features."""
    table = open_table(source, list(schema.kinds))
    positions = _positions(table, schema)
    written = table.frame(MAX_ROWS)
    cells = {name: written.iloc[:, at].rename(name) for name, at in positions.items()}

    numbers = {name: NumberColumn(cells[name], table.name) for name in schema.notations}
    notations = notations_of(numbers, schema.notations)
    features = {}
    for name, kind in schema.kinds.items():
        if kind == "number":
            features[name] = numbers[name].values(notations[name])
        elif kind == "date":
            features[name] = read_dates(cells[name], schema.date_format, table.name)
        else:
            seen = known[name].dropna().unique() if kind == "category" else []
            features[name] = as_words(cells[name], _respelled(cells[name], list(seen)))

    rows = pd.RangeIndex(1, len(written) + 1)
    own = [cells[name] for name in schema.identifiers if name in cells]
    own += [
        column
        for name, column in written.items()
        if IDENTIFIER.fullmatch(words_of(name)) and name not in features
    ]
    labels = pd.Series(np.nan, rows, object)
    if schema.target in cells:
        column = cells[schema.target]
        labels = as_words(column, _respelled(column, classes)).set_axis(rows)
        labels = labels.where(labels.isin(classes) | ~column.map(is_gap).to_numpy())
    return NewSamples(
        features=pd.DataFrame(features).set_axis(rows),
        ids=own[0].map(undefuse).set_axis(rows)
        if own
        else rows.to_series().astype(str),
        labels=labels,
        notes=[
            *table.notes,
            *filter(None, (column.note for column in numbers.values())),
        ],
    )


def _same(text: str) -> str:
    """Equal for what another program would write for the same value: `7.0`, or `1` for `True`."""
    return {"true": "1", "false": "0"}.get(text.lower()) or name_key(whole(text))


def _respelled(cells: pd.Series, known: list[str]) -> dict[str, str]:
    usual = {_same(text): text for text in known} | {text: text for text in known}
    return {
        text: usual.get(text) or usual.get(_same(undefuse(text)), text)
        for text in cells.unique()
    }


def _positions(table: Table, schema: Schema) -> dict[str, int]:
    """Where the new file has each feature, and any of the identifiers and the class."""
    features = list(schema.kinds)
    if table.header:
        named = [*features, *schema.identifiers, schema.target]
        found = {
            name: at
            for name in named
            if (at := table.find(name, by_number=False)) is not None
        }
        if absent := [name for name in features if name not in found]:
            raise InputError(
                f"{table.name} lacks {listing(absent)}. It has {listing(table.columns)}."
            )
        return found
    layouts = [features]
    if not schema.has_header:
        layouts += [schema.columns, [n for n in schema.columns if n != schema.target]]
    for layout in layouts:
        if len(layout) == len(table.columns):
            return {name: at for at, name in enumerate(layout)}
    raise InputError(
        f"{table.name} has no header. Give it one with {listing(features)}."
    )
