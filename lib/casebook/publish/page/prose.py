"""Markdown, with MathML in place of MathJax, and headings that link to themselves."""

import re
from typing import Any

from markupsafe import Markup
from mistune import HTMLRenderer
from nbconvert.filters.markdown_mistune import (
    IPythonRenderer,
    MarkdownWithMath,
    MathInlineParser,
)

from casebook.publish.page import maths, offline
from casebook.publish.page.parts import Context, scrolling

PAGE_ANCHORS = {"findings", "about", "contents"}


class _InlineParser(MathInlineParser):
    SPECIFICATION = MathInlineParser.SPECIFICATION | {"inline_math_tex": maths.INLINE}


class Prose(IPythonRenderer):
    image = HTMLRenderer.image  # `offline` embeds pictures, however they are written

    def __init__(self, context: Context) -> None:
        super().__init__(escape=False)
        self.context = context
        self.contents: list[tuple[int, str, Markup]] = []
        self._aliases = set(PAGE_ANCHORS)

    def html(self, source: str, attachments: dict[str, Any] | None = None) -> Markup:
        html = MarkdownWithMath(self, inline=_InlineParser(hard_wrap=False)).render(
            source
        )
        html = re.sub(
            r"(?s)<table\b.*?</table>", lambda table: scrolling(table[0]), html
        )
        return offline.self_contained(html, self.context, attachments)

    def title(self, source: str) -> Markup:
        """One line, with no paragraph around it."""
        html = self.html(
            re.sub(r"^(\d+)\.", r"\1\\.", source.strip(" #"))
        )  # "1." is no list here
        return Markup(str(html).strip().removeprefix("<p>").removesuffix("</p>"))

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        anchor = (
            re.sub(r"\W+", "-", Markup(text).striptags().lower()).strip("-")
            or "section"
        )
        while anchor in PAGE_ANCHORS | {taken for _, taken, _ in self.contents}:
            anchor += "-again"
        plain = re.sub(r"</?a\b[^>]*>|<img\b[^>]*>", "", text)  # links do not nest
        self.contents.append((level, anchor, Markup(plain)))
        linked = f'<a href="#{anchor}">{text}</a>' if plain == text else text
        # Links written in Jupyter keep the heading's case and punctuation.
        alias = Markup(text).striptags().replace(" ", "-")
        if alias != anchor and alias not in self._aliases:
            linked += str(Markup('<span id="{}"></span>').format(alias))
            self._aliases.add(alias)
        return f'<h{level} id="{anchor}">{linked}</h{level}>'

    def block_mermaidjs(self, code: str) -> str:
        self.context.name(
            "A Mermaid diagram needs the network, so its source stands in for it."
        )
        return self.block_code(code)

    def inline_math(self, body: str) -> str:
        return maths.formula(body, False, self.context)

    def block_math(self, body: str) -> str:
        return maths.formula(body, True, self.context)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")
