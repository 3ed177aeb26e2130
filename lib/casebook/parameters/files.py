"""Parameter files."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from casebook import inputs
from casebook.errors import InputError, check_limit
from casebook.parameters.untyped import Unquoted

MAX_BYTES = 1_000_000


class _TextLoader(yaml.BaseLoader):
    """Leaves `010`, `no` and `12:30` as text, for the declared type to settle."""

    def construct_scalar(self, node: Any) -> Any:
        text = str(super().construct_scalar(node))
        return text if node.style else Unquoted(text, _guess(text))

    def construct_mapping(
        self, node: yaml.MappingNode, deep: bool = False
    ) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"{key.value} is set twice", key.start_mark
                )
            seen.add(str(key.value))
        own = super().construct_mapping(node, deep=True)
        merged = own.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            own = base | own if isinstance(base, dict) else own
        return own


def _guess(text: str) -> Any:
    """As papermill reads YAML, which leaves dates as text."""
    with suppress(yaml.YAMLError, ValueError):
        if isinstance(guess := yaml.safe_load(text), int | float | None):
            return guess
    return text


def read_parameter_file(path: Path) -> dict[str, Any]:
    name = inputs.shown(path)
    try:
        check_limit(path.stat().st_size, MAX_BYTES, f"bytes in {name}")
        raw = path.read_bytes()
        text = raw.decode(inputs.encoding_of(raw, name))
        settings = yaml.load(text.expandtabs(2).replace("\xa0", " "), _TextLoader) or {}
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{name}, line {line}: {error.problem}.") from None
    except yaml.YAMLError:
        raise InputError(f"{name} is not a YAML file.") from None
    if not isinstance(settings, dict):
        raise InputError(f"{name} must hold lines of the form `name: value`.")
    return {str(key): value for key, value in settings.items()}
