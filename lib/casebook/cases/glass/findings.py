"""The computed sentences of a report on a labelled table, and of one on new samples."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casebook.cases.glass.model import POOL
from casebook.cases.glass.samples import Samples
from casebook.learn.folds import Fold
from casebook.show import prose
from casebook.show.prose import banner, count, finding, join, number, phrase, plural

Scores = Mapping[str, float]
Intervals = Mapping[str, Sequence[float]]
RARE_SHARE = 0.2
MAIN_WEIGHT = 0.15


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
        self, positive: str | None, has_threshold: bool, at_high_recall: Scores | None
    ) -> None:
        """Where one of two classes is rare, or has a threshold, finding it comes first.

        `at_high_recall` holds the rates that a `recall` of 0.8 would give.
        """
        share = (self.samples.labels.map(self.samples.names) == positive).mean()
        is_a_search = False
        if positive and self.beats_chance and (has_threshold or share < RARE_SHARE):
            is_a_search = True
            self._search(positive, share)
            if at_high_recall:
                self._can_find_more(at_high_recall)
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
        caveat = ""
        if self.beats_chance and self.commonest >= low:
            caveat = ", so the accuracy alone shows no clear gain"
        if caveat and has_threshold:
            caveat = ", but the threshold was not set for accuracy"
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
            caveat=caveat,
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

    def _can_find_more(self, rates: Scores) -> None:
        finding(
            "**It can find more.** With `recall` set to 0.8, it finds {recall:.0%}, "
            "with false alarms on {false:.0%} of the others. Its AUC is {auc:.2f}, where 0.5 "
            "is guessing and 1 is perfect.",
            recall=rates["recall"],
            false=1 - rates["specificity"],
            auc=self.score["auc"],
        )

    def costs(
        self, table: pd.DataFrame, interval: Sequence[float], miss_cost: float
    ) -> None:
        """`table` is from `evaluation.costs`."""
        rival = table["cost"][["never", "always"]].idxmin()
        finding(
            "**Its mistakes cost {cost[answers]:,.1f} for every 100 {rows}** (95% interval "
            "{interval[0]:,.1f} to {interval[1]:,.1f}), where a false "
            "alarm costs 1 and a miss costs {miss_cost:g}. The default answers, which name the "
            "likelier class, would cost {cost[default]:,.1f}. To {rival} raise an alarm would "
            "cost {rival_cost:,.1f}.",
            cost=table["cost"].to_dict(),
            rows=plural(self._row),
            interval=interval,
            miss_cost=miss_cost,
            rival=rival,
            rival_cost=table["cost"][rival],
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
                    " If new samples will repeat those values, set `group` to none and name the "
                    "column in `keep`."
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
        weights: Mapping[str, float],
        by_class: pd.DataFrame,
        importance: pd.Series,
    ) -> None:
        if not self.beats_chance:
            return
        ranked = pd.Series(weights).sort_values(ascending=False, kind="stable")
        main = ranked.index[ranked >= min(MAIN_WEIGHT, ranked.max())]
        useful = importance.index[importance > max(0.002, importance.max() / 10)][:3]
        remarks = []
        if len(useful):
            remarks.append(phrase("It leans most on {names}.", names=join(useful)))
        if self.samples.is_glass:
            remarks.append(
                phrase(
                    "We chose these models with the published glass table in view, "
                    "so a score on that table may be a little high."
                )
            )
        finding(
            "**The model** draws mostly on {main}, of the {models} that we tried. {remarks}",
            models=count(len(weights), "classifier"),
            main=join(main),
            remarks=prose.sentences(remarks),
        )
        recall = by_class["recall"][by_class["Rows"] > 0]
        if len(recall) > 2 and recall.max() - recall.min() >= 0.05:
            finding(
                "**The hardest class is “{worst}”:** it is recognized {low:.0%} of the time, "
                "against {high:.0%} for “{best}”. It has {n} in the table.",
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
            yield (
                f"{count(lone, 'class')} {'has' if lone == 1 else 'have'} under three rows, "
                "which is too few to learn or to measure."
            )
        if samples.copied:
            yield (
                f"{count(samples.copied, 'row')} {'is' if samples.copied == 1 else 'are'} an "
                "exact copy of another. Copies are always tested together."
            )
        if gaps := int(
            samples.features.select_dtypes("number").isna().to_numpy().sum()
        ):
            yield f"Empty numbers, marked and given their column's median: {gaps:,}."

    def headline(self) -> str:
        """One line, for the terminal and the index."""
        low, high = (number(end, ".0%") for end in self.interval["accuracy"])
        return (
            f"{POOL}: accuracy {self.score['accuracy']:.1%} ({low} to {high}), "
            f"macro-F1 {self.score['macro_f1']:.2f}, log loss {self.score['log_loss']:.3f}"
            f"{'' if self.beats_chance else ', no better than chance'}."
        )


def describe_splits(samples: Samples, splits: Sequence[Fold]) -> None:
    """Say how this table is split, and nothing of what it does not have."""
    times_tested = np.bincount(np.concatenate([test for _, test in splits])).max()
    if samples.clock:
        opening = phrase(
            "The rows are dated by “{clock}”, so the future is what is new. The earliest "
            "third only trains. Each later period is tested on a model of the time before "
            "it, which makes {splits}.",
            clock=samples.clock,
            splits=count(len(splits), "split"),
        )
    else:
        opening = phrase(
            "There are {splits}, and each row is tested {times}. The folds are random and "
            "stratified: each has about the same mix of classes.",
            splits=count(len(splits), "split"),
            times="once" if times_tested == 1 else count(times_tested, "time"),
        )
    sentences = [opening]
    if samples.group:
        sentences.append(
            phrase(
                "Rows that share a value of “{name}” are a group.", name=samples.group
            )
        )
    prose.say("{text}", text=prose.sentences(sentences))


def describe_random_folds(
    samples: Samples, own: Scores, random: Scores, quotes_random: bool
) -> None:
    prose.say(
        "Random folds give an accuracy of {random[accuracy]:.1%} and an AUC of {random[auc]:.2f}. "
        "Our splits give {own[accuracy]:.1%} and {own[auc]:.2f}. We quote {which}.",
        own=own,
        random=random,
        which="the random folds" if quotes_random else "our splits",
    )
    if samples.clock:
        prose.say(
            "“{clock}” may describe a sample, as the day on which a customer joined does. A new "
            "sample can then have an old date, and that is the case which random folds test. So "
            "the saved model has a second pool, learned from those folds, for samples that are "
            "dated before the last known one.",
            clock=samples.clock,
        )


def costs_table(costs: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """The frame from `evaluation.costs`, with names for a reader."""
    ways = {
        "answers": f"Alarm from a probability of {100 * threshold:.3g}%",
        "default": "Name the likelier class",
        "never": "Never raise an alarm",
        "always": "Always raise an alarm",
    }
    headings = {"misses": "Misses", "false_alarms": "False alarms", "cost": "Cost"}
    return costs.rename(index=ways, columns=headings).rename_axis("Way of answering")


def example_set(results: pd.DataFrame) -> None:
    """Tell of one held-out sample: of those with several plausible classes, the middle one."""
    has_several = results["plausible"].sum(axis=1) > 1
    candidates = results[has_several] if has_several.any() else results
    confidence = candidates["probability"].max(axis=1).to_numpy()
    sample = candidates.iloc[[np.argsort(confidence)[len(confidence) // 2]]]
    chances = sample["probability"].iloc[0]
    listed = chances[sample["plausible"].iloc[0]].sort_values(ascending=False)
    prose.say(
        "For example, one sample that the model had not seen got the answer “{answer}”. "
        "Its set was {listed}. Its true class was “{truth}”.",
        answer=sample["answer"].item(),
        listed=join(f"“{name}” at {number(p, '.0%')}" for name, p in listed.items()),
        truth=sample["truth"].item(),
    )


def set_promises(sets: Mapping, coverage: float, too_rare: Sequence[str]) -> None:
    """`sets` is from `evaluation.set_scores`."""
    remarks = [phrase("No set had only one class.")]
    if sets["alone"]:
        remarks = [
            phrase(
                "{alone:.0%} of the sets had only one class, and **{alone_right:.0%}** of "
                "those were right.",
                **sets,
            )
        ]
    if too_rare:
        remarks.append(
            phrase(
                "**Too rare to be covered for certain:** {names}. Such a class has too few rows "
                "for that promise, so the sets may hold it less often.",
                names=join(f"“{name}”" for name in too_rare),
            )
        )
    prose.say(
        "The sets should hold the true class at least {aim:.0%} of the time. They held it "
        "**{held:.0%}** of the time, with {size:.1f} classes on average. {remarks}",
        aim=coverage,
        held=sets["coverage"],
        size=sets["size"],
        remarks=prose.sentences(remarks),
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
            f"{count(seen, 'new sample')} {'equals' if seen == 1 else 'equal'} a training row "
            "in every feature. The model may remember such a row, so its confidence says little."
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
        "Reasons": predictions["reasons"],
        "Distrust because": predictions["distrust"].where(
            predictions["unlike_any_seen"], remembered
        ),
    }
    table = pd.DataFrame(shown).set_index(predictions["id"].rename("Sample"))
    return table.iloc[
        (~predictions["unlike_any_seen"]).to_numpy().argsort(kind="stable")
    ]
