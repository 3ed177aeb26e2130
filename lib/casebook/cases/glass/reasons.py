"""Why a sample got its answer: the columns that did most for it.

A column's effect is how far the answer's log-odds fall, on average, when the sample's value is
replaced by those of other rows. This is *occlusion*. Asking the model itself would take hundreds
of predictions for each sample, so we ask a *surrogate*: a small network that imitates it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from casebook.cases.glass.ensemble import without_user_warnings
from casebook.cases.glass.schema import Schema
from casebook.learn import encoding
from casebook.read.numbers import Notation
from casebook.read.numerals import PERCENT

MOST_REASONS = 3
LEAST_EFFECT = 0.1  # in log-odds
LEAST_SHARE = 0.15  # of the sample's strongest effect
EXAMPLES = 6_000  # rows on which the surrogate learns
REPLACEMENTS = 8  # values tried in each column
HIDDEN_UNITS, EPOCHS = 64, 25
NEAR_LARGEST = 0.998  # a quantile so high that a rare but decisive value counts
FARTHEST = 5  # standard deviations, so that no outlier upsets the surrogate
SUREST = 1e-4  # a probability is kept this far from 0 and 1
ROWS_AT_ONCE = 2_000  # so that their hidden units stay in the processor's cache
LONGEST_VALUE = 80


class Surrogate:
    """Imitates `predict_proba` on and around the training rows."""

    def __init__(
        self,
        predict_proba: Callable[[pd.DataFrame], np.ndarray],
        features: pd.DataFrame,
        codes: np.ndarray,
        texts: list[str],
    ) -> None:
        rng = np.random.default_rng(0)
        rows = rng.permutation(len(features))[:EXAMPLES]
        known = features.iloc[rows]
        self.encoders = {
            name: _column_encoder(known[[name]], codes[rows], texts) for name in known
        }
        blocks = self._encode(known)
        self.ranges = [(block.min(axis=0), block.max(axis=0)) for block in blocks]
        self.replacements = [
            block[_spread_over(known[name])] for name, block in zip(known, blocks)
        ]

        # Each example takes some of its cells from other rows. Without that, the surrogate
        # could not tell a column that the model uses from one that merely goes with it.
        shape = (EXAMPLES, known.shape[1])
        own_row = np.arange(EXAMPLES)[:, None] % len(known)
        other_rows = rng.integers(len(known), size=shape)
        is_swapped = rng.random(shape) < rng.uniform(0, 0.6, (EXAMPLES, 1))
        donors = np.where(is_swapped, other_rows, own_row).T
        examples = pd.DataFrame(
            {name: known[name].to_numpy()[own] for name, own in zip(known, donors)}
        )
        example_blocks = [block[own] for block, own in zip(blocks, donors)]
        probabilities = predict_proba(examples.astype(known.dtypes))
        log_odds = logit(probabilities.clip(SUREST, 1 - SUREST))
        targets = (log_odds - log_odds.mean(axis=0)).astype("float32")

        # Among many idle columns, a network finds patterns that are not there. So it is fitted
        # twice, and the second time each column is scaled by how much it mattered the first.
        self._fit(example_blocks, targets, np.ones(len(blocks), "float32"))
        effects = self._occlude(example_blocks, probabilities.argmax(axis=1))
        largest = np.quantile(np.abs(effects), NEAR_LARGEST, axis=0)
        self._fit(example_blocks, targets, (largest / (largest.max() or 1)) ** 2)

    def _fit(
        self, blocks: list[np.ndarray], targets: np.ndarray, scales: np.ndarray
    ) -> None:
        scale = np.repeat(scales, [block.shape[1] for block in blocks])
        self.network = MLPRegressor(
            hidden_layer_sizes=[HIDDEN_UNITS],
            alpha=1,
            learning_rate_init=0.01,
            max_iter=EPOCHS,
            random_state=0,
        )
        with without_user_warnings():
            self.network.fit(np.hstack(blocks) * scale, targets)
        self.network.coefs_[0] *= scale[:, None]  # it now takes the blocks as they are

    def effects(self, new: pd.DataFrame, answers: np.ndarray) -> pd.DataFrame:
        """What each column of each row adds to the log-odds of its answer, a class's code."""
        # Beyond the known values, as with a later date, the surrogate has nothing to go by.
        blocks = [
            block.clip(*known) for block, known in zip(self._encode(new), self.ranges)
        ]
        parts = []
        for start in range(0, len(new), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            parts.append(self._occlude([each[rows] for each in blocks], answers[rows]))
        return pd.DataFrame(np.vstack(parts), new.index, list(self.encoders))

    def _encode(self, rows: pd.DataFrame) -> list[np.ndarray]:
        """An array for each column."""
        with without_user_warnings():
            blocks = [each.transform(rows[[n]]) for n, each in self.encoders.items()]
        return [block.clip(-FARTHEST, FARTHEST).astype("float32") for block in blocks]

    def _occlude(self, blocks: list[np.ndarray], answers: np.ndarray) -> np.ndarray:
        """Runs the network by hand, to redo only the part that a replaced column changes."""
        into_hidden, out_of_hidden = self.network.coefs_
        hidden = np.hstack(blocks) @ into_hidden + self.network.intercepts_[0]
        towards_answer = out_of_hidden.T[answers]

        def log_odds(sums: np.ndarray) -> np.ndarray:
            return np.einsum("ij,ij->i", np.maximum(sums, 0), towards_answer)

        as_given = log_odds(hidden)
        ends = np.cumsum([block.shape[1] for block in blocks])
        effects = []
        for block, weights, replacements in zip(
            blocks, np.split(into_hidden, ends), self.replacements
        ):
            without = hidden - block @ weights
            replaced = [log_odds(without + added) for added in replacements @ weights]
            effects.append(as_given - np.mean(replaced, axis=0))
        return np.column_stack(effects)


def _column_encoder(column: pd.DataFrame, codes: np.ndarray, texts: list[str]) -> Any:
    with without_user_warnings():
        encoder = encoding.encoder(column, texts).fit(column, codes)
        scaler = StandardScaler().fit(encoder.transform(column))
    return make_pipeline(encoder, scaler)


def _spread_over(column: pd.Series) -> np.ndarray:
    """The positions of a few rows, at evenly spaced quantiles of the column."""
    order = np.argsort(encoding.as_one_number(column)[:, 0], kind="stable")
    quantiles = (np.arange(REPLACEMENTS) + 0.5) / REPLACEMENTS
    return order[(quantiles * len(order)).astype(int)]


def in_words(effects: pd.DataFrame, new: pd.DataFrame, schema: Schema) -> list[str]:
    """Each row's strongest columns with their values, such as `Ba = 1.59; Mg = 0`."""
    sizes = effects.to_numpy()
    strongest = np.argsort(-sizes, axis=1, kind="stable")[:, :MOST_REASONS]
    sizes = np.take_along_axis(sizes, strongest, axis=1)
    is_reason = sizes >= np.maximum(LEAST_EFFECT, LEAST_SHARE * sizes[:, :1])
    words = np.full(strongest.shape, "", object)
    for position, name in enumerate(effects):
        rows, ranks = np.nonzero(is_reason & (strongest == position))
        notation = schema.notations.get(name, Notation())
        words[rows, ranks] = [
            f"{name} = {_written(value, notation)}" for value in new[name].iloc[rows]
        ]
    return ["; ".join(filter(None, row)) for row in words]


def _written(value: Any, notation: Notation) -> str:
    """The value as it was read, so that every format of a file gives the same words."""
    if pd.isna(value):
        return "(missing)"
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M (%A)}".replace(" 00:00", "")
    if isinstance(value, str):
        text = " ".join(value.split())
        return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"
    if notation.unit == PERCENT:
        return f"{value / notation.percent:.10g}%"
    if notation.unit.startswith("h:mm") and value >= 0:
        minutes, seconds = divmod(round(3600 * value), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")
    return f"{value:z.10g}"
