"""The first screen of a coverage report, in the log's own nouns."""

import calendar
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from casebook.cases.scotty.grid import Grid
from casebook.cases.scotty.log import Log
from casebook.show import prose
from casebook.show.prose import banner, count, days, finding, join, phrase, plural

Scores = Mapping[str, float]
TARGETS = {
    "accuracy": "hours called right",
    "recall": "shortages caught",
    "precision": "flags that were right",
    "specificity": "good hours left unflagged",
}
NAMED_STRETCHES = 3
FORTNIGHT = pd.Timedelta(weeks=2)


def _amount(expected: float) -> str:
    return f"{expected:,.0f}" if expected >= 2 else f"{expected:.1f}"


@dataclass(frozen=True)
class Findings:
    """Each method shows a paragraph or two, or nothing where it has nothing to say."""

    log: Log
    grid: Grid
    forecast: pd.DataFrame
    request: str
    area: str

    @property
    def _open(self) -> pd.DataFrame:
        return self.forecast[self.forecast["open"]]

    @property
    def _hours(self) -> str:
        return "open hours" if self.grid.closed.any() else "hours"

    @property
    def _days(self) -> str:
        return days(self.forecast["day"].min(), self.forecast["day"].max())

    def warnings(self, simulated: bool, tested: bool) -> None:
        if simulated:
            banner(
                "**Simulated data.** This report shows the method, and its scores say "
                "nothing about any real service. Set `data` to use your own log."
            )
        if not tested:
            banner(
                "**Untested.** With {days} of history there is no week to test on. This is "
                "each {area}'s usual day so far, and it has no score.",
                days=count(self.grid.history["day"].nunique(), "day"),
                area=self.area,
            )
        if change := self.grid.succession:
            banner(
                "**Nothing has gone unserved since {day},** when “{stopped}” stopped. The new "
                "status “{started}” comes at another rate, so it counts as served. If it is "
                "not, add it to `unserved`.",
                day=days(change.day),
                stopped=join(change.stopped),
                started=join(change.started),
            )
        for is_ended, consequence in (
            (
                True,
                "**Not forecast,** having had no traffic for over two weeks: {areas}.",
            ),
            (False, "**The latest days are unknown,** so not counted, for {areas}."),
        ):
            silent = [
                f"{area} (last seen {days(day)})"
                for area, day in self.grid.silent_since.items()
                if (area in self.grid.ended) == is_ended
            ]
            if silent:
                banner(consequence, areas=join(silent, most=4))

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
        text = phrase(
            "{name}: **{total}**.", name=name, total=_amount(stretch["total"])
        )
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

    def special_days(self, special: pd.DataFrame, effects: pd.DataFrame) -> None:
        ahead = special[special.index.isin(self.forecast["day"])]
        words = {"demand": "demand", "share": "share unserved"}
        told: dict[str, list[str]] = {}
        for name, own in ahead.groupby("name", sort=False):
            known = effects.loc[own.index[0]].dropna()
            changes = [
                f"{factor:.1f} times the usual {words[what]}"
                if factor >= 1.5
                else f"{factor:.0%} of the usual {words[what]}"
                for what, factor in known.items()
            ]
            record = (
                f"Such days have had {' and '.join(changes)}, and the forecast allows for that."
                if changes
                else "The history shows no clear effect of such days, so the forecast is that "
                "of an ordinary one."
            )
            if "share" not in known and not known.get("demand", 0) > 1:
                record += (
                    " They may still surprise, so they are not ranked among the worst."
                )
            told.setdefault(record, []).append(
                f"{name} ({days(own.index.min(), own.index.max())})"
            )
        for record, names in told.items():
            finding(
                "**Special days:** {names}. {record}", names=join(names), record=record
            )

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
        gain = round(100 * score["accuracy"]) - round(100 * rival["accuracy"])
        quiet = 1 - tested["short"].mean()
        remarks = []
        if tested["short"].any():
            remarks.append(
                phrase(
                    "It caught {ours:.0%} of shortages. That rival, which flags "
                    "only likely hours, caught {theirs:.0%}.",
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
            "it had not seen; expect {low:.0%} to {high:.0%} in the weeks ahead. That is "
            "{gain} {name} ({rival:.0%}). {remarks}",
            accuracy=score["accuracy"],
            hours=self._hours,
            days=count(tested["day"].nunique(), "day"),
            low=interval["accuracy"][0],
            high=interval["accuracy"][1],
            gain=f"{count(abs(gain), 'point')} {'above' if gain > 0 else 'below'}"
            if gain
            else "level with",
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
            days=days(
                *(date.fromisoformat(outcome[k]) for k in ("first_day", "last_day"))
            ),
            o=outcome,
            hours=count(outcome["hours"], "known hour"),
            counted=counted,
        )

    def assumptions(self, rule: str) -> None:
        prose.notes("Counted and left out:", [rule, *self._assumed(), *self.log.notes])

    def _assumed(self) -> Iterator[str]:
        log, grid = self.log, self.grid
        if grid.closed.any():
            shut = [calendar.day_name[d] for d in range(7) if grid.closed[:, d].all()]
            yield phrase(
                "Hours that are silent week after week ({share:.0%} of the week{shut}) count "
                "as closed: they get no risk and earn no score.",
                share=grid.closed.mean(),
                shut=phrase(", with all of {days}", days=join(shut)) if shut else "",
            )
        if len(grid.unknown):
            why = (
                "the table lacks them"
                if grid.lists_every_hour
                else "the silence is too long"
            )
            yield phrase(
                "Unknown, because {why}: {hours} of {areas}.",
                why=why,
                hours=count(grid.unknown.sum(), "hour"),
                areas=join(grid.unknown.index, most=4),
            )
        first_days = grid.known.groupby("area", observed=True)["day"].min()
        is_new = (first_days > pd.Timestamp(grid.as_of) - FORTNIGHT) & (
            first_days > first_days.min() + FORTNIGHT
        )
        if is_new.any():
            yield phrase(
                "New, so forecast from under two weeks: {areas}.",
                areas=join(first_days.index[is_new], most=4),
            )
        if grid.strays:
            yield (
                f"After the last whole day of real traffic, so left out: "
                f"{count(grid.strays, 'row')} (an unfinished day, bookings ahead, stray dates)."
            )
        if early := grid.known["requests"][grid.known["day"] < grid.first_day].sum():
            yield (
                f"Long before the real traffic, so in hourly.csv but in no model: "
                f"{count(early, self.request)}."
            )
        if log.duplicates:
            yield (
                f"Replaced by a later export of the same: {count(log.duplicates, 'row')}"
                + (f", {log.corrected:,} with a new outcome." if log.corrected else ".")
            )
        for what, rows in log.incomplete.items():
            yield f"Left out for having no {self.area if what == 'area' else what}: {rows:,}."
        if grid.respelled:
            pairs = [f"“{odd}” as “{usual}”" for odd, usual in grid.respelled.items()]
            yield phrase("Read {pairs}.", pairs=join(pairs, most=4))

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
