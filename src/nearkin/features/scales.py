"""Ways to bring columns of different units to a like size."""

from typing import NamedTuple

import numpy as np

SCALES = ("none", "minmax", "standard", "rank")

# The distance between two different categories: about that between two clearly different numbers.
MISMATCH = {"none": 1.0, "minmax": 1.0, "standard": 2**0.5, "rank": 0.5}

RANK_KNOTS = 128
# Ranks go on rising for this many ranges beyond the examples, so a far value stays far.
RANK_REACH = 1000.0
# A coarse curve of ranks may stray this far from the fine one.
RANK_TOLERANCE = 0.02
# Between these sizes, a column's range, its reciprocal and the slopes of its ranks are all finite.
SAFE_SIZES = (1e-280, 1e280)
NARROWEST_STEP = 1e-300


class Scaling(NamedTuple):
    """A number becomes (curve(number) − offset) × factor."""

    offset: float
    factor: float
    curve: np.ndarray | None = None


def prescaling(scale: str, values: np.ndarray) -> float:
    """A power of two that brings a column's rising values to a size that `scaling` can take."""
    size = max(-values[0], values[-1])
    if scale == "none" or not size or SAFE_SIZES[0] < size < SAFE_SIZES[1]:
        return 1.0
    return 2.0 ** (-1000 if size > 1 else 1000)


def scaling(scale: str, values: np.ndarray, counts: np.ndarray) -> Scaling:
    """Learn a scale from a column's distinct, rising values and their counts."""
    if scale == "none":
        return Scaling(0.0, 1.0)
    low = float(values[0])
    span = (float(values[-1]) - low) or abs(low) or 1.0
    if scale == "rank":
        return Scaling(0.0, 1.0, _rank_curve(values, counts, span))
    if scale == "minmax" or len(values) == 1:
        return Scaling(low, 1 / span)
    # Working between 0 and 1 keeps squares of huge and tiny values in range.
    unit, shares = (values - low) / span, counts / counts.sum()
    mean = float((shares * unit).sum())
    deviation = float((shares * (unit - mean) ** 2).sum()) ** 0.5
    return Scaling(low + mean * span, 1 / (deviation * span))


def _rank_curve(values: np.ndarray, counts: np.ndarray, span: float) -> np.ndarray:
    """Knots, shape (2, knots): values, and the share of the examples below each."""
    ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
    kept = np.diff(values, prepend=-np.inf) > NARROWEST_STEP
    values, ranks = values[kept], ranks[kept]
    if len(values) > RANK_KNOTS:
        kept = np.unique(ranks[:-1].searchsorted(np.linspace(0, 1, RANK_KNOTS)))
        values, ranks = values[kept], ranks[kept]
    curve = np.empty((2, len(values) + 2))
    curve[:, 1:-1] = values, ranks
    reach = RANK_REACH * np.array([span, 1.0])
    curve[:, 0], curve[:, -1] = curve[:, 1] - reach, curve[:, -2] + reach
    return curve


def coarse(curve: np.ndarray) -> np.ndarray:
    """A curve of ranks with as few of its knots as will do."""
    kept = np.zeros(curve.shape[1], dtype=bool)
    kept[:2] = kept[-2:] = True
    while True:
        errors = np.abs(np.interp(curve[0], *curve[:, kept]) - curve[1]) * ~kept
        if not errors.max() > RANK_TOLERANCE:
            return curve[:, kept]
        kept[errors.argmax()] = True
