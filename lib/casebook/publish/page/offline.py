"""Anyone's HTML, changed so that opening the page fetches nothing."""

import mimetypes
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from bs4 import BeautifulSoup, Tag
from markupsafe import Markup

from casebook.inputs import public
from casebook.publish.page.parts import Context, data_uri

MEDIA = ["img", "audio", "video", "source", "iframe", "embed", "object"]
REMOTE = re.compile(r"(?i)(?:https?:)?//([^/?#]+)")
# In a script: a library, a content delivery network, or a map's tiles.
FETCHED = re.compile(
    r"""["'`](?:https?:)?//(?=[^"'`\s]*(?:\.m?js\b|\.css\b|cdn|unpkg|esm\.|\{[zZ]\}))([\w.{}-]+)"""
)
STYLE_IMPORT = re.compile(r"@import[^;]*;?")
STYLE_ADDRESS = re.compile(r"""url\(\s*["']?(?!["']|data:|#)([^"')]+)["']?\s*\)""")
LIBRARY_SIZE = (
    200_000  # a script this long is a library, which names addresses that it never uses
)
NO_STYLE = "A style sheet, font or background that lies elsewhere was left out."


def self_contained(
    html: str, context: Context, attachments: dict[str, Any] | None = None
) -> Markup:
    """It is also closed, so that a stray tag cannot swallow the rest of the page."""
    soup = BeautifulSoup(html, "html.parser")
    for optional in soup.find_all("script", src=re.compile("(?i)mathjax")):
        optional.extract()  # Plotly asks for it with every chart
    if host := _host_of_scripts(soup):
        return on_request(html, host, context)
    for tag in soup.find_all(MEDIA):
        _embed(tag, context, attachments or {})
    for link in soup.find_all("link", href=True):
        context.name(NO_STYLE)
        link.extract()
    for tag in soup.find_all(style=True):
        tag["style"] = _offline_style(str(tag["style"]), context)
    for tag in soup.find_all("style"):
        tag.string = _offline_style(tag.get_text(), context)
    return Markup(soup.decode())


def _offline_style(css: str, context: Context) -> str:
    def embedded(found: re.Match[str]) -> str:
        if path := _find(found[1], "style", context):
            return f"url({data_uri(_type_of(path), path.read_bytes())})"
        context.name(NO_STYLE)
        return "none"

    css, imports = STYLE_IMPORT.subn("", css)
    if imports:
        context.name(NO_STYLE)
    return STYLE_ADDRESS.sub(embedded, css)


def on_request(html: str, host: str, context: Context) -> Markup:
    """A button in place of what works only online."""
    context.name(
        f"An output needs {host}, so it shows only online, at the press of a button."
    )
    return Markup(
        '<p><button type="button" data-online="{}">Load from {}</button></p>'
    ).format(str(html), host)


def _host_of_scripts(soup: BeautifulSoup) -> str | None:
    for tag in soup.find_all("script"):
        code = tag.get_text()
        found = REMOTE.match(str(tag.get("src", "")))
        if found := found or (
            FETCHED.search(code) if len(code) < LIBRARY_SIZE else None
        ):
            return found[1]
    frames = (str(frame["srcdoc"]) for frame in soup.find_all("iframe", srcdoc=True))
    return next(
        filter(
            None, (_host_of_scripts(BeautifulSoup(f, "html.parser")) for f in frames)
        ),
        None,
    )


def _embed(tag: Tag, context: Context, attachments: dict[str, Any]) -> None:
    source = "data" if tag.name == "object" else "src"
    address = str(tag.get(source, ""))
    if not address or address.startswith(("data:", "about:")):
        return
    name = unquote(address.partition("?")[0])
    if bundle := attachments.get(name.removeprefix("attachment:")):
        mime, content = next(iter(bundle.items()))
        is_text = content.lstrip().startswith("<")
        tag[source] = (
            data_uri(mime, content.encode())
            if is_text
            else f"data:{mime};base64,{content}"
        )
    elif remote := REMOTE.match(address):
        context.name(
            f"A picture or frame lies on {remote[1]}, so the page only links to it."
        )
        _replace(
            tag,
            Markup('<a href="{}">{}</a>').format(address, tag.get("alt") or address),
        )
    elif not (path := _find(name, tag.name, context)):
        context.name(
            f"{public(name)} is not beside the notebook or in the working folder."
        )
        _replace(tag, Markup("[{}]").format(tag.get("alt") or public(name)))
    elif _type_of(path) == "text/html" and tag.name == "iframe":
        del tag[source]
        page = path.read_text("utf-8", errors="replace")
        if host := _host_of_scripts(BeautifulSoup(page, "html.parser")):
            _replace(tag, on_request(page, host, context))
        else:
            tag["srcdoc"] = str(self_contained(page, context))
    else:
        tag[source] = data_uri(_type_of(path), path.read_bytes())


def _replace(tag: Tag, html: str) -> None:
    whole = tag.parent if tag.name == "source" and tag.parent else tag
    if whole.parent:  # an earlier source may have taken its player away
        whole.replace_with(BeautifulSoup(html, "html.parser"))


def _type_of(path: Path) -> str:
    return mimetypes.guess_type(path)[0] or ""


def _find(name: str, element: str, context: Context) -> Path | None:
    """Only media, and only from the project: a cell of data must not pull a file into the page."""
    kinds: tuple[str, ...] = ("image/", "audio/", "video/")
    kinds += (
        ("text/html", "application/pdf")
        if element in ("iframe", "embed", "object")
        else ()
    )
    roots = [folder.resolve() for folder in context.folders]
    for path in ((root / name).resolve() for root in roots):
        if any(map(path.is_relative_to, roots)) and _type_of(path).startswith(kinds):
            context.embedded.add(path)
            if path.is_file():
                return path
    return None
