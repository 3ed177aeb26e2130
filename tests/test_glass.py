"""The report on a labelled table, and its saved model, on tables whose truth is known."""

import re
import shutil

import nbformat
import numpy as np
import pandas as pd
import pytest
import skops.io
from conftest import ROOT, casebook, metrics, page_of
from scipy.special import expit

from benchmarks import reasons
from benchmarks.cells import run, run_cells
from benchmarks.truths import (
    RNG,
    classes,
    common_row,
    measures,
    noise,
    oversampled,
    patients,
    random_walks,
    rare,
    symptoms,
    weak,
)
from casebook.cases.glass import storage
from casebook.cases.glass.classifier import PooledClassifier
from casebook.cases.glass.ensemble import Ensemble
from casebook.errors import InputError


def report(folder, table, new=None, **parameters):
    table.to_csv(folder / "table.csv", index=False)
    if new is not None:
        new.to_csv(folder / "new.csv", index=False)
        parameters["predict"] = str(folder / "new.csv")
    return run(
        "glass",
        folder,
        data=str(folder / "table.csv"),
        **{"epochs": 5, "trees": 25} | parameters,
    )


@pytest.mark.parametrize("table", [noise, oversampled, patients, random_walks])
def test_noise_is_chance_however_its_rows_are_tied(tmp_path, table):
    found = report(tmp_path, table(1))
    assert not found["beats_chance"] and "better than chance" in found["first_screen"]
    assert found["interval"]["accuracy"][0] < 0.55
    if table is not noise:
        flattering = metrics(tmp_path)["random_folds"]["accuracy"]
        assert found["score"]["accuracy"] < 0.7
        assert flattering > 0.8 and "random folds give" in found["first_screen"]


@pytest.mark.parametrize(("table", "usual_row"), [(symptoms, 0), (common_row, 2)])
def test_how_often_a_row_occurs_is_data(tmp_path, table, usual_row):
    new = table(1)
    found = report(tmp_path, table(0), new)
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert found["score"]["accuracy"] == pytest.approx(
        (predictions["prediction"] == new["label"]).mean(), abs=0.04
    )
    usual = predictions[(new.drop(columns="label") == usual_row).all(axis=1)]
    assert (
        len(usual) > 200
        and usual["p_ill"].max() < 0.1
        and not usual["in_training"].any()
    )


def test_a_rare_class_is_found_and_covered(tmp_path):
    new = rare(1, 8000)
    found = report(tmp_path, rare(0), new, recall=0.8)
    assert found["first_screen"].startswith("The model finds") and found["beats_chance"]
    ill = pd.read_csv(tmp_path / "predictions.csv")[new["label"] == "ill"]
    low, high = found["interval"]["recall"]
    assert max(low, 0.7) < (ill["prediction"] == "ill").mean() < high
    assert ill["plausible"].str.contains("ill").mean() > 0.82
    assert found["score"]["auc"] == pytest.approx(0.84, abs=0.07)


def test_nothing_that_answers_a_row_has_learned_from_its_group(tmp_path, monkeypatch):
    """Watches every ensemble and pool of a whole report."""
    table = patients(1)
    learned, checked = {}, []

    def watch(kind, answering):
        fit, answer = kind.fit, getattr(kind, answering)

        def watched_fit(self, x, y):
            learned[self] = set(table["patient"][x.index])
            return fit(self, x, y)

        def watched_answer(self, x):
            if self in learned:  # the saved model is a copy
                checked.append((kind, learned[self] & set(table["patient"][x.index])))
            return answer(self, x)

        monkeypatch.setattr(kind, "fit", watched_fit)
        monkeypatch.setattr(kind, answering, watched_answer)

    watch(Ensemble, "transform")
    watch(PooledClassifier, "predict_frame")
    report(tmp_path, table)
    # Five splits by patient come first. The five random ones after them do share patients.
    assert [kind for kind, _ in checked[:10]] == [Ensemble] * 5 + [PooledClassifier] * 5
    assert [bool(shared) for _, shared in checked[:20]] == [False] * 10 + [True] * 10


