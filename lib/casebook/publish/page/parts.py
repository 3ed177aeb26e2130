"""What a page is made of, and what its parts share while it is being made."""

import base64
import mimetypes
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markupsafe import Markup

ELEMENT_BEFORE = "document.currentScript.previousElementSibling"  # where a script draws


def data_uri(mime: str, content: bytes) -> str:
    return f"data:{mime};base64,{base64.b64encode(content).decode()}"


@dataclass(frozen=True)
class Picture:
    mime: str
    content: bytes
    alt: str
    caption: str
    width: int | None = None
    fills_column: bool = False
    is_drawing = True

    @property
    def file_name(self) -> str:
        return f"picture{mimetypes.guess_extension(self.mime) or ''}"

    @property
    def uri(self) -> str:
        return data_uri(self.mime, self.content)


class Drawing(Markup):
    """HTML that stands where a picture would."""

    is_drawing = True


Part = Markup | Picture


@dataclass
class Context:
    folders: Sequence[Path] = ()  # where a picture's file may lie
    widgets: dict[str, Any] = field(default_factory=dict)
    section: str = "Start"
    notices: list[tuple[str, str]] = field(default_factory=list)
    embedded: set[Path] = field(default_factory=set)
    libraries: dict[str, Markup] = field(default_factory=dict)  # scripts, included once

    def name(self, problem: str) -> None:
        """Have the page and the terminal tell of a warning, or of what cannot be shown."""
        if (self.section, problem) not in self.notices:
            self.notices.append((self.section, problem))


def script(code: str) -> Markup:
    """JavaScript in which no string can end the element."""
    safe = re.sub(r"(?i)<(?=/script|!--)", r"\\x3C", code)
    return Markup(f"<script>{safe}</script>")


def scrolling(html: str) -> Markup:
    """However wide it is, the page keeps its width."""
    return Markup(f'<div class="scroll as-given" tabindex="0">{html}</div>')
