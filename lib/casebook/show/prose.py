"""Computed prose. A template is ours and may use `**bold**` and backticks; its values stay text."""

import re
from collections.abc import Iterable
from typing import Any

from IPython.display import display
from markupsafe import Markup, escape

from casebook.provenance import MARK

NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or JupyterLab typesets "$5 to $6"


def phrase(template: str, /, **values: Any) -> Markup:
    """Fill a template, for use as a value in another."""
    html = str(escape(template))
    html = re.sub(
        r"`(.+?)`",
        r"<code>\1</code>",
        re.sub(r"\*\*(.+?)\*\*", r"<strong>\1</strong>", html),
    )
    return Markup(html).format(**values)


def join(items: Iterable[object], last: str = "and", between: str = ", ") -> Markup:
    """`a, b and c`."""
    *others, final = [escape(item) for item in items] or [escape("none")]
    return (
        Markup("{} {} {}").format(escape(between).join(others), last, final)
        if others
        else final
    )


def count(number: int, noun: str) -> str:
    """`1 day`, `1,200 days`."""
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + (
        "es" if noun.endswith(("s", "ch")) else "s"
    )
    return f"{number:,} {noun if number == 1 else plural}"


def publish(html: Markup, **marks: Any) -> None:
    bundle = {"text/html": str(html), "text/plain": html.striptags()}
    display(bundle, raw=True, metadata={MARK: marks} if marks else {})


def _paragraph(style: str, text: Markup, **marks: Any) -> None:
    publish(Markup('<p class="{} {}">{}</p>').format(style, NO_MATHS, text), **marks)


def say(template: str, /, **values: Any) -> None:
    """A paragraph: `say("It scored {score:.0%}.", score=score)`."""
    _paragraph("said", phrase(template, **values))


def finding(template: str, /, lead: bool = False, **values: Any) -> None:
    """A paragraph for the first screen. Use it in the cell tagged `findings`."""
    _paragraph("finding lead" if lead else "finding", phrase(template, **values))


def banner(template: str, /, **values: Any) -> None:
    _paragraph("banner", phrase(template, **values))


def note(template: str, /, **values: Any) -> None:
    _paragraph("note", phrase(template, **values))


def skip(template: str, /, **values: Any) -> None:
    """Say why a section does not apply. The report leaves out the rest of that section."""
    _paragraph("note", phrase(template, **values), skip=True)
