import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from casebook.cases.scotty import features, outlook
from casebook.learn import scores
from casebook.learn.folds import StratifiedGroupFolds, forward_folds, periods


@given(st.integers(0, 999), st.integers(2, 4))
def test_weighted_scores_agree_with_scikit_learn(seed, classes):
    rng = np.random.default_rng(seed)
    chances, truth = rng.dirichlet(np.ones(classes) * 3, 60), np.arange(60) % classes
    guess, weight = chances.argmax(1), {"sample_weight": rng.integers(1, 4, 60)}
    ranked = chances[:, 1] if classes == 2 else chances
    assert scores.Scorer(chances, truth)(weight["sample_weight"]) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, guess, **weight),
            "macro_f1": metrics.f1_score(truth, guess, average="macro", **weight),
            "kappa": metrics.cohen_kappa_score(truth, guess, **weight),
            "log_loss": metrics.log_loss(truth, chances, **weight),
            "auc": metrics.roc_auc_score(
                truth, ranked, multi_class="ovr", average="weighted", **weight
            ),
        },
        abs=2e-3,
    )


@pytest.mark.parametrize(
    ("truth", "units", "size"),
    [(0.97, 40, 1), (0.7, 200, 1), (0.9, 30, 6), (0.99, 12, 20)],
)
def test_the_interval_of_a_share_covers_even_near_100_per_cent(truth, units, size):
    rng, unit = np.random.default_rng(0), np.repeat(np.arange(units), size)
    found = []
    for _ in range(300):
        own = rng.beta(2 * truth, 2 * (1 - truth), units)  # a unit's rows err together
        found.append(
            scores.share_interval(rng.random(len(unit)) < own[unit], unit, len(unit))
        )
    low, high = np.transpose(found)
    assert ((low <= truth) & (truth <= high)).mean() >= 0.94
    assert np.median(high - low) < 0.45


@given(st.integers(0, 999))
def test_random_folds_test_each_row_once_a_repeat_and_keep_groups_whole(seed):
    rng = np.random.default_rng(seed)
    groups, y = rng.integers(25, size=80), rng.choice(["p", "q", "r"], 80)
    folds = list(StratifiedGroupFolds(4, 2, seed).split(None, y, groups))
    assert np.bincount(np.concatenate([test for _, test in folds])).tolist() == [2] * 80
    for train, test in folds:
        assert len(train) + len(test) == 80
        assert not {*groups[train]} & {*groups[test]}


@given(
    st.lists(
        st.tuples(st.integers(0, 30), st.integers(0, 12)), min_size=40, max_size=90
    )
)
def test_forward_folds_see_only_the_past_of_other_units(pairs):
    times, units = map(np.array, zip(*pairs, (-1, 20), (31, 21)))
    folds = forward_folds(periods(pd.Series(times), 5, 1 / 3), units, 5)
    for train, test in folds:
        assert times[train].max() < times[test].min()
        assert not {*units[train]} & {*units[test]}
    tested = np.concatenate([test for _, test in folds])
    assert len(tested) == len({*tested}) and times.argmax() in tested


def hours_of(days, areas="a"):
    times = pd.date_range("2024-01-01", periods=24 * days, freq="h")
    frame = pd.DataFrame(
        {"day": times.normalize(), "weekday": times.day_of_week, "hour": times.hour}
    )
    return pd.concat([frame.assign(area=a) for a in areas], ignore_index=True).astype(
        {"area": "category"}
    )


def test_a_shrunk_rate_by_hand():
    hours = hours_of(1, "ab")
    found = features.shrunk(
        hours[:2], hours.iloc[[0, -1]], ["area"], [3, 0], [3, 1], 0.5, strength=4
    )
    assert found.tolist() == [(3 + 2) / (4 + 4), 0.5]


def test_the_same_hour_in_the_last_weeks():
    past = hours_of(21).assign(week=lambda frame: frame.index // 168)
    hours = hours_of(1)[:2]
    assert features.same_hour_before(past, hours, "week", 2) == pytest.approx(
        [1.5, 1.5]
    )
    # The second hour is missing from the last week, so all the others serve.
    found = features.same_hour_before(past.drop(index=337), hours, "week", 1)
    assert found == pytest.approx([2, 0.5])


def test_a_stretch_is_named_and_explained():
    history = hours_of(28).assign(requests=10, unserved=1)
    forecast = hours_of(7).assign(probability=0.5, expected=0.1)
    forecast.loc[
        (forecast["weekday"] == 4) & forecast["hour"].between(15, 19), "expected"
    ] = 9
    (found,) = outlook.stretches(forecast, history, "expected").itertuples()
    assert (found.Index, found.total, found.usual_requests, found.usual_share) == (
        "Friday 15:00–20:00, a",
        45,
        50,
        0.1,
    )
