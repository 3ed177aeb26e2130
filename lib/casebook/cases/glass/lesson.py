"""Any small table of numbers, in the form that the lesson gives the glass table."""

from typing import NamedTuple

import pandas as pd

from casebook.cases.glass import chemistry
from casebook.cases.glass.samples import Samples
from casebook.errors import InputError

FEWEST_OF_A_CLASS = 8
MOST_OVERSAMPLED_ROWS = 10_000
LESSONS_OWN_COLUMNS = ["Id", "Type"]


class LessonTable(NamedTuple):
    table: pd.DataFrame  # indexed by `Id`, with each row's class as a number in `Type`
    type_names: dict[int, str]


def table_for_lesson(samples: Samples, folds: int) -> LessonTable:
    """Without repeated rows, as in the recipe. Refuses what the recipe cannot take."""
    features = samples.features
    if set(samples.schema.kinds.values()) != {"number"} or features.isna().any(
        axis=None
    ):
        raise InputError(
            "The recipe needs numbers, with no gaps. Use drop, or run glass instead."
        )
    type_names = _numbered(list(samples.names.values()))
    table = features.rename(
        columns={name: f"{name} (feature)" for name in LESSONS_OWN_COLUMNS}
    )
    table = table.assign(Type=pd.Index(type_names)[samples.codes])
    table.index = pd.RangeIndex(1, len(table) + 1, name="Id")
    table = table.drop_duplicates(keep="last")

    sizes = table["Type"].value_counts()
    fewest = max(FEWEST_OF_A_CLASS, folds)
    if sizes.min() < fewest or sizes.max() * len(sizes) > MOST_OVERSAMPLED_ROWS:
        raise InputError(
            f"The recipe needs {fewest} different rows of each class, and a small table. "
            "Run glass instead."
        )
    return LessonTable(table, type_names)


def _numbered(classes: list[str]) -> dict[int, str]:
    """Types of glass keep their published numbers. Other classes count from 0."""
    published = {name: number for number, name in chemistry.TYPES.items()}
    if set(classes) <= set(published):
        return {published[name]: name for name in classes}
    return dict(enumerate(classes))
