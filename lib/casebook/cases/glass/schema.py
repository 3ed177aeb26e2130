"""How a table's columns were read, so that a file of new samples is read in the same way."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from casebook.cases.glass.identifiers import IDENTIFIER, is_private
from casebook.errors import InputError, listing
from casebook.read.cells import is_gap, undefuse
from casebook.read.columns import (
    Kind,
    as_known_levels,
    halves_of,
    read_columns,
    split_pairs,
    words_of,
)
from casebook.read.numbers import Notation, NumberColumn
from casebook.read.numerals import PERCENT
from casebook.read.spellings import key
from casebook.read.table import Table, open_table

MAX_ROWS = 200_000
TOTALS = ("total", "totals", "grand total", "sum", "toplam", "summe")


@dataclass(frozen=True)
class Schema:
    columns: list[str]  # all of the file's
    has_header: bool
    target: str
    kinds: dict[str, Kind]  # of the features
    notations: dict[str, Notation]  # of those that are numbers or dates
    identifiers: list[str]  # the fittest to name a sample comes first
    date_format: str | None
    pairs: list[str]  # columns such as 120/80, which became two

    @property
    def texts(self) -> list[str]:
        """The features that are free text."""
        return [name for name, kind in self.kinds.items() if kind == "text"]

    @property
    def sources(self) -> list[str]:
        """The file's columns that the features come from."""
        whole = {half: name for name in self.pairs for half in halves_of(name)}
        return list(dict.fromkeys(whole.get(name, name) for name in self.kinds))


@dataclass(frozen=True)
class NewSamples:
    features: pd.DataFrame  # indexed by row number, from 1
    ids: pd.Series  # the file's own; without any, the row number
    labels: pd.Series  # NaN where the file gives no class
    notes: list[str]


def read_cells(table: Table) -> tuple[pd.DataFrame, list[str]]:
    """The rows that are samples, and notes on any that are not."""
    cells, notes = table.frame(MAX_ROWS), list(table.notes)
    if table.titles:
        notes.append(f"Lines above the table, read as a title: {table.titles}.")
    name, word = next((n, cell) for n, cell in cells.iloc[-1].items() if cell != "")
    is_lone = len(cells) > 2 and (cells[name] == word).sum() == 1
    if is_lone and key(str(word)).rstrip(":") in TOTALS:
        notes.append(f"Line {cells.index[-1]} was left out as a row of totals.")
        cells = cells.iloc[:-1]
    return cells, notes


def read_new_samples(
    source: str,
    schema: Schema,
    known: pd.DataFrame,
    classes: list[str],
    date_format: str | None = None,
    decimal_mark: str | None = None,
) -> NewSamples:
    """New samples, matched by column name to the `known` features."""
    table = open_table(source, schema.sources)
    positions = _positions(table, schema)
    written, notes = read_cells(table)
    cells = {name: written.iloc[:, at].rename(name) for name, at in positions.items()}
    cells = split_pairs(cells, schema.pairs)

    columns = {name: NumberColumn(cells[name], table.name) for name in schema.kinds}
    date_format = date_format or schema.date_format
    reading = read_columns(
        columns, schema.kinds, date_format, decimal_mark, schema.notations, known
    )
    for name, earlier in schema.notations.items():
        if (earlier.unit == PERCENT) != (reading.notations[name].unit == PERCENT):
            _refuse_another_scale(
                known[name], reading.values[name], earlier, table.name
            )

    rows = pd.RangeIndex(1, len(written) + 1)
    own = [cells[name] for name in schema.identifiers if name in cells]
    own += [
        column
        for name, column in written.items()
        if IDENTIFIER.fullmatch(words_of(name)) and name not in schema.sources
    ]
    own = [column for column in own if not is_private(column.name)]
    ids = own[0].set_axis(rows) if own else rows.to_series()
    labels = pd.Series(np.nan, rows, object)
    if schema.target in cells:
        column = cells[schema.target]
        labels = as_known_levels(column, classes).set_axis(rows)
        labels = labels.where(labels.isin(classes) | ~column.map(is_gap).to_numpy())
    return NewSamples(
        features=reading.values.set_axis(rows),
        ids=ids.map(str).map(undefuse),
        labels=labels,
        notes=[*notes, *(note for own in reading.notes.values() for note in own)],
    )


def _refuse_another_scale(
    known: pd.Series, new: pd.Series, earlier: Notation, file: str
) -> None:
    """Where only one file has per cent signs, the other's 17 may be 17% or 1,700%."""
    with_sign, bare = (known, new) if earlier.unit == PERCENT else (new, known)
    reads_fractions = earlier.percent < 1  # a model of format 1 reads 17% as 17
    if reads_fractions and bare.abs().max() > 2 * max(1, with_sign.abs().max()):
        raise InputError(
            f"Column {new.name!r} has per cent signs in only one of {file} and the "
            "training table. Write both as 17%, or the one without as 0.17."
        )


def _positions(table: Table, schema: Schema) -> dict[str, int]:
    """Where the new file has each feature, and any of the identifiers and the class."""
    features = schema.sources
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
