"""What a saved table model may hold, and that whatever is saved loads again."""

import gzip
import hashlib
import json

import numpy as np
import pytest
import skops.io
from sklearn import ensemble as trees
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from benchmarks.truths import middling
from casebook.cases.glass import recipes, storage
from casebook.cases.glass.classifier import PooledClassifier
from casebook.cases.glass.ensemble import Ensemble
from casebook.cases.glass.model import Model
from casebook.cases.glass.samples import read_samples
from casebook.errors import InputError
from casebook.learn import encoding


def save(folder, contender):
    middling(0).to_csv(folder / "table.csv", index=False)
    samples = read_samples(str(folder / "table.csv"))
    x, y = samples.features, samples.labels
    ensemble = Ensemble(encoding.encoder(x, []), {"own": contender}, samples.classes)
    pool = PooledClassifier().fit(ensemble.fit(x, y).transform(x), y)
    model = Model.from_fitted(samples, ensemble, pool, None, {})
    for name, content in storage.model_files(model).items():
        (folder / name).write_bytes(content)
    return model


@pytest.mark.parametrize(
    "contender",
    [
        MLPClassifier(max_iter=20),
        MLPClassifier(max_iter=20, solver="sgd"),
        CalibratedClassifierCV(LinearSVC(), cv=StratifiedKFold(3)),
        CalibratedClassifierCV(GaussianNB(), method="isotonic"),
        CalibratedClassifierCV(GaussianNB(), method="temperature"),
        KNeighborsClassifier(algorithm="ball_tree", p=1),
        trees.GradientBoostingClassifier(n_estimators=5),
        trees.StackingClassifier([("bayes", GaussianNB())]),
        make_pipeline(SelectKBest(k=2), LogisticRegression()),
    ],
    ids=lambda contender: type(contender).__name__,
)
def test_a_contender_that_saves_loads_without_a_new_fit(tmp_path, contender):
    model = save(tmp_path, contender)
    loaded = storage.load_model(str(tmp_path))
    assert loaded.refitted_because is None
    assert loaded.model.predict_frame(model.features).equals(
        model.predict_frame(model.features)
    )


def test_a_contender_with_a_function_for_a_setting_is_not_saved(tmp_path):
    with pytest.raises(InputError, match="cannot hold the setting"):
        save(tmp_path, make_pipeline(FunctionTransformer(np.abs), GaussianNB()))


class Tripwire:
    """Records that a file made skops build it."""

    built = False

    def __setstate__(self, state):
        Tripwire.built = True


@pytest.mark.parametrize(
    "module", [__name__, "sklearn.neighbors._base", "sklearn._loss.loss"]
)
def test_a_type_that_is_not_listed_is_never_built(tmp_path, monkeypatch, module):
    """Not even one that a module of scikit-learn offers, as it does all that it imports."""
    model = save(tmp_path, GaussianNB())
    monkeypatch.setattr(Tripwire, "built", False)
    monkeypatch.setattr(Tripwire, "__module__", module)
    monkeypatch.setattr(f"{module}.Tripwire", Tripwire, raising=False)
    model.ensemble.members_["own"].extra = tripwire = Tripwire()
    tripwire.state = 1
    with pytest.raises(InputError, match=r"cannot hold .*Tripwire"):
        storage.model_files(model)

    fitted = {"encoder_": model.ensemble.encoder_, "members_": model.ensemble.members_}
    content = skops.io.dumps(fitted)
    description = tmp_path / storage.DESCRIPTION
    saved = json.loads(gzip.decompress(description.read_bytes()))
    saved["estimators"] = hashlib.sha256(content).hexdigest()
    description.write_bytes(gzip.compress(json.dumps(saved).encode()))
    (tmp_path / storage.ESTIMATORS).write_bytes(content)

    loaded = storage.load_model(str(tmp_path))
    assert not Tripwire.built
    assert (
        loaded.refitted_because
        == "model.skops holds a type that Casebook does not trust"
    )


@pytest.mark.parametrize(
    "name",
    [
        "subprocess.Popen",
        "casebook.cases.glass.recipes.build",
        "sklearn.base.clone",
        "sklearn.neighbors._base.BaseEstimator",
    ],
)
def test_a_recipe_can_name_nothing_but_listed_estimators(name):
    with pytest.raises(InputError, match="only scikit-learn's estimators"):
        recipes.build({"estimator": name, "settings": {}})


def test_a_recipe_gives_no_pipeline_a_folder_of_pickles():
    described = recipes.describe(Pipeline([("bayes", GaussianNB())], memory="cache"))
    assert recipes.build(described).memory is None
