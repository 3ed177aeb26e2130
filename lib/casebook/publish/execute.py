"""Runs one notebook through papermill, in a kernel that nothing on the machine can redirect."""

import json
import logging
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import nbformat
import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from papermill.engines import papermill_engines
from papermill.parameterize import parameterize_notebook

from casebook import progress
from casebook.publish import outline
from casebook.publish.catalog import Case
from casebook.publish.processes import kill_tree

# We name a failure ourselves, in one line.
logging.getLogger("papermill").disabled = True


class Execution:
    """One thread calls `run`; others may ask for its `status`, or `stop` it."""

    def __init__(
        self, case: Case, values: dict[str, Any], scratch: Path, sockets: Path
    ) -> None:
        notebook = nbformat.reads(case.source, as_version=4)
        notebook.metadata.papermill = {}
        for cell in notebook.cells:
            cell.metadata.setdefault("tags", [])
        self.notebook = parameterize_notebook(
            notebook, values, kernel_name="python3", language="python"
        )
        self._case, self._scratch, self._sockets = case, scratch, sockets
        self._sections = outline.sections(self.notebook.cells)
        self._position = 0
        self._kernel: psutil.Process | None = None
        self._stopped = threading.Event()

    def status(self) -> tuple[str, str, float]:
        """The running section, its passing detail such as the epoch, and the share done."""
        outputs = list(self.notebook.cells[self._position].get("outputs", []))
        details = [
            o.data["text/plain"]
            for o in outputs
            if progress.MARK in o.get("metadata", {})
        ]
        share = self._position / len(self._sections)
        return self._sections[self._position], details[-1] if details else "", share

    def stop(self) -> None:
        """Kill the kernel and whatever it started."""
        self._stopped.set()
        if self._kernel:
            kill_tree(self._kernel)

    def run(self) -> outline.Failure | None:
        try:
            papermill_engines.execute_notebook_with_engine(
                None,
                self.notebook,
                kernel_name="python3",
                progress_bar=False,
                kernel_manager_class=self._kernel_manager(),
                shutdown_kernel="immediate",  # ends the kernel's whole process group
                on_cell_start=self._on_cell_start,
                on_notebook_complete=lambda notebook: self.stop(),
                on_notebook_error=lambda notebook: self.stop(),
            )
        except DeadKernelError:
            cause = "the kernel was killed, perhaps for lack of memory"
            return outline.Failure(self._sections[self._position], "DeadKernel", cause)
        finally:
            self.stop()
        for cell in self.notebook.cells:
            if cell.cell_type == "code":
                cell.outputs = [
                    o
                    for o in cell.outputs
                    if progress.MARK not in o.get("metadata", {})
                ]
        return outline.first_failure(self.notebook.cells)

    def _on_cell_start(self, cell: Any, cell_index: int) -> None:
        self._position = cell_index

    def _kernel_manager(self) -> type[AsyncKernelManager]:
        execution = self
        environment = os.environ | {
            # None of the user's start-up files.
            "IPYTHONDIR": str(self._scratch / "ipython"),
            "CASEBOOK_MODULE_FOLDERS": json.dumps(
                list(map(str, self._case.module_folders))
            ),
            "TMPDIR": str(self._scratch),  # removed after the run, even after a kill
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "PYTHONHASHSEED": "0",
        }
        environment.pop("PYTHONSTARTUP", None)

        class OwnInterpreter(AsyncKernelManager):
            @property
            def kernel_spec(self) -> KernelSpec:
                # -P: a stray random.py in the working folder must not break the kernel's start.
                launch = [sys.executable, "-P", "-m", "casebook.publish.kernel"]
                return KernelSpec(
                    argv=[*launch, "-f", "{connection_file}"], language="python"
                )

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                self.connection_file = str(execution._sockets / "kernel.json")
                if os.name == "posix":
                    self.transport, self.ip = "ipc", str(execution._sockets / "socket")
                silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                await super().start_kernel(**options, **silent, env=environment)
                execution._kernel = psutil.Process(getattr(self.provisioner, "pid", -1))
                if execution._stopped.is_set():
                    execution.stop()

        return OwnInterpreter
