"""The check that follows each exercise. It shows no answer that a student could copy."""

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
    except Exception as error:  # the student's function may fail in any way
        right, hint = False, f"{hint} ({type(error).__name__}: {error})"
    print("Correct." if right else f"Not right yet. {hint}")


def digest(number: float, digits: int = 2) -> str:
    """A number to some significant digits, scrambled."""
    return hashlib.sha256(f"{float(number):.{digits}g}".encode()).hexdigest()[:10]


def matches(*expected: str, digits: int = 2) -> Callable[[float], bool]:
    """Whether a number has one of these digests, so that a rounded answer is right too."""
    return lambda number: digest(number, digits) in expected
