"""The check that follows each exercise."""

import hashlib
from collections.abc import Callable
from typing import Any


def check(answer: Any, is_right: Callable[[Any], Any], hint: str) -> None:
    """Say whether an answer is right. An unanswered exercise does not stop the notebook."""
    if answer is None:
        print("Not answered yet.")
        return
    try:
        right = bool(is_right(answer))
    except Exception as error:
        right, hint = False, f"{hint} ({type(error).__name__}: {error})"
    print("Correct." if right else f"Not right yet. {hint}")


def digest(number: float) -> str:
    """A number to three significant digits, scrambled, so that a check need not show it."""
    return hashlib.sha256(f"{float(number):.3g}".encode()).hexdigest()[:10]


def matches(expected: str) -> Callable[[float], bool]:
    return lambda number: digest(number) == expected
