"""A user's pictures of one item each, in the form of the training images."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import ndimage

from casebook import inputs
from casebook.cases.digits import photos, preparation
from casebook.cases.digits.datasets import read_pixel_table, reference_digits
from casebook.cases.digits.preparation import MIN_CONTRAST, SIDE, NoDigit
from casebook.errors import InputError, listing

SHOWN = 24
MIN_LIKENESS = 0.86  # about 1 in 100 photographs of a real digit falls below this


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

    def examine(picture: photos.Picture) -> tuple[np.ndarray, str]:
        try:
            return _prepared(picture, shape, digits), ""
        except NoDigit as reason:
            return np.zeros(shape), str(reason)

    sources, originals, seen, problems = [], [], [], []
    for picture, (image, problem) in photos.examined(pictures, examine):
        sources.append(picture.source)
        if len(sources) <= SHOWN:
            originals.append(picture.grey)
        seen.append(image.astype(np.float32))
        problems.append(problem)
    stack, reasons = np.stack(seen), np.array(problems, object)
    if digits and files:
        is_odd = (reasons == "") & (likeness_to_digits(stack) < MIN_LIKENESS)
        stack[is_odd], reasons[is_odd] = 0, "unlike any digit"
    return NewPictures(sources, originals, stack, reasons, unread)


def _prepared(
    picture: photos.Picture, shape: tuple[int, ...], digits: bool
) -> np.ndarray:
    grey = picture.grey
    if picture.problem:
        raise NoDigit(picture.problem)
    if (
        picture.is_prepared
        and grey.shape == shape
        and (not digits or np.median(grey) < 128)
    ):
        if np.ptp(grey) < MIN_CONTRAST:
            raise NoDigit("blank")
        return grey / 255
    return preparation.prepare(grey) if digits else preparation.fit_to(grey, shape)


def likeness_to_digits(images: np.ndarray) -> np.ndarray:
    """Each image's cosine with the nearest of MNIST's. A network names a digit for anything."""

    def unit(stack: np.ndarray) -> np.ndarray:
        flat = ndimage.gaussian_filter(stack.astype(np.float32), (0, 0.7, 0.7)).reshape(
            len(stack), -1
        )
        return flat / np.linalg.norm(flat, axis=1, keepdims=True).clip(1e-6)

    known = unit(reference_digits()[0])
    parts = np.array_split(unit(images), len(images) // 1000 + 1)
    return np.concatenate([(part @ known.T).max(1) for part in parts])
