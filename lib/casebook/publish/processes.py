"""Ends a kernel or a browser, with whatever it started."""

from contextlib import suppress

import psutil


def kill_tree(root: psutil.Process) -> None:
    """Any of them may have ended already."""
    with suppress(psutil.Error):
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.Error):
                process.kill()
