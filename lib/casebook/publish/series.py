"""Groups runs into series: those that differ only in their date, or in what their files hold."""

import hashlib
import mimetypes
import re
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from casebook import inputs, measures
from casebook.ledger import read_json
from casebook.parameters import as_text
from casebook.publish.page.parts import data_uri
from casebook.publish.store import RunRecord

ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
DATE_IN_A_NAME = re.compile(
    r"\d{4}[-_.]?\d\d[-_.]?\d\d|\d\d[-_.]\d\d[-_.]\d{4}|(?i:w(eek)?)[-_]?\d\d?\b"
)
NOT_OF_THE_SERIES = {"previous"}  # names earlier results, which differ from run to run


@dataclass
class Run:
    folder: Path
    record: RunRecord

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return read_json(self.folder / "metrics.json")

    def section(self, name: str) -> dict[str, Any]:
        """A part of metrics.json, where anyone's notebook may have put anything."""
        part = self.metrics.get(name)
        return part if isinstance(part, dict) else {}

    @property
    def address(self) -> str:
        return f"{quote(self.folder.name)}/report.html"

    @property
    def settings(self) -> dict[str, str]:
        values = self.record["parameters"]
        return {
            name: as_text(inputs.public(values[name]))
            for name in self.record["changed"]
        }

    @property
    def day(self) -> str | None:
        return self.record["day"] or next(
            filter(ISO_DAY.fullmatch, self.settings.values()), None
        )

    @property
    def scores(self) -> dict[str, str]:
        return {
            measures.NAMES.get(name, name): format(
                value, measures.FORMATS.get(name, ",.4g")
            )
            for name, value in self.section("score").items()
            if isinstance(value, int | float)
        }

    @property
    def picture(self) -> str | None:
        picture = self.record["picture"]
        if not (picture and (path := self.folder / picture["file"]).is_file()):
            return None
        return data_uri(str(mimetypes.guess_type(path)[0]), path.read_bytes())

    @property
    def key(self) -> tuple[str, ...]:
        """The case, and the settings that are neither a date nor the date in a file's name."""
        lasting = []
        for name in sorted(set(self.record["changed"]) - NOT_OF_THE_SERIES):
            text = as_text(self.record["parameters"][name])
            if name in self.record["inputs"]:
                lasting.append(f"{name}={DATE_IN_A_NAME.sub('', text)}")
            elif text != self.day:
                lasting.append(f"{name}={text}")
        return (self.record["case"], *lasting)

    @property
    def areas(self) -> set[str]:
        areas = self.section("data").get("areas")
        return set(map(str, areas)) if isinstance(areas, list) else set()

    def differences(self, other: "Run") -> list[str]:
        ours, theirs = self.record, other.record
        found = [
            name if value != theirs["parameters"].get(name) else f"what {name} holds"
            for name, value in ours["parameters"].items()
            if (value, ours["inputs"].get(name))
            != (theirs["parameters"].get(name), theirs["inputs"].get(name))
        ]
        return found or ["the notebook's own settings"]


@dataclass
class Series:
    name: str
    runs: list[Run]  # the newest first

    @property
    def page(self) -> str:
        return f"latest-{self.name}.html"

    @cached_property
    def chart(self) -> dict[str, Any] | None:
        """Each dated run's accuracy: as it turned out, or else as its backtest promised."""
        promised, real = {}, {}
        for run in reversed(self.runs):
            if run.day and isinstance(
                accuracy := run.section("score").get("accuracy"), float
            ):
                promised[run.day] = accuracy
            if run.day and "accuracy" in run.section("actual"):
                real[run.day] = run.section("actual")["accuracy"]
            for sent in run.metrics.get("track_record") or []:
                if "accuracy" in sent:
                    eve = date.fromisoformat(sent["first_day"]) - timedelta(1)
                    real[str(eve)] = sent["accuracy"]
        values = dict(sorted((promised | real).items()))
        if len(values) < 2:
            return None
        first, *_, last = map(date.fromisoformat, values)
        low, high = (
            int(10 * min(values.values())) / 10,
            min(1, int(10 * max(values.values()) + 1) / 10),
        )
        low = min(low, high - 0.1)
        points = [
            {
                "x": (date.fromisoformat(day) - first) / (last - first),
                "y": (value - low) / (high - low),
                "day": day,
                "is_real": day in real,
                "label": f"{day}: {value:.1%} {'in the event' if day in real else 'promised'}",
            }
            for day, value in values.items()
        ]
        ticks = [
            {"y": y, "label": f"{low + y * (high - low):.0%}"} for y in (0, 0.5, 1)
        ]
        is_simulated = bool(self.runs[0].section("data").get("simulated"))
        return {"points": points, "ticks": ticks, "is_simulated": is_simulated}


def series_of(runs: list[Run]) -> list[Series]:
    """The most lately run first. Files of one name that share no area are different series."""
    groups: list[list[Run]] = []
    by_key: dict[tuple[str, ...], list[list[Run]]] = {}
    names = []
    for run in sorted(runs, key=lambda run: (run.record["started"], run.folder.name)):
        alike = by_key.setdefault(run.key, [])
        own = next((g for g in alike if not run.areas or run.areas & g[-1].areas), None)
        if own is None:
            names.append(_name(run, [*run.key, *sorted(run.areas)[: len(alike)]]))
            alike.append(own := [])
            groups.append(own)
        own.append(run)
    found = [
        Series(name, sorted(own, key=lambda run: run.day or "")[::-1])
        for name, own in zip(names, groups)
    ]
    return sorted(
        found,
        key=lambda each: max(r.record["started"] for r in each.runs),
        reverse=True,
    )


def _name(run: Run, key: list[str]) -> str:
    """The case alone for its defaults; else with its data's name, and a hash of what differs."""
    case, *lasting = key
    if not lasting:
        return case
    stem = DATE_IN_A_NAME.sub(
        "", Path(run.settings.get("data", "")).name.partition(".")[0]
    )
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:6]
    return "-".join([case, *re.findall("[a-z0-9]+", stem.lower())[:3], digest])
