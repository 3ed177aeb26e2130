import json
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from hypothesis import HealthCheck, settings
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from casebook.record import thread_settings

ROOT = Path(__file__).parents[1]
REAL = Path(os.environ.get("CASEBOOK_REAL_DATA", ROOT.parent / "shared" / "data"))
CASEBOOK = [sys.executable, "-m", "casebook"]
CASES = ["glass", "mnist", "scotty"]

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


def run_cells(path, folder, **parameters):
    """Execute a notebook in this process, which saves its imports. Returns its variables."""
    variables = {"In": []}
    for cell in nbformat.read(path, 4).cells:
        if cell.cell_type == "code":
            variables["In"].append(cell.source)
            exec(cell.source, variables)
            if "parameters" in cell.metadata.get("tags", []):
                variables.update(parameters, output_dir=str(folder))
    return variables


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text("utf-8"))


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """The three quick reports. Test workers share them: the second finds them current."""
    base = tmp_path_factory.getbasetemp()
    out = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "published"
    done = casebook("run", *(f"{case}-quick" for case in CASES), "--out", out, cwd=base)
    assert done.returncode == 0, done.stderr
    return {case: next(out.glob(f"{case}-*")) for case in CASES}
