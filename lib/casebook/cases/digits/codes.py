"""Reads the lines of digits in a user's pictures with a trained network."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from casebook import inputs
from casebook.cases.digits import ctc, photos
from casebook.cases.digits.lines import WRITING_HEIGHTS, find_lines
from casebook.errors import InputError, listing

BUNDLED_MODEL = inputs.DATASETS / "postcodes"
PICTURE_SIDE = 1000
VIEWS = len(WRITING_HEIGHTS)


def model_file(source: str | None) -> Path:
    """The network in a `postcodes` run's folder; without one, the bundled network."""
    folder = inputs.one_folder(source) if source else BUNDLED_MODEL
    if not (folder / "postcodes.keras").is_file():
        raise InputError(
            f"{inputs.shown(folder)} holds no postcodes.keras. Name the folder of a postcodes run."
        )
    return folder / "postcodes.keras"


def lines_in(source: str) -> tuple[pd.DataFrame, list[str]]:
    """A row for each line found, with its `views`; and the names of files that are no pictures.

    A picture with no line gets one row, without views, and with a `problem`.
    """
    files, unread = photos.find_pictures(source)
    if not files:
        raise InputError(
            f"{inputs.shown(source)} holds no picture. It has {listing(unread)}."
        )
    rows: list[tuple[object, ...]] = []
    pictures = photos.read_pictures(files, PICTURE_SIDE)
    for picture, found in photos.examined(pictures, _lines_of):
        rows += [(picture.source, n, views, "") for n, views in enumerate(found, 1)]
        if not found:
            rows.append(
                (picture.source, None, None, picture.problem or "no writing found")
            )
    table = pd.DataFrame(rows, columns=["source", "line", "views", "problem"])
    return table.astype({"line": "Int64"}), unread


def _lines_of(picture: photos.Picture) -> list[list[np.ndarray]]:
    return [] if picture.problem else find_lines(picture.grey)


def read_views(
    lines: Iterable[list[np.ndarray]], network: Callable[[np.ndarray], np.ndarray]
) -> tuple[list[str], np.ndarray]:
    """Each line's text and confidence. `network` gives probabilities at each step.

    Each view proposes a text. The one whose mean probability over the views is highest wins,
    and that mean is the confidence: it is high only if the views agree.
    """
    views = [view for own in lines for view in own]
    by_width = defaultdict(list)
    for number, view in enumerate(views):
        by_width[view.shape[1]].append(number)
    steps = {
        width: network(np.stack([views[n] for n in own]))
        for width, own in by_width.items()
    }
    texts = np.empty(len(views), object)
    for width, own in by_width.items():
        as_digits = ctc.decode(steps[width][..., :-1])
        # A stray `?` among digits is more often an odd digit. Its chance stays low.
        texts[own] = [
            text if 2 * text.count("?") >= len(text) else guess
            for text, guess in zip(ctc.decode(steps[width]), as_digits)
        ]
    proposed = texts.reshape(-1, VIEWS)
    chances = np.empty((len(views), VIEWS))
    for width, own in by_width.items():
        for rival in range(VIEWS):
            chances[own, rival] = ctc.chance_of(
                proposed[np.array(own) // VIEWS, rival].tolist(), steps[width]
            )
    mean = chances.reshape(-1, VIEWS, VIEWS).mean(1)
    return proposed[np.arange(len(mean)), mean.argmax(1)].tolist(), mean.max(1)


def predictions(read: pd.DataFrame) -> pd.DataFrame:
    """The rows of predictions.csv, from the lines with their `text`, `confidence` and `problem`.

    A line of mostly other things is left out. A picture with no other line keeps an empty row.
    """
    digits = read["text"].str.replace("?", "").fillna("")
    is_digits = digits.str.len() > read["text"].str.len().fillna(0) / 2
    has_digits = is_digits.groupby(read["source"]).transform("any")
    table = pd.DataFrame(
        {
            "source": read["source"],
            "line": is_digits.groupby(read["source"])
            .cumsum()
            .astype("Int64")
            .where(is_digits),
            "prediction": digits.where(is_digits),
            "confidence": read["confidence"].round(4).where(is_digits),
            "accepted": read["problem"] == "",
            "problem": read["problem"],
        }
    )
    return table[is_digits | ~(has_digits | read["source"].duplicated())]
