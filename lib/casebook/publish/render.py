"""The nbconvert exporter: `jupyter nbconvert --to casebook`. One HTML file, no network."""

from pathlib import Path
from typing import Any

from nbconvert.exporters import TemplateExporter
from nbconvert.utils.exceptions import ConversionException

from casebook import provenance
from casebook.parameters import as_text
from casebook.provenance import MARK
from casebook.publish import outline
from casebook.publish.index import TEMPLATES
from casebook.publish.page import widgets
from casebook.publish.page.layout import Page
from casebook.publish.page.parts import Context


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
        page, resources = super().from_notebook_node(
            nb, {**(resources or {}), "told": told}, **options
        )
        if not resources.get("is_quiet"):
            for line in resources["notices"]:
                self.log.warning(line)
        return page, resources

    def _preprocess(self, nb: Any, resources: Any) -> Any:
        """The page is made after nbconvert's preprocessors have removed what they are told to."""
        nb, resources = super()._preprocess(nb, resources)
        excluded = {
            "input": self.exclude_input,
            "output": self.exclude_output,
            "markdown": self.exclude_markdown,
            "code": self.exclude_code_cell,
            "raw": self.exclude_raw,
        }
        about = resources["metadata"]
        source = nb.metadata.get("papermill", {}).get("input_path") or "."
        context = Context(
            [Path(about.get("path") or "."), Path(source).parent, Path()],
            nb.metadata.get("widgets", {}).get(widgets.STATE, {}).get("state", {}),
        )
        page = Page(
            nb.cells, context, [part for part, is_out in excluded.items() if is_out]
        )
        told = resources["told"]
        summary, made = told.get("summary", {}), told.get("provenance")
        shows_outputs = not (self.exclude_output or self.exclude_code_cell)
        resources.update(
            page=page,
            picture=next(iter(page.pictures), None),
            title=summary.get("title") or page.title or about["name"],
            context=context,
            notices=outline.in_brief(context.notices),
            headline=summary.get("headline", "") if shows_outputs else "",
            downloads=outline.marks(nb.cells).get("downloads", {})
            if shows_outputs
            else {},
            is_simulated=told.get("simulated", False),
            has_index=told.get("has_index", False),
            provenance=made and provenance.for_a_page(made),
        )
        return nb, resources
