"""The right answers for a user's pictures, such as a corrected predictions.csv."""

import re
from pathlib import PureWindowsPath

import pandas as pd

from casebook.errors import InputError, listing
from casebook.read.cells import Cell, is_gap, undefuse
from casebook.read.table import open_table

MAX_ROWS = 100_000
SURE = 0.9  # the confidence from which a reading may cast doubt on an answer
Answers = dict[str, list[str]]  # for each picture, the digits of its lines from the top


def read_answers(source: str, pictures: list[str]) -> tuple[Answers, list[str]]:
    """The answers for those of `pictures` that have any, and notes on what was left out."""
    table = open_table(source, ["source", "prediction"])
    cells = table.frame(MAX_ROWS)
    columns = {}
    for name in ("source", "line", "prediction"):
        if (position := table.find(name, by_number=False)) is not None:
            columns[name] = cells.iloc[:, position].map(_text)
        elif name != "line":
            raise InputError(
                f"{table.name} needs the columns source and prediction. "
                f"It has {listing(table.columns)}."
            )
    rows = pd.DataFrame(columns)
    rows = rows[rows["prediction"] != ""]
    rows["prediction"] = _digits(rows["prediction"], table.name)
    known = set(pictures)
    rows["source"] = _picture_names(rows["source"], known, table.name)
    rows = _from_the_top(rows, table.name) if "line" in rows else rows.drop_duplicates()

    given = rows.groupby("source")["prediction"].agg(list).to_dict()
    answers = {name: given[name] for name in pictures if name in given}
    if not answers:
        raise InputError(
            f"{table.name} has an answer for none of the pictures. It names "
            f"{listing(given, 3)}, and they are called {listing(pictures, 3)}."
        )
    left_out = {
        "Pictures without an answer": [name for name in pictures if name not in given],
        "Answers without a picture": [name for name in given if name not in known],
    }
    notes = [
        f"{what}: {listing(names, 3)}." for what, names in left_out.items() if names
    ]
    return answers, notes


def refuse_lost_zeros(answers: Answers, lines: pd.DataFrame) -> None:
    """A spreadsheet turns 02134 into 2134. A reader that learned so would drop real zeros."""
    if any(re.match(r"0\d", each) for own in answers.values() for each in own):
        return
    sure = lines[lines["confidence"] > SURE]
    lost = [
        source
        for source, digits in zip(sure["source"], sure["prediction"])
        if re.match(r"0+[1-9]", digits) and digits.lstrip("0") in answers[source]
    ]
    if lost:
        raise InputError(
            f"The answers seem to have lost their leading zeros, as for {listing(lost, 3)}. "
            "Keep the column prediction as text, and put them back."
        )


def _picture_names(paths: pd.Series, known: set[str], file: str) -> list[str]:
    """Other tools name a picture by its path. Two paths may not end in the same name."""
    names = [path if path in known else PureWindowsPath(path).name for path in paths]
    shares_its_name = (
        paths.groupby(pd.Series(names, paths.index)).transform("nunique") > 1
    )
    if shares_its_name.any():
        raise InputError(
            f"{file} names pictures in several folders, such as "
            f"{listing(paths[shares_its_name], 2)}. "
            "Give `data` a glob over those folders, and name each picture from there."
        )
    return names


def _from_the_top(rows: pd.DataFrame, file: str) -> pd.DataFrame:
    """One row for each line of a picture, in order. A row without a number is the first line."""
    rows = rows.assign(line=pd.to_numeric(rows["line"], "coerce").fillna(1))
    rows = rows.drop_duplicates().sort_values("line", kind="stable")
    is_second_answer = rows.duplicated(["source", "line"])
    if is_second_answer.any():
        names = rows["source"][is_second_answer].unique()
        raise InputError(f"{file} has two answers for one line of {listing(names, 3)}.")
    return rows


def _text(cell: Cell) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if is_gap(cell) else undefuse(str(cell).strip())


def _digits(texts: pd.Series, file: str) -> pd.Series:
    # pandas writes a column of whole numbers so, if it has a gap.
    texts = texts.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    # An apostrophe in front is how a spreadsheet is told to keep leading zeros.
    is_code = texts.str.fullmatch(r"'?[-.,/= ]*[0-9][-.,/= 0-9]*")
    if not is_code.all():
        line, text = next(iter(texts[~is_code].items()))
        raise InputError(
            f"{file}, line {line}: {text!r} is not a line of digits. "
            "Correct it, or remove the rows of that picture."
        )
    return texts.str.replace(r"\D", "", regex=True)
