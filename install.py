"""Makes .venv with the pinned packages, or says in a line why it cannot.

An old Python must be able to run this, so it uses nothing newer than 3.6.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")

# What TensorFlow has wheels for. The platforms' values are their names in uv.
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
PLATFORMS = {
    ("Linux", "x86_64"): "x86_64-manylinux_2_28",
    ("Linux", "aarch64"): "aarch64-manylinux_2_28",
    ("Darwin", "arm64"): "aarch64-apple-darwin",
    ("Windows", "AMD64"): "x86_64-pc-windows-msvc",
}
VERSION = "import sys; print('%d.%d' % sys.version_info[:2])"


def output_of(python: str, code: str) -> str:
    """Empty where it fails."""
    try:
        printed = subprocess.check_output(
            [python, "-c", code], stderr=subprocess.DEVNULL
        )
    except (OSError, subprocess.CalledProcessError):
        return ""
    return printed.decode().strip()


def check_platform() -> None:
    system, machine = platform.system(), platform.machine()
    is_musl = system == "Linux" and platform.libc_ver()[0] != "glibc"
    if (system, machine) not in PLATFORMS or is_musl or sys.maxsize < 2**32:
        sys.exit(
            f"TensorFlow has no wheel for this Python on {system} {machine}. Casebook needs "
            "64-bit Linux with glibc, macOS on Apple silicon, or Windows on x86-64."
        )


def find_python() -> str:
    """The one that runs this, or else another on the path that will do."""
    others = [shutil.which(f"python{version}") for version in reversed(PYTHONS)]
    for python in filter(None, [sys.executable, *others]):
        if output_of(python, VERSION) in PYTHONS:
            return python
    sys.exit(
        f"Casebook needs Python {PYTHONS[0]} to {PYTHONS[-1]}, which TensorFlow has wheels for. "
        f"This is {platform.python_version()}, and none of those is on the path."
    )


def make_environment() -> None:
    """One that another Python left, or that was never finished, is replaced."""
    if output_of(str(BIN / "python"), f"import pip; {VERSION}") in PYTHONS:
        return
    python = find_python()
    if not output_of(python, "import venv, ensurepip; print(1)"):
        sys.exit(
            "This Python lacks its venv module. On Debian or Ubuntu: "
            f"apt install python{output_of(python, VERSION)}-venv"
        )
    run(python, "-m", "venv", "--clear", str(VENV))


def run(*command: str) -> None:
    if subprocess.call(command, cwd=str(ROOT)):
        sys.exit("Casebook is not installed. The lines above say why.")


def main() -> None:
    check_platform()
    make_environment()
    python, pinned = str(BIN / "python"), ["--quiet", "--constraint", "constraints.txt"]
    run(python, "-m", "pip", "install", "--disable-pip-version-check", *pinned, "uv")
    # Without compiled bytecode, importing TensorFlow takes more than twice as long.
    options = ["--python", python, "--compile-bytecode", "--editable", ".[dev]"]
    run(python, "-m", "uv", "pip", "install", *pinned, *options)


if __name__ == "__main__":
    main()
