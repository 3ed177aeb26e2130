"""What a column is: a number, a date, a category, some text, or a name for its row."""

import re
from typing import Literal

import pandas as pd

from casebook.cases.glass.labels import FRACTION
from casebook.read.cells import BLANKS, is_gap, key
from casebook.read.numbers import NumberColumn
from casebook.read.times import LOOKS_LIKE_A_DATE, is_no_time

Kind = Literal["number", "date", "category", "text"]

_PEOPLE = "patient|subject|speaker|participant|volunteer|person|user|pat|subj"
_THINGS = (
    f"{_PEOPLE}|customer|client|donor|employee|student|writer|animal|mouse|device|sample"
    "|specimen|recording|session|receipt|invoice|serial"
)
_TAG = r" ?(id|no|nr|num|number|code|name|key|#)"
PERSON = re.compile(f"({_PEOPLE})({_TAG})?")
IDENTIFIER = re.compile(
    rf"(.* )?(id|uuid|guid)|id .*|({_THINGS})({_TAG})?|index( level \d+)?|unnamed: \d+|#"
    r"|row( ?names?| no| number)?|.*code number|file ?name"
)
CONTACT = re.compile(
    r"((first|last|full|sur|family|given) ?)?name|.*(e-?mail|address|phone)( no| number)?|street"
)
SERIAL = re.compile(r"(.* )?(no|nr|num|number|code|key|ref)")
MANY_NAMES, MANY_CODES, MANY_LEVELS = 10, 20, 30


def words_of(name: str) -> str:
    """`patient id` for `PatientID` and `patient.id`."""
    return key(re.sub(r"(?<=[a-z])(?=[A-Z])|\.", " ", name))


def kind_of(numbers: NumberColumn) -> Kind:
    cells = numbers.cells
    distinct = pd.Series(
        [t for t in numbers.counts if not is_no_time(t)][:1000], dtype=str
    )
    is_named_so = re.search(r"\b(date|datetime|timestamp)\b", words_of(str(cells.name)))
    is_in_digits = (
        r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?|1\d{9}(\d{3})?|[34]\d{4}(\.\d+)?"
    )
    if distinct.str.fullmatch(LOOKS_LIKE_A_DATE).mean() >= 0.9 or (
        is_named_so and distinct.str.fullmatch(is_in_digits).mean() >= 0.9
    ):
        return "date"
    if not numbers.is_text:
        return "number"
    is_varied = len(distinct) > min(MANY_LEVELS, len(cells) / 2)
    return (
        "text" if is_varied and distinct.str.count(r"\S+").mean() >= 3 else "category"
    )


def names_its_row(
    column: pd.Series, kind: Kind, is_first: bool, is_named: bool
) -> bool:
    """Whether a column identifies a row, person or object, so that new data has new values."""
    words = words_of(str(column.name))
    filled = column[~column.isin(BLANKS)]
    distinct = pd.Series(
        [text for text in filled.unique() if not is_gap(text)], dtype=str
    )
    is_unique = len(distinct) >= max(0.9 * len(filled), MANY_NAMES)
    if kind == "date" or (kind == "number" and distinct.str.fullmatch(FRACTION).any()):
        return False
    if IDENTIFIER.fullmatch(words) or CONTACT.fullmatch(words):
        # A handful of values is a category, unless they are plainly people.
        is_tagged = " " in words or distinct.str.contains(r"\d").all()
        are_people = PERSON.fullmatch(words) and is_tagged and len(distinct) >= 3
        return len(distinct) >= MANY_NAMES or bool(are_people)
    if kind == "category":
        are_codes = (
            distinct.str.fullmatch(r"\S*\d\S*").all() and len(distinct) >= MANY_CODES
        )
        return is_unique or bool(are_codes and len(filled) <= 4 * len(distinct))
    if not (is_unique and distinct.str.fullmatch(r"\d{1,18}").all()):
        return False
    numbers = distinct.astype("int64")
    counts_the_rows = (numbers.diff() == 1).mean() >= 0.8
    leads = is_first and (
        numbers.is_monotonic_increasing or (not is_named and (numbers % 10).any())
    )
    return bool(counts_the_rows or leads or SERIAL.fullmatch(words))
