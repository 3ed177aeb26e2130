"""Checks that the pins have wheels for every Python and platform that install.py accepts."""

import os
import runpy
import subprocess
import sys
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

for python, platform in product(claims["PYTHONS"], claims["PLATFORMS"].values()):
    target = ["--python-version", python, "--python-platform", platform]
    if subprocess.call(
        compile_pins + target, stdout=subprocess.DEVNULL, env=oldest_macos
    ):
        sys.exit(f"The pins do not resolve for Python {python} on {platform}.")
    print(f"The pins resolve for Python {python} on {platform}.")
