"""Columns to numbers. A typed number is taken as it is, and text by its whole column."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from casebook.errors import InputError, listing
from casebook.read.cells import Cell, is_gap
from casebook.read.numerals import CURRENCIES, Numeral, numeral_in

DECIMAL_MARKS = {"point": ".", "comma": ","}
FEW_LEVELS = 15  # a column with no more values than this is as useful as a category
LARGEST = 1e30


@dataclass(frozen=True)
class Notation:
    """How a column is written. A saved model keeps it, to read later files by."""

    mark: str = ""  # the decimal mark, where any cell showed it
    unit: str = ""
    words: Sequence[str] = ()  # such as "pending", which count as missing
    percent: float = 0.01  # what 1% is worth
    order: str = ""  # of day, month and year, in a column of dates


class NumberColumn:
    """A column of cells, indexed by line, that may hold numbers."""

    def __init__(self, cells: pd.Series, file: str) -> None:
        self.cells = cells
        self.file = file
        self.counts: dict[Cell, int] = {
            cell: count
            for cell, count in cells.value_counts(sort=False).items()
            if not is_gap(cell)
        }
        self.numerals: dict[str, Numeral] = {}
        self.words: list[str] = []  # such as "pending", or a spreadsheet's error
        self.codes: list[str] = []  # text with a digit that is no number, such as "A/5"
        for text in self.counts:
            if not isinstance(text, str):
                continue
            if numeral := numeral_in(text):
                self.numerals[text] = numeral
            elif re.search(r"\d", text) and not re.fullmatch("#.*!", text):
                self.codes.append(text)
            else:
                self.words.append(text)
        self.units = sorted({each.unit for each in self.numerals.values()} - {""})

    @cached_property
    def mark(self) -> str:
        """The decimal mark, where some cells leave no doubt and none disagrees."""
        marks = {each.marks for each in self.numerals.values()} - {".,"}
        if not marks and {"$", "£"} & set(self.units):
            return "."
        return marks.pop() if len(marks) == 1 else ""

    @property
    def is_numeric(self) -> bool:
        """True for a measurement with a few words in it. False for levels and for codes."""
        others = len(self.words) + len(self.codes)
        mixes_units = len(self._by_unit()) > 1
        if len(self.counts) <= FEW_LEVELS:
            has_bounds = any(each.is_bound for each in self.numerals.values())
            return not (others or has_bounds or mixes_units)
        codes = self.codes + (self._suffixed() if mixes_units else [])
        share = self._rows(codes) / sum(self.counts.values())
        are_codes = len(codes) >= 5 and share >= 0.05
        return others < len(self.counts) / 2 and not are_codes

    def notation(self, shared_mark: str, earlier: Notation | None = None) -> Notation:
        """`earlier` is how the column was written when a model learned from it."""
        if self.codes:
            raise self._at(min(self.codes), "is not a number")
        if len(by_unit := self._by_unit()) > 1:
            rarest = min(
                by_unit.values(), key=lambda texts: (self._rows(texts), min(texts))
            )
            raise self._at(
                min(rarest),
                f"is not a number like the rest. The column mixes the units "
                f"{listing(sorted(by_unit))}: convert them to one, or name it in drop",
            )
        unit = "".join(self.units)
        if earlier is None:
            return Notation(self.mark or shared_mark, unit, tuple(sorted(self.words)))

        if unit and earlier.unit and unit != earlier.unit:
            raise InputError(
                f"{self.file}: column {self.cells.name!r} is in {unit!r}, and the model "
                f"learned it in {earlier.unit!r}. Convert it."
            )
        new_words = sorted(set(self.words) - set(earlier.words))
        if new_words and len(self.words) == len(self.counts):
            raise self._at(new_words[0], "is not a number")
        return replace(
            earlier, mark=self.mark or shared_mark or earlier.mark, unit=unit
        )

    def values(self, notation: Notation) -> pd.Series:
        """A bound counts as its limit, and a word as missing."""
        if not notation.mark:
            self._refuse_doubtful_marks()
        values: dict[Cell, float] = {
            cell: cell for cell in self.counts if not isinstance(cell, str)
        }
        for text, numeral in self.numerals.items():
            values[text] = numeral.value(notation.mark, notation.percent)
        for cell, value in values.items():
            if not abs(value) < LARGEST:
                raise self._at(cell, "is too large")
        return self.cells.map(values.get).astype(np.float64)

    @property
    def notes(self) -> list[str]:
        """What was assumed, for the report."""
        notes = []
        if bounds := [text for text, each in self.numerals.items() if each.is_bound]:
            notes.append(
                f"In {self.cells.name!r}, a bound such as {min(bounds)} counts as its "
                f"limit ({self._rows(bounds):,} in all)."
            )
        if self.words:
            notes.append(
                f"In {self.cells.name!r}, words count as missing: "
                f"{listing(sorted(self.words), 4)} ({self._rows(self.words):,} in all)."
            )
        return notes

    def _rows(self, texts: list[str]) -> int:
        return sum(self.counts[text] for text in texts)

    def _by_unit(self) -> dict[str, list[str]]:
        """The cells of each unit. More than one entry means that the column mixes units.

        A number with no unit gets an entry of its own beside 17% or 1.2k, since its scale is
        then in doubt. It gets none beside prices or times, or if it is 0.
        """
        if not self.units:
            return {}
        is_bare_clear = self.units[0] in CURRENCIES or ":" in self.units[0]
        by_unit = defaultdict(list)
        for text, numeral in self.numerals.items():
            if numeral.unit or not (is_bare_clear or numeral.value(".") == 0):
                by_unit[numeral.unit or "no unit"].append(text)
        return by_unit

    def _suffixed(self) -> list[str]:
        """Cells such as 12B, whose letters may be part of a code instead of a unit."""
        return [text for text in self.numerals if re.fullmatch(r"\d+[^\W\d]\w*", text)]

    def _refuse_doubtful_marks(self) -> None:
        """Stop at 1,234, and at 1.234 in a column that also has a whole number such as 689.

        Where every cell is like 1.234, a wrong reading would only rescale the column.
        """
        has_whole = any(each.is_whole for each in self.numerals.values())
        doubtful = [
            text
            for text, each in self.numerals.items()
            if len(each.marks) > 1
            and ("," in each.digits or ("." in each.digits and has_whole))
        ]
        if doubtful:
            raise self._at(
                min(doubtful),
                "may be a decimal or thousands. Set decimal_mark to point or comma",
            )

    def _at(self, cell: Cell, problem: str) -> InputError:
        line = self.cells.index[self.cells == cell][0]
        return InputError(
            f"{self.file}, line {line}: {str(cell)[:60]!r} in column "
            f"{self.cells.name!r} {problem}."
        )


def shared_mark(
    columns: Mapping[str, NumberColumn], earlier: Mapping[str, Notation]
) -> str:
    """The decimal mark that a table's columns show, for those that leave theirs open.

    A column of few values does not count, since its "1,2" may be a list of choices. In a file
    of new samples, only columns whose mark has changed since training count.
    """
    marks = set()
    for name, column in columns.items():
        if name in earlier:
            has_a_say = column.mark != earlier[name].mark
        else:
            has_a_say = len(column.counts) > FEW_LEVELS
        holds_times = any(":" in unit for unit in column.units)
        if has_a_say and column.mark and not holds_times:
            marks.add(column.mark)
    return marks.pop() if len(marks) == 1 else ""


def read_counts(texts: list[str], is_typed: bool, has_plain: bool) -> dict[str, float]:
    """The texts that are whole numbers from 0, with their values; and NaN for an empty one.

    A count has no fraction, so the point in 1.401 marks thousands. The text 12.000 is twelve
    only if every text ends in 000 and the column has no count in plain digits (`has_plain`).
    Where the file typed the numbers (`is_typed`), a point is always a decimal point.
    """
    column = NumberColumn(pd.Series(texts, dtype=object), "")
    counts = dict.fromkeys(filter(is_gap, texts), np.nan)
    has_thousands = has_plain or not all(
        text.endswith("000") for text in column.numerals
    )
    for text, numeral in column.numerals.items():
        readings = [numeral.value(mark) for mark in column.mark or ".,"]
        value = max(readings) if has_thousands else min(readings)
        if is_typed:
            value = numeral.value(".")
        if value >= 0 and value % 1 == 0 and not (numeral.unit or numeral.is_bound):
            counts[text] = value
    return counts


def read_numbers(cells: pd.DataFrame, file: str, usual_mark: str = "") -> pd.DataFrame:
    """Every column as floats. `cells` is indexed by line."""
    columns = {name: NumberColumn(cells[name], file) for name in cells}
    mark = shared_mark(columns, dict.fromkeys(columns, Notation(usual_mark)))
    values = {
        name: column.values(column.notation(mark or usual_mark))
        for name, column in columns.items()
    }
    return pd.DataFrame(values, cells.index)
