"""The pooled classifier, on members whose true probabilities are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from casebook.cases.glass import evaluation
from casebook.cases.glass.classifier import PooledClassifier, conformal_quantile
from casebook.cases.glass.ensemble import Ensemble
from casebook.cases.glass.importance import permutation_importance


def frame(**members):
    rows, classes = next(iter(members.values())).shape
    members = {"Dummy": np.full((rows, classes), 1 / classes)} | members
    parts = {
        name: pd.DataFrame(values, columns=list("abcdef"[:classes]))
        for name, values in members.items()
    }
    return pd.concat(parts, axis=1, names=["model", "class"])


def drawn(concentration, rows, seed):
    """True probabilities, and classes that were drawn by them."""
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(concentration, rows).clip(1e-9)
    chances /= chances.sum(axis=1, keepdims=True)
    codes = rng.multinomial(1, chances).argmax(1)
    return chances, pd.Series(np.array(list("abcdef"))[codes])


def test_the_pool_undoes_timidity_and_ignores_noise():
    chances, y = drawn([1, 1, 1], 4000, 0)
    timid = chances**0.5 / (chances**0.5).sum(axis=1, keepdims=True)
    x = frame(timid=timid, noise=np.random.default_rng(1).permutation(chances))
    pool = PooledClassifier().fit(x, y)
    assert pool.weights_ == pytest.approx({"timid": 1, "noise": 0}, abs=0.03)
    assert pool.sharpness_ == pytest.approx(2, abs=0.12)
    np.testing.assert_allclose(pool.predict_proba(x), chances, atol=0.04)


@given(st.integers(0, 999), st.integers(2, 6), st.sampled_from([0.5, 0.8, 0.95]))
def test_a_set_holds_the_answer_and_every_likelier_class(seed, classes, coverage):
    chances, y = drawn(np.geomspace(0.2, 3, classes), 300, seed)
    options = {"positive": "a", "miss_cost": 30} if classes == 2 else {}
    x = frame(member=chances)
    pool = PooledClassifier(coverage, **options).fit(x, y)
    probabilities, sets = pool.predict_proba(x), pool.predict_set(x)
    least_inside = np.where(sets, probabilities, 2).min(axis=1)
    most_outside = np.where(sets, -1, probabilities).max(axis=1)
    assert (most_outside < least_inside).all()
    assert sets[pool.classes_ == pool.predict(x)[:, None]].all()


@pytest.mark.parametrize(
    "concentration", [[1, 1], [0.05, 0.05], [0.1, 1.5], [0.02, 0.2, 1, 1, 0.4]]
)
def test_on_new_rows_sets_cover_and_sets_of_one_are_right(concentration):
    chances, y = drawn(concentration, 1500, 0)
    pool = PooledClassifier(0.9).fit(frame(member=chances), y)
    chances, y = drawn(concentration, 20_000, 1)
    results = evaluation.with_truth(pool.predict_frame(frame(member=chances)), y)
    sets = evaluation.set_scores(results)
    assert sets["alone_right"] > 0.87 and sets["alone"] > 0.005
    assert pool.too_rare_ == (["a"] if len(concentration) == 5 else [])
    for name, share in sets["by_class"].items():
        assert name in pool.too_rare_ or share > 0.86
    is_alone = results["plausible"].sum(axis=1) == 1
    assert results["probability"][is_alone].max(axis=1).min() >= 0.8


def test_a_conformal_quantile_by_hand():
    values = pd.Series(np.arange(1.0, 30))
    # A new value is as likely to take any of 30 ranks, and 3 of those lie below the third.
    assert conformal_quantile(values, 0.9) == 3
    assert conformal_quantile(values[:9], 0.9) == 1
    assert conformal_quantile(values[:8], 0.9) == 0


def test_repeats_of_a_row_are_not_more_evidence():
    chances, y = drawn([1, 1, 0.3], 60, 0)
    x = frame(first=chances, second=chances[::-1])
    once = PooledClassifier().fit(x, y)
    thrice = clone(once).fit(pd.concat([x] * 3), pd.concat([y] * 3))
    assert thrice.weights_ == pytest.approx(once.weights_, abs=1e-3)
    assert thrice.cut_offs_ == pytest.approx(once.cut_offs_, abs=1e-3)
    assert thrice.too_rare_ == once.too_rare_ != []


def test_costs_by_hand():
    ill = np.array([0.9, 0.3, 0.1, 0.6, 0.3, 0.3, 0.1, 0.1, 0.1, 0.1])
    x = frame(member=np.c_[ill, 1 - ill])
    y = pd.Series(list("aaabbbbbbb"))
    # With no rows to learn from, the pool repeats its one member.
    pool = PooledClassifier(positive="a", miss_cost=4).fit(x[:0], y[:0])
    results = evaluation.with_truth(pool.predict_frame(x), y)
    assert evaluation.costs(results, "a", 4)["cost"].to_dict() == pytest.approx(
        {"answers": 40 + 30, "default": 80 + 10, "never": 120, "always": 70}
    )


def test_importance_and_a_class_that_the_training_rows_lack():
    values = np.random.default_rng(0).normal(size=(300, 2))
    x = pd.DataFrame(values, columns=["signal", "noise"])
    y = pd.Series(np.where(x["signal"] > 0, "c", "a"))
    members = {"line": LogisticRegression()}
    ensemble = Ensemble(StandardScaler(), members, list("abc")).fit(x[:200], y[:200])
    held_out = ensemble.transform(x[200:])
    assert held_out["line"]["b"].between(0, 1e-4, inclusive="neither").all()
    pool = PooledClassifier().fit(held_out, y[200:])
    worth = permutation_importance([(ensemble, np.arange(200, 300))], pool, x, y, 0)
    assert worth["signal"] > 1 and abs(worth["noise"]) < 0.02
