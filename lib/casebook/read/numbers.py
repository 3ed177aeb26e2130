"""Columns of text to numbers, with the decimal mark settled by the whole table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from casebook.errors import InputError, listing
from casebook.read.cells import is_gap

# Roughly a number, a date or a time, in any usual spelling: what a heading is not.
FIGURE = re.compile(
    r"[-+−(]?[$€£]?\s?[.,]?\d[\d\s.,:'’/+-]*([eE][-+]?\d+)?\s?[%$€£)]?"
    r"|.*\d.*\d:\d\d.{0,25}|\d?\d:\d\d\s?[AaPp][Mm]"
)
_ORNAMENTS = re.compile(r"\s*[$€£₺]\s*|\s*%$|(?<=\d)[\s'’](?=\d{3}(?!\d))")
_PARTS = re.compile(
    r"(?P<bound>[<>≤≥]=?)?\s*(?P<digits>[-+]?[\d.,]+(?:[eE][-+]?\d+)?)"
    r"\s*(?P<unit>(?:[^\W\d]|°)[\w°/^.]{0,11})?"
)
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, grouping in (".,", ",.")
}
# What a laboratory writes where it found too little to measure.
_UNMEASURED = re.compile(
    r"(?i)n\.?[dq]\.?|b\.?d\.?l?\.?|<? ?(lo[dq]|dl)|tr(ace)?|not detected"
)
FEW_LEVELS = 15


class Written(NamedTuple):
    """A number as it stands in a cell."""

    digits: str
    marks: str  # the decimal marks with which it can be read: 1,234 has both
    unit: str
    is_bound: bool


@dataclass(frozen=True)
class Notation:
    """How a column writes its numbers. A later file falls back on it."""

    mark: str = ""
    unit: str = ""


def _written(text: str) -> Written | None:
    bare = _ORNAMENTS.sub("", text.replace("−", "-"))
    bare = f"-{bare[1:-1]}" if bare.startswith("(") and bare.endswith(")") else bare
    if not (parts := _PARTS.fullmatch(bare)):
        return None
    digits = parts["digits"]
    marks = "".join(
        m for m, spelling in _SPELLINGS.items() if spelling.fullmatch(digits)
    )
    unit = (parts["unit"] or "").lower()
    return Written(digits, marks, unit, bool(parts["bound"])) if marks else None


class NumberColumn:
    """A column of text, indexed by line, that may hold numbers."""

    def __init__(self, cells: pd.Series, file: str) -> None:
        self.cells, self.file = cells, file
        counts = cells.value_counts(sort=False)
        self.counts = {text: n for text, n in counts.items() if not is_gap(text)}
        self.numbers = {t: found for t in self.counts if (found := _written(t))}
        self.unmeasured = [
            t for t in self.counts if t not in self.numbers and _UNMEASURED.fullmatch(t)
        ]
        units = {text: number.unit for text, number in self.numbers.items()}
        # One cell with a suffix is a slip of the finger; most cells with it, a unit.
        with_unit = sum(self.counts[text] for text, unit in units.items() if unit)
        if with_unit < 0.5 * sum(self.counts.values()):
            self.numbers = {t: n for t, n in self.numbers.items() if not n.unit}
        self.units = sorted({number.unit for number in self.numbers.values()} - {""})
        known = {*self.numbers, *self.unmeasured}
        self.odd = [text for text in self.counts if text not in known]

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell leaves no doubt about."""
        return {n.marks for n in self.numbers.values() if len(n.marks) == 1}

    @property
    def is_text(self) -> bool:
        """Words, codes such as 12B, or levels such as 3+; not a stray word among numbers."""
        exact = [n for n in self.numbers.values() if not n.is_bound]
        if len(exact) < 3 and (len(exact) < len(self.counts)):
            return True
        if len(self.units) > 1:
            return not any(re.search(r"\d[ .,]", text) for text in self.numbers)
        if not self.odd:
            return False
        odd = [self.counts[text] for text in self.odd]
        share = sum(odd) / sum(self.counts.values())
        are_codes = share >= 0.05 and len(odd) >= 5
        are_levels = len(self.counts) <= FEW_LEVELS and max(odd) >= 3
        return share >= 0.5 or are_codes or are_levels

    def notation(self, table_marks: set[str], earlier: Notation) -> Notation:
        in_dollars = any("$" in text or "£" in text for text in self.numbers)
        evidence = self.marks or ({"."} if in_dollars else table_marks)
        mark = next(iter(evidence)) if len(evidence) == 1 else earlier.mark
        units = sorted({*self.units, earlier.unit} - {""})
        if len(units) > 1:
            raise InputError(
                f"{self.file}: column {self.cells.name!r} mixes the units "
                f"{listing(units)}. Convert them to one."
            )
        return Notation(mark, "".join(units))

    def values(self, notation: Notation) -> pd.Series:
        """A bound counts as its limit, and what was not measured as missing."""
        if self.odd:
            raise self._at(self.odd[0], "is not a number")
        # 1.234 beside 689 may be 1234; beside nothing but its like, only the scale is at stake.
        has_whole = any(
            n.digits.lstrip("+-").isdecimal() for n in self.numbers.values()
        )
        values = {}
        for text, (digits, marks, _, _) in self.numbers.items():
            mark = marks if len(marks) == 1 else notation.mark
            if not mark and ("," in digits or ("." in digits and has_whole)):
                raise self._at(
                    text,
                    "may be a decimal or thousands. Save the file without thousands "
                    "separators, and with a decimal point in every number",
                )
            plain = digits.replace("." if mark == "," else ",", "").replace(",", ".")
            values[text] = float(plain)
            if not abs(values[text]) < 1e30:
                raise self._at(text, "is too large")
        return self.cells.map(values).astype(np.float64)

    @property
    def note(self) -> str | None:
        """What was assumed, for the report."""
        bounds = sum(self.counts[t] for t, n in self.numbers.items() if n.is_bound)
        assumed = {
            "a bound such as <0.1 counts as its limit": bounds,
            "a word such as ND counts as missing": sum(
                self.counts[text] for text in self.unmeasured
            ),
        }
        told = [
            f"{what} ({cells:,} in all)" for what, cells in assumed.items() if cells
        ]
        return f"In {self.cells.name!r}, {', and '.join(told)}." if told else None

    def _at(self, text: str, problem: str) -> InputError:
        line = self.cells.index[self.cells == text][0]
        where = f"{self.file}, line {line}"
        return InputError(
            f"{where}: {text[:60]!r} in column {self.cells.name!r} {problem}."
        )


def notations_of(
    columns: Mapping[str, NumberColumn], earlier: Mapping[str, Notation] | None = None
) -> dict[str, Notation]:
    marks = {mark for column in columns.values() for mark in column.marks}
    return {
        name: column.notation(marks, (earlier or {}).get(name, Notation()))
        for name, column in columns.items()
    }


def read_numbers(
    cells: pd.DataFrame, file: str, earlier: Mapping[str, Notation] | None = None
) -> pd.DataFrame:
    """Every column as floats. `cells` is indexed by line."""
    columns = {name: NumberColumn(cells[name], file) for name in cells}
    notations = notations_of(columns, earlier)
    values = {name: columns[name].values(notations[name]) for name in columns}
    return pd.DataFrame(values, cells.index)
