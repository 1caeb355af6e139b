"""Numbers as people write them: 1.5, 1,5, 1 234,5, (12), $3, 45% and 12 cm."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

from nearkin.table.words import tidy

EXACT_WHOLES = 2**53  # a float holds every whole number below this

_CURRENCY = r"(?:[$€£¥₹₩₽]|(?:US|R|A|C)\$|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|Rs\.?|kr\.?)"
_PARTS = re.compile(
    rf"([-+]?) ?({_CURRENCY}?) ?([-+]?)([.,]?\d(?:[\d.,' ]*[\d.])?)(e[-+]?\d+)?(-?)"
    rf" ?(%|{_CURRENCY}|°?[^\W\d_]{{1,5}}(?:/[^\W\d_]{{1,3}})?|°)?",
    re.IGNORECASE,
)
_WITH_POINT = re.compile(
    r"\d*\.?\d*|[1-9]\d{0,2}(?:(?:[,' ]\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d*)?",
)
_WITH_COMMA = re.compile(r"\d*,?\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+(?:,\d+)?")
_LOOKS_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_PLAIN = re.compile(r"-?[0-9]+(\.(?:[0-9]{1,2}|[0-9]{4,}))?")
_BOUND = re.compile(r"\s*(?:[<>]=?|[≤≥~≈])")
_SIGNS = str.maketrans("−–’", "--'")
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_LONGEST = 400  # characters; a float written out in full is shorter


class Number(NamedTuple):
    """A cell's value under each decimal mark, or None where that mark cannot read it."""

    with_point: float | None
    with_comma: float | None
    unit: str

    @property
    def mark(self) -> str | None:
        """The decimal mark that this cell proves, if any."""
        return "." if self.with_comma is None else "," if self.with_point is None else None

    @property
    def ambiguous(self) -> bool:
        return self.mark is None and self.with_point != self.with_comma

    def value(self, mark: str | None) -> float:
        value = self.with_comma if (self.mark or mark) == "," else self.with_point
        assert value is not None
        return value


def parse_number(text: str) -> Number | None:
    """The number in a cell, or None if it holds none."""
    if len(text) > _LONGEST:
        return None
    if plain := _PLAIN.fullmatch(text):
        return Number(float(text), None if plain[1] else float(text), "")
    text = tidy(text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_SIGNS))
    if text.lower().lstrip("+-") in ("inf", "infinity", "∞"):
        value = float("-inf" if text[0] == "-" else "inf")
        return Number(value, value, "")
    bracketed = text[:1] == "(" and text[-1:] == ")"
    parts = _PARTS.fullmatch(text[1:-1] if bracketed else text)
    if not parts:
        return None
    sign, currency, late_sign, digits, exponent, final_sign, unit = parts.groups("")
    sign = "-" if bracketed or "-" in sign + late_sign + final_sign else ""

    def value_of(form: re.Pattern[str], mark: str) -> float | None:
        if not form.fullmatch(digits):
            return None
        bare = digits.translate(_TO_PLAIN[mark])
        return float(sign + bare + exponent) / (100 if unit == "%" else 1)

    point, comma = value_of(_WITH_POINT, "."), value_of(_WITH_COMMA, ",")
    if point is None and comma is None:
        return None
    if point is not None and point != comma and (exponent or currency in ("$", "£")):
        comma = None
    return Number(point, comma, (currency + unit).lower())


def parse_bound(text: str) -> Number | None:
    """The number in a reading such as <0.5 or >90, which lay beyond an instrument's range."""
    sign = _BOUND.match(text)
    return parse_number(text[sign.end() :]) if sign else None


def proven_mark(numbers: Iterable[Number | None]) -> str | None:
    """The decimal mark that some of these cells prove and none contradicts."""
    marks = {number.mark for number in numbers if number} - {None}
    return marks.pop() if len(marks) == 1 else None


def points_mark_thousands(cells: Sequence[str]) -> bool:
    """Whether a column like 855, 1.220, 929, 876 makes sense only with 1.220 as 1220."""

    def sizes(texts: Iterable[str]) -> set[float]:
        return {abs(number.value(",")) for number in map(parse_number, texts) if number}

    pointed = [cell for cell in cells if "." in cell]
    if not pointed or not all(map(_LOOKS_GROUPED.fullmatch, map(_digits, pointed))):
        return False
    # One or two whole numbers may stand for no reading, as 999 does.
    wholes, thousands = sizes(cell for cell in cells if "." not in cell), sizes(pointed)
    if len(wholes) < 3 or not thousands or max(wholes) >= 1000:
        return False
    return median(thousands) < 10 * median(wholes)


def _digits(cell: str) -> str:
    parts = _PARTS.fullmatch(cell.strip())
    return parts[4] if parts else ""


def show_number(value: float) -> str:
    """The shortest text for a number; a gap is empty."""
    return "" if value != value else str(value).removesuffix(".0")


def unmistakable(number: str) -> str:
    """A true number's text, spelt so that among decimal commas its point is still a point."""
    return number + "0" if _LOOKS_GROUPED.fullmatch(number) else number
