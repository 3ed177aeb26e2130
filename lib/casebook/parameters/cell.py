"""Reads a parameters cell without running it."""

import ast
import re

from casebook.errors import InputError
from casebook.parameters.values import Parameter

MAGIC = re.compile(r"(?m)^(\s*(?:\w+\s*=\s*)?)[%!].*")


def declared_in(cell: str) -> dict[str, Parameter]:
    try:
        statements = ast.parse(cell).body
    except SyntaxError:
        cell = MAGIC.sub(r"\1magic()", cell)
        try:
            statements = ast.parse(cell).body
        except SyntaxError as error:
            raise InputError(
                f"The parameters cell is not plain Python: {error}"
            ) from None
    lines = cell.encode().split(b"\n")  # ast counts columns in bytes
    declared: dict[str, Parameter] = {}
    targets: list[ast.expr]
    for statement in statements:
        match statement:
            case ast.AnnAssign(target=target, annotation=written):
                targets, annotation = [target], ast.unparse(written)
            case ast.Assign(targets=targets):
                annotation = ""
            case ast.If() | ast.Try():
                # Which branch will set them cannot be known here.
                for name in _names(statement, ast.Store):
                    declared[name] = _computed(name, "", statement, "", declared)
                continue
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
        if re.fullmatch(r"\d{4} - \d+ - \d+", ast.unparse(value)):
            raise InputError(
                f'Put the date of {name} in quotes, as in "2017-11-25".'
            ) from None
    return _computed(name, annotation, value, about, earlier)


def _names(code: ast.AST, use: type[ast.expr_context]) -> list[str]:
    """The names that the code reads (`ast.Load`) or assigns (`ast.Store`)."""
    return [
        n.id
        for n in ast.walk(code)
        if isinstance(n, ast.Name) and isinstance(n.ctx, use)
    ]


def _computed(
    name: str, annotation: str, code: ast.AST, about: str, earlier: dict[str, Parameter]
) -> Parameter:
    read = _names(code, ast.Load)
    formula = " ".join(ast.unparse(code).split())
    return Parameter(
        name, annotation, None, about, False, formula, frozenset(earlier.keys() & read)
    )
