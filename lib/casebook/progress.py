"""A passing status line: live in JupyterLab and the terminal, absent from the report."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

MARK = "casebook_progress"
SECONDS_BETWEEN_UPDATES = 0.4
Item = TypeVar("Item")


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Yield a function that shows its text under the running cell."""
    from IPython import get_ipython
    from IPython.display import DisplayHandle

    handle, shown, last = DisplayHandle(), False, time.monotonic()

    def send(text: str) -> None:
        publish = handle.update if shown else handle.display
        publish({"text/plain": text}, raw=True, metadata={MARK: True})

    def show(text: str) -> None:
        nonlocal shown, last
        if get_ipython() and time.monotonic() - last > SECONDS_BETWEEN_UPDATES:
            send(text)
            shown, last = True, time.monotonic()

    try:
        yield show
    finally:
        if shown:
            send("")


def counted(items: Sequence[Item], noun: str) -> Iterator[Item]:
    """The items, with a status line such as `fold 2/5`."""
    with status_line() as show:
        for number, item in enumerate(items, 1):
            show(f"{noun} {number}/{len(items)}")
            yield item