def test_the_lower_score_is_quoted_when_the_later_rows_are_the_easy_ones(tmp_path):
    table = measures(600).assign(day=pd.date_range("2020-01-01", periods=600))
    chance = np.where(table.index < 200, 0.3 + 0.4 * (table["a"] > 0), table["a"] > 0)
    found = report(tmp_path, table.assign(label=classes(chance)))
    forward, quoted = metrics(tmp_path)["models"]["Pool"], metrics(tmp_path)["score"]
    # No model can be right on more than 9 in 10 of all the rows, except by luck.
    assert quoted["accuracy"] < 0.92 < forward["accuracy"]
    assert quoted["accuracy"] == metrics(tmp_path)["random_folds"]["accuracy"]
    assert f"About {quoted['accuracy']:.0%} of new samples" in found["first_screen"]


def test_the_cost_of_a_miss_sets_the_threshold_and_the_quoted_cost_holds(tmp_path):
    new = rare(1, 8000)
    found = report(tmp_path, rare(0, 3000), new, miss_cost=19)
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    is_ill, alarm = new["label"] == "ill", predictions["prediction"] == "ill"
    assert (
        predictions["p_ill"][~alarm].max() <= 0.05 <= predictions["p_ill"][alarm].min()
    )
    real = 100 * (19 * (is_ill & ~alarm) + (~is_ill & alarm)).mean()
    cost = {way: each["cost"] for way, each in metrics(tmp_path)["costs"].items()}
    assert cost["answers"] == pytest.approx(real, rel=0.25)
    assert found["cost_interval"][0] < real < found["cost_interval"][1] < 1.5 * real
    assert cost["answers"] < 0.8 * cost["default"]
    assert cost["never"] == pytest.approx(
        1900 * (rare(0, 3000)["label"] == "ill").mean()
    )
    assert f"would cost {cost['default']:.1f}" in found["first_screen"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"miss_cost": 5}, "need two classes"),
        ({"miss_cost": 5, "recall": 0.9}, "only one"),
    ],
)
def test_a_cost_that_cannot_apply_is_refused(tmp_path, parameters, message):
    with pytest.raises(InputError, match=message):
        run("glass", tmp_path, **parameters)


def test_the_bundled_report_is_silent_on_what_its_data_lacks(published):
    page = page_of(published["glass"])
    for code in page.select("script, style, pre, .parameters, footer, details"):
        code.extract()
    prose = page.select_one("article").get_text(" ")
    assert not re.findall(r"\bdates?\b|two classes|alarm|GridSearchCV|leakage", prose)
    assert "Too rare to be covered" in prose and "For example, one sample" in prose
    found = metrics(published["glass"])
    assert sum(found["weights"].values()) == pytest.approx(1, abs=1e-5)
    assert found["sets"]["too_rare"] == [
        "Vehicle window, float",
        "Container",
        "Tableware",
    ]


def test_a_weak_pattern_is_found(tmp_path):
    assert report(tmp_path, weak(0))["beats_chance"]


def test_too_few_rows_for_the_coverage_make_every_class_plausible(tmp_path):
    table = measures(40)
    found = report(
        tmp_path,
        table.assign(label=np.where(table["a"] > 0, "p", "q")),
        measures(5, 1),
        coverage=0.99,
    )
    assert found["predictions"]["plausible"].str.len().tolist() == [3] * 5
    assert found["interval"]["accuracy"][0] < 0.92


def test_a_column_that_gives_the_class_away_is_named(tmp_path):
    table = noise(0)
    found = report(
        tmp_path,
        table.assign(
            reason=np.where(table["label"] == "ill", table["a"].round().abs(), np.nan)
        ),
    )
    assert found["first_screen"].startswith(
        "“reason” gives the class away alone. Without it"
    )
    assert found["without"]["accuracy"] < 0.62 and found["score"]["accuracy"] > 0.97


