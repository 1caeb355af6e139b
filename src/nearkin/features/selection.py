"""Columns that say which row this is, or nothing at all, and so make no features."""

import re

import numpy as np

from nearkin.features.spread import Spread
from nearkin.table import Reading
from nearkin.table.words import is_gap_among_values

EMPTY = "is empty"
CONSTANT = "never changes"
COUNTER = "counts the rows"
CLOCK = "only tells the order of the rows"
IDENTIFIER = "is an id"
FREE_TEXT = "is free text"
DISTINCT = "differs in nearly every row"

# Fewer rows than this can be distinct, or in order, by chance.
ROWS_TO_COUNT = 8
ROWS_TO_JUDGE = 20
ROWS_TO_SHAPE = 40
WORDS_IN_A_SENTENCE = 4
# The years 2001 to 2096, in seconds and in milliseconds.
UNIX_TIMES = ((1e9, 4e9), (1e12, 4e12))

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^(#|no\.?|nr|idx|index|row|key|serial|unnamed: 0)$)"
    r"|[a-z]I[dD]$"
)
_TIME_NAME = re.compile(r"(?i)^(t|ts|time|timestamp|stamp|clock|elapsed|seconds)($|[\W_])")


def named_as_id(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def reason_to_leave_out(reading: Reading, column: np.ndarray, spread: Spread) -> str | None:
    """Why a column would only mislead the distance, as words that follow its name."""
    if not spread.filled:
        return EMPTY
    if len(spread.values) + np.count_nonzero([spread.gaps, *spread.infinities]) == 1:
        return CONSTANT
    if reading.kind == "yes/no":
        return None
    distinct = len(spread.values)
    varied = 2 * distinct > max(spread.filled, 4) or (
        distinct >= ROWS_TO_JUDGE and spread.counts.max() <= 5
    )
    if named_as_id(reading.name) and varied and spread.whole:
        return IDENTIFIER
    if reading.kind == "category":
        return _text_reason(reading, spread)
    return _number_reason(reading, column, spread)


def _text_reason(reading: Reading, spread: Spread) -> str | None:
    if spread.filled + spread.gaps < ROWS_TO_COUNT:
        return None
    texts = reading.categories[:200]
    sentences = sum(len(text.split()) for text in texts) >= WORDS_IN_A_SENTENCE * len(texts)
    alone = np.count_nonzero(spread.counts == 1) / spread.filled
    if sentences and (alone > 0.3 or _are_remarks(reading, spread)):
        return FREE_TEXT
    # A file of copies repeats its ids too, so values that are all equally rare are ids as well.
    repeated_ids = len(spread.values) >= ROWS_TO_JUDGE and spread.counts.max() <= 3
    if repeated_ids or alone > (0.5 if spread.filled >= ROWS_TO_JUDGE else 0.9):
        return DISTINCT if spread.filled >= ROWS_TO_COUNT else None
    return None


def _are_remarks(reading: Reading, spread: Spread) -> bool:
    """Whether most rows say nothing, and some say what no other does."""
    said = [not is_gap_among_values(reading.categories[int(code)]) for code in spread.values]
    counts = spread.counts[said]
    return bool(20 * (counts == 1).sum() > counts.sum() < (spread.filled + spread.gaps) / 2)


@np.errstate(over="ignore", invalid="ignore")
def _number_reason(reading: Reading, column: np.ndarray, spread: Spread) -> str | None:
    distinct = len(spread.values)
    if distinct < ROWS_TO_COUNT:
        return None
    timed = reading.kind == "date" or bool(_TIME_NAME.search(reading.name))
    timed |= any(low < spread.values[0] and spread.values[-1] < high for low, high in UNIX_TIMES)
    steps = np.diff(column[np.isfinite(column)])
    if not timed and not spread.whole:
        ticks = distinct >= ROWS_TO_JUDGE and np.ptp(steps) < 1e-4 * abs(steps[0])
        return COUNTER if ticks else None
    moves = steps[steps != 0]
    in_order = max(np.mean(moves > 0), np.mean(moves < 0))
    mostly_distinct = distinct >= ROWS_TO_JUDGE and 4 * distinct > spread.filled
    if timed and mostly_distinct and in_order == 1:
        return CLOCK
    if reading.kind == "date" or not spread.whole:
        return None
    # A counter may start again with each batch, or skip the rows that were deleted.
    if max(np.mean(steps == 1), np.mean(steps == -1)) >= 0.8 and 12 * distinct > spread.filled:
        return COUNTER
    even = spread.counts.max() == spread.counts.min()
    if mostly_distinct and even and in_order == 1:
        return None if _thins_out(spread.values) else COUNTER
    dense = spread.values[-1] - spread.values[0] < 1.5 * distinct
    return IDENTIFIER if mostly_distinct and even and dense else None


def _thins_out(values: np.ndarray) -> bool:
    """Whether values grow scarce towards both ends, as measurements do and serial numbers don't.

    A table may be sorted by either.
    """
    if len(values) < ROWS_TO_SHAPE:
        return False
    shares = np.array([0, 0.1, 0.3, 0.7, 0.9, 1])
    low, _, middle, _, high = np.diff(np.quantile(values, shares)) / np.diff(shares)
    sparse = middle > 3 * len(values)
    return bool(sparse and min(low, high) > 1.5 * middle and max(low, high) > 4 * middle)
