"""Which column holds the class, and what its cells mean."""

import re

import pandas as pd

from casebook.cases.glass import probe
from casebook.errors import InputError, listing
from casebook.read.cells import BLANKS, NOT_AVAILABLE, is_gap, undefuse
from casebook.read.numbers import FEW_LEVELS
from casebook.read.spellings import key, usual_spellings

MAX_CLASSES, MIN_ROWS = 100, 20
TARGET_NAMES = "class|label|target|outcome|diagnosis|species|survived|churn"
NUMBER = r"-?\d+([.,]\d+)?"
FRACTION = r"-?\d*[.,]0*[1-9]\d*"


def find_target(cells: pd.DataFrame, has_header: bool) -> str:
    """A column named as the class; or else the last, unless it cannot be one and another must."""
    names = list(cells)
    if named := [name for name in names if re.fullmatch(TARGET_NAMES, key(name))]:
        return named[-1]
    values = {name: pd.Series(cells[name].unique()).map(str) for name in names}
    measured = [name for name in names if values[name].str.fullmatch(FRACTION).any()]
    most = min(MAX_CLASSES, len(cells) / 4)
    possible = [n for n in names if n not in measured and 1 < len(values[n]) <= most]
    after_measures = names[names.index(measured[-1]) + 1 :] if measured else []
    for preferred in (
        [name for name in after_measures[:1] if key(name) == "type"],
        names[:1] if not has_header and _first_stands_apart(values) else [],
        names[-1:],
        [names[0], *after_measures],
        possible if len(possible) == 1 else [],
    ):
        if found := [name for name in preferred if name in possible]:
            return found[-1]
    if names[-1] in measured:
        raise InputError(
            f"No column looks like a class. Set target to one of {listing(names, 20)}."
        )
    return names[-1]


def _first_stands_apart(values: dict[str, pd.Series]) -> bool:
    """Whether the first column is words, and the rest are all of one other kind."""
    first, *others = (
        {key(text) for text in column if not is_gap(text)} for column in values.values()
    )
    if len(others) < 3 or any(text.isdecimal() for text in first):
        return False
    are_whole = all(text.isdecimal() for column in others for text in column)
    are_alike = all(column == others[0] for column in others) and not first & others[0]
    return are_alike or (are_whole and len(others[-1]) > 2)


def read_labels(column: pd.Series) -> tuple[pd.Series, list[str]]:
    """Each row's class, or NaN; and the spellings that were read as a commoner one."""
    column = column.map(str).astype(object)
    counts = (
        column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    )
    words = [text for text in counts.index if not is_gap(text)]
    if words and all(re.fullmatch(NUMBER, text) for text in words):
        usual: dict[str, str] = {}
        spelling = {text: usual.setdefault(whole(text), text) for text in words}
    else:  # among words, "none" is a class, and so is NA unless it is rare
        is_rare = counts < 0.1 * len(column)
        is_absent = counts.index.isin(BLANKS)
        is_absent |= is_rare & counts.index.str.lower().isin(NOT_AVAILABLE)
        spelling = usual_spellings(counts[~is_absent])
    labels = column.map({text: undefuse(name) for text, name in spelling.items()})
    return labels, [text for text, name in spelling.items() if text != name]


def whole(text: str) -> str:
    """`7` for `7.0`."""
    return re.sub(r"(?<=\d)[.,]0+$", "", text)


def check_classes(labels: pd.Series, file: str) -> None:
    counts, where = labels.value_counts(), f"Column {labels.name!r} of {file}"
    if len(counts) < 2:
        raise InputError(
            f"{where} has only one class or none ({listing(counts.index)}); two are needed."
        )
    if len(labels) < MIN_ROWS:
        raise InputError(
            f"{file} has {len(labels)} labelled rows, and {MIN_ROWS} are needed."
        )
    if len(counts) > min(MAX_CLASSES, len(labels) / 2):
        raise InputError(
            f"{where} has {len(counts):,} different values in {len(labels):,} rows, too many "
            f"for classes (the limit is {MAX_CLASSES}). Set target to the class column."
        )
    if counts.iloc[1] < 2:
        raise InputError(
            f"{where} has only one class with more than one row: {counts.index[0]!r}."
        )


def refuse_a_quantity(features: pd.DataFrame, labels: pd.Series, file: str) -> None:
    """Many numbered classes are really a measurement if similar samples have close values."""
    classes = pd.Series(labels.unique())
    if len(classes) <= FEW_LEVELS or not classes.str.fullmatch(NUMBER).all():
        return
    values = labels.str.replace(",", ".").astype(float)
    if probe.errors_are_near_misses(features, values):
        raise InputError(
            f"Column {labels.name!r} of {file} is a quantity, not a class: it has "
            f"{len(classes)} values, and similar samples have close ones. Set target to a "
            "column of classes. To use this one anyway, name it in target and in keep."
        )
