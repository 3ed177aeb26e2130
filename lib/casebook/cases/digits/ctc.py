"""Between a line's text and a network's guess at each step along it (the CTC coding)."""

from collections.abc import Sequence

import numpy as np

BLANK = "_"  # it parts symbols
MARKS = ".,-/"
# `?` is a letter, or anything else. New symbols go at the end, so that saved networks still read.
SYMBOLS = f"{BLANK}0123456789?{MARKS}"


def encode(texts: Sequence[str], length: int) -> np.ndarray:
    """Each text as positions in `SYMBOLS`, padded with blanks."""
    codes = [
        [SYMBOLS.index(symbol) for symbol in text.ljust(length, BLANK)]
        for text in texts
    ]
    return np.array(codes, np.int32)


def decode(steps: np.ndarray) -> list[str]:
    """The likeliest symbol at each step that is likelier than not to hold one, with repeats merged.

    `steps` holds probabilities: lines by steps by symbols.
    """
    best, is_new = _best_path(steps)
    return [
        "".join(SYMBOLS[code] for code in own[new]) for own, new in zip(best, is_new)
    ]


def places(steps: np.ndarray) -> np.ndarray:
    """For one line, the step at which each symbol of its decoded text begins."""
    return np.flatnonzero(_best_path(steps)[1])


def _best_path(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    best = np.where(steps[..., 0] < 0.5, 1 + steps[..., 1:].argmax(-1), 0)
    return best, (best > 0) & (np.diff(best, prepend=0) != 0)


def passing_over(marks: str, steps: np.ndarray) -> np.ndarray:
    """The steps, with the probability of these marks given to the blank."""
    codes = [SYMBOLS.index(mark) for mark in MARKS if mark in marks]
    steps = steps.copy()
    steps[..., 0] += steps[..., codes].sum(axis=-1)
    steps[..., codes] = 0
    return steps


def chance_of(texts: Sequence[str], steps: np.ndarray) -> np.ndarray:
    """Each text's probability: the sum over every way to spread it along the steps."""
    lengths = np.array([len(text) for text in texts])
    # Blanks between the symbols.
    states = np.zeros((len(texts), 2 * lengths.max() + 3), int)
    states[:, 1:-2:2] = encode(texts, lengths.max())
    may_skip = (states[:, 2:] > 0) & (states[:, 2:] != states[:, :-2])
    reached = np.zeros(states.shape)
    reached[:, 0] = 1
    for step in np.moveaxis(steps, 1, 0):
        arriving = reached.copy()
        arriving[:, 1:] += reached[:, :-1]
        arriving[:, 2:] += may_skip * reached[:, :-2]
        reached = arriving * np.take_along_axis(step, states, 1)
    lines = np.arange(len(texts))
    on_the_last_symbol = np.where(lengths > 0, reached[lines, 2 * lengths - 1], 0)
    return reached[lines, 2 * lengths] + on_the_last_symbol
