"""Computed prose. A template is ours and may use `**bold**` and backticks; values stay text."""

import math
import re
from collections.abc import Iterable
from datetime import date
from typing import Any

from IPython.display import display
from markupsafe import EscapeFormatter, Markup, escape

from casebook.provenance import MARK

NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or JupyterLab typesets "$5 to $6"
_is_simulated = False


def mark_simulated(is_simulated: bool) -> None:
    """From here on, have every figure and table say that its data is simulated.

    The page says so too, in the bar that is always in view.
    """
    global _is_simulated
    _is_simulated = is_simulated
    if is_simulated:
        publish(Markup(), simulated=True)


def labelled(title: str) -> str:
    if not _is_simulated:
        return title
    return f"{title} Simulated data." if title.endswith(".") else f"{title} (simulated)"


def number(value: Any, style: str) -> str:
    """Like `format`, but a share is never rounded to 0% or 100%, and NaN is a dash."""
    if isinstance(value, float) and math.isnan(value):
        return "–"
    text = format(value, style)
    if re.fullmatch(r"\.\d%", style) and 0 < value < 1:
        step = 10.0 ** -(int(style[1]) + 2)
        if text == format(0, style):
            return f"under {step:{style}}"
        if text == format(1, style):
            return f"over {1 - step:{style}}"
    return text


class _Formatter(EscapeFormatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec:
            value, format_spec = number(value, format_spec), ""
        return super().format_field(value, format_spec)


def phrase(template: str, /, **values: Any) -> Markup:
    """Fill a template, for use as a value in another."""
    html = re.sub(r"\*\*(.+?)\*\*", r"<strong>\1</strong>", str(escape(template)))
    html = re.sub(r"`(.+?)`", r"<code>\1</code>", html)
    return Markup(_Formatter(escape).vformat(html, (), values))


def join(
    items: Iterable[object], last: str = "and", between: str = ", ", most: int = 8
) -> Markup:
    """`a, b and c`. Past `most` items, the rest are counted."""
    texts = [escape(item) for item in items] or [escape("none")]
    if len(texts) > most + 1:
        texts[most:] = [escape(f"{len(texts) - most:,} more")]
    *others, final = texts
    if not others:
        return final
    return Markup("{} {} {}").format(escape(between).join(others), last, final)


def shortened(label: object, most: int = 22) -> str:
    """A label that leaves room for the plot."""
    text = re.sub(r"[\x00-\x1f]", " ", str(label))
    return text if len(text) <= most else f"{text[: most - 1]}…"


def plural(noun: str) -> str:
    stem = re.sub(r"(?<=[^aeiou])y$", "ie", noun)
    return stem + ("es" if noun.endswith(("s", "ch", "sh", "x")) else "s")


def count(amount: float, noun: str) -> str:
    """`1 day`, `1,200 days`."""
    return f"{amount:,.0f} {noun if round(amount) == 1 else plural(noun)}"


def days(first: date, last: date | None = None) -> str:
    """`3–9 December 2017`, or as much more as the two dates need."""
    last = last or first
    end = f"{last.day} {last:%B %Y}"
    if first == last:
        return end
    if first.year != last.year:
        return f"{first.day} {first:%B %Y} to {end}"
    if first.month != last.month:
        return f"{first.day} {first:%B} to {end}"
    return f"{first.day}–{end}"


def publish(html: Markup, text: str | None = None, **marks: Any) -> None:
    bundle = {"text/html": str(html), "text/plain": text or html.striptags()}
    display(bundle, raw=True, metadata={MARK: marks})


def _paragraph(style: str, text: Markup, **marks: Any) -> None:
    publish(Markup('<p class="{} {}">{}</p>').format(style, NO_MATHS, text), **marks)


def say(template: str, /, **values: Any) -> None:
    """A paragraph: `say("It scored {score:.0%}.", score=score)`."""
    _paragraph("said", phrase(template, **values))


def finding(template: str, /, lead: bool = False, **values: Any) -> None:
    """A paragraph for the first screen. Use it in the cell tagged `findings`."""
    _paragraph("finding lead" if lead else "finding", phrase(template, **values))


def banner(template: str, /, **values: Any) -> None:
    """A warning that no reader may miss."""
    _paragraph("banner", phrase(template, **values))


def commentary_banner() -> None:
    """For a lesson that is run on the user's own data."""
    banner(
        "**The commentary describes the lesson's bundled data.** "
        "The figures and the printed results are from yours."
    )


def note(template: str, /, **values: Any) -> None:
    """Small print."""
    _paragraph("note", phrase(template, **values))


def sentences(texts: Iterable[str]) -> Markup:
    return Markup(" ").join(texts)


def bullets(texts: Iterable[str]) -> None:
    items = Markup().join(Markup("<li>{}</li>").format(text) for text in texts)
    publish(Markup('<ul class="finding {}">{}</ul>').format(NO_MATHS, items))


def notes(heading: str, texts: Iterable[str]) -> None:
    """Small print under a heading, if there is any."""
    if text := sentences(texts):
        note("**{heading}** {text}", heading=heading, text=text)


def skip(template: str, /, **values: Any) -> None:
    """Say why a section does not apply. The report leaves out the rest of that section."""
    _paragraph("note", phrase(template, **values), skip=True)


def omit(template: str, /, **values: Any) -> None:
    """Like `skip`, but the report leaves out the whole section, with its heading."""
    _paragraph("note", phrase(template, **values), omit=True)
