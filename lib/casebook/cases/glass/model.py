"""A trained model with all that it needs to answer for new samples."""

import itertools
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
    # The column that was validated forward, and the rule for samples within its known range.
    clock: str | None = None
    rule_within: Rule | None = None

    @classmethod
    def train(
        cls,
        panel: Panel,
        rule: Rule,
        samples: Samples,
        rule_within: Rule | None = None,
        **promise: Any,
    ) -> Self:
        """Fit on all the rows those members that a rule gives any weight."""
        if samples.clock not in samples.features:
            rule_within = None
        is_used = np.add(rule.weights, (rule_within or rule).weights) > 0
        names = list(itertools.compress(panel.members, is_used))

        def trimmed(full: Rule) -> Rule:
            return replace(
                full, weights=list(itertools.compress(full.weights, is_used))
            )

        used = Panel(panel.encoder, {n: panel.members[n] for n in names}, panel.classes)
        used.fit(samples.features, samples.codes)
        used.members = used.members_ = {
            n: _settled(m) for n, m in used.members_.items()
        }
        return cls(
            schema=samples.schema,
            names=samples.names,
            panel=used,
            rule=trimmed(rule),
            features=samples.features.reset_index(drop=True),
            codes=samples.codes,
            promise=promise,
            clock=samples.clock,
            rule_within=trimmed(rule_within) if rule_within else None,
        )

    def read(
        self,
        source: str,
        date_format: str | None = None,
        decimal_mark: str | None = None,
    ) -> NewSamples:
        classes = list(self.names)
        return read_new_samples(
            source, self.schema, self.features, classes, date_format, decimal_mark
        )

    def answer(self, features: pd.DataFrame) -> Answers:
        """A sample dated before the last known one gets `rule_within`. Any other gets `rule`."""
        each = self.panel.predict_each(features)
        answers = self.rule(each)
        if self.rule_within:
            is_within = features[self.clock] < self.features[self.clock].max()
            rows = np.flatnonzero(is_within)
            within = self.rule_within(each)
            answers.probabilities[rows] = within.probabilities[rows]
            answers.classes[rows] = within.classes[rows]
            answers.plausible[rows] = within.plausible[rows]
        return answers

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
