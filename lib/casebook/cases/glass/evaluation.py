"""Scores of held-out answers.

`results` is a frame from `with_truth`. Its index is the row's position in the table, and a row
stands once for each repeat that tested it.
"""

import numpy as np
import pandas as pd
from scipy import stats

from casebook.learn.scores import (
    Scorer,
    binary_rates,
    ratio,
    share_interval,
    variance_of_mean,
)

DRAWS = 300  # of the bootstrap
# Folds share their training rows, so a score varies more than a bootstrap shows.
WIDER_ERROR = 1.25
# Two ways of splitting differ clearly from these gaps on.
ACCURACY_GAP, AUC_GAP = 0.04, 0.08


def with_truth(answers: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """The frame from `predict_frame`, with each row's true class added as `truth`."""
    results = answers.copy()
    results["truth", ""] = y
    return results


def scores(results: pd.DataFrame, positive: str | None = None) -> dict[str, float]:
    """Accuracy, macro-F1, kappa, log loss and AUC; and the rates of finding `positive`."""
    found = _scorer(results)()
    if positive is not None:
        found |= binary_rates(
            results["truth"] == positive, results["answer"] == positive
        )
    return found


def scores_by_model(out_of_fold: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """A row for each model in a frame from `Ensemble.transform`."""
    codes = out_of_fold.columns.unique("class").get_indexer(y[out_of_fold.index])
    rows = {
        name: Scorer(out_of_fold[name].to_numpy(), codes)()
        for name in out_of_fold.columns.unique("model")
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Model")


def bootstrap(results: pd.DataFrame, blocks: np.ndarray, seed: int) -> pd.DataFrame:
    """The scores of many resamples. Rows with the same number in `blocks` are drawn together."""
    block = pd.factorize(blocks[results.index], sort=True)[0]
    count = block.max() + 1
    rng = np.random.default_rng(seed)
    scorer = _scorer(results)
    draws = []
    for _ in range(DRAWS):
        times_drawn = np.bincount(rng.integers(count, size=count), minlength=count)
        draws.append(scorer(times_drawn[block]))
    return pd.DataFrame(draws)


def intervals(
    results: pd.DataFrame, draws: pd.DataFrame, blocks: np.ndarray, positive: str | None
) -> dict[str, tuple[float, float]]:
    """95% intervals: exact ones for shares, and the bootstrap's percentiles for the rest."""
    found = {name: tuple(draws[name].quantile([0.025, 0.975])) for name in draws}
    # Each share is that of the right answers among some of the rows.
    among = {"accuracy": results}
    if positive is not None:
        among["recall"] = results[results["truth"] == positive]
        among["precision"] = results[results["answer"] == positive]
        among["specificity"] = results[results["truth"] != positive]
    for name, rows in among.items():
        is_right = (rows["answer"] == rows["truth"]).to_numpy()
        found[name] = share_interval(is_right, blocks[rows.index], rows.index.nunique())
    return found


def auc_with_margin(
    results: pd.DataFrame,
    draws: pd.DataFrame,
    blocks: np.ndarray,
    periods: np.ndarray | None,
) -> tuple[float, float]:
    """The AUC, and the margin for a one-sided test at 99%.

    Given `periods`, it is the mean within them. Otherwise a class that merely drifts would pass.
    """
    scorer = _scorer(results)
    if periods is None:
        auc = scorer()["auc"]
        error = WIDER_ERROR * draws["auc"].std()
        cases = len(np.unique(blocks[results.index]))
    else:
        period = periods[results.index]
        aucs = pd.Series([scorer(period == each)["auc"] for each in np.unique(period)])
        auc = aucs.mean()
        error = aucs.sem()
        cases = aucs.count()
    return auc, stats.t.ppf(0.99, cases - 1) * error


def lead_of(results: pd.DataFrame, others: pd.DataFrame) -> int:
    """1 if `results` score clearly higher than `others`, -1 if clearly lower, and else 0."""
    gap = pd.Series(scores(results)) - pd.Series(scores(others))
    if gap["accuracy"] >= ACCURACY_GAP or gap["auc"] >= AUC_GAP:
        return 1
    if gap["accuracy"] <= -ACCURACY_GAP and gap["auc"] < 0:
        return -1
    return 0


def confusion(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each true class and a column for each answer, averaged over the repeats."""
    classes = list(results["probability"])
    repeats = len(results) / results.index.nunique()
    return pd.DataFrame(_scorer(results).table / repeats, classes, classes)


def scores_by_class(results: pd.DataFrame) -> pd.DataFrame:
    table = confusion(results)
    right = np.diag(table)
    rows = table.sum(axis=1)
    answers = table.sum(axis=0)
    columns = {
        "Rows": rows.round().astype(int),
        "recall": ratio(right, rows),
        "precision": ratio(right, answers),
        "F1": ratio(2 * right, rows + answers),
    }
    return pd.DataFrame(columns).rename_axis("Class")


def set_scores(results: pd.DataFrame, periods: np.ndarray | None = None) -> dict:
    """How often the plausible sets held the true class, and how large they were.

    Given `periods`, the first is left out. It had no earlier predictions to set cut-offs by.
    """
    if periods is not None:
        period = periods[results.index]
        if period.min() < period.max():
            results = results[period > period.min()]
    plausible = results["plausible"]
    codes = plausible.columns.get_indexer(results["truth"])
    is_held = pd.Series(plausible.to_numpy()[np.arange(len(codes)), codes])
    size = plausible.sum(axis=1).to_numpy()
    return {
        "coverage": is_held.mean(),
        "size": size.mean(),
        "by_class": is_held.groupby(results["truth"].to_numpy()).mean().to_dict(),
        "alone": np.mean(size == 1),
        "alone_right": is_held[size == 1].mean(),
    }


def costs(results: pd.DataFrame, positive: str, miss_cost: float) -> pd.DataFrame:
    """What four ways of answering cost for every 100 samples, counted in false alarms."""
    is_positive = (results["truth"] == positive).to_numpy()
    alarms = {
        "answers": (results["answer"] == positive).to_numpy(),
        "default": (results["probability"].idxmax(axis=1) == positive).to_numpy(),
        "never": np.zeros_like(is_positive),
        "always": np.ones_like(is_positive),
    }
    table = pd.DataFrame(index=list(alarms))
    table["misses"] = [100 * np.mean(is_positive & ~each) for each in alarms.values()]
    table["false_alarms"] = [
        100 * np.mean(~is_positive & each) for each in alarms.values()
    ]
    table["cost"] = miss_cost * table["misses"] + table["false_alarms"]
    return table


def cost_interval(
    results: pd.DataFrame, blocks: np.ndarray, positive: str, miss_cost: float
) -> tuple[float, float]:
    """A 95% interval for what the answers cost for every 100 samples."""
    is_wrong = results["answer"] != results["truth"]
    cost = 100 * is_wrong * np.where(results["truth"] == positive, miss_cost, 1)
    variance, count = variance_of_mean(cost.to_numpy(), blocks[results.index])
    margin = stats.t.ppf(0.975, max(count - 1, 1)) * WIDER_ERROR * np.sqrt(variance)
    return max(cost.mean() - margin, 0), cost.mean() + margin


def _scorer(results: pd.DataFrame) -> Scorer:
    """A true class that the model does not know has the probability 0."""
    known = results["probability"].columns
    classes = known.append(pd.Index(results["truth"].unique())).unique()
    return Scorer(
        results["probability"].reindex(columns=classes, fill_value=0.0).to_numpy(),
        classes.get_indexer(results["truth"]),
        classes.get_indexer(results["answer"]),
    )
