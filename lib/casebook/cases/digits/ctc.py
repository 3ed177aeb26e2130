"""Between a line's text and a network's guess at each step along it (the CTC coding)."""

from collections.abc import Sequence

import numpy as np

SYMBOLS = (
    " 0123456789?"  # the blank, which parts symbols; the digits; and anything else
)


def encode(texts: Sequence[str], length: int) -> np.ndarray:
    """Each text as positions in `SYMBOLS`, padded with blanks."""
    codes = [[SYMBOLS.index(symbol) for symbol in text.ljust(length)] for text in texts]
    return np.array(codes, np.int32)


def decode(steps: np.ndarray) -> list[str]:
    """The likeliest symbol at each step that is likelier than not to hold one, with repeats merged.

    `steps` holds probabilities: lines by steps by symbols.
    """
    best = np.where(steps[..., 0] < 0.5, 1 + steps[..., 1:].argmax(-1), 0)
    is_new = (best > 0) & (np.diff(best, prepend=0) != 0)
    return [
        "".join(SYMBOLS[code] for code in own[new]) for own, new in zip(best, is_new)
    ]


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
