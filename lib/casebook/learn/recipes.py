"""An estimator's settings as JSON, to build it again under another scikit-learn.

Only estimators from the packages in `TRUSTED` are ever built, so a file runs no code of its own.
"""

import importlib
import inspect
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator

from casebook.errors import InputError

BUILT = (BaseEstimator, BaseCrossValidator)
TRUSTED = ("sklearn.", "casebook.learn.", "casebook.cases.")


def describe(value: Any) -> Any:
    if isinstance(value, BUILT):
        changed = {
            name: describe(getattr(value, name))
            for name, declared in inspect.signature(type(value)).parameters.items()
            if getattr(value, name) != declared.default
        }
        # The public path, since private modules move between releases.
        module = type(value).__module__.split("._")[0]
        name = f"{module}.{type(value).__name__}"
        estimator_named(name)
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
            kind = estimator_named(name)
            known = inspect.signature(kind).parameters
            return kind(**{k: build(v) for k, v in settings.items() if k in known})
        case {"tuple": items}:
            return tuple(map(build, items))
        case {"pairs": pairs}:
            return dict(map(build, pairs))
        case list():
            return list(map(build, described))
    return described


def estimator_named(name: str) -> type:
    module, _, last = name.rpartition(".")
    if name.startswith(TRUSTED):
        kind = getattr(importlib.import_module(module), last, None)
        if isinstance(kind, type) and issubclass(kind, BUILT):
            return kind
    raise InputError(
        f"A saved model holds only scikit-learn's estimators, and not {name}."
    )
