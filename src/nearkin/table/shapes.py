"""Many numbers at once: $1,234.50 and $9,870.25 have one shape, so only one need be parsed."""

import re
from collections.abc import Sequence

import numpy as np

from nearkin.table.column import Column

# A float holds 15 digits exactly, so dividing them by a power of ten rounds just as parsing does.
# Text with more, or with an exponent or unusual digits, is a shape of its own.
_SIGNS = r"[ -/:-~€£¥₹°µ−\xa0\u202f]*"
_REGULAR = re.compile(rf"{_SIGNS}(?:1[.,' \xa0\u202f]?){{1,15}}{_SIGNS}")
_ONES = bytes.maketrans(b"023456789", b"1" * 9)
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789\n"))


class Shapes:
    """`samples` has the first text of each shape, and `codes` each text's place in it."""

    def __init__(self, texts: Sequence[str]) -> None:
        lines = "\n".join(texts)
        if lines.count("\n") >= len(texts):
            lines = "\n".join(text.replace("\n", "\0") for text in texts)
        data = lines.encode(errors="replace")
        digits = (b"\n" + data.translate(None, _NOT_DIGITS)).replace(b"\n", b" 0")
        self._digits = np.fromstring(digits, sep=" ")[: len(texts)]
        ones = Column.of_texts("", data.translate(_ONES).decode().split("\n")[: len(texts)])
        shapes = ones.texts or ()
        regular = np.array([bool(_REGULAR.fullmatch(shape)) for shape in shapes], bool)
        # Only a number with no leading zero can have its thousands marked: 0,125 is an eighth.
        places = np.array([shape.count("1") for shape in shapes]).clip(max=16)
        leading_zero = self._digits < (10.0 ** (places - 1))[ones.cells]
        alone = ~regular[ones.cells] | (self._digits == 0)
        kinds = np.where(alone, -1 - np.arange(len(texts)), 2 * ones.cells + leading_zero)
        _, firsts, codes = np.unique(kinds, return_index=True, return_inverse=True)
        order = firsts.argsort()
        self._firsts, self.codes = firsts[order], order.argsort()[codes]
        self.samples = [texts[first] for first in self._firsts.tolist()]

    def values(self, sampled: np.ndarray, percent: np.ndarray) -> np.ndarray:
        """Each text's value, from each sample's and whether that is a percentage."""
        values = sampled[self.codes]
        others = np.flatnonzero(self._firsts[self.codes] != np.arange(len(values)))
        codes, hundred = self.codes[others], np.where(percent, 100.0, 1.0)
        with np.errstate(all="ignore"):  # a sample with no others may be 0 or infinite
            steps = np.rint(np.log10(self._digits[self._firsts] / abs(sampled) / hundred))
            powers = np.rint(np.sign(sampled) * 10**steps)
        values[others] = self._digits[others] / powers[codes] / hundred[codes]
        return values
