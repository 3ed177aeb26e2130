"""Rows that must stay in one fold: copies, and rows of one person or object."""

import re

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from casebook.read.cells import is_gap, name_key

MIN_GROUPS, MIN_UNNAMED_GROUPS = 3, 8
STANDS_OUT = 10  # times as common as the usual row of its class
SERIAL_ENDING = re.compile(r"[-_./ ][A-Za-z]{0,6}\d+[a-z]?(\.\w{2,4})?$")


def copies(features: pd.DataFrame, labels: pd.Series) -> np.ndarray:
    """A number for each row, which its copies share."""
    same = features.groupby(list(features), dropna=False, sort=False).ngroup()
    alone = len(same) + np.arange(len(same))
    return np.where(recur_naturally(features, labels), alone, same)


def recur_naturally(features: pd.DataFrame, labels: pd.Series) -> np.ndarray:
    """Which rows new samples will repeat too, so that their repeats are no copies.

    That is so where the columns have so few values that chance repeats a row, where its repeats
    differ in class, or where it is far commoner than the other rows of its class.
    """
    codes = features.apply(
        lambda column: pd.factorize(column, use_na_sentinel=False)[0]
    )
    same = codes.groupby(list(codes), sort=False).ngroup()
    distinct = codes[~same.duplicated()]
    expected = np.full(len(codes), float(len(codes)))
    for name in codes:
        expected *= (np.bincount(distinct[name]) / len(distinct))[codes[name]]
    size = same.map(same.value_counts())
    usual_size = size[distinct.index].groupby(labels[distinct.index]).median()
    return (
        (expected >= 1)
        | (labels.groupby(same).transform("nunique") > 1)
        | (size >= STANDS_OUT * labels.map(usual_size))
    ).to_numpy()


def groups_of(column: pd.Series) -> np.ndarray:
    """A number for each row, shared by rows with the same value. An empty cell stands alone."""
    names = {text: name_key(text) for text in column.unique() if not is_gap(text)}
    codes = pd.factorize(column.map(names))[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def named_groups(column: pd.Series, least: int = MIN_GROUPS) -> np.ndarray | None:
    """The groups that an identifier's values form; or else its stems, as in `S01_1`, `S01_2`."""
    if column.map(is_gap).mean() > 0.5:
        return None
    groups = groups_of(column)
    if _count(groups) < len(groups):
        return groups if _count(groups) >= least else None
    stems = groups_of(column.str.replace(SERIAL_ENDING, "", regex=True))
    return stems if MIN_UNNAMED_GROUPS <= _count(stems) <= len(stems) / 2 else None


def unnamed_groups(column: pd.Series, labels: pd.Series) -> np.ndarray | None:
    """A feature's groups, where it behaves like a person's code.

    Each value then fills one run of rows; or, if it is text, goes with a single class.
    """
    is_text = not pd.api.types.is_numeric_dtype(column)
    if column.isna().any() or not (is_text or (column % 1 == 0).all()):
        return None
    groups = pd.factorize(column)[0]
    if not MIN_UNNAMED_GROUPS <= _count(groups) <= len(groups) / 2:
        return None
    is_in_runs = (np.diff(groups) >= 0).all()
    is_pure = is_text and _count(groups) >= 20 and agreement(groups, labels) == 1
    return groups if is_in_runs or is_pure else None


def agreement(groups: np.ndarray, labels: pd.Series) -> float:
    """The share of pairs within a group that have the same class."""
    alike, sizes = labels.groupby([groups, labels]).size(), np.bincount(groups)
    return float((alike * (alike - 1)).sum() / max((sizes * (sizes - 1)).sum(), 1))


def leaves_classes_to_learn(groups: np.ndarray, labels: pd.Series) -> bool:
    """False where a group is little more than a class under another name."""
    spread = pd.Series(groups).groupby(labels.to_numpy()).transform("nunique")
    return bool((spread > 1).mean() > 0.5)


def joined(*groupings: np.ndarray) -> np.ndarray:
    """One grouping, numbered from 0, that keeps together whatever any of them does."""
    rows = np.arange(len(groupings[0]))
    firsts = [
        pd.Series(rows).groupby(groups).transform("first") for groups in groupings
    ]
    links = (np.tile(rows, len(firsts)), np.concatenate(firsts))
    graph = sparse.coo_matrix((np.ones(len(links[0])), links), (len(rows), len(rows)))
    return connected_components(graph, directed=False)[1]


def _count(groups: np.ndarray) -> int:
    return len(np.unique(groups))
