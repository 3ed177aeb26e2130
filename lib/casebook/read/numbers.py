"""Columns of text to numbers, with the decimal mark settled by the whole table."""

import re

import numpy as np
import pandas as pd

from casebook.errors import InputError
from casebook.read.table import MISSING

ORNAMENTS = re.compile(r"\s*[$€£₺]\s*|\s*%$|(?<=\d)[\s'’](?=\d{3}(?!\d))")
# Either a decimal mark or a thousands separator: 1,234 and 1.234.
UNDECIDED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def _spelling(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+"
    return re.compile(
        rf"[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )


SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def _bare(text: str) -> str:
    bare = ORNAMENTS.sub("", text.replace("−", "-"))
    return f"-{bare[1:-1]}" if bare.startswith("(") and bare.endswith(")") else bare


def with_numbers(
    cells: pd.DataFrame, file: str, numeric: bool | None = None
) -> pd.DataFrame:
    """Numeric columns become floats; the rest stay text. Missing cells become NaN.

    `cells` is indexed by line number. With `numeric`, every column must be numbers.
    """
    bare = {
        name: {
            text: _bare(text)
            for text in cells[name].unique()
            if text.lower() not in MISSING
        }
        for name in cells
    }
    marks = {
        name: {text: _marks(b) for text, b in texts.items()}
        for name, texts in bare.items()
    }
    settled = {
        name: {m for m in found.values() if len(m) == 1}
        for name, found in marks.items()
    }
    table_marks = set().union(*settled.values())

    converted = {}
    for name, found in marks.items():
        column = cells[name]
        odd = [text for text, possible in found.items() if not possible]
        if not numeric and _is_categorical(column, odd, len(found)):
            converted[name] = column.where(column.isin(found))
            continue
        if odd:
            advice = "" if numeric else ". Mend it, or leave the column out with drop"
            raise _at(column, odd[0], file, f"is not a number{advice}")
        in_dollars = any(re.search("[$£]", text) for text in found)
        evidence = settled[name] or ({"."} if in_dollars else table_marks)
        values = {}
        for text, possible in found.items():
            number = bare[name][text]
            mark = possible[0]
            if UNDECIDED.fullmatch(number):
                if len(evidence) != 1 and "," in number:
                    why = "may be a decimal or thousands. Save the file without thousands separators"
                    raise _at(column, text, file, f"{why}, or with decimal points")
                mark = "," if evidence == {","} else "."
            values[text] = float(
                number.replace("." if mark == "," else ",", "").replace(",", ".")
            )
            if not abs(values[text]) < 1e30:
                raise _at(column, text, file, "is too large")
        converted[name] = column.map(values).astype(np.float64)
    return pd.DataFrame(converted, cells.index)


def _marks(number: str) -> str:
    """The decimal marks with which this text is a number."""
    return "".join(
        mark for mark, spelling in SPELLINGS.items() if spelling.fullmatch(number)
    )


def _is_categorical(column: pd.Series, odd: list[str], distinct: int) -> bool:
    """Words, codes or a few levels such as 0, 1, 2, 3+; not a stray word among numbers."""
    if not odd:
        return False
    counts = column[
        column.str.lower().map(lambda text: text not in MISSING)
    ].value_counts()
    share = counts[odd].sum() / counts.sum()
    are_codes = share >= 0.05 and len(odd) >= 5
    return share >= 0.5 or are_codes or (distinct <= 15 and counts[odd].max() >= 3)


def _at(column: pd.Series, text: str, file: str, problem: str) -> InputError:
    line = column.index[column == text][0]
    return InputError(
        f"{file}, line {line}: {text[:60]!r} in column {column.name!r} {problem}."
    )
