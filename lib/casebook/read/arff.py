"""Weka's ARFF. SciPy's reader cannot take text, nor name a bad line."""

import re
from collections.abc import Iterable, Iterator

from casebook.errors import InputError
from casebook.read.files import TextRow

QUOTED = r"""'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)\""""
ATTRIBUTE = re.compile(rf"\s*@attribute\s+(?:{QUOTED}|([^\s{{]+))\s*(.*)", re.I)
BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^%])*")


def attributes(lines: Iterable[str]) -> list[tuple[str, str]]:
    """Each column's name and declared type."""
    found = []
    for line in lines:
        if line.strip().lower().startswith("@data"):
            break
        if match := ATTRIBUTE.match(line):
            found.append((match[1] or match[2] or match[3], match[4]))
    return found


def rows(lines: Iterable[str], columns: list[str], name: str) -> Iterator[TextRow]:
    for number, written in enumerate(lines, 1):
        line = next(BEFORE_COMMENT.finditer(written))[0].strip()
        if line.lower().startswith("@data"):
            yield number, columns
        elif line.startswith("{"):
            raise InputError(f"{name}, line {number}: sparse ARFF is not supported.")
        elif line and not line.startswith("@"):
            cells = re.findall(rf"(?:^|,)\s*(?:{QUOTED}|([^,]*))", line)
            yield number, [re.sub(r"\\(.)", r"\1", "".join(cell)) for cell in cells]
