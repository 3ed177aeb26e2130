"""Rows that must stay in one fold: copies, and rows of one person or object."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

STANDS_OUT = 10  # times as common as the usual row of its class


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


def classes_come_in_turn(values: pd.Series, labels: pd.Series) -> bool:
    """Whether each class fills its own span of a column's values."""
    spans = (
        values.groupby(labels).agg(["min", "max"]).dropna().sort_values(["min", "max"])
    )
    return bool((spans["min"].iloc[1:] >= spans["max"].shift().iloc[1:]).all())


def joined(*groupings: np.ndarray) -> np.ndarray:
    """One grouping, numbered from 0, that keeps together whatever any of them does."""
    rows = np.arange(len(groupings[0]))
    firsts = [
        pd.Series(rows).groupby(groups).transform("first") for groups in groupings
    ]
    links = (np.tile(rows, len(firsts)), np.concatenate(firsts))
    graph = sparse.coo_matrix((np.ones(len(links[0])), links), (len(rows), len(rows)))
    return connected_components(graph, directed=False)[1]
