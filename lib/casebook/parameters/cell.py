"""Reads a parameters cell without running it."""

import ast
import re

from casebook.errors import InputError
from casebook.parameters.values import Parameter

MAGIC = re.compile(r"(?m)^[%!].*")


def declared_in(cell: str) -> dict[str, Parameter]:
    cell = MAGIC.sub("", cell)
    try:
        statements = ast.parse(cell).body
    except SyntaxError as error:
        raise InputError(f"The parameters cell is not plain Python: {error}") from None
    lines = cell.encode().split(b"\n")  # ast counts columns in bytes
    declared: dict[str, Parameter] = {}
    targets: list[ast.expr]
    for statement in statements:
        match statement:
            case ast.AnnAssign(target=target, annotation=written):
                targets, annotation = [target], ast.unparse(written)
            case ast.Assign(targets=targets):
                annotation = ""
            case _:
                continue
        after = lines[(statement.end_lineno or 1) - 1][statement.end_col_offset :]
        about = after.decode().strip(" #")
        for name, value in (
            pair for t in targets for pair in _pairs(t, statement.value)
        ):
            declared[name] = _parameter(name, annotation, value, about, declared)
    return declared


def _pairs(
    target: ast.expr, value: ast.expr | None
) -> list[tuple[str, ast.expr | None]]:
    """Each name that is assigned, and its value. `a, b = 1, 2` has two."""
    match target, value:
        case ast.Name(id=name), _:
            return [(name, value)]
        case ast.Tuple(elts=names), ast.Tuple(elts=values):
            return [pair for each in zip(names, values) for pair in _pairs(*each)]
    return []


def _parameter(
    name: str,
    annotation: str,
    value: ast.expr | None,
    about: str,
    earlier: dict[str, Parameter],
) -> Parameter:
    if value is None:
        return Parameter(name, annotation, None, about, is_required=True)
    try:
        return Parameter(name, annotation, ast.literal_eval(value), about)
    except (ValueError, TypeError):
        formula = ast.unparse(value)
    if re.fullmatch(r"\d{4} - \d+ - \d+", formula):
        raise InputError(f'Put the date of {name} in quotes, as in "2017-11-25".')
    used = earlier.keys() & {
        node.id for node in ast.walk(value) if isinstance(node, ast.Name)
    }
    return Parameter(
        name, annotation, None, about, formula=formula, derived_from=frozenset(used)
    )
