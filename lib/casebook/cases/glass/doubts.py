"""How new samples differ from those that a model learned from."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.neighbors import NearestNeighbors

from casebook.cases.glass.kinship import recur_naturally
from casebook.cases.glass.schema import Schema

RARE = 0.01
MOST_REFERENCE_ROWS, MOST_PROBES = 20_000, 2_000
NOTABLE_SHIFT = 0.15


def distrust(known: pd.DataFrame, new: pd.DataFrame, schema: Schema) -> pd.Series:
    """Why to distrust each new row: for what under 1% of the known rows show. Else empty."""
    odd = {"far from every known sample": _is_far(known, new)}
    for name, kind in schema.kinds.items():
        if known[name].isna().mean() < RARE:
            odd[f"{name} is empty"] = new[name].isna()
        # The share of values seen once is the chance that the next one is new.
        if kind == "category" and (
            known[name].value_counts() == 1
        ).sum() < 5 * RARE * len(known):
            odd[f"{name} has a new value"] = new[name].notna() & ~new[name].isin(
                known[name]
            )
    gaps, usual_gaps = (rows.isna().sum(axis=1) for rows in (new, known))
    table = pd.DataFrame(odd, new.index)
    table["more is empty than usual"] = (
        gaps > usual_gaps.quantile(1 - RARE)
    ) & ~table.any(axis=1)
    causes = table.columns.to_numpy()
    return pd.Series(["; ".join(causes[row]) for row in table.to_numpy()], new.index)


def _is_far(known: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    numbers = known.select_dtypes("number").dropna(axis=1, how="all")
    if numbers.empty:
        return np.zeros(len(new), bool)
    middle, scale = numbers.median(), numbers.std().replace(0, 1).fillna(1)
    points, asked = (
        ((rows[numbers.columns] - middle) / scale).fillna(0).to_numpy()
        for rows in (numbers.drop_duplicates(), new)
    )
    points = points[:: len(points) // MOST_REFERENCE_ROWS + 1]
    # Past a few columns, a search tree visits most points anyway.
    search = "brute" if points.shape[1] > 6 else "auto"
    neighbours = NearestNeighbors(
        n_neighbors=min(2, len(points)), algorithm=search
    ).fit(points)
    apart = neighbours.kneighbors(points[:: len(points) // MOST_PROBES + 1])[0][:, -1]
    return neighbours.kneighbors(asked)[0][:, 0] > np.quantile(apart, 1 - RARE)


def were_seen(known: pd.DataFrame, codes: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    """Which new rows equal a known row in every feature, where chance would not do that."""
    both = pd.concat([known, new], ignore_index=True)
    same = both.groupby(list(both), dropna=False, sort=False).ngroup().to_numpy()
    return np.isin(
        same[len(known) :],
        same[: len(known)][~recur_naturally(known, pd.Series(codes))],
    )


def shifts(known: pd.DataFrame, new: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """The columns whose values differ, both beyond chance and by enough to matter.

    `Shift` is the share of samples that would have to move to make the two alike.
    """
    found = {}
    for name, kind in schema.kinds.items():
        then, now = known[name], new[name]
        tests = [(*_of_levels(then.isna(), now.isna()), "gaps")]
        if kind == "category":
            tests.append((*_of_levels(then, now), "other levels"))
        elif kind == "number" and then.count() and now.count():
            test = stats.ks_2samp(then.dropna(), now.dropna(), method="asymp")
            way = "higher" if test.statistic_sign > 0 else "lower"
            tests.append((test.statistic, test.pvalue, f"{way} values"))
        clear = [(size, how) for size, p, how in tests if p < 0.01 / len(schema.kinds)]
        if clear and max(clear)[0] >= NOTABLE_SHIFT:
            found[name] = max(clear)
    table = pd.DataFrame.from_dict(found, orient="index", columns=["Shift", "How"])
    return table.sort_values("Shift", ascending=False).rename_axis("Column")


def _of_levels(then: pd.Series, now: pd.Series) -> tuple[float, float]:
    shares = then.value_counts(normalize=True)
    # The test needs some rows in each level.
    common = shares.index[shares * len(now) >= 3]
    counts = np.array(
        [
            [
                *(column.isin([level]).sum() for level in common),
                (~column.isin(common)).sum(),
            ]
            for column in (then, now)
        ]
    )
    counts = counts[:, counts.any(0)]
    size = np.abs(counts[0] / len(then) - counts[1] / len(now)).sum() / 2
    return size, stats.chi2_contingency(counts).pvalue
