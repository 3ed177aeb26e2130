"""A model's two files, neither of which runs any code when it is loaded.

`model.skops` holds the fitted estimators. `model.json.gz` holds everything else: their
settings, the training rows, and answers to check them by. Where another scikit-learn cannot
load the first file, or answers differently with it, the second is enough to fit them again.
"""

import gzip
import hashlib
import json
import warnings
import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn
import skops.io

from casebook import inputs
from casebook.cases.glass.model import Model
from casebook.cases.glass.schema import Schema
from casebook.errors import InputError
from casebook.learn import recipes
from casebook.learn.decisions import Rule
from casebook.learn.panel import Panel
from casebook.read.numbers import Notation

FORMAT = 2
DESCRIPTION, ESTIMATORS = "model.json.gz", "model.skops"
CHECKED_ROWS, TOLERANCE = 200, 1e-6
# Parts of fitted estimators that are not estimators themselves.
INNER_TYPES = (
    "numpy.dtype",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
    "scipy.interpolate._bsplines.BSpline",
    "scipy.interpolate._bsplines._BSpline",
    "sklearn._loss.",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
    "sklearn.neighbors._",
    "sklearn.metrics._dist_metrics.",
    "_loss.Cy",
)


@dataclass(frozen=True)
class Loaded:
    model: Model
    checksum: str
    saved_with: str  # the version of scikit-learn
    # If it was fitted again: the largest change in a checked answer.
    moved_by: float | None


def model_files(model: Model) -> dict[str, bytes]:
    """The files to store, by name."""
    estimators = skops.io.dumps(
        model.panel, compression=zipfile.ZIP_DEFLATED, compresslevel=1
    )
    rows = model.features.astype(
        {n: str for n, k in model.schema.kinds.items() if k == "date"}
    )
    description = {
        "format": FORMAT,
        "scikit-learn": sklearn.__version__,
        "estimators": hashlib.sha256(estimators).hexdigest(),
        "recipe": recipes.describe(model.panel),
        "schema": asdict(model.schema),
        "names": model.names,
        "rule": asdict(model.rule),
        "clock": model.clock,
        "rule_within": model.rule_within and asdict(model.rule_within),
        "promise": model.promise,
        "rows": rows.astype(object).where(model.features.notna(), None).to_dict("list"),
        "codes": model.codes,
        "answers": _checked_answers(model),
    }
    text = json.dumps(description, default=lambda value: value.tolist())
    return {
        DESCRIPTION: gzip.compress(text.encode(), 3, mtime=0),
        ESTIMATORS: estimators,
    }


def checksum(files: dict[str, bytes]) -> str:
    """One checksum for the whole model, since the description holds that of the estimators."""
    return hashlib.sha256(files[DESCRIPTION]).hexdigest()


def load_model(source: str) -> Loaded:
    """The model in a `glass` run's folder."""
    folder = inputs.one_folder(source)
    if not (folder / DESCRIPTION).is_file():
        raise InputError(
            f"{inputs.shown(folder)} holds no saved model. Name the folder of a glass run. "
            "One made by Casebook 0.1 must be run again."
        )
    damaged = InputError(
        f"The model in {inputs.shown(folder)} is damaged. Restore it from a copy."
    )
    try:
        files = {
            name: (folder / name).read_bytes() for name in (DESCRIPTION, ESTIMATORS)
        }
        saved = json.loads(gzip.decompress(files[DESCRIPTION]))
        if saved["format"] > FORMAT:
            raise InputError(
                f"The model in {inputs.shown(folder)} needs a later Casebook."
            )
        if saved["estimators"] != hashlib.sha256(files[ESTIMATORS]).hexdigest():
            raise damaged
        if saved["format"] == 1:
            saved = _from_format_1(saved)
    except (OSError, EOFError, zlib.error, json.JSONDecodeError, KeyError, TypeError):
        raise damaged from None

    def moved_by(model: Model) -> float:
        return float(np.abs(_checked_answers(model) - saved["answers"]).max())

    try:
        # Warnings are about versions, and the answers are checked.
        with warnings.catch_warnings(action="ignore"):
            model = _model(saved, _estimators(folder / ESTIMATORS))
            if moved_by(model) < TOLERANCE:
                return Loaded(model, checksum(files), saved["scikit-learn"], None)
    except Exception:  # a later scikit-learn may fail on fitted estimators in any way
        pass
    model = _model(saved, recipes.build(saved["recipe"]))
    model.panel.fit(model.features, model.codes)
    return Loaded(model, checksum(files), saved["scikit-learn"], moved_by(model))


def _from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Such a model has one rule, and learned 17% as 17."""
    notations = {
        name: notation | {"percent": 1}
        for name, notation in saved["schema"]["notations"].items()
    }
    schema = saved["schema"] | {"notations": notations, "pairs": []}
    return saved | {"schema": schema, "clock": None, "rule_within": None}


def _checked_answers(model: Model) -> np.ndarray:
    rows = model.features[:: len(model.features) // CHECKED_ROWS + 1]
    return model.answer(rows).probabilities


def _estimators(path: Path) -> Panel:
    unknown = skops.io.get_untrusted_types(file=path)
    for name in unknown:
        if not name.startswith(INNER_TYPES):
            recipes.estimator_named(name)
    return skops.io.load(path, trusted=unknown)


def _model(saved: dict[str, Any], panel: Panel) -> Model:
    notations = {
        n: Notation(**each) for n, each in saved["schema"]["notations"].items()
    }
    schema = Schema(**saved["schema"] | {"notations": notations})
    types = {
        "number": float,
        "date": "datetime64[s]",
        "category": object,
        "text": object,
    }
    columns = {
        name: pd.Series(saved["rows"][name], dtype=types[kind])
        for name, kind in schema.kinds.items()
    }
    rule, codes = Rule(**saved["rule"]), np.array(saved["codes"])
    return Model(
        schema,
        saved["names"],
        panel,
        rule,
        pd.DataFrame(columns),
        codes,
        saved["promise"],
        saved["clock"],
        saved["rule_within"] and Rule(**saved["rule_within"]),
    )
