"""The nbconvert exporter: `jupyter nbconvert --to casebook`. One HTML file, no network."""

import base64
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from latex2mathml.converter import convert as to_mathml
from markupsafe import Markup, escape
from nbconvert.exporters import TemplateExporter
from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbconvert.utils.exceptions import ConversionException
from nbformat import from_dict
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from casebook import progress, provenance
from casebook.parameters import as_text
from casebook.provenance import MARK
from casebook.publish import outline
from casebook.publish.catalog import tags
from casebook.publish.index import TEMPLATES

IMAGE_TYPES = {"image/svg+xml": "svg", "image/png": "png", "image/jpeg": "jpg"}
HIDDEN_TAGS = {"injected-parameters", "exercise", "solution", "check"}
# A section whose heading has one of these tags moves up, to follow the findings.
LEADING_TAGS = ["answer", "evidence"]


@dataclass(frozen=True)
class Picture:
    mime: str
    content: bytes
    alt: str
    caption: str
    is_drawing = True

    @property
    def file_name(self) -> str:
        return f"picture.{IMAGE_TYPES[self.mime]}"

    @property
    def uri(self) -> str:
        return f"data:{self.mime};base64,{base64.b64encode(self.content).decode()}"


class Drawing(Markup):
    """HTML that stands where a picture would."""

    is_drawing = True


@dataclass
class Step:
    """Some prose, the code that follows it and that code's outputs: one walkthrough screen."""

    section: str
    prose: Markup = field(default_factory=Markup)
    code: Markup = field(default_factory=Markup)
    outputs: list[Markup | Picture] = field(default_factory=list)

    @property
    def is_illustrated(self) -> bool:
        return any(
            isinstance(part, Picture) or "<table" in part for part in self.outputs
        )


class ProseRenderer(IPythonRenderer):
    """Markdown with MathML in place of MathJax, and headings that link to themselves."""

    def __init__(self) -> None:
        super().__init__(escape=False, embed_images=True, path=".")
        self.contents: list[tuple[int, str, Markup]] = []

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        anchor = (
            re.sub(r"\W+", "-", Markup(text).striptags().lower()).strip("-")
            or "section"
        )
        while anchor in {
            "findings",
            "about",
            "contents",
            *(taken for _, taken, _ in self.contents),
        }:
            anchor += "-again"
        self.contents.append((level, anchor, Markup(text)))
        return f'<h{level} id="{anchor}"><a href="#{anchor}">{text}</a></h{level}>'

    def inline_math(self, body: str) -> str:
        return to_mathml(body)

    def block_math(self, body: str) -> str:
        return (
            f'<div class="scroll" tabindex="0">{to_mathml(body, display="block")}</div>'
        )

    def multiline_math(self, text: str) -> str:
        return self.block_math(text.strip().strip("$"))

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")


