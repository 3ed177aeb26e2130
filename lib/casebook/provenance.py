"""What made a run: its parameters, the checksums of its inputs, and library versions."""

import os
import platform
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import metadata
from typing import Any, TypedDict

from casebook import inputs
from casebook.parameters import Parameter, as_text, plain
from casebook.parameters.untyped import as_papermill

# The key, in an output's metadata, under which a notebook speaks to the renderer.
MARK = "casebook"
LIBRARIES = [
    "casebook",
    "tensorflow",
    "tensorflow-cpu",
    "keras",
    "scikit-learn",
    "imbalanced-learn",
    "numpy",
    "scipy",
    "pandas",
    "duckdb",
    "matplotlib",
    "seaborn",
    "pillow",
    "scikit-image",
    "python-calamine",
    "chardet",
    "holidays",
    "skops",
    "papermill",
    "nbconvert",
]


class Provenance(TypedDict):
    case: str
    parameters: dict[str, Any]
    changed: list[str]
    help: dict[str, str]
    inputs: dict[str, str]
    versions: dict[str, str]
    command: str


def describe(
    case: str, declared: Mapping[str, Parameter], values: Mapping[str, Any]
) -> Provenance:
    parameters = {name: plain(value) for name, value in values.items()}
    sources = {
        name: value
        for name, value in parameters.items()
        if _is_input(declared[name], value)
    }
    parameters |= {
        name: each_path(inputs.shown, source) for name, source in sources.items()
    }
    changed = [
        name
        for name, value in parameters.items()
        if not declared[name].is_default(value)
    ]
    return Provenance(
        case=case,
        parameters=parameters,
        changed=changed,
        help={name: declared[name].help for name in parameters},
        inputs={name: inputs.fingerprint(source) for name, source in sources.items()},
        versions=versions(),
        command=_command(case, parameters, changed),
    )


def _is_input(parameter: Parameter, value: Any) -> bool:
    """Text that names a file counts as an input even where it is not declared as one."""
    items = value if isinstance(value, list) else [value]
    return bool(value) and all(
        isinstance(item, str) and (parameter.names_files or os.path.isfile(item))
        for item in items
    )


def each_path(change: Callable[[str], str], source: str | list[str]) -> str | list[str]:
    return list(map(change, source)) if isinstance(source, list) else change(source)


def for_a_page(made: Provenance) -> Provenance:
    """The same, without absolute paths."""
    values = {name: inputs.public(value) for name, value in made["parameters"].items()}
    command = _command(made["case"], values, made["changed"])
    return made | {"parameters": values, "command": command}


def _command(case: str, values: Mapping[str, Any], changed: list[str]) -> str:
    options = [word for name in changed for word in _option(name, values[name])]
    quote = _quoted_for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(map(quote, ["casebook", "run", case, *options]))


def _option(name: str, value: Any) -> list[str]:
    needs_raw = isinstance(value, str) and as_papermill(value).guess != value
    return ["-r" if needs_raw else "-p", name, as_text(value)]


def _quoted_for_windows(word: str) -> str:
    """In double quotes, the only kind that cmd and PowerShell share."""
    if re.fullmatch(r"[\w.:/\\-]+", word):
        return word
    # Backslashes are special only before a quote, the closing one included.
    return '"{}"'.format(re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""'))


@cache
def versions() -> dict[str, str]:
    installed = {
        name: found for name in LIBRARIES for found in metadata.distributions(name=name)
    }
    return {"python": platform.python_version()} | {
        n: d.version for n, d in installed.items()
    }