@pytest.mark.parametrize("kind", ["date", "text", "levels"])
def test_dates_text_and_many_levels_are_features(tmp_path, kind):
    number = RNG(0).permutation(700)
    is_ill = number % 7 > 4
    column = {
        "date": pd.Timestamp("2022-01-03") + pd.to_timedelta(number, "D"),
        "text": [
            f"{'pain in' if ill else 'routine check of'} the knee, visit {n}"
            for ill, n in zip(is_ill, number)
        ],
        "levels": [f"Town {chr(65 + n % 7)}{chr(65 + n % 11)}" for n in number],
    }[kind]
    table = measures(700).assign(
        column=column, label=classes(np.where(is_ill, 0.95, 0.05))
    )
    found = report(tmp_path, table, table[:30])
    assert (
        found["score"]["accuracy"] > 0.88 and found["importance"].idxmax() == "column"
    )
    loaded = storage.load_model(str(tmp_path))
    assert loaded.moved_by is None
    again = loaded.model.predictions(loaded.model.read(str(tmp_path / "new.csv")))
    pd.testing.assert_frame_equal(again, found["predictions"])


def test_a_text_column_may_be_empty_in_the_earliest_rows(tmp_path):
    table = weak(0, 200).assign(day=pd.date_range("2023-01-01", periods=200))
    table["notes"] = [
        f"seen again about the knee, visit {n}" * (n > 80) for n in range(200)
    ]
    found = report(tmp_path, table, table[-5:])
    assert found["samples"].schema.texts == ["notes"] and len(found["predictions"]) == 5


def test_a_contender_is_one_entry_and_may_be_searched(tmp_path):
    notebook = nbformat.read(ROOT / "notebooks/glass.ipynb", 4)
    entry = 'contenders = {\n    "Neighbours": make_pipeline(scale, KNeighborsClassifier(9)),\n'
    for cell in notebook.cells:
        cell.source = cell.source.replace(
            "contenders = {\n",
            f"from sklearn.neighbors import KNeighborsClassifier\n{entry}",
        )
    nbformat.write(notebook, tmp_path / "own.ipynb")
    run_cells(
        tmp_path / "own.ipynb",
        tmp_path,
        repeats=1,
        folds=2,
        trees=10,
        epochs=3,
        search=True,
    )
    assert "Neighbours" in metrics(tmp_path)["models"]
    assert storage.load_model(str(tmp_path)).moved_by is None


def batch(rows, seed):
    table = measures(rows, seed)
    return table.assign(
        name=[f"Person {seed}-{n}" for n in range(rows)],
        receipt=[f"R{seed}{n // 2:03}" for n in range(rows)],
        city=RNG(seed).choice(["Leeds", "York"], rows),
        label=classes(expit(3 * table["a"]), seed),
    )


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A run's folder, and the file of new samples that it was given."""
    folder = tmp_path_factory.mktemp("trained")
    new = pd.concat([batch(200, 0)[:3], batch(80, 1)], ignore_index=True)
    new.loc[3, ["a", "b"]], new.loc[4, "city"], new.loc[5, "c"] = np.nan, "Hull", 500
    new.loc[3:, "d"] += 1
    batch(200, 0).to_csv(folder / "table.csv", index=False)
    new.to_csv(folder / "new.csv", index=False)
    done = casebook(
        "run",
        "glass-quick",
        "-p",
        "data",
        "table.csv",
        "-p",
        "predict",
        "new.csv",
        "--out",
        ".",
        cwd=folder,
    )
    assert done.returncode == 0, done.stderr
    return next(folder.glob("glass-*/")), folder / "new.csv"


