"""The computed prose and tables of a report on a labelled table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from casebook.cases.glass.samples import Samples
from casebook.learn.selection import Selection, Split
from casebook.show.prose import count, finding, join, note, phrase, say
from casebook.show.tables import table

MOST_COLUMNS = 10
Experiment = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Verdict:
    samples: Samples
    is_glass: bool

    @property
    def row(self) -> str:
        return "fragment" if self.is_glass else "sample"

    @property
    def title(self) -> str:
        if self.is_glass:
            return "Glass: where did this fragment come from?"
        return f"Predicting {self.samples.labels.name} in {self.samples.table.name}"

    def data(self, origin: str) -> None:
        samples = self.samples
        if self.is_glass:
            say(
                "A fragment of glass found at a crime scene is better evidence if we know what it "
                "came from. Each was measured for its refractive index (RI) and for eight oxides, "
                "in per cent by weight. Float glass is cast on molten tin."
            )
        say(
            "We read {rows} from {origin}, with {features} and {classes} in the column "
            "`{target}`. {notes}",
            rows=count(samples.rows_read, self.row),
            origin=origin,
            features=count(samples.features.shape[1], "feature"),
            classes=count(samples.labels.nunique(), "class"),
            target=samples.labels.name,
            notes=" ".join(samples.notes),
        )
        numbers = samples.features.select_dtypes("number")
        summary = pd.DataFrame(
            {
                "Type": [
                    "number" if name in numbers else "text" for name in samples.features
                ],
                "Missing": samples.features.isna().sum(),
                "Distinct": samples.features.nunique(),
            }
        )
        if len(numbers.columns):
            statistics = {
                "mean": "Mean",
                "std": "St. dev.",
                "min": "Lowest",
                "median": "Median",
                "max": "Highest",
            }
            summary = summary.join(
                numbers.agg(list(statistics)).T.rename(columns=statistics)
            )
        table(summary.rename_axis("Feature"), "Each feature's type, gaps and spread.")

    def repeats(self, repeated: pd.Series) -> None:
        rows = pd.concat(
            [self.samples.features.iloc[:, : MOST_COLUMNS - 1], self.samples.labels],
            axis=1,
        )
        if repeated.any():
            caption = f"Dropped as a repeat of a later line: {count(repeated.sum(), self.row)}."
            table(
                rows[repeated].rename_axis("Line"),
                caption,
                dict.fromkeys(rows, "g"),
                most=3,
            )
        else:
            say(
                "Nothing was dropped: rows either do not repeat, or take too few forms not to."
            )

    def folds(self, repeats: list[Split], counts: pd.Series) -> None:
        folds = len(repeats[0])
        rare = counts.index[counts < folds]
        say(
            "We use {folds} folds and {repeats}, so each model is fitted {fits} times.{rare}",
            folds=folds,
            repeats=count(len(repeats), "repeat"),
            fits=folds * len(repeats),
            rare=phrase(
                " Too rare to be in every fold, so hardly measured: {rare}.",
                rare=join(rare[:12]),
            )
            if len(rare)
            else "",
        )

    def experiment(self, results: Experiment, what: str, model: str) -> None:
        frame = pd.DataFrame(results).T[["accuracy", "macro_f1"]].rename_axis(what)
        table(frame, f"{model}, cross-validated.")
        ranked = frame["accuracy"].sort_values(kind="stable")
        say(
            "Accuracy differs by {gap:.1f} points, from “{low}” up to “{high}”.",
            gap=100 * (ranked.iloc[-1] - ranked.iloc[0]),
            low=ranked.index[0],
            high=ranked.index[-1],
        )

    def predictions(self, predictions: pd.DataFrame, names: dict[str, str]) -> None:
        shown = {
            "Prediction": predictions["prediction"].map(names),
            "Confidence": predictions["confidence"],
            "Plausible": predictions["plausible"].map(
                lambda found: "; ".join(
                    names.get(text, text) for text in found.split("|")
                )
            ),
            "Unlike any seen": np.where(predictions["unlike_any_seen"], "yes", "no"),
        }
        frame = pd.DataFrame(shown).set_index(predictions["source"].rename("Row"))
        table(frame, "Predictions for the new samples.", {"Confidence": ".0%"}, most=20)

    def findings(
        self,
        selection: Selection,
        by_class: pd.DataFrame,
        importance: pd.Series,
        oversampling: Experiment,
        predictions: pd.DataFrame | None,
    ) -> str:
        """Show the first screen's prose, and return its one-line headline."""
        score, (low, high) = selection.score, selection.interval["accuracy"]
        lead = "**About {accuracy:.0%} of new {row}s will be classified correctly** "
        if not selection.beats_chance:
            lead = (
                "**No model does better than chance** on these data. Expect {accuracy:.0%} "
                "to be right "
            )
        commonest = by_class["Rows"].max() / by_class["Rows"].sum()
        finding(
            lead
            + "(95% interval {low:.0%} to {high:.0%}). Always naming the commonest class "
            "scores {commonest:.0%}{caveat}.",
            lead=True,
            accuracy=score["accuracy"],
            row=self.row,
            low=low,
            high=high,
            commonest=commonest,
            caveat=", which is within that interval"
            * bool(selection.beats_chance and low <= commonest <= high),
        )
        if selection.beats_chance:
            self._details(selection, by_class, importance)
        leaky, honest = (scores["accuracy"] for scores in oversampling.values())
        if leaky - honest > 0.03:
            finding(
                "**Beware of higher scores.** Oversampling before the split shows "
                "{leaky:.0%} for a "
                "forest that really scores {honest:.0%}.",
                leaky=leaky,
                honest=honest,
            )
        if predictions is not None:
            finding(
                "**Your samples:** {done} classified; {odd:,} unlike any seen in training, whose "
                "predictions should not be trusted.",
                done=count(len(predictions), self.row),
                odd=predictions["unlike_any_seen"].sum(),
            )
        if not self.is_glass:
            note(
                "The class is the column “{name}”. `target` picks another.",
                name=self.samples.labels.name,
            )
        result = (
            f"accuracy {score['accuracy']:.1%} ({low:.0%} to {high:.0%}), macro-F1 "
            f"{score['macro_f1']:.2f}"
        )
        result += "" if selection.beats_chance else ", no better than chance"
        return f"{selection.chosen}: {result}."

    def _details(
        self, selection: Selection, by_class: pd.DataFrame, importance: pd.Series
    ) -> None:
        rivals = phrase("It is clearly ahead of the others.")
        if selection.rivals:
            rivals = phrase(
                "It cannot be told apart from {names}.",
                names=join(selection.rivals, "or"),
            )
        finding(
            "**The chosen model is {chosen}.** {rivals} The score allows for having picked the "
            "winner. Macro-F1, which gives every class equal weight, is {f1:.2f} out of 1.",
            chosen=selection.chosen,
            rivals=rivals,
            f1=selection.score["macro_f1"],
        )
        recall = by_class["recall"]
        useful = importance[importance > 0.005].index[:3]
        finding(
            "**The hardest class is “{worst}”:** {low:.0%} of its {n} found, against {high:.0%} "
            "for “{best}”.{leans}",
            worst=recall.idxmin(),
            low=recall.min(),
            n=count(by_class["Rows"][recall.idxmin()], self.row),
            best=recall.iloc[::-1].idxmax(),
            high=recall.max(),
            leans=phrase(" The model leans most on {names}.", names=join(useful))
            if len(useful)
            else "",
        )
