"""What both first screens say: warnings, special days, and what was assumed of the data."""

from calendar import day_name
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from casebook.cases.scotty.grid import Grid
from casebook.cases.scotty.log import Log
from casebook.cases.scotty.special import Calendar
from casebook.show import prose
from casebook.show.prose import banner, count, days, finding, join, phrase

FORTNIGHT = pd.Timedelta(weeks=2)


def dates_of(outcome: Mapping[str, Any]) -> str:
    return days(
        date.fromisoformat(outcome["first_day"]),
        date.fromisoformat(outcome["last_day"]),
    )


def amount(expected: float) -> str:
    return f"{expected:,.0f}" if expected >= 10 else f"{expected:.1f}"


@dataclass(frozen=True)
class CommonFindings:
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
    def _period(self) -> str:
        return "day" if self.log.is_daily else "hour"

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

    def special_days(self, calendar: Calendar) -> None:
        hours = self._open.join(calendar.days["name"], on="day", how="inner")
        for name, own in hours.groupby("name", sort=False):
            record = "The data has no counts, so it is forecast as an ordinary day."
            if "expected_requests" in own:
                record = phrase(
                    "Expect about {total[expected_requests]:,.0f} {requests}, against "
                    "{total[ordinary_requests]:,.0f} in the usual week.",
                    total=own.filter(like="_requests").sum(),
                    requests=prose.plural(self.request),
                )
            if "is_new_special" in own and own["is_new_special"].any():
                record += phrase(
                    " The history has no day of this name, so it could be anything from "
                    "{low:,.0f} to {high:,.0f}.",
                    low=own["requests_low"].sum(),
                    high=own["requests_high"].sum(),
                )
            finding(
                "**A special day:** {name} ({days}). {record}",
                name=name,
                days=days(own["day"].min(), own["day"].max()),
                record=record,
            )

    def assumptions(self, *rules: str) -> None:
        prose.notes(
            "Counted and left out:", [*rules, *self._assumed(), *self.log.notes]
        )

    def _assumed(self) -> Iterator[str]:
        log, grid = self.log, self.grid
        shut = [day_name[d] for d in range(7) if grid.closed[:, d].all()]
        if log.is_daily:
            yield "The data has no times of day, so the forecast is by the day."
            if shut:
                yield phrase(
                    "Closed, being silent week after week: {days}.", days=join(shut)
                )
        elif grid.closed.any():
            yield phrase(
                "Hours that are regularly silent ({share:.0%} of the week{shut}) count "
                "as closed: nothing is forecast for them, and they earn no score.",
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
                "Unknown, because {why}: {hours}{where}.",
                why=why,
                hours=count(grid.unknown.sum(), self._period),
                where=phrase(" of {areas}", areas=join(grid.unknown.index, most=4))
                if len(grid.areas) > 1
                else "",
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
                f"Long before the real traffic, so in no model: "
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
