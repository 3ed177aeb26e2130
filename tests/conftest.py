import json
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from hypothesis import HealthCheck, settings
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from casebook.runtime import thread_settings

ROOT = Path(__file__).parents[1]
REAL = Path(os.environ.get("CASEBOOK_REAL_DATA", ROOT.parent / "shared" / "data"))
CASEBOOK = [sys.executable, "-P", "-m", "casebook"]
CASES = ["glass", "mnist", "scotty"]
LESSONS = ["glass-lesson", "mnist-lesson", "scotty-lesson"]

os.environ.update(thread_settings(1))  # as in a notebook, before NumPy is imported

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def casebook(*arguments, cwd=None, **options):
    command = [*CASEBOOK, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)


def real(name):
    if not (REAL / name).exists():
        pytest.skip(
            f"{name} is not ours to ship; set CASEBOOK_REAL_DATA to a folder that has it"
        )
    return str(REAL / name)


def write_notebook(folder, name, *cells, parameters="size: int = 1  # How many"):
    """A tiny case. Cells that start with `#` and a space or another `#` are Markdown."""
    made = [
        new_markdown_cell(f"# The {name} case"),
        new_code_cell(
            f"{parameters}\noutput_dir: str | None = None",
            metadata={"tags": ["parameters"]},
        ),
        *(
            (new_markdown_cell if c.startswith(("# ", "##")) else new_code_cell)(c)
            for c in cells
        ),
    ]
    spec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    path = folder / "notebooks" / f"{name}.ipynb"
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=made, metadata={"kernelspec": spec}), path)
    return path


def page_of(folder, name="report.html"):
    return BeautifulSoup((folder / name).read_text("utf-8"), "html.parser")


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text("utf-8"))


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """The quick reports. Test workers share them: the second finds them current."""
    base = tmp_path_factory.getbasetemp()
    out = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "published"
    names = [f"{case}-quick" for case in [*CASES, *LESSONS, "demand"]]
    done = casebook("run", *names, "--out", out, cwd=base)
    assert done.returncode == 0, done.stderr
    runs = {
        path.parent: json.loads(path.read_text()) for path in out.glob("*/run.json")
    }
    return {record["case"]: folder for folder, record in runs.items()}
