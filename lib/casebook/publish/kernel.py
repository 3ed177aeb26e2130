"""An IPython kernel that takes its children with it when its parent is killed outright."""

import os
import signal
import threading
import time

from ipykernel.kernelapp import IPKernelApp


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    if os.name == "posix":
        parent = int(os.environ["JPY_PARENT_PID"])
        threading.Thread(target=_die_with, args=[parent], daemon=True).start()
        IPKernelApp.launch_instance(
            parent_handle=0
        )  # its own watcher ends the kernel alone
    else:
        IPKernelApp.launch_instance()
