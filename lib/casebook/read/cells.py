"""What a cell's text means: whether it is empty, and whether two spellings are one name."""

import re
import unicodedata

import pandas as pd

# What programs write for "no value". `Nan` is a province, so the case counts.
BLANKS = frozenset({"", "?", "nan", "NaN", "NULL", "null", r"\N", "#N/A", "<NA>"})
# Among words these may be a level or a place. Among numbers and times they are gaps.
NOT_AVAILABLE = frozenset({"na", "n/a"})
GAPS = NOT_AVAILABLE | {"none", "nat", "-", "--", "."} | set(map(str.lower, BLANKS))


def is_gap(text: str) -> bool:
    """Whether a cell in a column of numbers or times is empty."""
    return text.lower() in GAPS


def key(text: str) -> str:
    """Text without regard to case or spacing. The Turkish İ and ı both count as i."""
    folded = unicodedata.normalize("NFKD", text).casefold()
    folded = folded.replace("ı", "i").replace("\u0307", "").replace("_", " ")
    return " ".join(folded.split())


def name_key(text: str) -> str:
    """Equal for `No Drivers`, `no-drivers` and `nodrivers`.

    In a code of one or two characters, the case may be all that differs.
    """
    if len(text) < 3:
        return text
    return re.sub(r"(?<=[^\W\d])[ -]+(?=\w)|(?<=\d)[ -]+(?=[^\W\d])", "", key(text))


def usual_spellings(counts: pd.Series) -> dict[str, str]:
    """For each text that `counts` counts, the commonest way to spell the same name."""
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    usual: dict[str, str] = {}
    return {text: usual.setdefault(name_key(text), text) for text, _ in ranked}


def undefuse(text: str) -> str:
    """Take off the apostrophe that guards a formula in a CSV that we wrote."""
    return text[1:] if re.match(r"'[=+@-]", text) else text
