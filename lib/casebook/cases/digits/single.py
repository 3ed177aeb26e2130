"""A user's pictures of one item each, in the form of the training images."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from casebook import inputs
from casebook.cases.digits import photos, preparation, reader
from casebook.cases.digits.datasets import read_pixel_table
from casebook.cases.digits.lines import find_writing
from casebook.cases.digits.preparation import MIN_CONTRAST, SIDE
from casebook.errors import InputError, listing

SHOWN = 24
LEAST_CHANCE = 0.2  # that a picture holds one digit, by the line reader


class Prepared(NamedTuple):
    image: np.ndarray
    problem: str = ""
    views: reader.Views | None = None  # where the line reader has yet to be asked


@dataclass(frozen=True)
class NewPictures:
    sources: list[str]
    originals: list[np.ndarray]  # the first few, for the report
    seen: np.ndarray  # what the network is given; all zero where there is no answer
    problems: np.ndarray  # why there is none; else empty
    unread: list[str]  # files and folders that are not pictures

    @property
    def blank(self) -> np.ndarray:
        """Which pictures get no answer."""
        return self.problems != ""

    def table(self, probabilities: np.ndarray, classes: list[str]) -> pd.DataFrame:
        """The rows of predictions.csv."""
        answers = {
            "prediction": np.array(classes)[probabilities.argmax(1)],
            "confidence": probabilities.max(1).astype(float).round(4),
        }
        table = pd.DataFrame(
            {"source": self.sources, **answers, "problem": self.problems}
        )
        table.loc[self.blank, list(answers)] = None
        return table


def new_pictures(
    source: str, shape: tuple[int, ...] = (SIDE, SIDE), digits: bool = True
) -> NewPictures:
    """A picture, a folder or glob of pictures, or a Kaggle-style CSV."""
    files, unread = photos.find_pictures(source)
    pictures: Iterable[photos.Picture]
    if files:
        pictures = photos.read_pictures(files)
    elif len(inputs.locate(source)) == 1 and inputs.locate(source)[0].is_file():
        rows, unread = enumerate(read_pixel_table(source)[0], 1), []
        pictures = (
            photos.Picture(str(row), image, is_prepared=True) for row, image in rows
        )
    else:
        raise InputError(
            f"{inputs.shown(source)} holds no picture. It has {listing(unread)}."
        )

    sources, originals, prepared = [], [], []
    for picture, result in photos.examined(
        pictures, lambda picture: _prepared(picture, shape, digits)
    ):
        sources.append(picture.source)
        prepared.append(result)
        if len(sources) <= SHOWN:
            originals.append(picture.grey)
    seen = np.array([each.image for each in prepared], np.float32)
    problems = np.array([each.problem for each in prepared], object)

    # A network for single digits names one for anything. The line reader can count them.
    asked = {at: each.views for at, each in enumerate(prepared) if each.views}
    if asked:
        network = reader.load_network(reader.model_file(None))
        chances = reader.chance_of_one_digit(list(asked.values()), network)
        refused = np.array(list(asked))[chances < LEAST_CHANCE]
        seen[refused] = 0
        problems[refused] = "not one digit"
    return NewPictures(sources, originals, seen, problems, unread)


def _prepared(
    picture: photos.Picture, shape: tuple[int, ...], digits: bool
) -> Prepared:
    grey = picture.grey
    nothing = np.zeros(shape)
    if picture.problem:
        return Prepared(nothing, picture.problem)
    if np.ptp(grey) < MIN_CONTRAST:
        return Prepared(nothing, "blank")
    is_light_on_dark = not digits or np.median(grey) < 128
    if picture.is_prepared and grey.shape == shape and is_light_on_dark:
        return Prepared(grey / 255)
    if not digits:
        image = preparation.fit_to(grey, shape)
        return Prepared(image, "" if image.any() else "blank")
    writing = find_writing(grey)
    if len(writing.lines) != 1:
        return Prepared(nothing, "not one digit" if writing.ink.marks else "blank")
    (line,) = writing.lines
    return Prepared(preparation.prepare(writing.ink, line.marks), views=line.views)
