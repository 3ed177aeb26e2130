"""What each lesson's commentary says of its bundled data, as assertions on its variables.

Each comment quotes the words that the lines below it hold true.
"""

from types import SimpleNamespace

import numpy as np
import pandas as pd


def mean(scores, measure="accuracy"):
    return scores[measure].mean()


def ties(results, measure):
    """Whether the models differ by less than the least spread among them."""
    means = [mean(scores, measure) for scores in results]
    return np.ptp(means) < min(scores[measure].std() for scores in results)


def holds_for_scotty(variables):
    v = SimpleNamespace(**variables)
    # "More than nine requests in ten found a driver", "some quiet night hours are missing"
    assert 0.9 < 1 - v.requests["unserved"].mean() < 1
    padded = v.every_hour.difference(v.counts.index).get_level_values("time")
    assert np.mean(padded.hour < 7) > 0.75
    # "about equally common", "They also have their bad days together"
    assert 0.45 < v.y.mean() < 0.55
    daily = v.y.groupby([v.day, v.history["area"]]).mean().unstack()
    assert daily.corr().min(axis=None) > 0.3 and np.ptp(daily.mean()) > 0.5
    # "Shortages peak in the evening rush and on Fridays", "only one or two days"
    assert v.y.groupby(v.x["hour"]).mean().idxmax() in (17, 18, 19)
    assert v.y.groupby(v.x["weekday"]).mean().idxmax() == 4
    assert v.day.groupby(v.x["day_of_month"]).nunique().max() == 2
    # "more of them than there are hours", "the validation loss soon stops falling"
    assert v.network.count_params() > len(v.y)
    late_change = v.curves.tail(10).mean() - v.curves.iloc[20:30].mean()
    assert late_change["loss"] < -0.03 and late_change["val_loss"] > -0.015
    # "The network looks better", "tiny p-values", "about ten points wide"
    network, bayes = v.overall["network"], v.overall["naive Bayes"]
    assert network["Accuracy"] > bayes["Accuracy"]
    assert bayes["p-value, accuracy above that rate"] < 0.001
    assert 0.08 < network["95% interval, high"] - network["95% interval, low"] < 0.13
    # "even better than the recipe's claim, and better than ... on its own test set"
    assert v.leaked["Accuracy"] > max(0.83, network["Accuracy"])
    # "falls by more than ten points, and the two intervals are far apart"
    assert v.leaked["Accuracy"] - v.honest["Accuracy"] > 0.1
    assert v.leaked["95% interval, low"] > v.honest["95% interval, high"] + 0.03
    # Exercise 2: "The score falls by more than ten points"
    last_week = v.dummies[v.is_last_week], v.y_last
    unleaked = v.GaussianNB().fit(v.x_earlier, v.y_earlier)
    assert v.bayes.score(*last_week) - unleaked.score(*last_week) > 0.1
    # "Some weeks are much harder", "by a few points on average, and in the last week by much more"
    flattery = v.random_accuracy - v.forward_accuracy
    assert np.ptp(v.forward_accuracy) > 0.05
    assert 0.015 < flattery.mean() < 0.05 < flattery.iloc[-1]
    # "well under 0.25", "better on average, and far better in the last week", "The weeks disagreed"
    gain = v.with_date["brier"] - v.without_date["brier"]
    assert v.with_date["brier"].max() < 0.2
    assert gain.min() < 0 < gain.mean() < gain.iloc[-1] / 2
    # "Random folds ... would have told us to keep it"
    with_it, without_it = (
        v.cross_val_score(v.boosting, x, v.y, cv=v.shuffled).mean()
        for x in (v.x, v.lasting)
    )
    assert with_it > without_it
    # "Counting is far better than bell curves", "almost the same scores"
    numbers, unsmoothed, smoothed = v.by_bayes.values()
    assert mean(numbers, "brier") > 1.5 * mean(smoothed, "brier")
    assert (
        abs(mean(unsmoothed, "brier") - mean(smoothed, "brier"))
        < smoothed["brier"].std() / 5
    )
    # "far ahead of the commonest class", "only a point or two of accuracy"
    commonest, usual_day, usual_week, boosting = map(mean, v.rivals.values())
    assert boosting > commonest + 0.2
    assert 0 < boosting - usual_week < boosting - usual_day < 0.025
    # "a lower Brier score than the usual week in each of the five weeks"
    assert (v.without_date["brier"] < v.rivals["The usual week"]["brier"]).all()
    # "The threshold is below 0.5", "The recall rises, and we pay", "does not land exactly"
    change = v.by_threshold["chosen threshold"] - v.by_threshold["threshold 0.5"]
    assert v.threshold < 0.5 and change["Sensitivity"] > 0
    assert max(change[["Specificity", "Positive predictive value"]]) < 0
    assert 0.005 < abs(v.at_chosen["Sensitivity"] - 0.85) < 0.05
    # "The backtest came close"
    assert abs(v.final_accuracy - boosting) < 0.02
    # The homework flatters, and its model answer says "about half the time, and ties".
    assert v.claimed.mean() > 0.8
    if "my_results" in variables:
        assert abs(v.my_results.mean() - 0.5) < 0.05
        assert abs(v.my_results.mean() - v.my_baseline.mean()) < v.my_baseline.std()


