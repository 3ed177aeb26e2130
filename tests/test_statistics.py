from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from casebook.cases.digits import preparation as digits
from casebook.cases.scotty import backtest, outlook
from casebook.cases.scotty import features as rates
from casebook.learn import estimators as classifiers
from casebook.learn import scores as statistics
from casebook.learn import selection as validation

# As R's caret prints them, in the order of `caret_statistics`.
CARET = [
    ([[63, 23], [32, 83]], ".7264 .6592 .7867 .5274 6.066e-09 .4484 .2807 .6632 .7830 .7326 .7217 .4726 .3134 .4279 .7231"),
    ([[63, 28], [32, 78]], ".7015 .6331 .7638 .5274 3.632e-07 .3999 .6985 .6632 .7358 .6923 .7091 .4726 .3134 .4527 .6995"),
    ([[226, 32], [53, 193]], ".8313 .7957 .8630 .5536 <2e-16 .6618 .03006 .8100 .8578 .8760 .7846 .5536 .4484 .5119 .8339"),
]  # fmt: skip


@pytest.mark.parametrize(("table", "printed"), CARET)
def test_caret_to_every_printed_digit(table, printed):
    for value, text in zip(
        statistics.caret_statistics(table), printed.split(), strict=True
    ):
        assert value < 2e-16 if text[0] == "<" else float(f"{value:.4g}") == float(text)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=60))
def test_class_scores_agree_with_scikit_learn(pairs):
    truth, guess = np.array([*pairs, (0, 0), (1, 1), (2, 3), (3, 0)]).T
    found = validation.scores(np.eye(4)[guess][None], truth)
    assert found == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, guess),
            "macro_f1": metrics.f1_score(truth, guess, average="macro"),
            "kappa": metrics.cohen_kappa_score(truth, guess),
        }
    )


def test_the_best_of_many_guessers_is_not_flattered():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=200)
    selection = validation.select(
        {str(i): rng.random((1, 200, 2)) for i in range(30)}, labels, 0
    )
    assert selection.board["accuracy"].max() > 0.55
    assert selection.score["accuracy"] == pytest.approx(0.5, abs=0.035)
    assert selection.rivals and not selection.beats_chance


def test_plausible_sets_reach_their_coverage():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(5), 2000)
    labels = rng.multinomial(1, chances).argmax(1)
    timid = validation.sharpened(chances, 0.5)[None]
    covered, _ = validation.measured_coverage(
        timid, labels, validation.repeated_folds(labels, 5, 1, 0), 0.9
    )
    assert covered == pytest.approx(0.9, abs=0.01)
    assert validation.Calibration.fit(timid, labels, 0.9).power == pytest.approx(
        2, abs=0.25
    )


def test_importance_and_strangeness():
    x = pd.DataFrame(
        np.random.default_rng(0).normal(size=(300, 2)), columns=["signal", "noise"]
    )
    labels = (x["signal"] > 0).to_numpy(int)
    (split,) = validation.repeated_folds(labels, 3, 1, 0)
    importance = validation.permutation_importance(
        LogisticRegression(), x, labels, split, 0
    )
    assert importance.to_dict() == pytest.approx({"signal": 0.5, "noise": 0}, abs=0.05)
    new = pd.DataFrame({"signal": [0, 9, 0], "noise": 0, "kind": ["a", "a", "b"]})
    assert classifiers.unlike_any_seen(x.assign(kind="a"), new).tolist() == [
        False,
        True,
        True,
    ]


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 10))), st.floats(0.05, 1))
def test_the_threshold_is_the_highest_that_reaches_the_recall(pairs, target):
    short, risk = map(np.array, zip(*pairs, (True, 5)))
    cut = backtest.threshold_for_recall(short, risk, target)
    assert (risk[short] >= cut).mean() >= target - 1e-9
    assert (risk[short] > cut).mean() < target


def test_intervals_resample_days_not_hours():
    days = np.repeat(np.arange(20), 100)
    frame = pd.DataFrame(
        {"day": days, "short": days % 2 == 0, "flagged": True, "probability": 0.8}
    )
    expected = {
        "accuracy": 0.5,
        "recall": 1,
        "precision": 0.5,
        "specificity": 0,
        "brier": 0.34,
    }
    assert backtest.scores(frame) == pytest.approx(expected)
    assert backtest.intervals(frame, 0)["accuracy"] == pytest.approx(
        (0.3, 0.7), abs=0.051
    )


def test_calibration_moves_towards_the_record_as_it_grows():
    def calibrated(days):
        frame = pd.DataFrame(
            {
                "day": np.repeat(range(days), 10),
                "short": [True, False] * 5 * days,
                "m": 0.9,
            }
        )
        return backtest.calibration(frame, "m")([0.9])[0]

    assert [calibrated(0), calibrated(28), calibrated(2772)] == pytest.approx(
        [0.9, 0.7, 0.504], abs=0.002
    )


def test_backtest_weeks_need_a_week_before_them():
    history = pd.DataFrame({"day": pd.date_range("2020-01-01", "2020-01-25")})
    starts = backtest.week_starts(history, date(2020, 1, 25), 5)
    assert [start.day for start in starts] == [12, 19]
    assert backtest.days_before(history, starts[0], 3)["day"].dt.day.tolist() == [
        9,
        10,
        11,
    ]


def test_a_shrunk_rate_by_hand():
    cells = pd.DataFrame(
        {"area": ["a", "a"], "short": [True, False], "weight": [3.0, 1.0]}
    )
    found = rates.shrunk(
        cells, pd.DataFrame({"area": ["a", "b"]}), ["area"], 0.5, strength=4
    )
    assert found.tolist() == [(3 + 2) / (4 + 4), 0.5]


def test_a_stretch_is_named_by_its_day_hours_and_area():
    risk = np.where((np.arange(24) >= 15) & (np.arange(24) < 20), 0.9, 0.1)
    day = {"area": "sxk3", "day": pd.Timestamp("2017-12-08"), "hour": range(24)}
    found = outlook.riskiest_stretches(
        pd.DataFrame(day | {"probability": risk, "flagged": risk > 0.5})
    )
    assert list(found.index) == ["Friday 15:00–20:00, sxk3"]


def test_postal_figures_by_hand():
    confidence, right = (
        np.array([0.9, 0.8, 0.7, 0.6]),
        np.array([True, True, False, True]),
    )
    curve = digits.sorting_curve(confidence, right, np.array([0.6, 0.8, 1.01]))
    np.testing.assert_allclose(
        curve[["sorted", "wrong"]], [[1, 1 - 0.75**5], [0.5**5, 0], [0, 0]]
    )
    assert curve["wrong_at_most"][0.8] == pytest.approx(
        1 - 0.1 ** (5 / 2)
    )  # two right, none wrong
