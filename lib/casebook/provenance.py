"""What made a run: its parameters, the checksums of its inputs, and library versions."""

import os
import platform
import shlex
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from typing import Any, TypedDict

from casebook import inputs
from casebook.parameters import Parameter, as_text, plain

# The key, in an output's metadata, under which a notebook speaks to the renderer.
MARK = "casebook"
LIBRARIES = [
    "casebook",
    "tensorflow",
    "tensorflow-cpu",
    "keras",
    "keras-tuner",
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
    parameters = {
        name: plain(value) for name, value in values.items() if name != "output_dir"
    }
    # Text that names a file counts as an input even where it is not declared as one.
    sources = {
        name: value
        for name, value in parameters.items()
        if value
        and isinstance(value, str)
        and (declared[name].names_files or os.path.isfile(value))
    }
    parameters |= {name: inputs.shown(source) for name, source in sources.items()}
    changed = [
        name for name, value in parameters.items() if value != declared[name].default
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


def for_a_page(made: Provenance) -> Provenance:
    """The same, without absolute paths."""
    values = {name: inputs.public(value) for name, value in made["parameters"].items()}
    command = _command(made["case"], values, made["changed"])
    return made | {"parameters": values, "command": command}


def _command(case: str, values: Mapping[str, Any], changed: list[str]) -> str:
    options = [word for name in changed for word in ("-p", name, as_text(values[name]))]
    return shlex.join(["casebook", "run", case, *options])


@cache
def versions() -> dict[str, str]:
    installed = {
        name: found for name in LIBRARIES for found in metadata.distributions(name=name)
    }
    return {"python": platform.python_version()} | {
        n: d.version for n, d in installed.items()
    }
