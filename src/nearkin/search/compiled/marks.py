"""Putting row numbers in order without a sort: each sets a bit, and the bits are read in turn."""

from typing import NamedTuple

import numpy as np

from nearkin.search.compiled.jit import inlined, unsigned
from nearkin.search.compiled.scalars import lowest_bit


class Marks(NamedTuple):
    """A bit for each row. A bit of each level above says that a word below has any set."""

    rows: np.ndarray
    words: np.ndarray
    pages: np.ndarray


def empty_marks(count: int) -> Marks:
    return Marks(*(np.zeros((count >> shift) + 1, np.int64) for shift in (6, 12, 18)))


@inlined
def mark(marks: Marks, row: int) -> None:
    word = row >> 6
    marks.rows[unsigned(word)] |= 1 << (row & 63)
    marks.words[unsigned(word >> 6)] |= 1 << (word & 63)
    marks.pages[unsigned(word >> 12)] |= 1 << (word >> 6 & 63)


@inlined
def take_marked(marks: Marks, rows: np.ndarray, at: int) -> int:
    """Write the marked rows from unsigned `at` on, and clear their marks; return where they end."""
    for top in range(len(marks.pages)):
        pages, marks.pages[top] = marks.pages[top], 0
        while pages:
            page = top << 6 | lowest_bit(pages)
            pages &= pages - 1
            words, marks.words[unsigned(page)] = marks.words[unsigned(page)], 0
            while words:
                word = page << 6 | lowest_bit(words)
                words &= words - 1
                bits, marks.rows[unsigned(word)] = marks.rows[unsigned(word)], 0
                while bits:
                    rows[at] = word << 6 | lowest_bit(bits)
                    bits &= bits - 1
                    at += unsigned(1)
    return at
