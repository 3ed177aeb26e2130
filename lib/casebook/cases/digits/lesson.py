"""Any set of digits, split as the lesson's own are."""

from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GroupShuffleSplit

from casebook.cases.digits.datasets import ImageSet, are_digits
from casebook.errors import InputError

TEST_SHARE = 0.2


class LessonDigits(NamedTuple):
    images: np.ndarray
    labels: np.ndarray
    test_images: np.ndarray
    test_labels: np.ndarray


def digits_for_lesson(found: ImageSet, most: int | None, seed: int) -> LessonDigits:
    """The publisher's split, or else a random one that keeps an image's copies together.

    Where there are over `most` training images, that many are drawn at random.
    """
    if not are_digits(found):
        raise InputError(
            "This lesson needs the digits 0 to 9, light on dark, in images of 28 by 28 "
            "pixels. Run mnist instead."
        )
    if found.is_test is None:
        splitter = GroupShuffleSplit(1, test_size=TEST_SHARE, random_state=seed)
        train, test = next(splitter.split(found.images, groups=found.copies))
    else:
        train, test = np.flatnonzero(~found.is_test), np.flatnonzero(found.is_test)
    train = np.sort(np.random.default_rng(seed).permutation(train)[:most])
    return LessonDigits(
        found.images[train], found.labels[train], found.images[test], found.labels[test]
    )
