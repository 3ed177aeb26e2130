"""How often a sample's reasons are the right ones, on simulated tables whose causes are known."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.cells import run
from benchmarks.truths import RNG, classes

# From a table, what each cause adds to each row's log-odds of being ill.
Causes = Callable[[pd.DataFrame], pd.DataFrame]
TIE = 0.25  # causes this close in log-odds are equally strong


def people(rows: int, seed: int) -> pd.DataFrame:
    """`echo` goes with `a` and causes nothing. Most other columns are noise."""
    rng = RNG(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 10)), columns=list("abcdefghij"))
    table["echo"] = 0.7 * table["a"] + rng.normal(0, 0.7, rows)
    table["income"] = rng.lognormal(10, 1, rows)
    table["town"] = rng.choice(["Bath", "Hull", "Leeds", "York"], rows)
    return table.round(3)


def sums(table: pd.DataFrame) -> pd.DataFrame:
    return table[list("abcd")] * [2.5, -2, 1.5, 1]


def mixed(table: pd.DataFrame) -> pd.DataFrame:
    causes = {
        "town": 4.0 * (table["town"] == "Hull"),
        "income": -1.5 * np.log(table["income"]),
        "b": 1.5 * table["b"] ** 2,
    }
    return pd.DataFrame(causes) - [1, -15, 1.5]


def rules(table: pd.DataFrame) -> pd.DataFrame:
    """Any one of three high values makes a person ill."""
    return 8.0 * (table[list("abc")] > 1.1) - 4 / 3


def product(table: pd.DataFrame) -> pd.DataFrame:
    """Neither column predicts alone."""
    return pd.DataFrame(dict.fromkeys("ab", 2 * table["a"] * table["b"]))


def shares_right(folder: Path, causes: Causes, rows: int = 1500) -> dict[str, float]:
    """Among the new samples that were answered rightly, and for which some cause speaks clearly."""
    table, new = people(rows, 0), people(1000, 1)
    table["label"] = classes(expit(causes(table).sum(axis=1)))
    table.to_csv(folder / "table.csv", index=False)
    new.to_csv(folder / "new.csv", index=False)
    files = {"data": str(folder / "table.csv"), "predict": str(folder / "new.csv")}
    found = run("glass", folder, **files)["predictions"].reset_index(drop=True)

    sign = np.where(found["prediction"] == "ill", 1, -1)
    added = causes(new)
    effects = (added - added.mean()).mul(sign, axis=0)
    is_clear = (sign * added.sum(axis=1) > 0) & (effects.max(axis=1) > 1)
    counts = []
    for row in np.flatnonzero(is_clear):
        named = [each.partition(" = ")[0] for each in found["reasons"][row].split("; ")]
        own = effects.loc[row]
        strongest = own.index[own > own.max() - TIE]
        counts.append(
            {
                "first is the strongest cause": named[0] in strongest,
                "strongest is named": strongest.isin(named).any(),
                "first is a cause": named[0] in own.index,
                "named are causes": np.isin(named, own.index).mean(),
            }
        )
    return pd.DataFrame(counts).mean().to_dict()


def reasons(scratch: Path) -> None:
    """How often the reasons name the true causes."""
    found = {
        causes.__name__: shares_right(scratch, causes)
        for causes in (sums, mixed, rules, product)
    }
    print(pd.DataFrame(found).round(2).to_string())
