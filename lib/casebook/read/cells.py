"""What a cell holds: a typed number, some text, or nothing."""

import math
import re
from collections.abc import Sequence

# Workbooks and Parquet type their numbers. Their dates arrive as ISO text, which has
# only one reading.
Cell = str | int | float

SPREADSHEET_ERRORS = frozenset(
    {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
# What programs write for "no value". `Nan` is a province, so the case counts.
BLANKS = SPREADSHEET_ERRORS | {"", "?", "nan", "NaN", "NULL", "null", r"\N", "<NA>"}
# Among words these may be a level or a place. Among numbers and times they are gaps.
NOT_AVAILABLE = frozenset({"na", "n/a"})
GAPS = NOT_AVAILABLE | {"none", "nat", "-", "--", "."} | set(map(str.lower, BLANKS))


def typed_number(value: float) -> Cell:
    """A whole number as an integer, so that a code such as 7 is not shown as 7.0."""
    if math.isnan(value):
        return ""
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


def is_gap(cell: Cell) -> bool:
    """Whether a cell in a column of numbers or times is empty."""
    return isinstance(cell, str) and cell.lower() in GAPS


def has_content(cells: Sequence[Cell]) -> bool:
    """Whether any cell has something in it. A typed 0 does, though it is false."""
    return cells.count("") < len(cells)


def undefuse(text: str) -> str:
    """Take off the apostrophe that guards a formula in a CSV that we wrote."""
    return text[1:] if re.match(r"'[=+@-]", text) else text
