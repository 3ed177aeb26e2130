"""From a user's pictures to lines, and from their readings to predictions.csv."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from casebook import inputs
from casebook.cases.digits import photos
from casebook.cases.digits.lines import find_writing
from casebook.errors import InputError, listing

PICTURE_SIDE = 1000
COLUMNS = ["source", "line", "prediction", "confidence", "accepted", "problem", "text"]


def lines_in(source: str) -> tuple[pd.DataFrame, list[str]]:
    """A row for each line found, with its `views`; and the names of files that are no pictures.

    A picture with no line gets one row, without views, and with a `problem`.
    """
    files, unread = photos.find_pictures(source)
    if not files:
        raise InputError(
            f"{inputs.shown(source)} holds no picture. It has {listing(unread)}."
        )
    pictures = photos.read_pictures(files, PICTURE_SIDE)
    rows = [row for _, own in photos.examined(pictures, _rows_of) for row in own]
    return pd.DataFrame(rows, columns=["source", "page", "views", "problem"]), unread


def _rows_of(picture: photos.Picture) -> list[tuple[object, ...]]:
    if picture.problem:
        return [(picture.source, None, None, picture.problem)]
    writing = find_writing(picture.grey)
    if writing.problem:
        return [(picture.source, picture.page, None, writing.problem)]
    return [(picture.source, picture.page, line.views, "") for line in writing.lines]


def with_readings(found: pd.DataFrame, readings: pd.DataFrame) -> pd.DataFrame:
    """The lines of digits, numbered within each picture, with their digits as `prediction`.

    `readings` has a row for each of `found` that has views. A word, in which at most one
    letter passed for a digit, is left out. A picture with no line of digits keeps one empty row.
    """
    lines = found.join(readings.set_axis(found.index[found["views"].notna()]))
    text = lines["text"].fillna("")
    fewest_digits = np.where(text.str.contains("?", regex=False), 2, 1)
    is_digits = text.str.count(r"\d") >= fewest_digits
    by_picture = is_digits.groupby(lines["source"])
    lines["line"] = by_picture.cumsum().astype("Int64").where(is_digits)
    lines["prediction"] = lines["digits"].where(is_digits)
    lines["confidence"] = lines["confidence"].where(is_digits)
    lines.loc[~is_digits & (lines["problem"] == ""), "problem"] = "not digits"
    stands_for_picture = ~by_picture.transform("any") & ~lines["source"].duplicated()
    return lines[is_digits | stands_for_picture]


def _has_other_marks(texts: pd.Series, ignore: Iterable[str]) -> pd.Series:
    """For each text, whether it holds anything but digits and the marks in `ignore`."""
    allowed = set("0123456789").union(ignore)
    return texts.fillna("").map(lambda text: not allowed.issuperset(text)).astype(bool)


def judged(
    lines: pd.DataFrame, ignore: str, digits: int | None, cut_off: float | pd.Series
) -> pd.DataFrame:
    """The lines, each either `accepted` or with the first `problem` that it has."""
    has_other_length = (lines["prediction"].str.len() != digits) & bool(digits)
    problems = {
        "not digits": lines["text"].str.contains("?", regex=False, na=False),
        "other marks": _has_other_marks(lines["text"], ignore),
        f"not {digits} digits": has_other_length,
        "unsure": lines["confidence"] < cut_off,
    }
    found = np.select(list(problems.values()), list(problems), "")
    problem = lines["problem"].where(lines["problem"] != "", found)
    return lines.assign(problem=problem, accepted=problem == "")


def predictions(lines: pd.DataFrame) -> pd.DataFrame:
    """The rows of predictions.csv."""
    return lines[COLUMNS].round(4)
