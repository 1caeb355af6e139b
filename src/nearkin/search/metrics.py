"""What distance means. Every route measures a p-norm; cosine is Euclidean between directions."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from nearkin.errors import InputError

METRICS = ("euclidean", "manhattan", "chebyshev", "minkowski", "cosine")
_POWERS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": math.inf, "cosine": 2.0}

# The norms that need no power but a square, and so are several times quicker than the rest.
QUICK_NORMS = (1, 2, math.inf)
# Between these lengths, no square that matters to the sum underflows or overflows.
SAFE_LENGTHS = (1e-140, 1e140)
# Directions this close differ only by the rounding of their norms.
SAME_DIRECTION = 1e-13


@dataclass(frozen=True, slots=True)
class Metric:
    """A p-norm of differences, taken between directions if `angular`."""

    p: float
    angular: bool = False

    @classmethod
    def named(cls, name: str, p: float = 2) -> "Metric":
        """One of `METRICS`; `p` matters to Minkowski alone."""
        if name not in METRICS:
            raise InputError(f"Unknown metric {name!r}. Choose one of: {', '.join(METRICS)}.")
        if name == "minkowski" and not (isinstance(p, Real) and p > 0):
            raise InputError(f"The Minkowski power p must be a number above 0, not {p!r}.")
        return cls(_POWERS[name] if name in _POWERS else float(p), name == "cosine")

    @property
    def resolution(self) -> float:
        """The greatest length that counts as none."""
        return SAME_DIRECTION if self.angular else 0.0

    def to_distances(self, lengths: np.ndarray) -> np.ndarray:
        """Turn the lengths that a route found into this metric's distances."""
        if not self.angular:
            return lengths
        return np.where(lengths > SAME_DIRECTION, np.minimum(lengths * lengths / 2, 2.0), 0.0)

    def to_length(self, distance: float) -> float:
        """The inverse of `to_distances`."""
        return math.sqrt(2 * distance) if self.angular else distance


def norms(vectors: np.ndarray, p: float) -> np.ndarray:
    """The p-norm of each float64 row, at any magnitude."""
    with np.errstate(all="ignore"):
        if p == 2:
            lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
            unsafe = ~((lengths > SAFE_LENGTHS[0]) & (lengths < SAFE_LENGTHS[1]))
            if unsafe.any():
                lengths[unsafe] = _rescaled_norms(np.abs(vectors[unsafe]), p)
            return lengths
        sizes = np.abs(vectors)
        if p == 1:
            return np.einsum("ij->i", sizes)
        return sizes.max(axis=1) if p == math.inf else _rescaled_norms(sizes, p)


def _rescaled_norms(sizes: np.ndarray, p: float) -> np.ndarray:
    largest = sizes.max(axis=1)
    unit = np.where((largest > 0) & (largest < math.inf), largest, 1.0)
    return unit * ((sizes / unit[:, None]) ** p).sum(axis=1) ** (1 / p)


def write_directions(rows: np.ndarray, out: np.ndarray) -> bool:
    """Write each row at length 1 into `out`, which is one column wider; false if one is not finite.

    A row of zeros has no direction. It points along the extra column, which puts it at cosine
    distance 1 from every other row and 0 from its copies.
    """
    vectors = out[:, :-1]
    vectors[:] = rows
    lengths = norms(vectors, 2)
    extreme = ~((lengths == 0) | ((lengths >= SAFE_LENGTHS[0]) & (lengths <= SAFE_LENGTHS[1])))
    if extreme.any():
        if not np.isfinite(vectors).all():
            return False
        vectors[extreme] /= np.abs(vectors[extreme]).max(axis=1, keepdims=True)
        lengths[extreme] = norms(vectors[extreme], 2)
    out[:, -1] = empty = lengths == 0
    out *= 1 / (lengths + empty)[:, None]
    return True
