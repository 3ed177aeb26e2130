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
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from casebook.errors import InputError
from casebook.inputs import checksum, shown

FORMAT = 1


def read_json(path: Path) -> dict[str, Any]:
    """The object in a JSON file; empty where the file is missing or is something else."""
    with suppress(OSError, ValueError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}


def read_run(folder: Path) -> dict[str, Any]:
    """A folder's run.json, or nothing if the folder is not one of our runs."""
    record = read_json(folder / "run.json")
    return record if {"format", "key", "files", "case"} <= record.keys() else {}


def _files_in(folder: Path) -> dict[str, Path]:
    paths = sorted(
        path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()
    )
    found = {path.relative_to(folder).as_posix(): path for path in paths}
    return {name: path for name, path in found.items() if name != "run.json"}


def _is_ours(folder: Path, name: str, record: dict[str, Any]) -> bool:
    path = folder / name
    return (
        name in record["files"]
        and path.is_file()
        and checksum(path) == record["files"][name]
    )


class Store:
    def __init__(self, out: Path) -> None:
        self.out = out
        self.private = out / ".casebook"
        for part in ("work", "old", "locks"):
            (self.private / part).mkdir(parents=True, exist_ok=True)

    def lock(self, name: str) -> FileLock:
        return FileLock(self.private / "locks" / name)

    def sockets(self, name: str) -> Path:
        """A private folder with a short path, since a socket's path has about 100 bytes."""
        digest = hashlib.sha256(os.fsencode(self.out.resolve() / name)).hexdigest()
        return Path(
            "/tmp" if os.name == "posix" else tempfile.gettempdir(),
            f"casebook-{digest[:16]}",
        )

    def failure_file(self, name: str) -> Path:
        return self.out / f"{name}.failed.ipynb"

    def is_current(self, name: str, key: str) -> bool:
        folder = self.out / name
        record = read_run(folder)
        if folder.exists() and not record and any(folder.iterdir()):
            raise InputError(
                f"{shown(folder)} is not a Casebook run. Move it, or use --out."
            )
        return record.get("key") == key and all(
            _is_ours(folder, f, record) for f in record["files"]
        )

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
        for leftover in (old, self.sockets(name), self.private / "work" / name):
            shutil.rmtree(leftover, ignore_errors=True)

    @contextmanager
    def workspace(self, name: str) -> Iterator[Path]:
        """A scratch folder, whose `run` folder `commit` publishes. Hold the run's lock."""
        if (
            shutil.disk_usage(self.out).free < 2**16
        ):  # or the kernel would die without saying why
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), shown(self.out))
        work = self.private / "work" / name
        try:
            (work / "run").mkdir(parents=True)
            self.sockets(name).mkdir(mode=0o700)
            yield work
        finally:
            self.tidy(name)

    def commit(self, name: str, built: Path, record: dict[str, Any]) -> None:
        files = {file: checksum(path) for file, path in _files_in(built).items()}
        manifest = {"format": FORMAT, **record, "files": files}
        (built / "run.json").write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
        folder = self.out / name
        if folder.exists():
            self._carry_over(folder, built)
            folder.rename(self.private / "old" / name)
        built.rename(folder)

    def _carry_over(self, folder: Path, built: Path) -> None:
        """Keep what the user added to a run's folder, or edited in it."""
        record = read_run(folder) or {"files": {}}
        for file, path in _files_in(folder).items():
            if not _is_ours(folder, file, record):
                target = built / file
                while os.path.lexists(target):
                    target = target.with_suffix(f".edited{target.suffix}")
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, target, follow_symlinks=False)

    def copy_of(self, name: str, built: Path) -> dict[str, Any]:
        """Fill `built` with a stored run's own files, to add to it. Returns its record."""
        record = read_run(self.out / name)
        for file in record.pop("files"):
            (built / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.out / name / file, built / file)
        return record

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
        (self.private / f"{path.name}.sha256").write_text(checksum(path))
        return path

    def forget_failure(self, name: str) -> None:
        for note in self.private.glob(f"{name}.failed*.sha256"):
            path = self.out / note.stem
            if path.is_file() and checksum(path) == note.read_text():
                path.unlink()
            note.unlink()
