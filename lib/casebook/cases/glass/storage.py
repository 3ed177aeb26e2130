"""A model's two files.

`model.skops` holds the fitted estimators. `model.json.gz` holds everything else: their
settings, the pool, the training rows, and answers to check them by. Where the first file cannot
be loaded, or answers differently, the second is enough to fit the estimators again.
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
from skops.io.exceptions import UnsupportedTypeException, UntrustedTypesFoundException

from casebook import inputs
from casebook.cases.glass import migration, recipes, trust
from casebook.cases.glass.classifier import PooledClassifier
from casebook.cases.glass.ensemble import Ensemble, class_shares
from casebook.cases.glass.model import Model
from casebook.cases.glass.schema import Schema
from casebook.errors import InputError, listing
from casebook.read.numbers import Notation

FORMAT = 2
DESCRIPTION, ESTIMATORS = "model.json.gz", "model.skops"
CHECKED_ROWS, TOLERANCE = 200, 1e-6
DTYPES = {"number": float, "date": "datetime64[s]", "category": object, "text": object}


@dataclass(frozen=True)
class Loaded:
    model: Model
    checksum: str
    # If it was fitted again: why, and the largest change in a checked answer.
    refitted_because: str | None = None
    moved_by: float | None = None


def model_files(model: Model) -> dict[str, bytes]:
    """The files to store, by name. A model that could not be loaded again is refused."""
    recipe = {
        "encoder": recipes.describe(model.ensemble.encoder),
        "members": recipes.describe(model.ensemble.members),
    }
    estimators = _dump_estimators(model.ensemble)
    dates = [name for name, kind in model.schema.kinds.items() if kind == "date"]
    rows = model.features.astype(dict.fromkeys(dates, str))
    description = {
        "format": FORMAT,
        "scikit-learn": sklearn.__version__,
        "estimators": hashlib.sha256(estimators).hexdigest(),
        "recipe": recipe,
        "schema": asdict(model.schema),
        "names": model.names,
        "chosen": model.chosen,
        "pool": vars(model.pool),
        "clock": model.clock,
        "pool_within": model.pool_within and vars(model.pool_within),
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
    files, saved = _read(inputs.one_folder(source))
    model = _without_estimators(saved)

    def moved_by() -> float:
        return float(np.abs(_checked_answers(model) - saved["answers"]).max())

    try:
        # Warnings are about versions, and the answers are checked.
        with warnings.catch_warnings(action="ignore"):
            _load_estimators(model, files[ESTIMATORS], saved["format"])
            if moved_by() < TOLERANCE:
                return Loaded(model, checksum(files))
        cause = "its estimators no longer give the saved answers"
    except UntrustedTypesFoundException:
        cause = f"{ESTIMATORS} holds a type that Casebook does not trust"
    except Exception:  # a later scikit-learn may fail on fitted estimators in any way
        cause = f"{ESTIMATORS} could not be loaded"
    if saved["scikit-learn"] != sklearn.__version__:
        cause += f", and scikit-learn has changed from {saved['scikit-learn']}"
    model.ensemble.fit(model.features, model.pool.classes_[model.codes])
    return Loaded(model, checksum(files), cause, moved_by())


def _read(folder: Path) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The two files, and the description in today's format."""
    place = inputs.shown(folder)
    if not (folder / DESCRIPTION).is_file():
        raise InputError(
            f"{place} holds no saved model. Name the folder of a glass run. "
            "One made by Casebook 0.1 must be run again."
        )
    damaged = InputError(f"The model in {place} is damaged. Restore it from a copy.")
    try:
        files = {
            name: (folder / name).read_bytes() for name in (DESCRIPTION, ESTIMATORS)
        }
        saved = json.loads(gzip.decompress(files[DESCRIPTION]))
        if saved["format"] > FORMAT:
            raise InputError(f"The model in {place} needs a later Casebook.")
        if saved["estimators"] != hashlib.sha256(files[ESTIMATORS]).hexdigest():
            raise damaged
        if saved["format"] == 1:
            saved = migration.description(saved)
    except (OSError, EOFError, zlib.error, json.JSONDecodeError, KeyError, TypeError):
        raise damaged from None
    return files, saved


def _checked_answers(model: Model) -> np.ndarray:
    rows = model.features[:: len(model.features) // CHECKED_ROWS + 1]
    return model.predict_proba(rows)


def _dump_estimators(ensemble: Ensemble) -> bytes:
    fitted = {"encoder_": ensemble.encoder_, "members_": ensemble.members_}
    try:
        content = skops.io.dumps(
            fitted, compression=zipfile.ZIP_DEFLATED, compresslevel=1
        )
    except UnsupportedTypeException as error:
        raise InputError(f"The model cannot be saved. {error}") from None
    names = skops.io.get_untrusted_types(data=content)
    if unknown := sorted(set(names) - set(trust.names_for_skops())):
        raise InputError(f"A saved model cannot hold {listing(unknown)}.")
    return content


def _load_estimators(model: Model, content: bytes, version: int) -> None:
    if version == 1:
        content = migration.estimators(content)
    fitted = skops.io.loads(content, trusted=trust.names_for_skops())
    model.ensemble.encoder_ = fitted["encoder_"]
    model.ensemble.members_ = fitted["members_"]
    model.ensemble.shares_ = class_shares(model.codes, len(model.names))


def _without_estimators(saved: dict[str, Any]) -> Model:
    """The described model, whose ensemble is still to be loaded or fitted."""
    notations = {
        name: Notation(**each) for name, each in saved["schema"]["notations"].items()
    }
    schema = Schema(**saved["schema"] | {"notations": notations})
    columns = {
        name: pd.Series(saved["rows"][name], dtype=DTYPES[kind])
        for name, kind in schema.kinds.items()
    }
    classes = list(saved["names"].values())

    def pool_from(attributes: dict[str, Any]) -> PooledClassifier:
        pool = migration.Format1Pool() if saved["format"] == 1 else PooledClassifier()
        pool.__dict__.update(attributes, classes_=np.array(classes, object))
        return pool

    encoder = recipes.build(saved["recipe"]["encoder"])
    members = recipes.build(saved["recipe"]["members"])
    return Model(
        schema=schema,
        names=saved["names"],
        ensemble=Ensemble(encoder, members, classes),
        pool=pool_from(saved["pool"]),
        features=pd.DataFrame(columns),
        codes=np.array(saved["codes"]),
        promise=saved["promise"],
        clock=saved["clock"],
        pool_within=saved["pool_within"] and pool_from(saved["pool_within"]),
        chosen=saved["chosen"],
    )
