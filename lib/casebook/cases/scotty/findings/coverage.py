"""The first screen of a coverage report, in the log's own nouns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from casebook.cases.scotty.findings.common import CommonFindings, amount, dates_of
from casebook.show import prose
from casebook.show.prose import count, finding, join, phrase, plural

Scores = Mapping[str, float]
TARGETS = {
    "accuracy": "hours called right",
    "recall": "shortages caught",
    "precision": "flags that were right",
    "specificity": "good hours left unflagged",
}
VERDICTS = {
    "better": "its risks were clearly worse",
    "tie": "its risks **tied** with ours",
    "worse": "its risks were clearly **better** than ours",
}
NAMED_STRETCHES = 3


@dataclass(frozen=True)
class Findings(CommonFindings):
    """Each method shows a paragraph or two, or nothing where it has nothing to say."""

    @property
    def _hours(self) -> str:
        return "open hours" if self.grid.closed.any() else "hours"

    def outlook(
        self, total_range: Sequence[float] | None, rankable: pd.DataFrame
    ) -> None:
        areas = count(self.forecast["area"].nunique(), self.area)
        if self._open.empty:
            finding(
                "**Closed,** {days}, so nothing can run short.",
                lead=True,
                days=self._days,
            )
            return
        if not self.log.has_counts:
            finding(
                "**Expect {share:.0%} of {hours} to run short** across {areas}, {days}.",
                lead=True,
                share=self._open["probability"].mean(),
                hours=self._hours,
                areas=areas,
                days=self._days,
            )
            return
        daily = rankable.groupby("day")["expected_unserved"].sum()
        worst = [
            f"{day:%A} {day.day} {day:%B} ({n:,.0f})"
            for day, n in daily.nlargest(2).items()
        ]
        finding(
            "**Expect about {unserved} to go unserved**{between}, out of {requests:,.0f} "
            "across {areas}, {days}.{worst}",
            lead=True,
            unserved=count(self.forecast["expected_unserved"].sum(), self.request),
            between=" (80% range {:,.0f} to {:,.0f})".format(*total_range)
            if total_range
            else "",
            requests=self.forecast["expected_requests"].sum(),
            areas=areas,
            days=self._days,
            worst=phrase(" The worst days are {worst}.", worst=join(worst))
            if len(daily) > 2 and daily.max() > daily.mean() + 2 * daily.mean() ** 0.5
            else "",
        )

    def stretches(self, stretches: pd.DataFrame, has_pattern: bool) -> None:
        top = stretches.head(NAMED_STRETCHES)
        if not has_pattern:
            finding(
                "**No pattern was found.** The forecasts of earlier weeks could not tell the "
                "worse hours from the better, so no ordinary hour or {area} is singled out.",
                area=self.area,
            )
        elif top.empty:
            return
        elif self.log.has_counts:
            finding(
                "**Where they gather:** {hours} of the {total:,} {hold} {share:.0%} of them. "
                "The worst {n}:",
                hours=count(stretches["hours"].sum(), "hour"),
                total=len(self._open),
                hold="hold" if stretches["hours"].sum() > 1 else "holds",
                n="stretches" if len(top) > 1 else "stretch",
                share=stretches["total"].sum()
                / self.forecast["expected_unserved"].sum(),
            )
            prose.bullets(self._explained(name, row) for name, row in top.iterrows())
        else:
            named = [
                f"{name} ({prose.number(r, '.0%')})" for name, r in top["risk"].items()
            ]
            finding("**Riskiest:** {named}.", named=join(named, between="; "))

    def _explained(self, name: str, stretch: pd.Series) -> str:
        text = phrase("{name}: **{total}**.", name=name, total=amount(stretch["total"]))
        if pd.notna(stretch["usual_share"]):
            text += phrase(
                " Usually {usual}, {share:.0%} unserved",
                usual=count(stretch["usual_requests"], self.request),
                share=stretch["usual_share"],
            )
            change = stretch["change"]
            if abs(change) >= 0.1:
                way = "worse" if change > 0 else "better"
                text += f"; the {self.area} was {abs(change):.0%} {way} than usual last week"
            text += "."
        return text

    def flags(self, threshold: float, recall: float | None) -> None:
        """`recall` is the target that set the threshold, if one did."""
        if self._open.empty:
            return
        flagged, risk = self._open["flagged"], self._open["probability"]
        why = ""
        if flagged.mean() > risk.mean() + 0.03:
            reason = "a flagged hour is not certain to"
            if recall and threshold < 0.5:
                reason = f"catching {recall:.0%} of shortages takes some false alarms"
            why = phrase(
                " That is more than the {share:.0%} that should really run short, "
                "because {reason}.",
                share=risk.mean(),
                reason=reason,
            )
        finding(
            "**Flagged:** {flagged:,} of {total:,} {hours} ({share:.0%}), those with a "
            "risk of {threshold:.0%} or more of running short.{why}",
            flagged=flagged.sum(),
            share=flagged.mean(),
            total=len(flagged),
            hours=self._hours,
            threshold=threshold,
            why=why,
        )

    def accuracy(
        self,
        tested: pd.DataFrame,
        score: Scores,
        interval: Mapping[str, Sequence[float]],
        rival: Mapping[str, Any],
        targets: Scores,
    ) -> None:
        if tested.empty:
            return
        name = (
            f"each {self.area}'s usual week"
            if rival["name"] == "Usual week"
            else "a constant"
        )
        quiet = 1 - tested["short"].mean()
        remarks = []
        if tested["short"].any():
            remarks.append(
                phrase(
                    "It caught {ours:.0%} of shortages, and that rival {theirs:.0%}.",
                    ours=score["recall"],
                    theirs=rival["recall"],
                )
            )
        if round(100 * quiet) > round(100 * score["accuracy"]):
            remarks.append(
                phrase(
                    "Flagging nothing would be right more often ({quiet:.0%}), but would "
                    "catch no shortage.",
                    quiet=quiet,
                )
            )
        missed = [
            phrase(
                "{what} ({got:.0%}, target {aim:.0%})",
                what=TARGETS[n],
                got=score[n],
                aim=aim,
            )
            for n, aim in targets.items()
            if round(score[n], 2) < round(aim, 2)
        ]
        if missed:
            remarks.append(phrase("Below target: {missed}.", missed=join(missed)))
        finding(
            "**How good:** the verdict was right in {accuracy:.0%} of {hours} over {days} that "
            "it had not seen; expect {low:.0%} to {high:.0%} in the weeks ahead. At the same "
            "threshold, {name} was right in {rival:.0%}, and {verdict}. {remarks}",
            accuracy=score["accuracy"],
            hours=self._hours,
            days=count(tested["day"].nunique(), "day"),
            low=interval["accuracy"][0],
            high=interval["accuracy"][1],
            verdict=phrase(VERDICTS[rival["verdict"]]),
            name=name,
            rival=rival["accuracy"],
            remarks=prose.sentences(remarks),
        )

    def in_the_event(self, name: str, outcome: Mapping[str, Any] | None) -> None:
        if not outcome:
            return
        counted = ""
        if self.log.has_counts and "unserved" in outcome:
            counted = phrase(
                " It expected {o[expected_unserved]:,.0f} unserved, and there were "
                "{o[unserved]:,}.",
                o=outcome,
            )
        finding(
            "**{name}** ({days}) proved right in {o[accuracy]:.0%} of {hours}.{counted}",
            name=name,
            days=dates_of(outcome),
            o=outcome,
            hours=count(outcome["hours"], "known hour"),
            counted=counted,
        )

    def headline(self, score: Scores, has_pattern: bool, simulated: bool) -> str:
        """One line, for the terminal and the index."""
        if self.log.has_counts:
            total = self.forecast["expected_unserved"].sum()
            parts = [
                f"{self._days}: about {total:,.0f} unserved {plural(self.request)}"
            ]
        else:
            share = prose.number(self._open["probability"].mean(), ".0%")
            parts = [f"{self._days}: {share} of {self._hours} expected insufficient"]
        parts.append(
            f"backtest accuracy {score['accuracy']:.1%}, Brier {score['brier']:.3f}"
            if score
            else "untested"
        )
        if not has_pattern:
            parts.append("no pattern found")
        return f"{'Simulated data. ' if simulated else ''}{'; '.join(parts)}."
