"""An IPython kernel that takes its children and its scratch files with it if its parent dies."""

import os
import shutil
import signal
import threading
import time

from ipykernel.kernelapp import IPKernelApp


def _die_with(parent: int, scratch: str) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    if os.name == "posix":
        parent = int(os.environ["JPY_PARENT_PID"])
        threading.Thread(
            target=_die_with, args=[parent, os.environ["TMPDIR"]], daemon=True
        ).start()
        IPKernelApp.launch_instance(
            parent_handle=0
        )  # its own watcher ends the kernel alone
    else:
        IPKernelApp.launch_instance()
