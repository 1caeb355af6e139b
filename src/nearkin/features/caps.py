"""Values that mean "no reading", such as a depth sensor's 400, and where to cap them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.features.spread import Spread

# With fewer ordinary values than this, a far value is one setting among a few.
ORDINARY_VALUES = 5
# The cap lies this share of the ordinary range beyond it, so "no reading" stays a value apart.
CLEARANCE = 0.5

_CUSTOMARY = re.compile(r"-?9{2,}(\.9+)?|255|1023|4095|8190|8191|-?3276[78]|65535")


class Cap(NamedTuple):
    """A suspected no-reading value in a column, and the value that stands in for it."""

    value: float
    stand_in: float
    rows: int
    high: bool


def suspected_caps(spreads: Sequence[Spread]) -> list[list[Cap]]:
    """For each column, the ends that hold a no-reading value.

    Such a value lies further from the other values than they do from each other. It also recurs,
    in this column or another, or is a customary code: a lone far value is merely an outlier.
    """
    ends = [[cap for high in (False, True) if (cap := _far_end(s, high))] for s in spreads]
    rows: Counter[float] = Counter()
    for cap in (cap for caps in ends for cap in caps):
        rows[cap.value] += cap.rows
    # A value that most columns hold in the ordinary way, such as a pixel's 255, is a reading.
    values = np.array(list(rows))
    holders = sum(_holds(s, values, caps) for s, caps in zip(spreads, ends, strict=True) if rows)
    usual = set(values[2 * holders > len(spreads)].tolist())
    suspects = {
        value
        for value in rows.keys() - usual
        if _is_code(value) or rows[value] >= (2 if value.is_integer() else 3)
    }
    return [[cap for cap in caps if cap.value in suspects] for caps in ends]


def _holds(spread: Spread, values: np.ndarray, far: list[Cap]) -> np.ndarray:
    held = spread.values.searchsorted(values, "right") > spread.values.searchsorted(values)
    for cap in far:
        held &= values != cap.value
    return held


def _is_code(value: float) -> bool:
    return bool(np.isinf(value) or _CUSTOMARY.fullmatch(f"{value:.12g}"))


@np.errstate(over="ignore")
def _far_end(spread: Spread, high: bool) -> Cap | None:
    sign, step = (1, 1) if high else (-1, -1)
    values = sign * spread.values[::step]
    if spread.infinities[high]:
        low, top = (values[0], values[-1]) if len(values) else (0.0, 0.0)
        stand_in = top + CLEARANCE * ((top - low) or abs(top) or 1.0)
        return Cap(sign * np.inf, float(sign * stand_in), spread.infinities[high], high)
    if len(values) <= ORDINARY_VALUES:
        return None
    far, top = values[-1], values[-2]
    # The other end may hold a no-reading value too.
    low = values[1] if values[1] - values[0] > top - values[1] else values[0]
    if far - top <= top - low:
        return None
    stand_in = top + CLEARANCE * (top - low)
    return Cap(float(sign * far), float(sign * stand_in), int(spread.counts[::step][-1]), high)
