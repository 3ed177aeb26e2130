"""The output folder. A run appears whole or not at all, and others' files are never lost.

A run is built in `.casebook/work/<name>` under a lock, then renamed into place. Its run.json
lists the checksum of every file in it, which is how we know what we wrote.
"""

import errno
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from filelock import FileLock, Timeout

from casebook.errors import InputError
from casebook.inputs import LOCK_FILE, PRIVATE, shown
from casebook.ledger import Ledger, read_json
from casebook.provenance import Provenance
from casebook.publish import uses

FORMAT = 1


class Thumbnail(TypedDict):
    file: str
    alt: str


class RunRecord(Provenance):
    """What run.json holds. `commit` adds the last two."""

    key: str  # changes with anything that could change the run's files
    title: str
    headline: str
    day: str | None
    picture: Thumbnail | None
    started: str
    seconds: float
    uses: NotRequired[dict[str, str]]  # the state of other files that the notebook read
    notices: NotRequired[list[str]]
    format: NotRequired[int]
    files: NotRequired[dict[str, str]]


def read_run(folder: Path) -> RunRecord | None:
    """A folder's run.json, if it is a run in a format that this release can read."""
    record = read_json(folder / "run.json")
    is_readable = record.get("format") in range(1, FORMAT + 1)
    is_whole = record.keys() >= RunRecord.__required_keys__ | {"files"}
    return cast(RunRecord, record) if is_readable and is_whole else None


def _ledger(folder: Path) -> Ledger:
    record = read_run(folder)
    return Ledger(folder, record["files"] if record else {})


def _files_in(folder: Path) -> dict[str, Path]:
    paths = sorted(
        path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()
    )
    found = {path.relative_to(folder).as_posix(): path for path in paths}
    return {name: path for name, path in found.items() if name != "run.json"}


def _rename(source: Path, target: Path) -> None:
    """Windows refuses while a virus scanner or an indexer is looking, which takes a moment."""
    for pause in (0.1, 0.3, 0.6):
        with suppress(PermissionError):
            source.rename(target)
            return
        time.sleep(pause)
    source.rename(target)


