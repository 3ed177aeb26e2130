"""A trained model with all that it needs to answer for new samples."""

import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from casebook.cases.glass import doubts, reasons
from casebook.cases.glass.classifier import PooledClassifier
from casebook.cases.glass.ensemble import Ensemble
from casebook.cases.glass.samples import Samples
from casebook.cases.glass.schema import NewSamples, Schema, read_new_samples

POOL = "Pool"  # the name of the whole model, beside those of its members


@dataclass(frozen=True)
class Model:
    schema: Schema
    names: dict[str, str]  # of the classes, by their spelling in the file
    ensemble: Ensemble
    pool: PooledClassifier
    features: pd.DataFrame  # the training rows
    codes: np.ndarray
    # `source`, and the report's `score`, `interval` and `coverage`.
    promise: dict[str, Any]
    # The column that was validated forward, and the pool for samples within its known range.
    clock: str | None = None
    pool_within: PooledClassifier | None = None
    chosen: str = POOL

    @classmethod
    def from_fitted(
        cls,
        samples: Samples,
        ensemble: Ensemble,
        pool: PooledClassifier,
        pool_within: PooledClassifier | None,
        promise: dict[str, Any],
    ) -> Self:
        ensemble = copy.copy(ensemble)
        settled = {name: _settled(each) for name, each in ensemble.members_.items()}
        ensemble.members = ensemble.members_ = settled
        return cls(
            schema=samples.schema,
            names=samples.names,
            ensemble=ensemble,
            pool=pool,
            features=samples.features.reset_index(drop=True),
            codes=samples.codes,
            promise=promise,
            clock=samples.clock,
            pool_within=pool_within if samples.clock in samples.features else None,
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

    def predict_frame(self, features: pd.DataFrame) -> pd.DataFrame:
        """As the pool's. A sample dated before the last known one goes to `pool_within`."""
        by_member = self.ensemble.transform(features)
        answers = self.pool.predict_frame(by_member)
        if self.pool_within:
            is_within = features[self.clock] < self.features[self.clock].max()
            within = self.pool_within.predict_frame(by_member)
            answers = answers.mask(is_within, within, axis=0)
        return answers

    def predict_proba(self, features: pd.DataFrame) -> np.ndarray:
        return self.predict_frame(features)["probability"].to_numpy()

    def remembers(self, new: NewSamples) -> np.ndarray:
        """Which new rows are training rows, as opposed to rows that commonly recur."""
        return doubts.were_seen(self.features, self.codes, new.features)

    def effects(self, features: pd.DataFrame, answers: np.ndarray) -> pd.DataFrame:
        """What each column adds to the log-odds of each row's answer, a class's code."""
        surrogate = reasons.Surrogate(
            self.predict_proba, self.features, self.codes, self.schema.texts
        )
        return surrogate.effects(features, answers)

    def predictions(self, new: NewSamples) -> pd.DataFrame:
        """The rows of predictions.csv, with the classes as the training file spelled them."""
        found = self.predict_frame(new.features)
        classes = np.array(list(self.names))
        answers = pd.Index(self.pool.classes_).get_indexer(found["answer"])
        probabilities = found["probability"].to_numpy()
        likeliest_first = np.argsort(-probabilities, kind="stable")
        plausible = [
            "|".join(classes[order[flags[order]]])
            for order, flags in zip(likeliest_first, found["plausible"].to_numpy())
        ]
        distrust = doubts.distrust(self.features, new.features, self.schema)
        effects = self.effects(new.features, answers)
        columns = {
            "source": new.features.index,
            "prediction": classes[answers],
            "confidence": probabilities[np.arange(len(answers)), answers],
            "plausible": plausible,
            "unlike_any_seen": distrust != "",
            **{f"p_{name}": column for name, column in zip(classes, probabilities.T)},
            "id": new.ids,
            "in_training": self.remembers(new),
            "distrust": distrust,
            "reasons": reasons.in_words(effects, new.features, self.schema),
        }
        return pd.DataFrame(columns).round(5)


def _settled(member: Any) -> Any:
    """A fitted member without its search, and with a network as plain numbers."""
    if isinstance(member, Pipeline):
        return Pipeline([(name, _settled(step)) for name, step in member.steps])
    if hasattr(member, "best_estimator_"):
        return _settled(member.best_estimator_)
    return member.frozen() if hasattr(member, "frozen") else member
