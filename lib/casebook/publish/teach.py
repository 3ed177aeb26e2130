"""Student and solution notebooks from one source.

An exercise is a Markdown cell, a raw cell tagged `solution`, and a raw cell tagged `check`.
They are raw so that a report neither runs nor shows them. The last name that a solution
defines is the answer which the student must supply.
"""

import ast
import json
from pathlib import Path
from typing import Any

from casebook import inputs, parameters
from casebook.errors import InputError
from casebook.parameters.files import read_parameter_file
from casebook.publish import catalog


def write_lesson(name: str, folder: Path) -> list[Path]:
    """From `<name>-lesson` where there is one, and else from the case's own notebook."""
    name = name.removesuffix("-lesson")
    case = catalog.cases().get(f"{name}-lesson") or catalog.case_named(name)
    quick = catalog.parameter_files().get(f"{case.name}-quick")
    given = read_parameter_file(quick) if quick else {}
    values = parameters.resolve(case.declared, given)
    settings = {key: parameters.plain(values[key]) for key in given}
    texts = {}
    for audience in ("student", "solutions"):
        cells = [
            _lesson_cell(cell, settings, audience == "student") for cell in case.cells
        ]
        text = json.dumps(
            json.loads(case.source) | {"cells": cells}, indent=1, ensure_ascii=False
        )
        path = folder / f"{name}-{audience}.ipynb"
        if path.exists() and path.read_bytes() != text.encode():
            raise InputError(
                f"{inputs.shown(path)} exists and may hold work. Move it, or use --out."
            )
        texts[path] = text
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        path.write_bytes(text.encode())
    return list(texts)


def _lesson_cell(
    cell: dict[str, Any], settings: dict[str, Any], student: bool
) -> dict[str, Any]:
    tags, source = set(catalog.tags(cell)), cell["source"]
    if "parameters" in tags:
        source = _with_defaults(source, settings)
    if "solution" in tags and student:
        source = f"{_answer_name(source)} = None  # Replace with your answer"
        cell = cell | {"metadata": {"tags": ["answer"]}}
    if cell["cell_type"] == "code" or tags & {"solution", "check"}:
        cell = cell | {"cell_type": "code", "outputs": [], "execution_count": None}
    return cell | {"source": source.splitlines(keepends=True)}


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
