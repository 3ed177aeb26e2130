"""Prints a report through the system's Chrome, Chromium or Edge."""

import os
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from casebook.errors import InputError

COMMANDS = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
]
COMMANDS += ["microsoft-edge", "microsoft-edge-stable", "msedge"]
MAC_APPS = ["Google Chrome", "Chromium", "Microsoft Edge"]
WINDOWS_ROOTS = ["PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"]
WINDOWS_PROGRAMS = [
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
]
QUIET_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PATIENCE_SECONDS = 120


def _usual_places() -> Iterator[str]:
    yield from COMMANDS
    for root, app in product(
        ["/Applications", os.path.expanduser("~/Applications")], MAC_APPS
    ):
        yield f"{root}/{app}.app/Contents/MacOS/{app}"
    for program, variable in product(WINDOWS_PROGRAMS, WINDOWS_ROOTS):
        if variable in os.environ:
            yield str(Path(os.environ[variable], program))


def find_browser() -> str:
    chosen = os.environ.get("CASEBOOK_BROWSER")
    for candidate in [chosen] if chosen else _usual_places():
        if path := shutil.which(candidate):
            return path
    raise InputError(
        "--pdf needs Chrome, Chromium or Edge. Install one (on Debian: apt install chromium), "
        "or set CASEBOOK_BROWSER to its path."
    )


def print_report(
    browser: str, page: Path, scratch: Path, stopped: threading.Event
) -> str:
    """Write report.pdf beside the page. Returns what went wrong, if anything."""
    import psutil

    from casebook.publish.processes import kill_tree

    target = page.resolve().with_suffix(".pdf")
    command = [browser, "--headless", *QUIET_FLAGS, "--no-pdf-header-footer"]
    command += ["--generate-pdf-document-outline", f"--print-to-pdf={target}"]
    command += [
        f"--user-data-dir={scratch.resolve() / 'browser'}",
        page.resolve().as_uri(),
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")  # Chromium refuses to start as root without it
    deadline = time.monotonic() + PATIENCE_SECONDS
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    try:
        process = psutil.Popen(command, **silent)
    except OSError as error:
        return f"There is no PDF, since {Path(browser).name} would not start: {error.strerror}."
    with process:
        while process.poll() is None:
            # Chrome on macOS may finish the file and then never exit.
            if stopped.wait(0.1) or _is_whole(target) or time.monotonic() > deadline:
                kill_tree(process)
    if _is_whole(target):
        return ""
    target.unlink(missing_ok=True)
    why = (
        "took too long"
        if time.monotonic() > deadline
        else f"exited with {process.returncode}"
    )
    return f"There is no PDF, since {Path(browser).name} {why}. The same command tries it again."


def _is_whole(document: Path) -> bool:
    with suppress(OSError), document.open("rb") as file:
        file.seek(-16, os.SEEK_END)
        return b"%%EOF" in file.read()
    return False
