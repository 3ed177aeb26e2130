import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from casebook.cases.scotty import backtest, counts, curves, features, outlook, special
from casebook.learn import scores
from casebook.learn.caret import caret_statistics
from casebook.learn.folds import forward_folds, periods
from casebook.learn.importance import permutation_importance
from casebook.learn.panel import Panel, pool, pool_weights

# As R's caret prints them, in the order of `caret_statistics`.
CARET = [
    ([[63, 23], [32, 83]], ".7264 .6592 .7867 .5274 6.066e-09 .4484 .2807 .6632 .7830 .7326 .7217 .4726 .3134 .4279 .7231"),
    ([[63, 28], [32, 78]], ".7015 .6331 .7638 .5274 3.632e-07 .3999 .6985 .6632 .7358 .6923 .7091 .4726 .3134 .4527 .6995"),
    ([[226, 32], [53, 193]], ".8313 .7957 .8630 .5536 <2e-16 .6618 .03006 .8100 .8578 .8760 .7846 .5536 .4484 .5119 .8339"),
]  # fmt: skip


@pytest.mark.parametrize(("table", "printed"), CARET)
def test_caret_to_every_printed_digit(table, printed):
    for value, text in zip(caret_statistics(table), printed.split(), strict=True):
        assert value < 2e-16 if text[0] == "<" else float(f"{value:.4g}") == float(text)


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


def test_the_pool_undoes_timidity_and_ignores_noise():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(3), 4000)
    labels, timid = rng.multinomial(1, chances).argmax(1), chances**0.5
    members = [
        np.full((4000, 3), 1 / 3),
        timid / timid.sum(1, keepdims=True),
        rng.permutation(chances),
    ]
    each = np.stack(members, 1)[None]
    weights = pool_weights(each, labels, pull=2)
    assert weights == pytest.approx([2, 0], abs=0.12)
    np.testing.assert_allclose(pool(each, np.array([2, 0]))[0], chances)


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


def test_importance():
    x = pd.DataFrame(
        np.random.default_rng(0).normal(size=(300, 2)), columns=["signal", "noise"]
    )
    labels = (x["signal"] > 0).to_numpy(int)
    panel = Panel(StandardScaler(), {"line": LogisticRegression()}, 2).fit(
        x[:200], labels[:200]
    )
    worth = permutation_importance([(panel, np.arange(200, 300))], [1], x, labels, 0)
    assert worth["signal"] > 1 and abs(worth["noise"]) < 0.02


def test_calibration_moves_towards_the_record_as_it_grows():
    risk, short = pd.Series(0.9, range(1000)), pd.Series([True, False] * 500)
    found = [
        backtest.calibration(risk, short, days)([0.9])[0] for days in (0, 28, 2772)
    ]
    assert found == pytest.approx([0.9, 0.7, 0.504], abs=0.002)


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


def test_an_hours_lags_come_from_earlier_weeks_only():
    hours = hours_of(35).assign(week=lambda frame: frame.index // 168)
    lags = features.weekly_lags(hours[:504], hours, "week")
    assert lags["last"][::168].fillna(-1).tolist() == [-1, 0, 1, 2, 2]
    assert lags["mean_of_4"].iloc[-1] == 1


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


@pytest.mark.parametrize("mean", [0.7, 4, 40])
def test_ranges_hold_about_80_per_cent_of_whole_counts(mean):
    rng = np.random.default_rng(0)
    means = pd.Series(rng.uniform(0.7, 1.3, 4000) * mean)
    earlier, later = (
        pd.Series(rng.poisson(means * rng.gamma(3, 1 / 3, 4000))) for _ in "ab"
    )
    low, high = counts.ranges(means, means, earlier, 0.8)
    assert 0.78 <= later.between(low, high).mean() <= 0.9
    assert counts.chance_of_at_least(2, mean, 1e-6) == pytest.approx(
        stats.poisson.sf(1, mean), abs=1e-4
    )


def test_holidays_with_their_bridge_days():
    days = special.special_days(
        pd.Timestamp("2013-11-20"), pd.Timestamp("2013-12-01"), "us", None
    )
    assert days["name"].to_dict() == {
        pd.Timestamp("2013-11-28"): "Thanksgiving Day",
        pd.Timestamp("2013-11-29"): "The day after Thanksgiving Day",
    }


def test_only_a_clear_effect_of_special_days_is_used():
    rng, past = np.random.default_rng(0), hours_of(70)
    names = {10: "Match", 25: "Match", 40: "Fair", 73: "Match", 74: "Fair", 75: "New"}
    days = pd.DataFrame(
        {"name": names.values(), "kind": "event"},
        pd.Timestamp("2024-01-01") + pd.to_timedelta(list(names), "D"),
    )
    requests = rng.poisson(np.where(past["day"].isin(days.index[:2]), 60, 20))
    found = special.effects(
        past.assign(requests=requests, unserved=rng.binomial(requests, 0.1)), days
    )
    assert found["demand"][-3:].fillna(0).tolist() == pytest.approx([3, 0, 0], abs=0.2)
    assert found["share"].isna().all()


@given(
    st.integers(0, 99),
    st.integers(1, 4),
    st.sampled_from([3, 40, 600]),
    st.sampled_from([0.0, 9.0]),
)
def test_daily_curves_are_scikit_learns_logistic_regression(
    seed, areas, rows, contrast
):
    rng = np.random.default_rng(seed)
    area, slot = rng.integers(areas, size=rows), rng.integers(168, size=rows)
    hours = pd.DataFrame(
        {
            "area": pd.Categorical(area, range(areas + 1)),
            "weekday": slot // 24,
            "hour": slot % 24,
        }
    )
    short = (
        rng.logistic(size=rows) < contrast * (area - 1 + np.sin(slot * np.pi / 12)) - 1
    )
    short[:2], weight = [True, False], rng.uniform(0.05, 12, rows)
    x = np.hstack(
        [
            curves.SHARED[slot, 1:],
            *(curves.OWN[slot] * (area == a)[:, None] for a in range(areas)),
        ]
    )
    stock = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-10).fit(
        x, short, weight
    )
    ours = curves.DailyCurves(C=0.5).fit(hours, short, weight)
    assert ours.predict(hours) == pytest.approx(stock.predict_proba(x)[:, 1], abs=1e-4)
