"""Whether two spellings are one name. They are only where they cannot differ in meaning."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable

import pandas as pd

SHORTEST_WORD = 3  # characters
# Spaces and hyphens that only divide words. A hyphen before a digit may be a minus.
_DIVIDER = re.compile(r"(?<=\w)[ -]+(?=[^\W\d])|(?<=[^\W\d]) (?=\d)")


def key(text: str) -> str:
    """Text without regard to case or spacing. The Turkish İ and ı both count as i."""
    lower = unicodedata.normalize("NFKD", text).casefold()
    lower = lower.replace("ı", "i").replace("\u0307", "").replace("_", " ")
    return " ".join(lower.split())


def folded(text: str) -> str:
    """Equal for `No Drivers`, `no-drivers` and `nodrivers`."""
    return _DIVIDER.sub("", key(text))


def name_key(text: str) -> str:
    """Like `folded`. But in a code of one or two characters, the case may be all that differs."""
    return text if len(text) < SHORTEST_WORD else folded(text)


def usual_spellings(counts: pd.Series) -> dict[str, str]:
    """For each text that `counts` counts, the commonest way to spell the same name."""
    commonest_first = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    alike = defaultdict(list)
    for text, _ in commonest_first:
        alike[folded(text)].append(text)
    # In a short code the case may matter. It does not if several names each have one usual
    # spelling and some rarer ones, as Y and N do beside a few y and n.
    slips = sum(
        len(texts) > 1 and counts[texts[0]] > counts[texts[1:]].sum()
        for texts in alike.values()
    )

    usual: dict[str, str] = {}
    for name, texts in alike.items():
        is_word = max(map(len, texts)) >= SHORTEST_WORD or (
            name == "no" and "yes" in alike
        )
        are_one = (is_word or slips > 1) and not _case_has_meaning(texts)
        usual |= {text: texts[0] if are_one else text for text in texts}
    return usual


def _case_has_meaning(texts: list[str]) -> bool:
    """True for the genotypes `AaBb` and `aaBB`, which no habit of typing would explain."""
    deliberate = {
        re.sub(r"[ _-]", "", text)
        for text in texts
        if text not in (text.lower(), text.upper(), text.title(), text.capitalize())
    }
    return len(deliberate) > 1


def match_known(
    texts: Iterable[str], known: Iterable[str], same: Callable[[str], str] = name_key
) -> dict[str, str]:
    """For each text, the known name that it spells. It stays as it is unless one alone fits."""
    candidates = defaultdict(set)
    for name in known:
        candidates[same(name)].add(name)

    matched = {}
    for text in texts:
        fitting = candidates[same(text)]
        matched[text] = min(fitting) if len(fitting) == 1 else text
    return matched