def holds_for_glass(variables):
    v = SimpleNamespace(**variables)
    # "We go on with 213", "no cell is empty", "hundreds of times smaller", "Si is far larger"
    assert (len(v.table), len(v.glass), v.glass.isna().any(axis=None)) == (
        214,
        213,
        False,
    )
    assert 200 < v.x["Ca"].std() / v.x["RI"].std() < 1000
    assert v.x["Si"].min() > 4 * v.x.drop(columns="Si").max(axis=None)
    # "Two thirds ... are from building windows, and only nine are tableware"
    assert round(3 * v.y.isin([1, 2]).mean()) == 2 and (v.y == 6).sum() == 9
    # "Most headlamps have no magnesium", "The strongest pair is RI and Ca"
    assert (v.x["Mg"][v.y == 7] < 0.1).mean() > 0.7
    strengths = v.correlations.abs().stack()
    assert {*strengths[strengths < 0.999].idxmax()} == {"RI", "Ca"}
    # "eight outputs for six classes", "Early stopping never fired", "about a third ... wrong"
    assert (v.network.output_shape[1], v.y.nunique()) == (8, 6)
    assert len(v.history.epoch) == v.epochs
    assert 0.27 < 1 - np.mean(v.history.history["accuracy"][-10:]) < 0.4
    # "how well tableware does"
    assert np.mean(v.answers[v.y_test == 6] == 6) >= 0.9
    # "more than ten points apart"
    assert np.ptp(v.luck) > 0.1
    # "the three means are close"
    assert np.ptp(v.accuracies.reshape(3, -1).mean(axis=1)) < np.ptp(v.luck) / 2
    # "only a small one in macro-F1 is left"
    assert 0 < mean(v.copied_inside, "macro_f1") - mean(v.plain, "macro_f1") < 0.05
    # "far above the score that we had", "The gain in accuracy has gone", "The first line is higher still"
    assert mean(v.copied_first) > v.accuracies.mean() + 0.1
    assert abs(mean(v.copied_inside) - v.accuracies.mean()) < 0.02
    assert (
        mean(v.copied_first) - 0.03 > mean(v.same_rows) > mean(v.copied_inside) + 0.05
    )
    # "The file is sorted by class", "nearly perfect"
    assert v.y.is_monotonic_increasing
    assert mean(v.numbered) > 0.95
    # "hardly better than always naming the commonest class", "Any scaler ... repairs", "they tie"
    by_rows, *by_columns, unscaled = v.scaling.values()
    assert mean(by_rows) <= mean(unscaled)
    assert mean(by_rows) < v.y.value_counts(normalize=True).max() + 0.05
    assert min(map(mean, by_columns)) > 0.65 and ties(by_columns, "accuracy")
    # "The remedies raise macro-F1 a little, but by less than its spread"
    untreated, *remedies = v.sampling.values()
    assert min(mean(scores, "macro_f1") for scores in remedies) > mean(
        untreated, "macro_f1"
    )
    assert ties(list(v.sampling.values()), "macro_f1")
    # "early stopping fires", "The training loss keeps falling"
    losses = v.repaired_history.history["loss"]
    assert len(losses) < 300 and losses[-1] < 0.95 * losses[-21]
    # "more than ten points either way", "the network has not beaten the forest"
    assert 2 * v.error.min() > 0.1 and v.final["network"] <= v.final["forest"]
    # "Most mistakes take one kind of window for another"
    assert v.mistakes[:3, :3].sum() > v.mistakes.sum() / 2
    # The homework flatters, and its model answer says "about 50%, within its spread".
    assert v.announced.mean() > 0.9
    if "my_gene_test" in variables:
        repaired = v.validate(v.my_gene_test, v.genes, v.is_ill)["accuracy"]
        assert abs(repaired.mean() - 0.5) < repaired.std()
        assert mean(v.validate(v.my_neighbours)) < v.accuracies.mean()


