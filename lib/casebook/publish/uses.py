"""The files that a notebook read although no parameter names them, such as its own modules."""

import hashlib
import os
import site
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from casebook import inputs

LOG = "files-read"
EVENTS = {"open", "os.scandir", "os.listdir", "sqlite3.connect"}
NETWORK = "the network"  # noted like a file that always changes
SYSTEM = [
    "/proc",
    "/sys",
    "/dev",
    "/etc",
    "/usr/share",
    "/usr/lib",
    "/System",
    "/Library",
]


def watch(log: Path) -> None:
    """In the kernel: note each file that Python opens to read, and each folder that it lists."""
    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    installed = [
        *site.getsitepackages(),
        site.getusersitepackages(),
        os.path.dirname(os.__file__),
    ]
    ours = [str(Path(__file__).parents[1]), str(log.parent)]
    others = tuple(os.path.join(folder, "") for folder in [*installed, *ours, *SYSTEM])

    written: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.connect":
            os.write(descriptor, NETWORK.encode() + b"\0")
        if event not in EVENTS or not isinstance(arguments[0], str | os.PathLike):
            return
        if event == "os.listdir" and "importlib" in sys._getframe(1).f_code.co_filename:
            return
        with suppress(OSError):  # an error here would be the notebook's
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if event == "open" and arguments[2] & os.O_TRUNC:
                written.add(path)  # what is read from it later is the notebook's own
            is_read = event != "open" or not arguments[2] & os.O_WRONLY
            if (
                is_read
                and path not in written
                and not os.path.join(path, "").startswith(others)
            ):
                os.write(descriptor, os.fsencode(path) + b"\0")

    sys.addaudithook(note)


def noted(log: Path) -> set[Path]:
    """Without the run that is being built, or the caches and settings in hidden folders at home."""
    paths = set()
    for name in log.read_bytes().split(b"\0")[:-1] if log.exists() else []:
        text = os.fsdecode(name)
        with suppress(ValueError):
            text = source_from_cache(text)
        path = Path(text)
        is_hidden = any(part.startswith(".") for part in path.parent.parts)
        is_elsewhere = Path.cwd() == Path.home() or not path.is_relative_to(Path.cwd())
        if inputs.PRIVATE not in path.parts and not (is_hidden and is_elsewhere):
            paths.add(path)
    return paths


def states(paths: Iterable[Path], since: float) -> dict[str, str]:
    """For run.json. A file that changed during the run gets a state that nothing can have."""
    return {
        inputs.shown(path): "changed" if _changed(path, since) else _state(path)
        for path in sorted(paths)
    }


def are_unchanged(recorded: dict[str, str]) -> bool:
    return all(_state(Path(name).expanduser()) == was for name, was in recorded.items())


def _changed(path: Path, since: float) -> bool:
    return str(path) == NETWORK or (
        os.path.isfile(path) and path.stat().st_mtime > since
    )


def _state(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            return inputs.checksum(path)
        names = sorted(
            name for name in os.listdir(path) if not name.startswith((".", "__"))
        )
        return hashlib.sha256(repr(names).encode()).hexdigest()
    return "absent"
