"""A labelled table to features and classes, and new samples to the same features."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from casebook.errors import InputError, check_limit, listing
from casebook.read.numbers import with_numbers
from casebook.read.table import MISSING, Table, key, open_table, undefuse

MAX_ROWS, MAX_FEATURES, MAX_CLASSES = 200_000, 1_000, 100
MIN_ROWS = 20
TOTALS = ("total", "totals", "grand total", "sum", "toplam", "summe")
TARGET_NAMES = (
    "class",
    "label",
    "target",
    "outcome",
    "diagnosis",
    "species",
    "survived",
    "churn",
)
IDENTIFIER = re.compile(
    r"(.* )?(id|uuid|guid)|id .*|index|row( ?names?| no| number)?|.*code number|#|unnamed: \d+"
)


@dataclass(frozen=True)
class Samples:
    features: pd.DataFrame  # floats and text, in the file's order
    labels: pd.Series  # text, as the file spells it
    identifiers: pd.DataFrame  # columns left out because they only name a row
    table: Table
    positions: dict[str, int]  # of each feature, for new samples that have no header
    rows_read: int
    notes: list[str]  # everything that was left out or merged, for the report

    @property
    def row_numbers(self) -> pd.Series:
        """The file's own numeric identifier; without one, each row's line."""
        for _, column in self.identifiers.items():
            if column.str.fullmatch(r"\d{1,18}").all():
                return column.astype("int64")
        return self.features.index.to_series()


def read_samples(
    source: str,
    target: str | None = None,
    drop: Sequence[str] = (),
    name_columns: Callable[[Table], Table] = lambda table: table,
) -> Samples:
    """`name_columns` may recognise a table that has no header, and name its columns."""
    table = name_columns(open_table(source, [target] if target else []))
    cells = table.frame(MAX_ROWS)
    notes = []
    if key(next(filter(None, cells.iloc[-1]))).rstrip(":") in TOTALS:
        notes.append(f"Line {cells.index[-1]} was left out as a row of totals.")
        cells = cells.iloc[:-1]
    rows_read = len(cells)
    dropped = [table.columns[table.position(name, "drop")] for name in drop]
    label = (
        table.columns[table.position(target, "target")]
        if target
        else _guess_target(cells, dropped)
    )
    if table.titles:
        notes.append(f"Lines above the table, read as a title: {table.titles}.")
    if dropped:
        notes.append(f"Left out on request: {listing(dropped)}.")

    labels = _tidy_labels(cells[label], notes)
    cells, labels = cells[labels.notna()], labels.dropna()
    _check_classes(labels, table.name)
    others = [name for name in cells if name != label and name not in dropped]
    identifiers = [name for name in others if _is_identifier(cells[name], table)]
    if identifiers:
        notes.append(f"Left out as identifiers or row names: {listing(identifiers)}.")
    features = with_numbers(
        cells[[name for name in others if name not in identifiers]], table.name
    )
    if empty := [name for name in features if features[name].isna().all()]:
        notes.append(f"Left out as empty: {listing(empty)}.")
    features = features.drop(columns=empty)
    if not (features.nunique(dropna=False) > 1).any():
        raise InputError(
            f"{table.name} has no column that varies, besides the class and identifiers."
        )
    check_limit(features.shape[1], MAX_FEATURES, f"features in {table.name}")
    positions = {name: table.columns.index(name) for name in features}
    return Samples(
        features, labels, cells[identifiers], table, positions, rows_read, notes
    )


def _guess_target(cells: pd.DataFrame, dropped: list[str]) -> str:
    """A column named as the class; or else the last, unless it cannot be one and another must."""
    names = [name for name in cells if name not in dropped] or list(cells)
    if named := [name for name in names if key(name) in TARGET_NAMES]:
        return named[-1]
    values = {name: pd.Series(cells[name].unique()) for name in names}
    measured = [
        name
        for name in names
        if values[name].str.fullmatch(r"-?\d*[.,]0*[1-9]\d*").any()
    ]
    most = min(MAX_CLASSES, len(cells) / 4)
    possible = [
        name for name in names if name not in measured and 1 < len(values[name]) <= most
    ]
    after_measures = names[names.index(measured[-1]) :] if measured else []
    typed = [name for name in possible if key(name).endswith("type")]
    for preferred in (
        [name for name in typed if name in after_measures],
        [name for name in possible[:1] if name == names[0] and _stands_apart(values)],
        [name for name in possible if name == names[-1]],
        typed,
        [name for name in possible if name in after_measures or name == names[0]],
        possible if len(possible) == 1 else [],
    ):
        if preferred:
            return preferred[-1]
    if names[-1] in measured:
        raise InputError(
            f"No column looks like a class. Set target to one of {listing(names, 20)}."
        )
    return names[-1]


def _stands_apart(values: dict[str, pd.Series]) -> bool:
    """Whether, without a header, the first column is words and the rest are of one other kind."""
    first, *others = (
        {key(text) for text in column} - MISSING for column in values.values()
    )
    if (
        len(others) < 3
        or not list(values)[-1].startswith("column ")
        or any(text.isdecimal() for text in first)
    ):
        return False
    are_whole = all(text.isdecimal() for column in others for text in column)
    are_alike = all(column == others[0] for column in others) and not first & others[0]
    return are_alike or (are_whole and len(others[-1]) > 2)


def _tidy_labels(column: pd.Series, notes: list[str]) -> pd.Series:
    counts = column.value_counts()
    words = [text for text in counts.index if text.lower() not in MISSING]
    are_numbers = all(re.fullmatch(r"-?\d+([.,]\d+)?", text) for text in words)
    # Among words, "none" may be a class in its own right, and so may "NA" unless it is rare.
    missing = MISSING if are_numbers else {"", "?", "nan", "#n/a", "<na>"}
    if counts.get("NA", 0) < 0.1 * len(column):
        missing = missing | {"na", "n/a", "null"}
    commonest: dict[str, str] = {}
    spelling = {}
    for text in counts.index:
        if text.lower() not in missing:
            same = (
                re.sub(r"[.,]0+$", "", text)
                if are_numbers
                else key(text)
                if text[2:]
                else text
            )
            spelling[text] = commonest.setdefault(same, text)
    if merged := [text for text, usual in spelling.items() if text != usual]:
        notes.append(f"Read as other spellings of a commoner class: {listing(merged)}.")
    labels = column.map({text: undefuse(usual) for text, usual in spelling.items()})
    if unlabelled := int(labels.isna().sum()):
        notes.append(f"Rows left out for having no class: {unlabelled:,}.")
    return labels


def _check_classes(labels: pd.Series, file: str) -> None:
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
            f"{where} has {len(counts):,} different values in {len(labels):,} rows, too many for "
            f"classes (the limit is {MAX_CLASSES}). Set target to the class column."
        )
    if counts.iloc[1] < 2:
        raise InputError(
            f"{where} has only one class with more than one row: {counts.index[0]!r}."
        )


def _is_identifier(column: pd.Series, table: Table) -> bool:
    name = str(column.name)
    words = key(re.sub(r"(?<=[a-z])(?=I[dD]$)|\.", " ", name))
    distinct = column[column != ""].drop_duplicates()
    if IDENTIFIER.fullmatch(words) and len(distinct) > len(column) / 4:
        return (
            len(distinct) > 0.9 * len(column)
            or not distinct.str.contains(r"^\d*[.,]\d+$").any()
        )
    if len(distinct) < 0.9 * len(column):
        return False
    if not distinct.str.fullmatch(r"\d{1,18}").all():
        return (
            not distinct.str.fullmatch(
                r"[-+−($€£\s]*[\d.,\s'’]+([eE][-+]?\d+)?[%)€\s]*"
            ).mean()
            > 0.5
        )
    numbers = distinct.astype("int64")
    is_first, is_rising = table.columns[0] == name, numbers.is_monotonic_increasing
    if numbers.max() - numbers.min() < 1.5 * len(column):  # as dense as a count
        return bool(is_rising or numbers.min() <= 1 or len(column) >= 100)
    has_no_name = not table.is_named(0) or words == "no"
    return bool(is_first and has_no_name and (numbers % 10).any())


def repeated_rows(features: pd.DataFrame, labels: pd.Series) -> pd.Series:
    """Which rows repeat a later one. With so few possible rows that repeats are natural: none."""
    possible = math.prod(features.nunique(dropna=False).tolist())
    repeated = pd.concat([features, labels], axis=1).duplicated(keep="last")
    return repeated & (possible > 10 * len(features))


def read_new_samples(source: str, known: Samples) -> pd.DataFrame:
    """New samples with the known features, matched by name, and indexed by row number from 1."""
    names = list(known.features)
    table = open_table(source, names)
    if table.header:
        found = {name: table.find(name) for name in names}
        if absent := [name for name, position in found.items() if position is None]:
            raise InputError(
                f"{table.name} lacks {listing(absent)}. It has {listing(table.columns)}."
            )
        positions = list(found.values())
    elif len(table.columns) == len(names):
        positions = list(range(len(names)))
    elif not known.table.header and len(table.columns) in (
        len(known.table.columns),
        max(known.positions.values())
        + 1,  # the same layout, without the class at its end
    ):
        positions = list(known.positions.values())
    else:
        raise InputError(
            f"{table.name} has no header. Give it one with {listing(names)}."
        )
    cells = table.frame(MAX_ROWS).iloc[:, positions].set_axis(names, axis=1)
    numeric = list(known.features.select_dtypes("number"))
    new = cells.mask(cells.map(lambda text: text.lower() in MISSING))
    new = new.assign(**with_numbers(cells[numeric], table.name, numeric=True))
    for name in new.columns.difference(numeric):
        seen = known.features[name].dropna().unique()
        spelling = {key(text): text for text in seen}
        respelled = {
            text: spelling.get(key(text), text)
            for text in set(new[name].dropna()) - {*seen}
        }
        new[name] = new[name].replace(respelled)
    return new.set_axis(range(1, len(new) + 1))
