"""A cell's outputs as parts of the page. What cannot be shown is named, never just dropped."""

import base64
import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from markupsafe import Markup

from casebook import progress
from casebook.provenance import MARK
from casebook.publish.page import charts, offline, streams, widgets
from casebook.publish.page.parts import (
    ELEMENT_BEFORE,
    Context,
    Drawing,
    Part,
    Picture,
    script,
    scrolling,
)
from casebook.publish.page.prose import Prose

IMAGES = ["image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp"]
# What a plotting call returns. Its picture is an output of its own.
HANDLE = re.compile(
    r"<(?:matplotlib\.|seaborn\.|Axes\b|Figure size|BarContainer)[^>]*>"
)
BRACKETS = re.compile(r"(?:array|dtype=object|[][(),\s])*")


class Outputs:
    def __init__(self, context: Context, prose: Prose) -> None:
        self._context, self._prose = context, prose

    def parts(self, outputs: list[Any]) -> list[Part]:
        """Standard error comes last, so that it does not cut printed text into pieces."""
        errors = "".join(o["text"] for o in outputs if o.get("name") == "stderr")
        rest = [o for o in outputs if o.get("name") != "stderr" and not _is_for_us(o)]
        parts: list[Part] = []
        for is_printed, run in groupby(rest, lambda output: "text" in output):
            if is_printed:
                parts.append(streams.printed("".join(output["text"] for output in run)))
            else:
                parts += [part for output in run for part in self._shown(output)]
        return list(filter(None, [*parts, streams.messages(errors, self._context)]))

    def _shown(self, output: Any) -> Iterator[Part]:
        if output["output_type"] == "error":  # in a cell that is meant to fail
            yield streams.printed(f"{output['ename']}: {output['evalue']}")
        elif view := output["data"].get(widgets.VIEW):
            yield from widgets.at_rest(view["model_id"], self._context, self.parts)
        else:
            data, metadata = output["data"], output.get("metadata", {})
            yield charts.chart(data, self._context) or self._richest(data, metadata)

    def _richest(self, data: dict[str, Any], metadata: dict[str, Any]) -> Part:
        context = self._context
        # From `show`, so already fit for the page.
        if MARK in metadata and "text/html" in data:
            return (Drawing if metadata[MARK].get("beside") else Markup)(
                data["text/html"]
            )
        if mime := next(filter(data.__contains__, IMAGES), None):
            return self._picture(mime, data[mime], metadata.get(mime, {}))
        if code := data.get("application/javascript"):
            own = f"(function (element) {{\n{code}\n}})({ELEMENT_BEFORE})"
            return offline.self_contained(Markup("<div></div>") + script(own), context)
        if html := data.get("text/html"):
            return scrolling(offline.self_contained(html, context))
        if source := data.get("text/markdown") or data.get("text/latex"):
            return self._prose.html(source)
        if "application/json" in data:
            return streams.printed(
                json.dumps(data["application/json"], indent=2, ensure_ascii=False)
            )
        for mime in sorted(data.keys() - {"text/plain", "text/html"}):
            context.name(f"An output of the type {mime} cannot be shown.")
        text = data.get("text/plain", "")
        rest, handles = HANDLE.subn("", text)
        return (
            Markup() if handles and BRACKETS.fullmatch(rest) else streams.printed(text)
        )

    def _picture(self, mime: str, content: str, about: dict[str, Any]) -> Picture:
        section = self._context.section
        return Picture(
            mime,
            content.encode() if "svg" in mime else base64.b64decode(content),
            about.get("alt") or f"A plot under {section}",
            about.get("caption") or about.get("alt") or section,
            about.get("width"),
            fills_column="caption" in about,  # drawn by `show`, for the column
        )


def _is_for_us(output: Any) -> bool:
    """What `record` and `progress` tell the renderer and the terminal."""
    metadata = output.get("metadata", {})
    return progress.MARK in metadata or bool(
        {"provenance", "summary"} & metadata.get(MARK, {}).keys()
    )
