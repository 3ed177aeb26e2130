"""Columns that name a row, a person or an object, so that new samples have new values.

There are three signs, and it takes two: the heading says so, the values are codes, or the
column does not predict the class. So a heading alone never discards a column that predicts.
"""

import re

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2

from casebook.cases.glass import kinship
from casebook.read.columns import Kind, words_of
from casebook.read.numbers import NumberColumn

_PEOPLE = "patient|subject|speaker|participant|volunteer|person|user|pat|subj"
_THINGS = (
    f"{_PEOPLE}|customer|client|donor|employee|student|writer|animal|mouse|device|sample"
    "|specimen|recording|session|receipt|invoice|serial"
)
_TAG = r" ?(id|no|nr|num|number|code|name|key|#)"
PERSON = re.compile(f"({_PEOPLE})({_TAG})?")
IDENTIFIER = re.compile(
    rf"(.* )?(id|uuid|guid|mrn)|id .*|({_THINGS})({_TAG})?|index( level \d+)?|#"
    r"|unnamed: \d+|row( ?names?| no| number)?|.*code number|file ?name"
)
NAME = re.compile(r"((first|last|full|sur|family|given) ?)?name")
PRIVATE = re.compile(
    r"(.* )?(e-?mail|address|street|(tele|cell)?phone|mobile|tel|ssn|passport|iban"
    rf"|social security|national (id|insurance))({_TAG})?"
)
SERIAL = re.compile(r"(.* )?(no|nr|num|number|code|key|ref)|column 1")
FEWEST_PEOPLE = 3
MANY_NAMES = 8
MANY_CODES = 20
LONG_NUMBER = 7  # digits, as in a telephone number
CLEARLY = 0.001  # a column predicts if its p-value is lower than this


def fewest_names(heading: str) -> int:
    """How many values a column needs to be one of names. Fewer make a category."""
    return FEWEST_PEOPLE if PERSON.fullmatch(words_of(heading)) else MANY_NAMES


def is_private(heading: str) -> bool:
    return bool(PRIVATE.fullmatch(words_of(heading)))


def has_telling_heading(column: NumberColumn) -> bool:
    """Whether the heading suggests an identifier, and the column has enough values for one."""
    heading = str(column.cells.name)
    words = words_of(heading)
    if any(pattern.fullmatch(words) for pattern in (IDENTIFIER, NAME, PRIVATE)):
        return len(column.counts) >= fewest_names(heading)
    return bool(SERIAL.fullmatch(words)) and _is_nearly_unique(column)


def can_identify(column: NumberColumn, kind: Kind) -> bool:
    """Dates, fractions and amounts with a unit are never names."""
    if kind != "number":
        return kind != "date"
    not_numbers = {*column.words, *column.codes}
    return not column.units and all(
        re.fullmatch(r"\+?\d[\d ]*(\.0)?", str(cell))
        for cell in column.counts
        if cell not in not_numbers
    )


def holds_codes(column: NumberColumn, kind: Kind) -> bool:
    """Whether the values are unlike those of a measurement or a category."""
    if len(column.counts) < MANY_NAMES:
        return False
    texts = pd.Series(list(map(str, column.counts)), dtype=str)
    if kind == "text":  # names and addresses have capitals throughout; sentences do not
        is_sentence = texts.str.contains(r"(?:^|\s)[a-z]{4}")
        return _is_nearly_unique(column) and is_sentence.mean() < 0.5
    if kind == "category":
        few_share_one = sum(column.counts.values()) <= 4 * len(texts)
        return _is_nearly_unique(column) or (len(texts) >= MANY_CODES and few_share_one)
    digits = texts.str.replace(r"\.0$|\D", "", regex=True)
    digits = digits[digits != ""]
    if digits.str.len().nunique() == 1 and len(digits.iloc[0]) >= LONG_NUMBER:
        return True
    # Serial numbers lie close together and never repeat. Measurements that close would.
    close_pairs = (np.diff(np.sort(digits.astype(float))) <= 2).sum()
    return _is_nearly_unique(column) and close_pairs >= max(15, len(digits) / 2)


def predicts(values: pd.Series, kind: Kind, labels: pd.Series) -> bool:
    """A chi-squared test of the class against a column's levels, ranges or words."""
    if kind == "text":
        counter = CountVectorizer(binary=True, max_features=500, token_pattern=r"\S+")
        _, chances = chi2(counter.fit_transform(values.fillna("?")), labels)
        return bool(np.nanmin(chances) * len(chances) < CLEARLY)
    if kind == "number":
        ranges = int(np.clip(len(values) // 25, 2, 8))
        values = np.ceil(values.rank(pct=True) * ranges)
    table = stats.contingency.crosstab(
        pd.factorize(values)[0], pd.factorize(labels)[0]
    ).count
    return bool(stats.chi2_contingency(table).pvalue < CLEARLY)


def numbers_the_rows(values: pd.Series, labels: pd.Series) -> bool:
    """1, 2, 3 and so on, given out class by class. That predicts, and is still no feature."""
    in_order = values.sort_values()
    is_counting = in_order.iloc[0] in (0, 1) and (in_order.diff()[1:] == 1).all()
    return bool(is_counting) and kinship.classes_come_in_turn(values, labels)


def fittest_first(columns: list[NumberColumn]) -> list[str]:
    """The identifiers that may stand beside a prediction. A name is the last resort."""
    distinct = {str(column.cells.name): len(column.counts) for column in columns}

    def rank(heading: str) -> tuple[bool, int, str]:
        is_a_name = bool(NAME.fullmatch(words_of(heading)))
        return is_a_name, -distinct[heading], heading

    return sorted(
        (heading for heading in distinct if not is_private(heading)), key=rank
    )


def _is_nearly_unique(column: NumberColumn) -> bool:
    return len(column.counts) >= max(0.9 * sum(column.counts.values()), MANY_NAMES)
