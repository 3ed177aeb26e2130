"""The computed prose and tables of a coverage report, in the log's own nouns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from casebook.cases.scotty import backtest
from casebook.cases.scotty.grid import Grid
from casebook.cases.scotty.log import Log
from casebook.show.prose import banner, count, finding, join, note, phrase, say
from casebook.show.tables import table

Scores = Mapping[str, float]
Intervals = Mapping[str, tuple[float, float]]
NOTABLE_CHANGE = 0.02


def span(first: date, last: date) -> str:
    """`3–9 December 2017`, or as much more as the two dates need."""
    end = f"{last.day} {last:%B %Y}"
    if first == last:
        return end
    if (first.year, first.month) == (last.year, last.month):
        return f"{first.day}–{end}"
    return (
        f"{first.day} {first:%B}{f' {first.year}' * (first.year != last.year)} to {end}"
    )


def _days_of(hours: pd.DataFrame) -> str:
    return span(hours["day"].min(), hours["day"].max())


@dataclass(frozen=True)
class Briefing:
    log: Log
    grid: Grid
    min_unserved: int
    min_share: float
    request: str
    area: str
    simulated: bool

    @property
    def title(self) -> str:
        if self.simulated:
            return "Scotty: which hours will lack drivers?"
        return f"Which hours will run short, {self.area} by {self.area}?"

    def _caption(self, text: str) -> str:
        return f"Simulated data. {text}" if self.simulated else text

    @property
    def rule(self) -> str:
        """What makes an hour insufficient."""
        if self.log.is_hourly:
            return "The data gives each hour's verdict."
        unserved = self.grid.statuses.query("unserved").index
        return phrase(
            "An hour is insufficient when it has at least {some} marked {statuses}{share}.",
            some=count(self.min_unserved, self.request),
            statuses=join([f"“{status}”" for status in unserved], "or"),
            share=f", making {100 * self.min_share:g}% or more of all"
            * (self.min_share > 0),
        )

    def data(self, origin: str) -> None:
        log, grid, history = self.log, self.grid, self.grid.history
        say(
            "We read {rows} from {origin}{later}. The history covers {days}, in {zone} "
            "time: {hours:,} "
            "known hours across {areas}. {rule} **{share:.0%} of the hours were insufficient.**",
            rows=count(log.rows, "row" if log.is_hourly else self.request),
            origin=origin,
            later=", and set aside those after the last day of history"
            * (len(grid.later) > 0),
            days=_days_of(history),
            zone=str(history["time"].dt.tz),
            hours=len(history),
            areas=count(history["area"].nunique(), self.area),
            rule=self.rule,
            share=history["short"].mean(),
        )
        nouns = {"area": self.area}
        gaps = [
            f"{count(n, 'row')} with no {nouns.get(what, what)}"
            for what, n in log.incomplete.items()
        ]
        gaps += [f"{count(log.duplicates, 'row')} that only repeated another"] * (
            log.duplicates > 0
        )
        gaps += [f"{count(grid.missing_days, 'day')} missing from the data"] * (
            grid.missing_days > 0
        )
        if partial := [span(day, day) for day in grid.partial_days]:
            named = ", ".join(partial[-4:])
            gaps.append(
                f"{count(len(partial), 'day')} that the log covers only in part ({named})"
            )
        if gaps:
            say("Left out: {gaps}.", gaps=join(gaps))
        statuses = {
            "Hours"
            if log.is_hourly
            else f"{self.request.capitalize()}s": grid.statuses["requests"],
            "Counted as": grid.statuses["unserved"].map(
                {True: "unserved", False: "served"}
            ),
        }
        caption = self._caption("Each status in the history, and how it was counted.")
        table(pd.DataFrame(statuses).rename_axis("Status"), caption)

    def recipe(self, sample: pd.DataFrame, dummies: int) -> None:
        areas, all_areas = sample["area"].nunique(), self.grid.history["area"].nunique()
        say(
            "The recipe gets {rows:,} hours, from {days}{where}, as {dummies} dummies.",
            rows=len(sample),
            days=_days_of(sample),
            where=f" in the {areas} {self.area}s with most shortages"
            * (areas < all_areas),
            dummies=dummies,
        )

    def backtest(self, starts: Sequence[pd.Timestamp], asked: int) -> None:
        if not starts:
            say(
                "A backtest needs a week to learn from and a week to test on. This "
                "history is shorter."
            )
            return
        say(
            "The backtest scores {weeks}, from {days}.{fewer}",
            weeks=count(len(starts), "week"),
            days=span(starts[0], starts[-1] + pd.Timedelta(days=6)),
            fewer=f" That is fewer than the {asked} asked for, because the history is short."
            * (len(starts) < asked),
        )

    def weeks(self, issued: Sequence[pd.DataFrame]) -> None:
        rows = {
            f"{week['day'].min():%Y-%m-%d}": {
                "Model": week["model"].iloc[0],
                "Threshold": week["threshold"].iloc[0],
                **{
                    k: v for k, v in backtest.scores(week).items() if k != "specificity"
                },
            }
            for week in issued
        }
        frame = pd.DataFrame.from_dict(rows, orient="index").rename_axis("Week from")
        caption = self._caption("Each week's forecast, as it would have been sent out.")
        table(frame, caption, {"Threshold": ".0%"}, most=len(frame))

    def scorecard(self, score: Scores, interval: Intervals, targets: Scores) -> None:
        rows = {}
        for name, target in targets.items():
            low, high = interval[name]
            verdict = "Met" if score[name] >= target else "Not met"
            verdict += ", within the margin of error" * (low < target < high)
            between = "–" if pd.isna(low) else f"{low:.1%} to {high:.1%}"
            rows[name.capitalize()] = (score[name], between, target, verdict)
        frame = pd.DataFrame.from_dict(
            rows, orient="index", columns=["Score", "95% interval", "Target", "Verdict"]
        )
        caption = self._caption("The quoted scores against their targets.")
        table(frame.rename_axis("Measure"), caption, {"Score": ".1%", "Target": ".1%"})

    def trade_off(self, rates: pd.DataFrame, targets: Scores) -> None:
        meets = rates.index[(rates[list(targets)] >= pd.Series(targets)).all(axis=1)]
        if len(meets):
            say(
                "In hindsight, the lowest fixed threshold to meet every target was {low:.0%}, "
                "and the highest {high:.0%}.",
                low=meets.min(),
                high=meets.max(),
            )
        else:
            say(
                "Even in hindsight, no fixed threshold met every target in these weeks."
            )

    def stretches(self, stretches: pd.DataFrame) -> None:
        if stretches.empty:
            say("No stretch of hours stands out in this forecast.")
            return
        caption = self._caption(
            f"The riskiest stretches. Each {self.area}'s worst comes before any second."
        )
        table(
            stretches.set_axis(["Hours", "Average risk"], axis=1),
            caption,
            {"Average risk": ".0%"},
        )

    def outcomes(self, outcomes: Mapping[str, Scores], expected: Sequence[str]) -> None:
        if outcomes:
            frame = pd.DataFrame.from_dict(dict(outcomes), orient="index").rename(
                columns={"hours": "Hours"}
            )
            table(
                frame.rename_axis("Forecast"),
                self._caption("Scored on the hours whose outcome is known."),
            )
        for name in expected:
            if name not in outcomes:
                say(
                    "{name} cannot be scored yet: the data has none of its hours.",
                    name=name,
                )

    def findings(
        self,
        forecast: pd.DataFrame,
        stretches: pd.DataFrame,
        changes: pd.DataFrame,
        tested: pd.DataFrame | None,
        score: Scores,
        interval: Intervals,
        targets: Scores,
        outcomes: Mapping[str, Scores],
        has_pattern: bool,
    ) -> str:
        """Show the first screen's prose, and return its one-line headline."""
        if self.simulated:
            banner(
                "**Simulated data.** This report shows the method, and its scores say nothing "
                "about any real service. Set `data` to use your own log."
            )
        if tested is None:
            banner(
                "**Untested.** With {days} of history there is no week to test on. "
                "This is each {area}'s usual day so far, and it has no score.",
                days=count(self.grid.history["day"].nunique(), "day"),
                area=self.area,
            )
        days, expected = _days_of(forecast), forecast["probability"].mean()
        finding(
            "**Expect {share:.0%} of hours to be insufficient** across {areas}, {days}.{flags}",
            lead=True,
            share=expected,
            areas=count(forecast["area"].nunique(), self.area),
            days=days,
            flags=f" We flag {forecast['flagged'].sum():,} of {len(forecast):,} hours.",
        )
        if not self.log.is_hourly:
            advice = " Nearly every hour does; `min_unserved` raises the bar." * bool(
                expected > 0.9
            )
            note("{rule}" + advice, rule=self.rule)
        if has_pattern:
            self._riskiest(stretches.head(3), tested)
            self._changed(changes, expected)
        else:
            finding(
                "**No pattern was found.** No model clearly beat one constant rate, so no hour or "
                "{area} can be called riskier than another.",
                area=self.area,
            )
        headline = f"{days}: {expected:.0%} of hours expected insufficient"
        if tested is not None:
            self._record(tested, score, interval, targets)
            headline += f"; backtest accuracy {score['accuracy']:.1%}, Brier {score['brier']:.3f}"
        for name, outcome in outcomes.items():
            finding(
                "**{name}, in the event,** was right in {o[accuracy]:.0%} of {o[hours]:,} known "
                "hours.",
                name=name,
                o=outcome,
            )
        notes = ["untested"] * (tested is None) + ["no pattern found"] * (
            not has_pattern
        )
        return self._caption("; ".join([headline, *notes]) + ".")

    def _riskiest(self, top: pd.DataFrame, tested: pd.DataFrame | None) -> None:
        if top.empty:
            return
        floor, record = int(top["risk"].min() * 20) / 20, ""
        if tested is not None and len(
            alike := tested["short"][tested["probability"] >= floor]
        ):
            record = (
                f" In the backtest, hours given {floor:.0%} or more ran short "
                f"{alike.mean():.0%} of the time ({count(len(alike), 'hour')})."
            )
        named = [
            phrase("{name} ({risk:.0%})", name=name, risk=risk)
            for name, risk in top["risk"].items()
        ]
        finding(
            "**Riskiest,** each {area}'s worst first: {named}.{record}",
            area=self.area,
            named=join(named, between="; "),
            record=record,
        )

    def _changed(self, changes: pd.DataFrame, expected: float) -> None:
        history, week = self.grid.history, backtest.WEEK
        start = pd.Timestamp(self.grid.as_of) + pd.Timedelta(days=1)
        last, before = (
            backtest.week_from(history, start - n * week)["short"].mean()
            for n in (1, 2)
        )
        if pd.isna(last) or pd.isna(before):
            return
        moves = (changes["Last week"] - changes["The week before"]).dropna()
        mover = ""
        if len(moves) > 1 and moves.abs().max() >= NOTABLE_CHANGE:
            row = changes.loc[moves.abs().idxmax()]
            mover = (
                f" {row.name} moved most, from {row['The week before']:.0%} to "
                f"{row['Last week']:.0%}."
            )
        gap = round(expected, 2) - round(last, 2)  # as the reader would subtract them
        finding(
            "**What changed:** {last:.0%} of hours ran short last week, against {before:.0%} the "
            "week before.{mover} The forecast is {way} last week.",
            last=last,
            before=before,
            mover=mover,
            way="about level with"
            if abs(gap) < NOTABLE_CHANGE
            else f"{100 * abs(gap):.0f} points {'above' if gap > 0 else 'below'}",
        )

    def _record(
        self, tested: pd.DataFrame, score: Scores, interval: Intervals, targets: Scores
    ) -> None:
        flags = ""
        if pd.notna(score["recall"]) and pd.notna(score["precision"]):
            flags = (
                f" It caught {score['recall']:.0%} of shortages, and {score['precision']:.0%} "
                "of its flags were right."
            )
        missed = [name for name, target in targets.items() if not score[name] >= target]
        finding(
            "**How often it is right:** {accuracy:.0%} of hours (95% interval {low:.0%} to "
            "{high:.0%}) over {days} that it had not seen; always giving the commoner verdict "
            "scores {constant:.0%}.{flags} {verdict}",
            accuracy=score["accuracy"],
            low=interval["accuracy"][0],
            high=interval["accuracy"][1],
            days=count(tested["day"].nunique(), "day"),
            constant=max(tested["short"].mean(), 1 - tested["short"].mean()),
            flags=flags,
            verdict=phrase("Targets missed: {missed}.", missed=join(missed))
            if missed
            else "Every target is met.",
        )
