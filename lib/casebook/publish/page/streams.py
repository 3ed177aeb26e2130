"""What a cell printed, as a terminal would have left it."""

import os
import re

from markupsafe import Markup
from nbconvert.filters import strip_ansi

from casebook.publish.page.parts import Context

_PLACE = r"^\S.*?:\d+: "
# Python follows a warning's text with the line that raised it, indented by two.
WARNING = re.compile(
    rf"(?m){_PLACE}(\w*Warning: (?:.*\n)+?)(?:  \S.*\n|(?={_PLACE})|\Z)"
)
HOME = re.compile(r"(?:/home/|/Users/|[A-Z]:\\Users\\)[^/\\\s]+|/root\b")
PACKAGES = re.compile(r"""(?<![^\s"'])[^\s"']*[/\\]site-packages[/\\]""")
LINES_SHOWN_OPEN = 6


def settled(text: str) -> str:
    """Without colours, and with only the last of the lines that overwrote each other."""
    lines = strip_ansi(text).replace("\b", "").split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def printed(text: str) -> Markup:
    text = settled(text)
    return (
        Markup('<pre class="text">{}</pre>').format(text) if text.strip() else Markup()
    )


def messages(stderr: str, context: Context) -> Markup:
    """Standard error, without the machine's folders. Warnings are named; a long rest is folded."""
    text = settled(stderr).rstrip() + "\n"
    if len(here := os.getcwd()) > 3:  # not a drive's root
        text = text.replace(here + os.sep, "")
    text = HOME.sub("~", PACKAGES.sub("", text))
    for warning in WARNING.findall(text):
        context.name(" ".join(warning.split()))
    rest = WARNING.sub("", text).strip()
    if rest.count("\n") < LINES_SHOWN_OPEN:
        return printed(rest)
    return Markup("<details><summary>Messages</summary>{}</details>").format(
        printed(rest)
    )
