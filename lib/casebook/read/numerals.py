"""The ways in which one cell can write a number."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

PERCENT = "%"
CURRENCIES = "$€£₺¥₹"
# Roughly a number, a date or a time, in any usual spelling: what a heading is not.
FIGURE = re.compile(
    r"[-+−(]?[$€£]?\s?[.,]?\d[\d\s.,:'’/+-]*([eE][-+]?\d+)?\s?[%$€£)]?"
    r"|.*\d.*\d:\d\d.{0,25}|\d?\d:\d\d\s?[AaPp][Mm]"
)
# Any decimal but one with three places, whose point may mark thousands.
_PLAIN = re.compile(r"-?[0-9]+\.([0-9]{1,2}|[0-9]{4,})")
_CURRENCY = re.compile(rf"\s*([{CURRENCIES}])\s*")
_THOUSANDS_SPACE = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_PARTS = re.compile(
    r"(?P<bound>[<>≤≥]=?)?\s*(?P<digits>[-+]?[\d.,]+(?:[eE][-+]?\d+)?)"
    r"\s*(?P<unit>%|(?:[^\W\d]|°)[\w°/^.]{0,11})?"
)
_CLOCK = re.compile(
    r"(?i)(?P<hours>\d{1,3}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?"
    r"\s?(?P<half>[ap]m)?"
)
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, grouping in (".,", ",.")
}


class Numeral(NamedTuple):
    """A number as it stands in a cell of text."""

    digits: str
    marks: str  # the decimal marks with which it can be read: 1,234 has both
    unit: str = ""  # a currency sign, a per cent sign, or a word such as mg
    is_bound: bool = False  # such as <0.1

    @property
    def is_whole(self) -> bool:
        return self.digits.lstrip("+-").isdecimal()

    def value(self, mark: str, percent: float = 0.01) -> float:
        """`mark` is the decimal mark, for digits that can be read with either."""
        mark = self.marks if len(self.marks) == 1 else mark
        thousands = "." if mark == "," else ","
        plain = self.digits.replace(thousands, "").replace(",", ".")
        if self.unit == PERCENT:  # in decimals, so that 12.3% is exactly 0.123
            return float(Decimal(plain) * Decimal(str(percent)))
        return float(plain)


def numeral_in(text: str) -> Numeral | None:
    """None where the text is not a number."""
    if _PLAIN.fullmatch(text):  # by far the commonest, so it comes first
        return Numeral(text, ".")
    text = unicodedata.normalize("NFKC", text)  # such as the wide digits of Japanese
    if ":" in text:
        return _hours_in(text)
    currency = "".join(_CURRENCY.findall(text))
    bare = _THOUSANDS_SPACE.sub("", _CURRENCY.sub("", text)).replace("−", "-")
    if bare.startswith("(") and bare.endswith(")"):  # an accountant's minus
        bare = f"-{bare[1:-1]}"
    elif re.fullmatch(r"\d*[.,][\d.,]+-", bare):  # 0.5- is -0.5, but 3- may be a grade
        bare = f"-{bare[:-1]}"
    if not (parts := _PARTS.fullmatch(bare)):
        return None
    digits = parts["digits"]
    marks = "".join(mark for mark in ".," if _SPELLINGS[mark].fullmatch(digits))
    unit = currency + (parts["unit"] or "").lower()
    return Numeral(digits, marks, unit, bool(parts["bound"])) if marks else None


def _hours_in(text: str) -> Numeral | None:
    """A time of day or a duration, such as 9:30, in hours."""
    if not (clock := _CLOCK.fullmatch(text)):
        return None
    hours = int(clock["hours"])
    if clock["half"]:
        hours = hours % 12 + (12 if clock["half"].lower() == "pm" else 0)
    seconds = float(clock["seconds"] or 0)
    # Beside 1:02:03, the time 59:30 may be minutes, so the two forms are different units.
    if seconds > 0:
        unit = "h:mm:ss"
    elif clock["seconds"]:
        unit = ""  # a workbook writes 9:30 as 09:30:00, so this fits either form
    else:
        unit = "h:mm"
    total = 3600 * hours + 60 * int(clock["minutes"]) + seconds
    return Numeral(f"{total / 3600:.8f}", ".", unit)
