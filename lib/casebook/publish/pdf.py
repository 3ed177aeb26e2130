"""Prints a report through the system's Chrome or Chromium."""

import os
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from casebook.errors import InputError

BROWSERS = [
    *(
        "chromium",
        "chromium-browser",
        "google-chrome",
        "google-chrome-stable",
        "chrome",
    ),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
]
QUIET_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PATIENCE_SECONDS = 120


def find_browser() -> str:
    chosen = os.environ.get("CASEBOOK_BROWSER")
    for candidate in [chosen] if chosen else BROWSERS:
        if path := shutil.which(candidate):
            return path
    raise InputError(
        "--pdf needs Chrome or Chromium. Install one (on Debian: apt install chromium), "
        "or set CASEBOOK_BROWSER to its path."
    )


def print_report(
    browser: str, page: Path, scratch: Path, stopped: threading.Event
) -> None:
    """Write report.pdf beside the page."""
    import psutil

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
    with psutil.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            if stopped.wait(0.1) or time.monotonic() > deadline:
                with suppress(psutil.Error):
                    for each in [*process.children(recursive=True), process]:
                        each.kill()
    if process.returncode or not target.exists():
        raise RuntimeError(f"{browser} wrote no PDF (exit code {process.returncode})")
