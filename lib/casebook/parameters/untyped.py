"""Text that no declared type converts means what it means to stock papermill."""

from contextlib import suppress
from typing import Any, Self


class Unquoted(str):
    """A value as it was typed, with papermill's reading of it."""

    guess: Any

    def __new__(cls, text: str, guess: Any) -> Self:
        self = super().__new__(cls, text)
        self.guess = guess
        return self


def as_papermill(text: str) -> Unquoted:
    """The rule of its `-p`. Importing papermill for it would slow every refusal."""
    for number in (int, float):
        with suppress(ValueError):
            return Unquoted(text, number(text))
    return Unquoted(text, {"True": True, "False": False, "None": None}.get(text, text))


def guessed(value: Any) -> Any:
    """The value, with whatever is still unquoted text replaced by its guess."""
    if isinstance(value, Unquoted):
        return value.guess
    if type(value) in (list, tuple):
        return type(value)(map(guessed, value))
    if type(value) is dict:
        return {guessed(key): guessed(item) for key, item in value.items()}
    return value
