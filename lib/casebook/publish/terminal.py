"""Runs tasks side by side, and shows their progress and outcomes."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from casebook.inputs import shown
from casebook.publish import index, pdf
from casebook.publish.plan import Job
from casebook.publish.runner import Outcome, State, Task, default_jobs
from casebook.publish.store import Store

SECONDS_BETWEEN_LOG_LINES = 10


class Display:
    """Live bars on a terminal; in a log, a line for each section and now and then the epoch."""

    def __init__(self) -> None:
        self.out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.errors = Console(
            stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        self.bars = Progress(
            TextColumn("{task.description}", markup=False, style="bold"),
            BarColumn(16),
            TimeElapsedColumn(),
            TextColumn("{task.fields[status]}", markup=False),
            console=self.out,
            transient=True,
            disable=not self.out.is_terminal,
        )
        self._rows: dict[str, TaskID] = {}
        self._logged: dict[str, tuple[str, float]] = {}

    def progress(self, task: Task) -> None:
        section, detail, share = task.status()
        if not section:
            return
        status = f"{section}: {detail}" if detail else section
        if task.name not in self._rows:
            self._rows[task.name] = self.bars.add_task(
                task.name, total=1, status=status
            )
        self.bars.update(self._rows[task.name], status=status, completed=share or None)
        last_section, due = self._logged.get(task.name, ("", 0.0))
        is_new = section != last_section and section not in (
            "Start",
            "Rendering",
            "Storing",
        )
        if self.bars.disable and (is_new or (detail and time.monotonic() > due)):
            self.out.print(f"{task.name}  {status}")
            pause = SECONDS_BETWEEN_LOG_LINES if detail else 0
            self._logged[task.name] = (section, time.monotonic() + pause)

    def outcome(self, task: Task, outcome: Outcome) -> None:
        if task.name in self._rows:
            self.bars.remove_task(self._rows.pop(task.name))
        if outcome.state in (State.DONE, State.CURRENT):
            self.out.print(
                f"{task.name}  {outcome.state.value}. {outcome.message}", style="green"
            )
            self.out.print(f"  {shown(outcome.path or '')}")
            for notice in outcome.notices:
                self.errors.print(f"  {notice}", style="yellow")
            if outcome.problem:
                self.errors.print(f"{task.name}: {outcome.problem}", style="red")
        else:
            self.errors.print(f"{task.name}: {outcome.message}", style="red")
            if outcome.path:
                self.errors.print(f"  The partial notebook is {shown(outcome.path)}")


def publish(
    planned: Sequence[Job], out: Path, jobs: int | None, to_pdf: bool, force: bool
) -> int:
    """Run the jobs into `out`, and return the exit code."""
    browser = pdf.find_browser() if to_pdf else None
    store, display = Store(out), Display()
    store.tidy_all()
    tasks = [Task(job, store, force, browser) for job in planned]
    states = {
        State.FAILED if outcome.problem else outcome.state
        for outcome in _run_all(tasks, jobs or default_jobs(), display)
    }
    try:
        for folder in index.rebuild(store):
            display.errors.print(
                f"{shown(out / folder)} is no run that we can read, so it was left alone."
            )
    except OSError:
        if State.FAILED not in states:  # a failed run has already named a full disk
            raise
    if index.is_foreign(out / "index.html"):
        display.errors.print(
            f"{shown(out / 'index.html')} is not ours, so it was left alone."
        )
    return 1 if State.FAILED in states else 2 if State.REFUSED in states else 0


def _run_all(tasks: Sequence[Task], jobs: int, display: Display) -> list[Outcome]:
    """On an interrupt, stops every kernel and waits for the clean-up before passing it on."""
    outcomes = []
    with ThreadPoolExecutor(jobs) as pool, display.bars:
        try:
            pending = {pool.submit(task.run): task for task in tasks}
            while pending:
                for future in wait(pending, 0.15, "FIRST_COMPLETED").done:
                    outcomes.append(future.result())
                    display.outcome(pending.pop(future), future.result())
                for task in pending.values():
                    display.progress(task)
        finally:
            for task in tasks:
                task.stop()
    return outcomes
