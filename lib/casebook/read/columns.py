"""What kind each column of a table is, and its cells as values of that kind."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from casebook.read.cells import BLANKS, is_gap, undefuse
from casebook.read.numbers import (
    DECIMAL_MARKS,
    FEW_LEVELS,
    Notation,
    NumberColumn,
    shared_mark,
)
from casebook.read.spellings import folded, key, match_known, usual_spellings
from casebook.read.times import LOOKS_LIKE_A_DATE, is_no_time, read_times

Kind = Literal["number", "date", "category", "text"]

MANY_LEVELS = 30
MOST = 0.9  # of a column's values, to settle its kind
_DATE_IN_DIGITS = (
    r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?|1\d{9}(\d{3})?|[34]\d{4}(\.\d+)?"
)
_DATE_HEADING = re.compile(r"\b(date|datetime|timestamp)\b")
_PAIR = re.compile(r"(\d+(?:[.,]\d+)?) ?/ ?(\d+(?:[.,]\d+)?)")


@dataclass(frozen=True)
class Reading:
    values: pd.DataFrame  # floats, times and text
    notations: dict[str, Notation]  # of the numbers and the dates
    notes: dict[str, list[str]]  # what was assumed, by column


def words_of(heading: str) -> str:
    """`patient id` for `PatientID` and `patient.id`."""
    return key(re.sub(r"(?<=[a-z])(?=[A-Z])|\.", " ", heading))


def kind_of(column: NumberColumn) -> Kind:
    texts = sorted(text for text in map(str, column.counts) if not is_no_time(text))
    some = pd.Series(texts[:: len(texts) // 1000 + 1], dtype=str)
    if some.str.fullmatch(LOOKS_LIKE_A_DATE).mean() >= MOST:
        return "date"
    # Digits alone are a date only if the heading says so too.
    is_named_so = _DATE_HEADING.search(words_of(str(column.cells.name)))
    if is_named_so and some.str.fullmatch(_DATE_IN_DIGITS).mean() >= MOST:
        return "date"
    if column.is_numeric:
        return "number"
    is_varied = len(texts) > min(MANY_LEVELS, len(column.cells) / 2)
    return "text" if is_varied and some.str.count(r"\S+").mean() >= 3 else "category"


def holds_pairs(cells: pd.Series) -> bool:
    """Whether a column holds two measurements in each cell, such as 120/80.

    In a reference such as 2024/17, one half alone tells the cells apart.
    """
    distinct = [cell for cell in cells.unique() if not is_gap(cell)]
    found = [_PAIR.fullmatch(cell) for cell in distinct if isinstance(cell, str)]
    pairs = [pair.groups() for pair in found if pair]
    if len(pairs) <= FEW_LEVELS or len(pairs) < MOST * len(distinct):
        return False
    return all(len(set(half)) < MOST * len(cells) for half in zip(*pairs))


def halves_of(name: str) -> list[str]:
    """The names of the two columns that a column of pairs becomes."""
    return [f"{name} (first)", f"{name} (second)"]


def split_pairs(
    columns: Mapping[str, pd.Series], pairs: Collection[str]
) -> dict[str, pd.Series]:
    """The columns, with each that `pairs` names replaced by its two halves.

    A cell that is not a pair, such as an empty one, stands in both halves.
    """
    split = {}
    for name, cells in columns.items():
        if name not in pairs:
            split[name] = cells
            continue
        parts = cells.map(str).str.extract(f"^{_PAIR.pattern}$").astype(object)
        for position, half in enumerate(halves_of(name)):
            split[half] = parts[position].fillna(cells).rename(half)
    return split


def read_columns(
    columns: Mapping[str, NumberColumn],
    kinds: Mapping[str, Kind],
    date_format: str | None = None,
    decimal_mark: str | None = None,
    earlier: Mapping[str, Notation] | None = None,
    known: pd.DataFrame | None = None,
) -> Reading:
    """Read each column that `kinds` names.

    For new samples, `earlier` and `known` are the notations and values of the training table.
    """
    earlier = earlier or {}
    numbers = {name: columns[name] for name in kinds if kinds[name] == "number"}
    mark = DECIMAL_MARKS.get(decimal_mark or "") or shared_mark(numbers, earlier)

    values, notations, notes = {}, {}, {}
    for name, kind in kinds.items():
        column = columns[name]
        if kind == "number":
            notations[name] = column.notation(mark, earlier.get(name))
            values[name] = column.values(notations[name])
            notes[name] = column.notes
        elif kind == "date":
            usual_order = earlier.get(name, Notation()).order
            times, order = read_times(
                column.cells, "UTC", date_format, column.file, usual_order
            )
            values[name] = times.dt.tz_localize(None)
            notations[name] = Notation(order=order)
        elif kind == "text":
            values[name] = _as_words(column.cells)
        elif known is not None:
            values[name] = as_known_levels(column.cells, known[name].dropna().unique())
        else:
            values[name], notes[name] = _as_levels(column.cells)
    return Reading(pd.DataFrame(values), notations, notes)


def as_known_levels(cells: pd.Series, known: Iterable[str]) -> pd.Series:
    """Each cell under the spelling that the training table gave it, if it had it."""
    words = _as_words(cells)
    spellings = match_known(words.dropna().unique(), known, _same_value)
    return words.map(spellings).astype(object)


def _same_value(text: str) -> str:
    """Equal for what another program makes of a value: `7.0` of `007`, or `1` of `True`."""
    if number := re.fullmatch(r"0*(\d+)([.,]0+)?", text):
        return number[1]
    return {"true": "1", "false": "0"}.get(text.lower()) or folded(undefuse(text))


def _as_words(cells: pd.Series) -> pd.Series:
    texts = cells.map(str).astype(object)
    return texts.mask(texts.isin(BLANKS))


def _as_levels(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """Each cell under its commonest spelling; and a note, if that merged any."""
    words = _as_words(cells)
    spellings = usual_spellings(words.value_counts())
    notes = []
    if len(set(spellings.values())) < len(spellings):
        notes.append(
            f"In {cells.name!r}, values that differ in case or spacing are one."
        )
    return words.map(spellings).astype(object), notes