def test_a_page_shows_no_row_of_the_users_data(trained):
    page = page_of(trained[0])
    # The new samples' reasons quote their own values, and no others.
    (answers,) = page.select("table:-soup-contains('Reasons')")
    answers.extract()
    assert "Person 0-" not in str(answers) + str(page) and "Leeds" not in str(page)
    shown = page.get_text(" ")
    for row in batch(200, 0)[list("abcd")].to_numpy():
        assert sum(f"{value:.4f}" in shown for value in row) < 2


def test_a_saved_model_answers_later_as_it_did_at_training(tmp_path, trained):
    found = run("glass-predict", tmp_path, model=str(trained[0]), data=str(trained[1]))
    assert (tmp_path / "predictions.csv").read_bytes() == (
        trained[0] / "predictions.csv"
    ).read_bytes()
    predictions, new = found["predictions"], pd.read_csv(trained[1])
    assert predictions["id"].tolist() == new["receipt"].tolist()
    assert predictions["in_training"].tolist() == [True] * 3 + [False] * 80
    assert predictions["distrust"][3:6].tolist() == [
        "a is empty; b is empty",
        "city has a new value",
        "far from every known sample",
    ]
    assert predictions["unlike_any_seen"].mean() < 0.15
    right = predictions["prediction"].to_numpy() == new["label"].to_numpy()
    assert metrics(tmp_path)["score"]["accuracy"] == pytest.approx(
        right[3:].mean(), abs=1e-5
    )
    assert metrics(tmp_path)["shifted"] == ["d"]
    assert found["loaded"].checksum in (trained[0] / "report.html").read_text("utf-8")


def test_a_model_that_no_longer_loads_is_fitted_again_and_checked(trained, monkeypatch):
    def changed(*_, **__):
        raise AttributeError("a later scikit-learn")

    monkeypatch.setattr(skops.io, "loads", changed)
    loaded = storage.load_model(str(trained[0]))
    assert loaded.moved_by == pytest.approx(0, abs=1e-6)
    assert loaded.refitted_because == "model.skops could not be loaded"


def test_what_goes_wrong_with_a_model_is_named(tmp_path, trained):
    with pytest.raises(InputError, match="holds no saved model"):
        storage.load_model(str(tmp_path))
    for name in (storage.DESCRIPTION, storage.ESTIMATORS):
        folder = shutil.copytree(trained[0], tmp_path / name)
        content = (folder / name).read_bytes()
        for damaged in (
            content[:-99],
            content[:999] + bytes([content[999] ^ 1]) + content[1000:],
        ):
            (folder / name).write_bytes(damaged)
            with pytest.raises(InputError, match="is damaged"):
                storage.load_model(str(folder))
    batch(5, 1).drop(columns="b").to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(InputError, match="lacks 'b'"):
        storage.load_model(str(trained[0])).model.read(str(tmp_path / "new.csv"))


@pytest.mark.parametrize(
    "causes", [reasons.sums, reasons.mixed, reasons.rules, reasons.product]
)
def test_reasons_name_the_true_causes(tmp_path, causes):
    found = reasons.shares_right(tmp_path, causes)
    assert found["first is the strongest cause"] > 0.75
    assert found["strongest is named"] > 0.95 and found["first is a cause"] > 0.95
    assert found["named are causes"] > 0.8


def test_a_reason_is_a_name_and_a_value_as_a_person_writes_it(tmp_path):
    rng = RNG(0)
    discount, minutes = rng.integers(60, size=400), rng.integers(360, 1200, 400)
    table = pd.DataFrame(
        {
            "discount": [f"{each}%" for each in discount],
            "arrived": [f"{each // 60}:{each % 60:02}" for each in minutes],
            "label": np.where((discount > 40) | (minutes > 1000), "buy", "leave"),
        }
    )
    new = pd.DataFrame({"discount": ["57%", "5%"], "arrived": ["9:30", "19:05"]})
    found = report(tmp_path, table, new)["predictions"]
    assert found["reasons"].tolist() == ["discount = 57%", "arrived = 19:05"]
    assert found.columns[-1] == "reasons"