class Page:
    """An executed notebook, rearranged for reading: the findings first, then the steps."""

    def __init__(self, cells: list[Any], hidden: Collection[str] = ()) -> None:
        """`hidden` may hold `input`, `output`, `markdown` and `code`."""
        self._renderer, self._hidden = ProseRenderer(), hidden
        self.title = "Report"
        first = cells[0] if cells else None
        if first and first.cell_type == "markdown" and first.source.startswith("# "):
            self.title, _, rest = first.source.removeprefix("# ").partition("\n")
            cells = [from_dict(first | {"source": rest}), *cells[1:]]
        cells = outline.leading_first(cells, LEADING_TAGS)
        self.findings: list[Markup | Picture] = []
        self.steps: list[Step] = []
        level, skipping_below = 1, None
        for cell, section in zip(cells, outline.sections(cells)):
            headings = outline.headings(cell)
            if headings and skipping_below and headings[0][0] <= skipping_below:
                skipping_below = None
            is_skipped = skipping_below and "findings" not in tags(cell)
            is_hidden = HIDDEN_TAGS & set(tags(cell)) or cell.cell_type in self._hidden
            if is_skipped or is_hidden or not cell.source.strip():
                continue
            level = headings[-1][0] if headings else level
            if cell.cell_type == "markdown":
                self._add_prose(cell, section)
            elif cell.cell_type == "code":
                self._add_code(cell, section)
                skipping_below = level if outline.marks([cell]).get("skip") else None

    @property
    def contents(self) -> list[tuple[int, str, Markup]]:
        return [entry for entry in self._renderer.contents if entry[0] in (2, 3)]

    @property
    def pictures(self) -> list[Picture]:
        outputs = self.findings + [
            output for step in self.steps for output in step.outputs
        ]
        return [output for output in outputs if isinstance(output, Picture)]

    def _markdown(self, source: str) -> Markup:
        return Markup(MarkdownWithMath(renderer=self._renderer).render(source))

    def _add_prose(self, cell: Any, section: str) -> None:
        self._renderer.attachments = cell.get("attachments", {})
        self.steps.append(Step(section, self._markdown(cell.source)))

    def _add_code(self, cell: Any, section: str) -> None:
        if not self.steps or self.steps[-1].code or self.steps[-1].outputs:
            self.steps.append(Step(section))
        step = self.steps[-1]
        is_removed = cell.metadata.get("transient", {}).get("remove_source")
        if not (is_removed or "input" in self._hidden):
            step.code = Markup(
                highlight(cell.source, PythonLexer(), HtmlFormatter(nowrap=True))
            )
        if "output" in self._hidden:
            return
        shown = [
            part for output in cell.outputs if (part := self._output(output, section))
        ]
        if "findings" in tags(cell):
            self.findings += shown
            shown = [
                Markup(
                    '<p class="note">See <a href="#findings">the findings</a> at the top.</p>'
                )
            ]
        for part in shown:
            if (
                isinstance(part, Picture) and step.is_illustrated
            ):  # two would not fit a screen
                self.steps.append(step := Step(section))
            step.outputs.append(part)

    def _output(self, output: Any, section: str) -> Markup | Picture | None:
        if output.output_type == "stream":  # stderr holds warnings and device logs
            return _preformatted(output.text) if output.name == "stdout" else None
        data, metadata = output.data, output.metadata
        if (
            progress.MARK in metadata
            or {"provenance", "summary"} & metadata.get(MARK, {}).keys()
        ):
            return None
        for mime in IMAGE_TYPES.keys() & data.keys():
            about = metadata.get(mime, {})
            content = (
                data[mime].encode() if "svg" in mime else base64.b64decode(data[mime])
            )
            caption = about.get("caption") or about.get("alt") or section
            return Picture(
                mime, content, about.get("alt") or f"A plot under {section}", caption
            )
        if html := data.get("text/html"):
            if metadata.get(MARK, {}).get("beside"):
                return Drawing(html)
            is_bare_table = 'class="dataframe"' in html
            return Markup(
                f'<div class="scroll" tabindex="0">{html}</div>'
                if is_bare_table
                else html
            )
        if source := data.get("text/markdown") or data.get("text/latex"):
            return self._markdown(source)
        is_widget = any(
            "widget" in mime for mime in data
        )  # such as DuckDB's progress bar
        text = "" if is_widget else data.get("text/plain", "")
        return (
            None
            if re.fullmatch(r"\[?<.*>\]?", text, re.DOTALL)
            else _preformatted(text)
        )


def _preformatted(text: str) -> Markup | None:
    return (
        Markup(f'<pre class="text">{escape(strip_ansi(text))}</pre>')
        if text.strip()
        else None
    )


class ReportExporter(TemplateExporter):
    export_from_notebook = "Casebook report"
    output_mimetype = "text/html"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.file_extension = ".html"
        self.template_paths = [str(TEMPLATES)]
        self.template_file = "report.html.j2"
        self.register_filter("as_text", as_text)

    def from_notebook_node(self, nb: Any, resources: Any = None, **options: Any) -> Any:
        if failure := outline.first_failure(nb.cells):
            raise ConversionException(
                f"There is no report to render: the notebook {failure}"
            )
        told = outline.marks(nb.cells) | nb.metadata.get(MARK, {})
        return super().from_notebook_node(
            nb, {**(resources or {}), "told": told}, **options
        )

    def _preprocess(self, nb: Any, resources: Any) -> Any:
        """The page is made after nbconvert's preprocessors have removed what they are told to."""
        nb, resources = super()._preprocess(nb, resources)
        excluded = {
            "input": self.exclude_input,
            "output": self.exclude_output,
            "markdown": self.exclude_markdown,
            "code": self.exclude_code_cell,
        }
        page = Page(nb.cells, [part for part, is_out in excluded.items() if is_out])
        told = resources["told"]
        summary, made = told.get("summary", {}), told.get("provenance")
        shows_outputs = not (self.exclude_output or self.exclude_code_cell)
        resources.update(
            page=page,
            picture=next(iter(page.pictures), None),
            title=summary.get("title") or page.title,
            headline=summary.get("headline", "") if shows_outputs else "",
            downloads=outline.marks(nb.cells).get("downloads", {})
            if shows_outputs
            else {},
            has_index=told.get("has_index", False),
            provenance=made and provenance.for_a_page(made),
        )
        return nb, resources