class Store:
    def __init__(self, out: Path) -> None:
        self.out = out
        self.private = out / PRIVATE
        for part in ("work", "old", "locks"):
            (self.private / part).mkdir(parents=True, exist_ok=True)

    def lock(self, name: str) -> FileLock:
        return FileLock(self.private / "locks" / name)

    def sockets(self, name: str) -> Path:
        """A private folder with a short path, since a socket's path has about 100 bytes."""
        return self._aside(
            name, "/tmp" if os.name == "posix" else tempfile.gettempdir()
        )

    def scratch(self, name: str) -> Path:
        """For the kernel's temporary files. They may copy an input, so they stay out of `out`."""
        return self._aside(name, tempfile.gettempdir())

    def _aside(self, name: str, root: str) -> Path:
        digest = hashlib.sha256(os.fsencode(self.out.resolve() / name)).hexdigest()
        return Path(root, f"casebook-{digest[:16]}")

    def failure_file(self, name: str) -> Path:
        return self.out / f"{name}.failed.ipynb"

    def current(self, name: str, key: str) -> RunRecord | None:
        """The stored run, if it is whole and nothing has changed."""
        folder = self.out / name
        record, ledger = read_run(folder), _ledger(folder)
        if folder.exists() and not record and any(folder.iterdir()):
            raise InputError(
                f"{shown(folder)} is not a run that this Casebook can read. "
                "Move it, or use --out."
            )
        is_same = (
            record
            and record["key"] == key
            and uses.are_unchanged(record.get("uses", {}))
        )
        return record if is_same and all(map(ledger.owns, ledger.checksums)) else None

    def tidy_all(self) -> None:
        """Clean up after killed runs, leaving those that are still going."""
        for name in {
            path.name
            for part in ("work", "old")
            for path in self.private.glob(f"{part}/*")
        }:
            with suppress(Timeout), self.lock(name).acquire(timeout=0):
                self.tidy(name)

    def tidy(self, name: str) -> None:
        old = self.private / "old" / name
        if old.exists() and not (self.out / name).exists():
            old.rename(self.out / name)  # killed between the two renames of `commit`
        work = self.private / "work" / name
        for leftover in (old, self.sockets(name), self.scratch(name), work):
            shutil.rmtree(leftover, ignore_errors=True)

    @contextmanager
    def workspace(self, name: str) -> Iterator[Path]:
        """A scratch folder, whose `run` folder `commit` publishes. Hold the run's lock."""
        # Or the kernel would die without saying why.
        if shutil.disk_usage(self.out).free < 2**16:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), shown(self.out))
        work = self.private / "work" / name
        try:
            (work / "run").mkdir(parents=True)
            for folder in {self.sockets(name), self.scratch(name)}:
                folder.mkdir(mode=0o700)
            yield work
        finally:
            self.tidy(name)

    def commit(self, name: str, built: Path, record: RunRecord) -> Path:
        """Publish a run, and return its folder: a new one, if the earlier run is held open."""
        ledger = Ledger(built)
        for file in _files_in(built):
            ledger.note(file)
        manifest = {"format": FORMAT, **record, "files": ledger.checksums}
        (built / "run.json").write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
        folder, old = self.out / name, self.private / "old" / name
        if folder.exists():
            try:
                self._carry_over(folder, built)
                _rename(folder, old)
            except PermissionError:  # on Windows, while Excel has one of its files open
                folder = next(
                    f for n in count(2) if not (f := self.out / f"{name}-{n}").exists()
                )
        _rename(built, folder)
        return folder

    def _carry_over(self, folder: Path, built: Path) -> None:
        """Keep what the user added to a run's folder, or edited in it."""
        ledger = _ledger(folder)
        for file, path in _files_in(folder).items():
            if not (ledger.owns(file) or path.name.startswith(LOCK_FILE)):
                target = built / file
                while os.path.lexists(target):
                    target = target.with_suffix(f".edited{target.suffix}")
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, target, follow_symlinks=False)

    def copy(self, name: str, built: Path) -> None:
        """Fill `built` with a stored run's own files, to add to it."""
        for file in _ledger(self.out / name).checksums:
            (built / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.out / name / file, built / file)

    def replace(self, target: Path, text: str) -> None:
        """Write a file directly under the output folder, all at once. Hold a lock for it."""
        draft = self.private / f"{target.name}.draft"
        try:
            draft.write_text(text, "utf-8")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def keep_failure(self, name: str, notebook: str) -> Path:
        """Save a partial notebook, beside any earlier one that the user has worked on."""
        self.forget_failure(name)
        path = self.failure_file(name)
        while path.exists():
            path = path.with_suffix(".again.ipynb")
        self.replace(path, notebook)
        ledger = Ledger(self.out)
        ledger.note(path.name)
        ledger.save(self._failure_note(name))
        return path

    def forget_failure(self, name: str) -> None:
        ledger = Ledger.load(self.out, self._failure_note(name))
        for file in filter(ledger.owns, ledger.checksums):
            (self.out / file).unlink()
        for note in (self._failure_note(name), self.private / f"{name}.outcome.json"):
            note.unlink(missing_ok=True)

    def note_failure(
        self, name: str, case: str, how: str, notebook: Path | None
    ) -> None:
        """For the index. The message is left out, since it may quote the user's data."""
        note = {
            "name": name,
            "case": case,
            "cause": "its input was refused" if how == "refused" else "it failed",
            "when": datetime.now(UTC).isoformat(timespec="seconds"),
            "notebook": notebook and notebook.name,
        }
        (self.private / f"{name}.outcome.json").write_text(json.dumps(note), "utf-8")

    def failures(self, runs: list[RunRecord]) -> list[dict[str, str]]:
        """Those whose partial notebook is still there, and refusals with no good run since."""
        notes = filter(
            None, map(read_json, sorted(self.private.glob("*.outcome.json")))
        )
        return [
            note
            for note in notes
            if (
                (self.out / note["notebook"]).exists()
                if note["notebook"]
                else all(
                    r["started"] < note["when"]
                    for r in runs
                    if r["case"] == note["case"]
                )
            )
        ]

    def _failure_note(self, name: str) -> Path:
        return self.private / f"{name}.failed.json"
