"""What is known about glass: its columns, the names of its types, and some chemistry."""

import re
from dataclasses import replace
from typing import Self

import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LinearRegression

from casebook import inputs
from casebook.read.spellings import key
from casebook.read.table import Table

MEASURES = ["RI", "Na", "Mg", "Al", "Si", "K", "Ca", "Ba", "Fe"]
TYPES = {
    1: "Building window, float",
    2: "Building window, non-float",
    3: "Vehicle window, float",
    4: "Vehicle window, non-float",
    5: "Container",
    6: "Tableware",
    7: "Headlamp",
}
RATIOS = [("Mg", "Ca"), ("Al", "Si"), ("K", "Na"), ("Na", "Ca"), ("Al", "Ca")]


def name_columns(table: Table) -> Table:
    """Give the usual names to a table without a header whose values are unmistakably glass."""
    leading = len(table.columns) - len(MEASURES) - 1
    if table.header or leading not in (0, 1):
        return table
    names = ["Id"] * leading + [*MEASURES, "Type"]
    cells = pd.DataFrame(table.sample, columns=names)[MEASURES]
    middle = cells.apply(
        lambda texts: pd.to_numeric(texts.str.replace(",", "."), "coerce")
    ).median()
    fits = (
        1.4 < middle["RI"] < 1.7
        and 60 < middle["Si"] < 85
        and 90 < middle.iloc[1:].sum() < 110
    )
    return replace(table, columns=names) if fits else table


def _measures(features: pd.DataFrame) -> pd.DataFrame:
    return features.rename(
        columns={name: m for name in features for m in MEASURES if key(name) == key(m)}
    )


def is_glass(columns: list[str]) -> bool:
    """Whether the table has the nine measures, even if some were then dropped."""
    return {key(name) for name in MEASURES} <= {key(name) for name in columns}


def has_chemistry(features: pd.DataFrame) -> bool:
    """Whether the features include all nine measures."""
    return set(MEASURES) <= set(_measures(features.select_dtypes("number")))


def class_names(
    features: pd.DataFrame, labels: pd.Series, are_glass: bool
) -> dict[str, str]:
    """A name for each class as the file spells it, in a natural order.

    Copies of the glass table renumber the types, so a code is named by the published rows
    that carry it, or by the UCI numbering where the codes can be nothing else.
    """
    spelled = sorted(
        labels.unique(),
        key=lambda text: re.sub(r"\d+", lambda d: d[0].zfill(12), text),
    )
    names = {text: text for text in spelled}
    if not (are_glass and all(re.fullmatch(r"\d([.,]0+)?", text) for text in spelled)):
        return names
    published = pd.read_csv(
        inputs.DATASETS / "glass.data", names=["Id", *MEASURES, "published"]
    )
    own = _measures(features.select_dtypes("number")).filter(MEASURES).round(5)
    pairs = (
        own.assign(own=labels).merge(published) if own.shape[1] > 5 else pd.DataFrame()
    )
    if len(pairs):
        types = pairs.groupby("own")["published"].unique()
        if (
            len(types) == len(spelled)
            and (types.map(len) == 1).all()
            and types.str[0].is_unique
        ):
            return {text: TYPES[types[text][0]] for text in spelled}
    codes = {text: int(text[0]) for text in spelled}
    if 7 in codes.values() and set(codes.values()) <= TYPES.keys():
        return {text: TYPES[code] for text, code in codes.items()}
    return {text: f"Type {text}" for text in spelled}


class Chemistry(TransformerMixin, BaseEstimator):
    """Adds oxide ratios, and the part of the refractive index that the oxides do not explain."""

    def fit(self, x: pd.DataFrame, y: object = None) -> Self:
        self.medians_ = _measures(x)[MEASURES].median().fillna(0).tolist()
        known = self._filled(x)
        self.lines_ = [
            LinearRegression().fit(known[by], known["RI"])
            for by in (MEASURES[1:], ["Ca"])
        ]
        return self

    def _filled(self, x: pd.DataFrame) -> pd.DataFrame:
        return _measures(x)[MEASURES].fillna(dict(zip(MEASURES, self.medians_)))

    def transform(self, x: pd.DataFrame) -> pd.DataFrame:
        known = self._filled(x)
        added = {f"{a}/{b}": known[a] / known[b].clip(lower=0.1) for a, b in RATIOS}
        added |= {
            f"{a}+{b}": known[a] + known[b] for a, b in (("Ca", "Mg"), ("Na", "K"))
        }
        for number, line in enumerate(self.lines_):
            added[f"RI residual {number}"] = known["RI"] - line.predict(
                known[line.feature_names_in_]
            )
        return x.assign(**added)
