"""What an executed notebook says about itself: its headings, its marks and where it failed."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from casebook.provenance import MARK


@dataclass(frozen=True)
class Failure:
    section: str
    kind: str
    message: str

    def __str__(self) -> str:
        first_lines = " ".join(re.sub(r"\x1b\[[\d;]*m", "", self.message).split())[:400]
        return f'failed in "{self.section}": {self.kind}: {first_lines}'


def headings(cell: Any) -> list[tuple[int, str]]:
    """The level and text of each heading in a Markdown cell."""
    if cell["cell_type"] != "markdown":
        return []
    prose = re.sub(r"(?ms)^```.*?^```", "", cell["source"])
    return [
        (len(marks), text.strip())
        for marks, text in re.findall(r"(?m)^(#{1,6}) +(.+)", prose)
    ]


def sections(cells: Iterable[Any]) -> list[str]:
    """For each cell, the second-level heading that it stands under."""
    current, found = "Start", []
    for cell in cells:
        current = next(
            (text for level, text in reversed(headings(cell)) if level == 2), current
        )
        found.append(current)
    return found


def leading_first(cells: list[Any], tags: list[str]) -> list[Any]:
    """The cells, with each second-level section that has one of these tags moved to the front."""
    rank, ranks = len(tags), []
    for cell in cells:
        if any(level == 2 for level, _ in headings(cell)):
            own = cell["metadata"].get("tags", [])
            rank = next((at for at, tag in enumerate(tags) if tag in own), len(tags))
        ranks.append(rank)
    return [cell for _, cell in sorted(zip(ranks, cells), key=lambda pair: pair[0])]


def without_omitted(cells: list[Any]) -> list[Any]:
    """The cells, less each section in which a cell called `show.omit`. The findings stay."""
    kept: list[Any] = []
    section_start, level, is_omitted = 0, 1, False
    for cell in cells:
        if own := headings(cell):
            is_omitted = is_omitted and own[0][0] > level
            if not is_omitted:
                section_start, level = len(kept), own[0][0]
        kept.append(cell)
        is_omitted = is_omitted or bool(marks([cell]).get("omit"))
        if is_omitted:
            kept[section_start:] = [
                each
                for each in kept[section_start:]
                if "findings" in each["metadata"].get("tags", [])
            ]
    return kept


def marks(cells: Iterable[Any]) -> dict[str, Any]:
    """What the cells' outputs told the renderer."""
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return {
        k: v for o in outputs for k, v in o.get("metadata", {}).get(MARK, {}).items()
    }


def in_brief(notices: list[tuple[str, str]], most: int = 10) -> list[str]:
    """A page's notices, as lines for the terminal."""
    lines = [
        f'In "{section}": {textwrap.shorten(text, 200)}' for section, text in notices
    ]
    if len(lines) > most:
        lines[most:] = [f"The report has {len(lines) - most:,} more such notices."]
    return lines


def first_failure(cells: list[Any]) -> Failure | None:
    """Trusts execution counts, since papermill may mark cells that never ran as completed."""
    for cell, section in zip(cells, sections(cells)):
        metadata = cell["metadata"]
        is_excused = {"raises-exception", "skip-execution"} & set(
            metadata.get("tags", [])
        )
        if cell["cell_type"] != "code" or not cell["source"].strip() or is_excused:
            continue
        for output in cell["outputs"]:
            if output["output_type"] == "error":
                return Failure(section, output["ename"], output["evalue"])
        # IPython only prints a bad magic.
        if metadata.get("papermill", {}).get("exception"):
            printed = [o["text"] for o in cell["outputs"] if o.get("name") == "stderr"]
            kind, _, message = "".join(printed[-1:]).partition(": ")
            return Failure(section, kind or "Error", message)
        if cell["execution_count"] is None:
            return Failure(section, "NotRun", "a cell was never executed")
    return None
