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

MEDIA = ["img", "audio", "video", "source", "iframe", "embed"]
MAY_FETCH = re.compile(rf"(?i)<(?:{'|'.join(MEDIA)}|script|link)\b|url\(|@import")
REMOTE = re.compile(r"(?i)(?:https?:)?//([^/?#]+)")
# In a script: a library, a content delivery network, or a map's tiles.
FETCHED = re.compile(
    r"""["'`](?:https?:)?//(?=[^"'`\s]*(?:\.m?js\b|\.css\b|cdn|unpkg|esm\.|\{[zZ]\}))([\w.{}-]+)"""
)
STYLE_FROM_AFAR = re.compile(
    r"""@import[^;<]*//[^;<]*;?|url\(\s*["']?(?:https?:)?//[^)]*\)"""
)
LIBRARY_SIZE = (
    200_000  # a script this long is a library, which names addresses that it never uses
)


def self_contained(
    html: str, context: Context, attachments: dict[str, Any] | None = None
) -> Markup:
    if not MAY_FETCH.search(html):
        return Markup(html)
    soup = BeautifulSoup(html, "html.parser")
    if host := _host_of_scripts(soup):
        return on_request(html, host, context)
    for tag in soup.find_all(MEDIA, src=re.compile("^(?!data:|about:|$)")):
        _embed(tag, context, attachments or {})
    links = [link.extract() for link in soup.find_all("link", href=REMOTE)]
    html, styles = STYLE_FROM_AFAR.subn("", str(soup))
    if links or styles:
        context.name("A style sheet, font or background from the network was left out.")
    return Markup(html)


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
    address = str(tag["src"])
    name = unquote(address)
    if bundle := attachments.get(name.removeprefix("attachment:")):
        mime, content = next(iter(bundle.items()))
        is_text = content.lstrip().startswith("<")
        tag["src"] = (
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
    elif _type_of(path) == "text/html":
        del tag["src"]
        page = path.read_text("utf-8", errors="replace")
        if host := _host_of_scripts(BeautifulSoup(page, "html.parser")):
            _replace(tag, on_request(page, host, context))
        else:
            tag["srcdoc"] = str(self_contained(page, context))
    else:
        tag["src"] = data_uri(_type_of(path), path.read_bytes())


def _replace(tag: Tag, html: str) -> None:
    whole = tag.parent if tag.name == "source" and tag.parent else tag
    if whole.parent:  # an earlier source may have taken its player away
        whole.replace_with(BeautifulSoup(html, "html.parser"))


def _type_of(path: Path) -> str:
    return mimetypes.guess_type(path)[0] or ""


def _find(name: str, element: str, context: Context) -> Path | None:
    """Only media, and only from the project: a cell of data must not pull a file into the page."""
    kinds: tuple[str, ...] = ("image/", "audio/", "video/")
    kinds += ("text/html", "application/pdf") if element in ("iframe", "embed") else ()
    roots = [folder.resolve() for folder in context.folders]
    for path in ((root / name).resolve() for root in roots):
        if any(map(path.is_relative_to, roots)) and _type_of(path).startswith(kinds):
            context.embedded.add(path)
            if path.is_file():
                return path
    return None
