"""An estimator's settings as JSON, to build it again under another scikit-learn."""

import inspect
from typing import Any

import numpy as np

from casebook.cases.glass import trust
from casebook.errors import InputError

# Given a folder as its `memory`, a pipeline would load pickles from there.
NEVER_SET = {"memory"}


def describe(value: Any) -> Any:
    if hasattr(value, "get_params") or hasattr(value, "get_n_splits"):
        name = trust.public_name(type(value))
        _class_named(name)
        changed = {
            setting: describe(getattr(value, setting))
            for setting, declared in inspect.signature(type(value)).parameters.items()
            if getattr(value, setting) != declared.default
        }
        return {"estimator": name, "settings": changed}
    if isinstance(value, tuple):
        return {"tuple": [describe(item) for item in value]}
    if isinstance(value, list):
        return [describe(item) for item in value]
    if isinstance(value, dict):
        return {"pairs": [[describe(k), describe(item)] for k, item in value.items()]}
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, str | int | float | None):
        raise InputError(f"A saved model cannot hold the setting {value!r}.")
    return value


def build(described: Any) -> Any:
    match described:
        case {"estimator": name, "settings": settings}:
            kind = _class_named(name)
            known = inspect.signature(kind).parameters.keys() - NEVER_SET
            return kind(**{k: build(v) for k, v in settings.items() if k in known})
        case {"tuple": items}:
            return tuple(map(build, items))
        case {"pairs": pairs}:
            return dict(map(build, pairs))
        case list():
            return list(map(build, described))
    return described


def _class_named(name: str) -> type:
    if name not in trust.buildable():
        raise InputError(
            f"A saved model holds only scikit-learn's estimators, and not {name}."
        )
    return trust.buildable()[name]
