"""The IPython kernel of a run. It takes its children and scratch files along if its parent dies."""

import json
import os
import shutil
import signal
import site
import sys
import threading
import time
from pathlib import Path

from ipykernel.kernelapp import IPKernelApp

from casebook.publish import uses


def _die_with(parent: int, scratch: str) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def _allow_imports_from(folders: list[str]) -> None:
    """Where IPython puts the working folder: after the standard library, before packages."""
    packages = site.getsitepackages()
    at = next(
        (at for at, path in enumerate(sys.path) if path in packages), len(sys.path)
    )
    sys.path[at:at] = folders


def main() -> None:
    scratch, options = os.environ["TMPDIR"], {}
    if os.name == "posix":
        parent = int(os.environ["JPY_PARENT_PID"])
        threading.Thread(target=_die_with, args=[parent, scratch], daemon=True).start()
        options["parent_handle"] = 0  # its own watcher ends the kernel alone
    app = IPKernelApp.instance(**options)
    app.initialize()
    if folders := json.loads(os.environ.pop("CASEBOOK_MODULE_FOLDERS")):
        _allow_imports_from(folders)
        uses.watch(Path(scratch, uses.LOG))
    app.start()


if __name__ == "__main__":
    main()
