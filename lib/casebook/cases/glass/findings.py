"""The first screen of a report on a labelled table, and of one on new samples."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from casebook.cases.glass.samples import Samples
from casebook.learn.decisions import Rule
from casebook.show import prose
from casebook.show.prose import banner, count, finding, join, number, phrase, plural

Scores = Mapping[str, float]
Intervals = Mapping[str, Sequence[float]]
RARE_SHARE = 0.2


@dataclass(frozen=True)
class Findings:
    """Each method shows a paragraph or two, or nothing where it has nothing to say."""

    samples: Samples
    score: Scores
    interval: Intervals
    commonest: float  # the accuracy of always naming the commonest class
    beats_chance: bool

    @property
    def _row(self) -> str:
        return "fragment" if self.samples.is_glass else "sample"

    @property
    def title(self) -> str | None:
        return (
            None if self.samples.is_glass else f"Predicting {self.samples.labels.name}"
        )

    def giveaways(self, columns: Sequence[str], without: Scores | None) -> None:
        if not columns:
            return
        rest = phrase("No other column is left to learn from.")
        if without:
            rest = phrase(
                "**Without {it}, the accuracy is {accuracy:.0%}** (AUC {auc:.2f}).",
                it="it" if len(columns) == 1 else "them",
                **without,
            )
        banner(
            "**{columns} {gives} the class away alone.** {rest} If {it} not known before the "
            "class is, the score below is a leak: use `drop`.",
            columns=join([f"“{name}”" for name in columns]),
            gives="gives" if len(columns) == 1 else "each give",
            rest=rest,
            it="it is" if len(columns) == 1 else "they are",
        )

    def lead(
        self, positive: int | None, recall: float | None, keener: Scores | None
    ) -> None:
        """Where one of two classes is rare, or `recall` was asked for, finding it comes first.

        `keener` holds the rates that a `recall` of 0.8 would give.
        """
        share = (self.samples.codes == positive).mean()
        is_a_search = False
        if (
            positive is not None
            and self.beats_chance
            and (recall or share < RARE_SHARE)
        ):
            is_a_search = True
            self._search(list(self.samples.names.values())[positive], share)
            if keener:
                self._keener(keener)
        low, high = self.interval["accuracy"]
        opening = "**About {accuracy:.0%} of new {rows} will be classified correctly**"
        if not self.beats_chance:
            start = (
                "Beyond the passing of time, no"
                if self.samples.clock and not self.samples.group
                else "No"
            )
            opening = f"**{start} model does better than chance.** "
            opening += "Expect {accuracy:.0%} to be right"
        is_no_gain = self.beats_chance and self.commonest >= low
        finding(
            opening
            + " (95% interval {low:.0%} to {high:.0%}). Always naming the commonest "
            "class scores {commonest:.0%}{caveat}.",
            lead=not is_a_search,
            accuracy=self.score["accuracy"],
            rows=plural(self._row),
            low=low,
            high=high,
            commonest=self.commonest,
            caveat=", so the model's worth lies in its probabilities"
            if is_no_gain
            else "",
        )

    def _search(self, name: str, share: float) -> None:
        score, interval = self.score, self.interval
        right = ""
        if pd.notna(score["precision"]):
            right = phrase(" {precision:.0%} of its alarms are real.", **score)
        finding(
            "**The model finds {recall:.0%} of the “{name}” {rows}** (95% interval "
            "{found[0]:.0%} to {found[1]:.0%}), and raises a false alarm on {false:.1%} of the "
            "others ({least:.1%} to {most:.1%}).{right} “{name}” is {share:.1%} of the table.",
            lead=True,
            recall=score["recall"],
            name=name,
            rows=plural(self._row),
            found=interval["recall"],
            false=1 - score["specificity"],
            least=1 - interval["specificity"][1],
            most=1 - interval["specificity"][0],
            right=right,
            share=share,
        )

    def _keener(self, rates: Scores) -> None:
        finding(
            "**It can find more.** With `recall` set to 0.8, it finds {recall:.0%}, "
            "with false alarms on {false:.0%} of the others. Its AUC is {auc:.2f}, where 0.5 "
            "is guessing and 1 is perfect.",
            recall=rates["recall"],
            false=1 - rates["specificity"],
            auc=self.score["auc"],
        )

    def validation(self, careful: Scores, random: Scores | None) -> None:
        """`random` is given where random folds say something quite different."""
        samples, ways = self.samples, []
        if samples.times is not None:
            ways.append(f"forward in time by “{samples.times.name}”")
        if samples.group:
            ways.append(f"on values of “{samples.group}” that the model had not seen")
        if samples.copied and random and not ways:
            ways.append("with copies of a row kept together")
        if not ways:
            return
        contrast = ""
        if random:
            contrast = phrase(
                " That gives {careful[accuracy]:.0%} (AUC {careful[auc]:.2f}), where random "
                "folds give {random[accuracy]:.0%} ({random[auc]:.2f}). We quote the cautious one.",
                careful=careful,
                random=random,
            )
            if samples.group and not samples.clock:
                contrast += phrase(
                    " If new samples will repeat those values, set `group` to none."
                )
            if samples.clock and random["accuracy"] > careful["accuracy"]:
                contrast += phrase(
                    " If “{clock}” describes a sample instead of saying when it was taken, "
                    "new dates will lie among the known ones, and the higher score holds. "
                    "The saved model serves both.",
                    clock=samples.clock,
                )
        finding("**Tested** {ways}.{contrast}", ways=join(ways), contrast=contrast)

    def details(
        self,
        rule: Rule,
        members: list[str],
        by_class: pd.DataFrame,
        importance: pd.Series,
    ) -> None:
        if not self.beats_chance:
            return
        ranked = sorted(zip(rule.weights, members), reverse=True)
        parts = [name for weight, name in ranked if weight > 0.15 * sum(rule.weights)]
        chosen: str = phrase("a pool, mostly of {parts}", parts=join(parts or members))
        chosen = rule.name if rule.name in members else chosen
        useful = importance.index[importance > max(0.002, importance.max() / 10)][:3]
        finding(
            "**The model** is {chosen}.{leans} The score allows for having chosen it.",
            chosen=chosen,
            leans=phrase(" It leans most on {names}.", names=join(useful))
            if len(useful)
            else "",
        )
        recall = by_class["recall"][by_class["Rows"] > 0]
        if len(recall) > 2 and recall.max() - recall.min() >= 0.05:
            finding(
                "**The hardest class is “{worst}”:** {low:.0%} of its {n} found, against "
                "{high:.0%} for “{best}”.",
                worst=recall.idxmin(),
                low=recall.min(),
                n=count(by_class["Rows"][recall.idxmin()], self._row),
                best=recall.idxmax(),
                high=recall.max(),
            )

    def assumptions(self, others: Sequence[str]) -> None:
        prose.notes(
            "Read and left out:", [*self._assumed(), *self.samples.notes, *others]
        )

    def _assumed(self) -> Iterator[str]:
        samples = self.samples
        yield f"The class is the column “{samples.labels.name}”."
        if lone := int((samples.labels.value_counts() < 3).sum()):
            yield f"Classes with under three rows, too few to learn or to measure: {lone}."
        if samples.copied:
            yield f"Exact copies of another row, kept in its fold: {samples.copied:,}."
        if gaps := int(
            samples.features.select_dtypes("number").isna().to_numpy().sum()
        ):
            yield f"Empty numbers, marked and given their column's median: {gaps:,}."

    def headline(self, chosen: str) -> str:
        """One line, for the terminal and the index."""
        low, high = (number(end, ".0%") for end in self.interval["accuracy"])
        return (
            f"{chosen}: accuracy {self.score['accuracy']:.1%} ({low} to {high}), "
            f"macro-F1 {self.score['macro_f1']:.2f}, log loss {self.score['log_loss']:.3f}"
            f"{'' if self.beats_chance else ', no better than chance'}."
        )


def new_samples(predictions: pd.DataFrame, names: Mapping[str, str], lead: bool) -> str:
    """Show what became of the new samples, and return it as one line."""
    tally = predictions["prediction"].map(names).value_counts()
    odd, seen = (
        int(predictions[flag].sum()) for flag in ("unlike_any_seen", "in_training")
    )
    remarks: list[str] = []
    if odd:
        remarks.append(
            phrase(
                "**Distrust {odd:,},** being unlike any seen in training. "
                "The commonest reason: {why}.",
                odd=odd,
                why=predictions["distrust"][predictions["unlike_any_seen"]].mode()[0],
            )
        )
    if seen:
        remarks.append(
            f"The training data holds {seen:,} of them, so the model remembers "
            f"{'that one' if seen == 1 else 'those'}, and its confidence says little."
        )
    done = f"{count(len(predictions), 'new sample')} classified"
    finding(
        "**{done}:** {tally}. {remarks}",
        lead=lead,
        done=done,
        tally=join([f"{n:,} as “{name}”" for name, n in tally.items()], most=4),
        remarks=prose.sentences(remarks),
    )
    return f"{done}; {odd:,} to distrust." if odd else f"{done}."


def shifted(shifts: pd.DataFrame) -> None:
    """`shifts` is from `doubts.shifts`."""
    if len(shifts):
        finding(
            "**Shifted since training:** {columns}. The quoted score may not hold for "
            "these samples.",
            columns=join([f"{name} ({how})" for name, how in shifts["How"].items()]),
        )


def answers_table(predictions: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    """predictions.csv for a reader: the rows to distrust first, and the classes by name."""
    remembered = predictions["in_training"].map(
        {True: "in the training data", False: ""}
    )
    shown = {
        "Answer": predictions["prediction"].map(names),
        "Confidence": predictions["confidence"],
        "Plausible": predictions["plausible"].map(
            lambda found: "; ".join(names.get(text, text) for text in found.split("|"))
        ),
        "Distrust because": predictions["distrust"].where(
            predictions["unlike_any_seen"], remembered
        ),
    }
    table = pd.DataFrame(shown).set_index(predictions["id"].rename("Sample"))
    return table.iloc[
        (~predictions["unlike_any_seen"]).to_numpy().argsort(kind="stable")
    ]
