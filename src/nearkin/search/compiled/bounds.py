"""The proven bounds that tie a score to a true length.

Write x and q for an example and a query in the code's units, and a for the length between their
codes. A code is the row clipped to a box and then rounded. Clipping never lengthens a difference,
so by the triangle inequality

    ‖x − q‖ ≥ a − rounding(x) − rounding(q)    and    ‖x − q‖ ≤ a + error(x) + error(q),

where `error` includes what clipping took. The first bound holds for every row, outliers too. The
second is used only for *trusted* rows, whose error is small. The k-th best score among trusted rows
so gives a ceiling on the k-th length, and that ceiling gives the gate.
"""

import math
from typing import NamedTuple

from nearkin.search.compiled.jit import inlined
from nearkin.search.compiled.scalars import bits_float, float_bits
from nearkin.search.compiled.terms import EXPONENT_RANGE

OPEN = 2**31 - 1
SHUT = -(2**31)
FLOAT_ROUNDING = 2.0**-24


class Gauge(NamedTuple):
    """How scores relate to lengths, for one coding."""

    p: float  # the norm that scores measure
    whole: bool  # integer codes
    scale: float  # code units in one unit of the data
    slack: float  # scoring changes a length by less than this factor
    saturation: float  # a float score may understate any length from here on


class Margin(NamedTuple):
    """One query's part of the bounds, in code units."""

    below: float  # its rounding, and the most of any row
    above: float  # its error, and the most of any trusted row
    square: float  # for products: a squared length is 2 × score + square, or 1 more


def float_slack(width: int) -> float:
    """The factor by which a float32 sum of `width` terms can change a length."""
    return 1 + 1e-6 + (width + 8) * FLOAT_ROUNDING * 2


def underflow(width: int, p: float) -> float:
    """The length that a float32 score can lose, or gain, in terms too small for it."""
    return (width * 2.0 ** (EXPONENT_RANGE[0] + 1)) ** (1 / p if p < math.inf else 1)


@inlined
def ceiling(gauge: Gauge, margin: Margin, score: int) -> float:
    """The most that a trusted row with this score can be from the query, in code units."""
    if score == OPEN:
        return math.inf
    if gauge.whole:
        length = math.sqrt(2.0 * score + margin.square + 1) if gauge.p == 2 else float(score)
    else:
        length = bits_float(score)
        if gauge.p == 2:
            length = math.sqrt(length)
        elif 1 < gauge.p < math.inf:
            length = length ** (1 / gauge.p)
    return (length + margin.above) * gauge.slack if length < gauge.saturation else math.inf


@inlined
def gate_for(gauge: Gauge, margin: Margin, length: float) -> int:
    """The highest score of any row within `length` (in code units) of the query."""
    score = (length + margin.below) * gauge.slack
    if gauge.p == 2:
        score *= score
    elif 1 < gauge.p < math.inf:
        score = score**gauge.p
    if not gauge.whole:
        return float_bits(score) + 1
    if gauge.p == 2:
        score = (score - margin.square) / 2
    return math.floor(score) if score < OPEN else OPEN
