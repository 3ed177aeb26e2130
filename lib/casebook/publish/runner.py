"""Takes each job from "is it current?" through execution and rendering to its folder."""

from __future__ import annotations

import importlib
import os
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import Timeout

from casebook import inputs
from casebook.errors import InputError
from casebook.publish import index, outline, pdf, uses
from casebook.publish.plan import Job
from casebook.publish.store import RunRecord, Store

if TYPE_CHECKING:
    from nbformat import NotebookNode

    from casebook.publish.execute import Execution

BYTES_PER_JOB = 2 * 2**30
# Threads that import the same packages at once can deadlock.
_IMPORTING = threading.Lock()


class State(Enum):
    DONE = "done"
    CURRENT = "unchanged, skipped"
    REFUSED = "refused"
    FAILED = "failed"


@dataclass(frozen=True)
class Outcome:
    state: State
    message: str
    path: Path | None = None
    notices: Sequence[str] = ()
    problem: str = ""  # what went wrong although the report is there


INTERRUPTED = Outcome(State.FAILED, "interrupted")


def _load_renderer() -> None:
    """While the kernel works, so that a finished notebook need not wait for it."""
    with _IMPORTING:
        importlib.import_module("casebook.publish.render")


def default_jobs() -> int:
    import psutil

    cores = (
        len(os.sched_getaffinity(0))
        if hasattr(os, "sched_getaffinity")
        else os.cpu_count()
    )
    return max(1, min(cores or 1, psutil.virtual_memory().available // BYTES_PER_JOB))


class Task:
    """One job on its way. `run` never raises, so that one failure does not stop the others."""

    def __init__(
        self, job: Job, store: Store, force: bool, browser: str | None
    ) -> None:
        self.job, self.store, self.force, self.browser = job, store, force, browser
        self.name = job.name
        self._stage = ""
        self._execution: Execution | None = None
        self._stopped = threading.Event()

    def status(self) -> tuple[str, str, float]:
        execution = self._execution
        return execution.status() if execution else (self._stage, "", 0.0)

    def stop(self) -> None:
        self._stopped.set()
        if execution := self._execution:
            execution.stop()

    def run(self) -> Outcome:
        lock = self.store.lock(self.name)
        try:
            while not self._stopped.is_set():
                try:
                    with lock.acquire(timeout=0.2):
                        return self._noted(self._run_locked())
                except Timeout:
                    self._stage = "Waiting for the same run in another process"
            return INTERRUPTED
        except InputError as error:
            return Outcome(State.REFUSED, str(error))
        except Exception as error:
            cause = outline.Failure(
                self._stage or "Start", type(error).__name__, str(error)
            )
            return Outcome(State.FAILED, str(cause))

    def _noted(self, outcome: Outcome) -> Outcome:
        """Tell the index of a run that did not finish."""
        if (
            outcome.state in (State.REFUSED, State.FAILED)
            and not self._stopped.is_set()
        ):
            with suppress(OSError):  # a full disk must not hide the cause
                self.store.note_failure(
                    self.name, self.job.case.name, outcome.state.value, outcome.path
                )
        return outcome

    def _run_locked(self) -> Outcome:
        store, folder, problem = self.store, self.store.out / self.name, ""
        store.tidy(self.name)
        current = store.current(self.name, self.job.key)
        current = record = (
            current if self.job.is_repeatable and not self.force else None
        )
        if not record or (self.browser and "report.pdf" not in record["files"]):
            with store.workspace(self.name) as work:
                built = work / "run"
                if current:
                    store.copy(self.name, built)
                made = current or self._build(built)
                if isinstance(made, Outcome):
                    return made
                record = made
                if self.browser:
                    self._stage = "Printing"
                    problem = pdf.print_report(
                        self.browser, built / "report.html", work, self._stopped
                    )
                if self._stopped.is_set():
                    return INTERRUPTED
                self._stage = "Storing"
                folder = store.commit(self.name, built, record)
            store.forget_failure(self.name)
            index.rebuild(store)
        notices = list(record.get("notices", []))
        if folder.name != self.name:
            notices.append(
                f"A program holds {self.name} open, so this run has a new folder."
            )
        state = State.CURRENT if current else State.DONE
        return Outcome(
            state, record["headline"], folder / "report.html", notices, problem
        )

    def _build(self, built: Path) -> RunRecord | Outcome:
        job, started = self.job, time.time()
        notebook = self._execute(built)
        if isinstance(notebook, Outcome):
            return notebook
        with _IMPORTING:
            import nbformat

            from casebook.publish import render

        notebook.metadata.casebook = {"provenance": job.provenance, "has_index": True}
        (built / ".written.json").unlink(missing_ok=True)  # run.json takes over its job
        nbformat.write(notebook, built / "notebook.ipynb")
        about = {"metadata": {"name": job.case.name, "path": str(job.case.path.parent)}}
        # Quiet, since the terminal gives the notices under the run's name.
        page, resources = render.ReportExporter().from_notebook_node(
            notebook, about | {"is_quiet": True}
        )
        (built / "report.html").write_text(page, "utf-8")
        if picture := resources["picture"]:
            (built / picture.file_name).write_bytes(picture.content)
        summary = outline.marks(notebook.cells).get("summary", {})
        title = resources["page"].title.striptags() or job.case.title
        read = uses.noted(self.store.scratch(self.name) / uses.LOG) - job.input_paths
        return {
            **job.provenance,
            "key": job.key,
            "title": summary.get("title") or title,
            "headline": summary.get("headline") or title,
            "day": summary.get("day"),
            "picture": {"file": picture.file_name, "alt": picture.alt}
            if picture
            else None,
            "started": datetime.fromtimestamp(started, UTC).isoformat(
                timespec="seconds"
            ),
            "seconds": round(time.time() - started, 1),
            "uses": uses.states(read | resources["context"].embedded, started),
            "notices": resources["notices"],
        }

    def _execute(self, built: Path) -> NotebookNode | Outcome:
        self._stage = "Start"
        with _IMPORTING:
            import nbformat

            from casebook.publish.execute import Execution

        job, values = self.job, self.job.injected
        if job.case.takes_run_folder:
            values["output_dir"] = str(built)
        folders = self.store.scratch(self.name), self.store.sockets(self.name)
        self._execution = execution = Execution(job.case, values, *folders)
        if self._stopped.is_set():
            execution.stop()
        threading.Thread(target=_load_renderer).start()
        failure = execution.run()
        self._execution, self._stage = None, "Rendering"
        if self._stopped.is_set():
            return INTERRUPTED
        if failure and failure.kind == InputError.__name__:
            return Outcome(State.REFUSED, failure.message)
        if failure:
            kept = None
            with suppress(OSError):  # a full disk must not hide the cause
                kept = self.store.keep_failure(
                    self.name, nbformat.writes(execution.notebook)
                )
            return Outcome(State.FAILED, str(failure), kept)
        for name, before in job.provenance["inputs"].items():
            # A path that is not declared as a file may be where the notebook writes.
            is_input = job.case.declared[name].names_files
            if (
                is_input
                and inputs.fingerprint(job.provenance["parameters"][name]) != before
            ):
                return Outcome(
                    State.FAILED,
                    f"the file in {name} changed during the run; run again",
                )
        return execution.notebook
