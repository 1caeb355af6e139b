"""A column's distinct cells, so that each is interpreted once however often it occurs."""

from collections.abc import Callable
from functools import lru_cache
from typing import NoReturn

import numpy as np

from nearkin.errors import InputError
from nearkin.table.column import Column
from nearkin.table.numbers import parse_number
from nearkin.table.table import Table
from nearkin.table.words import is_gap_among_values, key, quoted

_FEW_WORDS = 10
_PIN_GAP = "Correct it or, if it stands for a gap, say so with --missing (missing= in Python)."


class CellError(InputError):
    """One cell cannot be read as its column's kind."""


class Cells:
    """`texts` are the distinct cells, `codes` each row's among them, and `counts` their uses."""

    def __init__(self, column: Column, table: Table, gaps: tuple[str, ...] = ()) -> None:
        self.column, self.table = column, table
        self.gap_keys = gaps_of((*gaps, *table.hints.missing))[0]
        self.texts, self.codes, self.counts = column.distinct()

    def is_gap(self, text: str, usual: Callable[[str], bool] = is_gap_among_values) -> bool:
        return usual(text) or (bool(self.gap_keys) and key(text) in self.gap_keys)

    def named_gaps(self) -> np.ndarray:
        """Which of `texts` were named as gaps."""
        if not self.gap_keys:
            return np.zeros(len(self.texts), bool)
        return np.array([key(text) in self.gap_keys for text in self.texts], bool)

    def plain_numbers(self, learnt_mark: str | None = None) -> tuple[np.ndarray, list[str]] | None:
        """The values, and the words that are no gaps, unless some cell needs interpreting."""
        joined = "".join(self.texts)
        comma = (self.table.hints.decimal or self.table.decimal or learnt_mark) == ","
        if "_" in joined or (comma and "." in joined):
            return None
        values, words = [], []
        for text in self.texts:
            try:
                values.append(float(text))
            except ValueError:
                values.append(np.nan)
                if not self.is_gap(text):
                    words.append(text)
                    if len(words) > _FEW_WORDS or any(map(str.isdigit, text)):
                        return None
        return np.array(values, np.float64), words

    def refuse(self, text: str, fault: str, remedy: str = _PIN_GAP) -> NoReturn:
        position = int(np.argmax(self.codes == self.texts.index(text)))
        place = self.table.place(position, self.column.name)
        raise CellError(f"{place}: {quoted(text.strip())} {fault} {remedy}")


@lru_cache(maxsize=256)
def gaps_of(texts: tuple[str, ...]) -> tuple[frozenset[str], tuple[float, ...]]:
    """The keys of texts that stand for a gap, and the values of those that are plain numbers."""
    numbers = [parse_number(text) for text in texts]
    values = tuple(number.value(".") for number in numbers if number and not number.unit)
    return frozenset(map(key, texts)), values
