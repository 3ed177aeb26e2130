"""Opens a model of format 1, so that it gives the answers that it gave when it was saved."""

import io
import json
import zipfile
from typing import Any

import numpy as np
import pandas as pd

from casebook.cases.glass.classifier import PooledClassifier


class Format1Pool(PooledClassifier):
    """Its sets hold only the answer and the classes that reach their cut-offs."""

    def predict_set(self, x: pd.DataFrame) -> np.ndarray:
        return self._passes(self.predict_proba(x))


def description(saved: dict[str, Any]) -> dict[str, Any]:
    """Such a model has one pool, and learned 17% as 17."""
    notations = {
        name: notation | {"percent": 1}
        for name, notation in saved["schema"]["notations"].items()
    }
    recipe = saved["recipe"]["settings"]
    members = [name for name, _ in recipe["members"]["pairs"]]
    classes = list(saved["names"].values())
    rule = saved["rule"]
    pool = {
        "positive": None if rule["positive"] is None else classes[rule["positive"]],
        "weights_": dict(zip(members, rule["weights"])),
        "sharpness_": 1,  # it is part of the weights
        "threshold_": rule["threshold"],
        "cut_offs_": rule["floors"],
    }
    return saved | {
        "schema": saved["schema"] | {"notations": notations, "pairs": []},
        "recipe": recipe,
        "chosen": rule["name"],
        "pool": pool,
        "clock": None,
        "pool_within": None,
    }


def estimators(content: bytes) -> bytes:
    """The file held an object of a class that has gone. Its attributes become a dictionary."""
    migrated = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(migrated, "w") as new,
    ):
        tree = json.loads(old.read("schema.json"))
        new.writestr("schema.json", json.dumps(tree | tree["content"]))
        for name in set(old.namelist()) - {"schema.json"}:
            new.writestr(name, old.read(name))
    return migrated.getvalue()
