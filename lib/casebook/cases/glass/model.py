"""A trained model with all that it needs to answer for new samples."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from casebook.cases.glass import doubts
from casebook.cases.glass.samples import Samples
from casebook.cases.glass.schema import NewSamples, Schema, read_new_samples
from casebook.learn.decisions import Answers, Rule
from casebook.learn.panel import Panel


@dataclass(frozen=True)
class Model:
    schema: Schema
    names: dict[str, str]  # of the classes, by their spelling in the file
    panel: Panel
    rule: Rule
    features: pd.DataFrame  # the training rows
    codes: np.ndarray
    # `source`, and the report's `score`, `interval` and `coverage`.
    promise: dict[str, Any]

    @classmethod
    def train(cls, panel: Panel, rule: Rule, samples: Samples, **promise: Any) -> Self:
        """Fit on all the rows those members that the rule gives any weight."""
        weights = {n: w for n, w in zip(panel.members, rule.weights) if w > 0}
        used = Panel(
            panel.encoder, {n: panel.members[n] for n in weights}, panel.classes
        )
        used.fit(samples.features, samples.codes)
        used.members = used.members_ = {
            n: _settled(m) for n, m in used.members_.items()
        }
        rule = replace(rule, weights=list(weights.values()))
        rows = samples.features.reset_index(drop=True)
        return cls(
            samples.schema, samples.names, used, rule, rows, samples.codes, promise
        )

    def read(self, source: str) -> NewSamples:
        return read_new_samples(source, self.schema, self.features, list(self.names))

    def answer(self, features: pd.DataFrame) -> Answers:
        return self.rule(self.panel.predict_each(features))

    def remembers(self, new: NewSamples) -> np.ndarray:
        """Which new rows are training rows, as opposed to rows that commonly recur."""
        return doubts.were_seen(self.features, self.codes, new.features)

    def predictions(self, new: NewSamples) -> pd.DataFrame:
        """The rows of predictions.csv."""
        probabilities, answers, plausible = self.answer(new.features)
        classes, ranked = (
            np.array(list(self.names)),
            np.argsort(-probabilities, kind="stable"),
        )
        reasons = doubts.reasons(self.features, new.features, self.schema)
        columns = {
            "source": new.features.index,
            "prediction": classes[answers],
            "confidence": probabilities[np.arange(len(answers)), answers],
            "plausible": [
                "|".join(classes[r[own[r]]]) for r, own in zip(ranked, plausible)
            ],
            "unlike_any_seen": reasons != "",
            **{f"p_{name}": column for name, column in zip(classes, probabilities.T)},
            "id": new.ids,
            "in_training": self.remembers(new),
            "distrust": reasons,
        }
        return pd.DataFrame(columns).round(5)


def _settled(member: Any) -> Any:
    """A fitted member without its search, and with a network as plain numbers."""
    if isinstance(member, Pipeline):
        return Pipeline([(name, _settled(step)) for name, step in member.steps])
    member = getattr(member, "best_estimator_", member)
    return member.frozen() if hasattr(member, "frozen") else member
