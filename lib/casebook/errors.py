"""The error that means "change your input", as opposed to a fault in Casebook."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class InputError(ValueError):
    """A bad parameter or file. `casebook run` prints the message alone and exits with 2."""

    def _render_traceback_(self) -> list[str]:
        return [f"InputError: {self}"]  # IPython shows this in place of a traceback


def listing(values: Iterable[object], most: int = 12) -> str:
    """Quote the first few values for a message."""
    texts = [repr(str(value)[:60]) for value in values]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more if texts else "none"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Name the nearest choice, or else all of them."""
    choices = list(choices)
    nearest = get_close_matches(word.strip().lower(), choices, n=1)
    return (
        f"Did you mean {nearest[0]!r}?"
        if nearest
        else f"Choose from {listing(choices, 30)}."
    )


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"Too many {what}: {count:,}, and the limit is {limit:,}.")


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise InputError(
            f"This run needs {module}. Install Casebook with that extra: pip install '.[{extra}]'"
        )
