"""index.html: every run in an output folder, and the score across each sweep of dates."""

import base64
import mimetypes
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from casebook import inputs, measures
from casebook.ledger import read_json
from casebook.parameters import as_text
from casebook.publish.store import RunRecord, Store, read_run

TEMPLATES = Path(__file__).parent / "templates"
SIGNATURE = '<meta name="generator" content="Casebook index">'
CHARTED = ("accuracy", "brier")
PICTURES_PER_CASE = 40  # older runs are listed without theirs, to keep the page small
ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass
class Entry:
    folder: Path
    record: RunRecord

    def __post_init__(self) -> None:
        metrics = read_json(self.folder / "metrics.json")
        data, score = metrics.get("data"), metrics.get("score")
        self.is_simulated = isinstance(data, dict) and bool(data.get("simulated"))
        score = score if isinstance(score, dict) else {}
        self.scores = {
            n: score[n] for n in measures.NAMES if isinstance(score.get(n), int | float)
        }
        values = self.record["parameters"]
        self.changed = {
            name: as_text(inputs.public(values[name]))
            for name in self.record["changed"]
        }
        days = [text for text in self.changed.values() if ISO_DAY.fullmatch(text)]
        self.day = self.record.get("day") or (days[0] if days else None)

    @property
    def picture(self) -> str | None:
        picture = self.record["picture"]
        path = self.folder / (picture["file"] if picture else "")
        if not path.is_file():
            return None
        content = base64.b64encode(path.read_bytes()).decode()
        return f"data:{mimetypes.guess_type(path)[0]};base64,{content}"


def _charts(entries: list[Entry]) -> list[dict[str, Any]]:
    """A chart for each score of each set of runs that differ in their date alone."""
    sweeps: dict[str, dict[str, Entry]] = defaultdict(dict)
    for entry in sorted(entries, key=lambda entry: entry.record["started"]):
        if entry.day:
            rest = [
                f"{name} {text}"
                for name, text in entry.changed.items()
                if text != entry.day
            ]
            sweeps[", ".join(["simulated data"] * entry.is_simulated + rest)][
                entry.day
            ] = entry
    charts = []
    for settings, by_day in sweeps.items():
        for name in CHARTED:
            series = {
                day: e.scores[name]
                for day, e in sorted(by_day.items())
                if name in e.scores
            }
            if len(series) < 2:
                continue
            days = [date.fromisoformat(day).toordinal() for day in series]
            low, high = max(0, min(series.values()) - 0.02), max(series.values()) + 0.02
            points = [
                {
                    "x": (ordinal - days[0]) / (days[-1] - days[0]),
                    "y": (value - low) / (high - low),
                    "day": day,
                    "value": value,
                }
                for ordinal, (day, value) in zip(days, series.items())
            ]
            title = next(iter(by_day.values())).record["title"]
            charts.append(
                {"score": name, "settings": settings, "points": points, "title": title}
            )
    return charts


def _format_score(value: float, name: str) -> str:
    return format(value, measures.FORMATS[name])


def is_foreign(path: Path) -> bool:
    return path.exists() and not (
        path.is_file() and SIGNATURE.encode() in path.read_bytes()
    )


def rebuild(store: Store) -> None:
    """Rewrite the index, unless the folder has an index.html of someone else's."""
    import jinja2

    path = store.out / "index.html"
    with store.lock(path.name):
        if is_foreign(path):
            return
        cases = defaultdict(list)
        for folder in sorted(store.out.glob("[!.]*")):
            if record := read_run(folder):
                cases[record["case"]].append(Entry(folder, record))
        for entries in cases.values():
            entries.sort(
                key=lambda entry: (entry.day or "", entry.record["started"]),
                reverse=True,
            )
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True
        )
        environment.filters["score"] = _format_score
        page = environment.get_template("index.html.j2").render(
            cases=dict(sorted(cases.items())),
            charts={case: _charts(entries) for case, entries in cases.items()},
            names=measures.NAMES,
            pictures=PICTURES_PER_CASE,
            signature=SIGNATURE,
        )
        if not (path.exists() and path.read_text("utf-8") == page):
            store.replace(path, page)
