"""An executed notebook, rearranged for reading: the findings first, then the steps."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from markupsafe import Markup
from nbformat import from_dict
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from casebook.publish import outline
from casebook.publish.catalog import tags
from casebook.publish.page import offline, streams
from casebook.publish.page.outputs import Outputs
from casebook.publish.page.parts import Context, Part, Picture
from casebook.publish.page.prose import Prose

TEACHERS_TAGS = {"solution", "check"}
# The walkthrough passes over these cells.
PLUMBING_TAGS = {"plumbing", "parameters", "findings"}
# A section whose heading has one of these tags moves up, to follow the findings.
LEADING_TAGS = ["answer", "evidence"]
HEADINGS = re.compile(r"(<h\d.*</h\d>\s*)+")
SEE_FINDINGS = Markup(
    '<p class="note">See <a href="#findings">the findings</a> at the top.</p>'
)


@dataclass
class Step:
    """Some prose, the code that follows it and that code's outputs: one walkthrough screen."""

    section: str
    prose: Markup = field(default_factory=Markup)
    code: Markup = field(default_factory=Markup)
    outputs: list[Part] = field(default_factory=list)
    meaning: Markup = field(default_factory=Markup)  # prose that reads the outputs
    notices: list[str] = field(default_factory=list)
    is_plumbing: bool = False
    is_exercise: bool = False

    @property
    def is_bare_heading(self) -> bool:
        return not (self.code or self.outputs) and bool(HEADINGS.fullmatch(self.prose))

    @property
    def is_illustrated(self) -> bool:
        return any(
            isinstance(part, Picture) or "<table" in part for part in self.outputs
        )


class Page:
    def __init__(
        self, cells: list[Any], context: Context, hidden: Collection[str] = ()
    ) -> None:
        """`hidden` may hold `input`, `output` and the types of cell."""
        self._context, self._hidden = context, hidden
        self._prose = Prose(context)
        self._outputs = Outputs(context, self._prose)
        self.findings: list[Part] = []
        self.steps: list[Step] = []
        self.title = Markup()
        cells = [cell for cell in _for_readers(cells) if cell.cell_type not in hidden]
        first = cells[0] if cells else None
        if first and first.cell_type == "markdown" and first.source.startswith("# "):
            title, _, rest = first.source.partition("\n")
            self.title = self._prose.title(title)
            cells = [from_dict(first | {"source": rest}), *cells[1:]]
        cells = outline.leading_first(outline.without_omitted(cells), LEADING_TAGS)
        level, skipping_below = 1, None
        for cell, section in zip(cells, outline.sections(cells)):
            headings = outline.headings(cell)
            if headings and skipping_below and headings[0][0] <= skipping_below:
                skipping_below = None
            if (
                skipping_below and "findings" not in tags(cell)
            ) or not cell.source.strip():
                continue
            level = headings[-1][0] if headings else level
            self._add(cell, section)
            if cell.cell_type == "code":
                skipping_below = level if outline.marks([cell]).get("skip") else None

    @property
    def contents(self) -> list[tuple[int, str, Markup]]:
        return [entry for entry in self._prose.contents if entry[0] in (2, 3)]

    @property
    def pictures(self) -> list[Picture]:
        outputs = self.findings + [
            output for step in self.steps for output in step.outputs
        ]
        return [output for output in outputs if isinstance(output, Picture)]

    def _add(self, cell: Any, section: str) -> None:
        self._context.section, known = section, len(self._context.notices)
        if cell.cell_type == "code":
            self._add_code(cell, section)
        elif cell.cell_type == "markdown":
            self._add_prose(cell, section)
        else:
            self.steps.append(Step(section, self._raw(cell)))
        self.steps[-1].notices += [text for _, text in self._context.notices[known:]]

    def _add_prose(self, cell: Any, section: str) -> None:
        prose = self._prose.html(cell.source, cell.get("attachments"))
        last = self.steps[-1] if self.steps else None
        if last and "meaning" in tags(cell):
            last.meaning += prose
        elif last and last.is_bare_heading:  # alone, it would be a blank screen
            last.prose += prose
        else:
            self.steps.append(
                Step(
                    section,
                    prose,
                    is_plumbing=_is_plumbing(cell),
                    is_exercise="exercise" in tags(cell),
                )
            )

    def _raw(self, cell: Any) -> Markup:
        """As in nbconvert, one that is marked for another format is not for this page."""
        meant_for = cell.metadata.get("raw_mimetype") or cell.metadata.get("format")
        if meant_for == "text/html":
            return offline.self_contained(cell.source, self._context)
        return Markup() if meant_for else streams.printed(cell.source)

    def _add_code(self, cell: Any, section: str) -> None:
        step = self._step_for(cell, section)
        is_removed = cell.metadata.get("transient", {}).get("remove_source")
        is_bookkeeping = "bookkeeping" in tags(cell)
        if not (is_removed or is_bookkeeping or "input" in self._hidden):
            step.code = Markup(
                highlight(cell.source, PythonLexer(), HtmlFormatter(nowrap=True))
            )
        if "output" in self._hidden:
            return
        caption = cell.metadata.get("caption")
        shown = [_captioned(p, caption) for p in self._outputs.parts(cell.outputs)]
        if "findings" in tags(cell):
            self.findings += shown
            shown = [] if is_bookkeeping else [SEE_FINDINGS]
        for part in shown:
            # Two would not fit a screen.
            if isinstance(part, Picture) and step.is_illustrated:
                self.steps.append(step := Step(section))
            step.outputs.append(part)

    def _step_for(self, cell: Any, section: str) -> Step:
        """That of the prose before this code, if they belong together. Or else a new one."""
        last = self.steps[-1] if self.steps else None
        is_plumbing = _is_plumbing(cell)
        if not last or last.code or last.outputs or last.is_plumbing != is_plumbing:
            self.steps.append(Step(section, is_plumbing=is_plumbing))
        return self.steps[-1]


def _is_plumbing(cell: Any) -> bool:
    return not PLUMBING_TAGS.isdisjoint(tags(cell))


def _captioned(part: Part, caption: str | None) -> Part:
    if caption and isinstance(part, Picture):
        return replace(part, alt=caption, caption=caption, fills_column=True)
    return part


def _for_readers(cells: list[Any]) -> list[Any]:
    """Without papermill's own cell, or the solutions and checks of exercises."""
    has_exercises = any(c.cell_type == "raw" and "solution" in tags(c) for c in cells)
    private = {"injected-parameters", *(TEACHERS_TAGS if has_exercises else ())}
    return [cell for cell in cells if private.isdisjoint(tags(cell))]