def holds_for_mnist(variables):
    v = SimpleNamespace(**variables)
    scores = pd.DataFrame(v.scores).T
    training, test, logistic, codes, stretched, prepared = scores["accuracy"]
    # "60,000 images to learn from and 10,000 to test on"
    assert (len(v.images), len(v.test_images)) == (60_000, 10_000)
    # "At first the validation scores are the better ones", "the validation loss levels off"
    assert v.network_curves["val_loss"].iloc[0] < v.network_curves["loss"].iloc[0]
    late_change = v.network_curves.iloc[-1] - v.network_curves.iloc[-5]
    assert late_change["loss"] < -0.005 and abs(late_change["val_loss"]) < 0.015
    # "Both of its accuracies level off well below the network's"
    assert v.logistic_curves.filter(like="accuracy").max(axis=None) < 0.94
    # "nearly all the probability falls on one digit, and the answer matches the truth"
    assert v.probabilities[:6].max(axis=1).min() > 0.95
    assert (v.answers == v.test_labels)[:6].all()
    # "Both test scores are near the book's", "The first line is higher than the learning curve"
    assert abs(test - 0.982) < 0.005 and abs(logistic - 0.928) < 0.007
    assert training > max(test, v.network_curves["accuracy"].iloc[-1]) + 0.005
    # "almost as high a correlation as the network", "right four times in five has almost none"
    _, never_right, mostly_right = v.judged.itertuples()
    assert never_right.accuracy == 0 and never_right.correlation > v.correlation - 0.05
    assert (
        round(mostly_right.accuracy, 1) == 0.8 and abs(mostly_right.correlation) < 0.1
    )
    # "Pairs that look alike, such as 4 and 9, or 7 and 2, have more than their share"
    in_pairs = v.mistakes + v.mistakes.T
    assert min(in_pairs[4, 9], in_pairs[7, 2]) > 1.5 * v.mistakes.sum() / 45
    # "About one letter in ten would go astray", "Our network is on the edge"
    assert abs(codes - 0.9) < 0.02 and abs(codes - test**5) < 0.005
    # "the network collapses", "wins back a good part ..., but not all", "can do harm"
    assert stretched < 0.55 and stretched + 0.15 < prepared < test - 0.1
    assert v.moved_accuracy < 0.8
    # The homework "claims to beat our network". Its model answer says that the score "falls by
    # more than five points", and that "With and without the copies, the scores tie".
    assert v.claimed > test
    if "my_table" in variables:
        assert v.my_honest_accuracy < v.claimed - 0.05
        assert np.ptp(v.my_table.mean()) < v.my_table.std().min() / 2


HOLDS = {"scotty": holds_for_scotty, "glass": holds_for_glass, "mnist": holds_for_mnist}
