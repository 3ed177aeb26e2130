"""The first screen of a demand report, in the data's own nouns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from casebook.cases.scotty.findings.common import CommonFindings, amount, dates_of
from casebook.show.prose import count, finding, phrase, plural

WEEK = pd.Timedelta(weeks=1)
BEYOND_LUCK = 2  # standard deviations of a count
VERDICTS = {"better": "beats", "tie": "ties with", "worse": "loses to"}


@dataclass(frozen=True)
class DemandFindings(CommonFindings):
    """Each method shows a paragraph, or nothing where it has nothing to say."""

    def _where(self, area: str) -> str:
        if self.forecast["area"].nunique() == 1:
            return ""
        return phrase(" in {area}", area=area)

    def total(self, total_range: Sequence[float] | None) -> None:
        finding(
            "**Expect about {total},** {days}{between}.",
            lead=True,
            total=count(self.forecast["expected_requests"].sum(), self.request),
            days=self._days,
            between=" (80% range {:,.0f} to {:,.0f})".format(*total_range)
            if total_range
            else "",
        )

    def peak(self) -> None:
        if self._open.empty:
            return
        peak = self._open.loc[self._open["expected_requests"].idxmax()]
        finding(
            "**The peak** is {when}{where}, with about {n} (80% range {low:,.0f} to {high:,.0f}).",
            when=f"{peak['day']:%A} {peak['day'].day}"
            + ("" if self.log.is_daily else f" at {peak['hour']:02}:00"),
            where=self._where(peak["area"]),
            n=amount(peak["expected_requests"]),
            low=peak["requests_low"],
            high=peak["requests_high"],
        )

    def change(self, history: pd.DataFrame) -> None:
        """The forecast against the same hours a week before, where those are known."""
        last_week = history[["area", "day", "hour", "requests"]]
        last_week = last_week[last_week["day"] >= self.forecast["day"].min() - WEEK]
        pairs = self._open.merge(last_week.assign(day=last_week["day"] + WEEK))
        if not pairs["requests"].sum():
            return
        daily = pairs.groupby(["area", "day"], observed=True)[
            ["expected_requests", "requests"]
        ].sum()
        area, day = (daily["expected_requests"] - daily["requests"]).abs().idxmax()
        change = pairs["expected_requests"].sum() / pairs["requests"].sum() - 1
        now, then = daily.loc[area, day]
        most = ""
        if abs(now - then) > BEYOND_LUCK * max(now, then) ** 0.5:
            most = phrase(
                " {day}{where} differs most, at {now} against {then:,.0f}.",
                day=f"{day:%A} {day.day}",
                where=self._where(area),
                now=amount(now),
                then=then,
            )
        way = "more" if change > 0 else "fewer"
        finding(
            "**Against last week,** that is {change}.{most}",
            change=f"{abs(change):.0%} {way}" if abs(change) >= 0.005 else "no change",
            most=most,
        )

    def roster(
        self, service_level: float, wait_seconds: float, replay: pd.DataFrame
    ) -> None:
        """`replay` has our past rosters in its first row, and the rival's in its second."""
        record = ""
        if len(replay):
            record = phrase(
                " Past rosters made this way would have reached {ours[service]:.0%}. Those "
                "from the four-week mean would have reached {usual[service]:.0%}, with "
                "{share:.0%} as many staff hours.",
                ours=replay.iloc[0],
                usual=replay.iloc[1],
                share=replay["staff_hours"].iloc[1]
                / max(replay["staff_hours"].iloc[0], 1),
            )
        finding(
            "**Plan {hours},** with up to {most:,} at once, to answer {level:.0%} within "
            "{seconds}.{record}",
            hours=count(self.forecast["staff"].sum(), "staff hour"),
            most=self.forecast.groupby("time")["staff"].sum().max(),
            level=service_level,
            seconds=count(wait_seconds, "second"),
            record=record,
        )

    def error(
        self, tested: pd.DataFrame, errors: pd.DataFrame, rival: str, verdict: str
    ) -> None:
        """`errors` has the mean absolute error of each forecast, ours first."""
        if tested.empty:
            return
        mae = errors["mae"]
        without = ""
        if "Without conditions" in mae:
            without = phrase(
                " That used the conditions that really came. Without any, it was off by {mae}.",
                mae=amount(mae["Without conditions"]),
            )
        finding(
            "**How far to trust it:** over {weeks} that it had not seen, the forecast for one "
            "{period} was off by {mae} on average, where about {mean} came.{without} It "
            "{verdict} the simple rule “{rival}” (off by {theirs}).",
            weeks=count(tested["start"].nunique(), "week"),
            period=self._period,
            mae=amount(mae.iloc[0]),
            mean=amount(tested["requests"].mean()),
            without=without,
            verdict=VERDICTS[verdict],
            rival=rival.lower(),
            theirs=amount(mae[rival]),
        )

    def in_the_event(self, name: str, outcome: Mapping[str, Any] | None) -> None:
        if outcome:
            finding(
                "**{name}** ({days}) expected {o[expected_requests]:,.0f} in the part "
                "that is now known, and {o[requests]:,} came.",
                name=name,
                days=dates_of(outcome),
                o=outcome,
            )

    def headline(self, score: Mapping[str, float]) -> str:
        """One line, for the terminal and the index."""
        total = self.forecast["expected_requests"].sum()
        parts = [f"{self._days}: about {total:,.0f} {plural(self.request)}"]
        if "staff" in self.forecast:
            parts.append(count(self.forecast["staff"].sum(), "staff hour"))
        parts.append(
            f"usually off by {amount(score['mae'])} in one {self._period}"
            if score
            else "untested"
        )
        return f"{'; '.join(parts)}."
