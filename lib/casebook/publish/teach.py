"""Student and solution notebooks from one source, with their data beside them.

An exercise is a Markdown cell, a raw cell tagged `solution`, and a raw cell tagged `check`.
Those two are raw so that a report neither runs nor shows them. The last name that a solution
defines is the answer which the student must supply.

Cells tagged `bookkeeping` serve only the report. A lesson that uses Casebook in no other cell
runs without it.
"""

import ast
import inspect
import json
from pathlib import Path
from typing import Any

from casebook import exercises, inputs, parameters
from casebook.errors import InputError
from casebook.parameters.cell import MAGIC
from casebook.parameters.files import read_parameter_file
from casebook.publish import catalog

Cell = dict[str, Any]

# JupyterLab reads the first, and Colab the second.
FOLDED = {"jupyter": {"source_hidden": True}, "cellView": "form"}


def write_lesson(name: str, folder: Path) -> list[Path]:
    """Write the student's notebook, the solutions and then the data, and return their paths.

    They come from `<name>-lesson` where there is one, and else from the case's own notebook.
    """
    name = name.removesuffix("-lesson")
    case = catalog.cases().get(f"{name}-lesson") or catalog.case_named(name)
    solutions = _for_a_class(case)
    notebook = json.loads(case.source)
    datasets = notebook["metadata"].pop("teach", {}).get("datasets", [])
    contents = {
        f"{name}-student.ipynb": _saved(notebook, [_unsolved(c) for c in solutions]),
        f"{name}-solutions.ipynb": _saved(notebook, solutions),
    }
    for dataset in datasets:
        contents |= {file.name: file.read_bytes() for file in _files_of(dataset)}

    files = {folder / file: content for file, content in contents.items()}
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(
                f"{inputs.shown(path)} exists and may hold work. Move it, or use --out."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
    return list(files)


def _files_of(dataset: str) -> list[Path]:
    path = inputs.locate(inputs.DATASETS / dataset)[0]
    return sorted(path.iterdir()) if path.is_dir() else [path]


def _for_a_class(case: catalog.Case) -> list[Cell]:
    """The cells of the solutions: no bookkeeping, the quick settings, and exercises that run."""
    settings = _quick_settings(case)
    cells = []
    for cell in case.cells:
        tags = set(catalog.tags(cell))
        if tags >= {"parameters", "bookkeeping"}:
            cells.append(
                _code(_plain_settings(case, settings), "settings", ["parameters"])
            )
            cells.append(_checker())
        elif "parameters" in tags:
            cells.append(cell | {"source": _with_defaults(cell["source"], settings)})
        elif cell["cell_type"] == "raw" and tags & {"solution", "check"}:
            cells.append(cell | {"cell_type": "code"})
        elif "bookkeeping" not in tags:
            cells.append(cell)
    return cells


def _quick_settings(case: catalog.Case) -> dict[str, Any]:
    quick = catalog.parameter_files().get(f"{case.name}-quick")
    given = read_parameter_file(quick) if quick else {}
    values = parameters.resolve(case.declared, given)
    return {name: parameters.plain(values[name]) for name in given}


def _plain_settings(case: catalog.Case, settings: dict[str, Any]) -> str:
    """The parameters that the students' own cells use, without Casebook's types."""
    code = [
        cell["source"]
        for cell in case.cells
        if cell["cell_type"] == "code" and "bookkeeping" not in catalog.tags(cell)
    ]
    nodes = ast.walk(ast.parse(MAGIC.sub(r"\1magic()", "\n".join(code))))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    return "\n".join(
        f"{name} = {settings.get(name, parameter.default)!r}  # {parameter.help}"
        for name, parameter in case.declared.items()
        if name in used
    )


def _checker() -> Cell:
    title = (
        "# @title This cell defines `check`, which marks your exercises. Just run it.\n"
    )
    cell = _code(title + inspect.getsource(exercises).strip(), "checker", [])
    return cell | {"metadata": FOLDED}


def _code(source: str, identifier: str, tags: list[str]) -> Cell:
    return {
        "cell_type": "code",
        "id": identifier,
        "metadata": {"tags": tags},
        "source": source,
    }


def _unsolved(cell: Cell) -> Cell:
    if "solution" not in catalog.tags(cell):
        return cell
    if cell["cell_type"] == "markdown":
        source = "*Write your explanation here.*"
    else:
        source = f"{_answer_name(cell['source'])} = None  # Replace with your answer"
    return cell | {"source": source, "metadata": {"tags": ["answer"]}}


def _saved(notebook: dict[str, Any], cells: list[Cell]) -> bytes:
    """The notebook with these cells, none of which has been run."""
    stored = []
    for cell in cells:
        if cell["cell_type"] == "code":
            cell = cell | {"outputs": [], "execution_count": None}
        stored.append(cell | {"source": cell["source"].splitlines(keepends=True)})
    return json.dumps(
        notebook | {"cells": stored}, indent=1, ensure_ascii=False
    ).encode()


def _answer_name(solution: str) -> str:
    for statement in reversed(ast.parse(solution).body):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.FunctionDef(name=name):
                return name
    raise InputError(
        "A solution cell must assign its answer to a name, or define a function."
    )


def _with_defaults(source: str, settings: dict[str, Any]) -> str:
    lines = source.encode().split(b"\n")  # ast counts columns in bytes
    for statement in reversed(ast.parse(source).body):
        match statement:
            case (
                ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
                | ast.Assign(targets=[ast.Name(id=name)], value=value)
            ) if name in settings:
                first, last = value.lineno - 1, (value.end_lineno or value.lineno) - 1
                before, after = (
                    lines[first][: value.col_offset],
                    lines[last][value.end_col_offset :],
                )
                lines[first : last + 1] = [
                    before + repr(settings[name]).encode() + after
                ]
    return b"\n".join(lines).decode()
