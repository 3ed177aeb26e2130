"""Executes a notebook in this process, for tests and benchmarks that look at its variables."""

import io
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from unittest import mock

import nbformat

from casebook.parameters.files import read_parameter_file

ROOT = Path(__file__).parents[1]


def run_cells(
    path: Path, folder: Path, twice: bool = False, **parameters: object
) -> dict:
    """Execute a notebook in this process, which saves its imports. Returns its variables.

    They include `first_screen`, the text that the findings cell showed.
    """
    from casebook.show import prose

    variables, shown = {"In": [], "__name__": "__main__"}, []
    prose.mark_simulated(False)
    for cell in nbformat.read(path, 4).cells:
        tags = cell.metadata.get("tags", [])
        if cell.cell_type != "code":
            continue
        variables["In"].append(cell.source)
        quiet = nullcontext() if "check" in tags else redirect_stdout(io.StringIO())
        with quiet, mock.patch.object(prose, "display") as display:
            for _ in range(2 if twice and "check" not in tags else 1):
                exec(cell.source, variables)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")  # as a notebook does after each cell
        if "parameters" in tags:
            variables.update(parameters, output_dir=str(folder))
        if "findings" in tags:
            shown = [call.args[0]["text/plain"] for call in display.call_args_list]
    prose.mark_simulated(False)
    return variables | {"first_screen": "\n".join(shown)}


def run(case: str, folder: Path, quick: bool = True, **parameters: object) -> dict:
    """A bundled notebook, by default with its quick settings."""
    file = ROOT / "params" / f"{case}-quick.yaml"
    settings = read_parameter_file(file) if quick and file.exists() else {}
    return run_cells(
        ROOT / "notebooks" / f"{case}.ipynb", folder, **settings | parameters
    )
