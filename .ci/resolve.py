"""Checks that the pins have wheels for every Python and platform that install.py accepts."""

import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

claims = runpy.run_path("install.py")
compile_pins = [
    sys.executable,
    "-m",
    "uv",
    "pip",
    "compile",
    "--quiet",
    "pyproject.toml",
]
compile_pins += [
    "--extra",
    "dev",
    "--constraint",
    "constraints.txt",
    "--only-binary",
    ":all:",
]
oldest_macos = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}


def resolves(target: tuple[str, str]) -> bool:
    options = ["--python-version", target[0], "--python-platform", target[1]]
    failed = subprocess.call(
        compile_pins + options, stdout=subprocess.DEVNULL, env=oldest_macos
    )
    print(
        "Python {} on {}:".format(*target),
        "no solution" if failed else "the pins resolve",
    )
    return not failed


with ThreadPoolExecutor(8) as threads:
    results = list(
        threads.map(resolves, product(claims["PYTHONS"], claims["PLATFORMS"].values()))
    )
sys.exit(not all(results))
