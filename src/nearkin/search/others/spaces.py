"""Metrics as seen from a space where `Index` can search.

A space's `place` puts rows there. `apart` gives the metric's own distances from the given values,
and `ceiling` says how far apart in the space two rows within some distance can be.
"""

import math
from typing import Any

import numpy as np

from nearkin.errors import InputError
from nearkin.search.metrics import norms
from nearkin.search.sampling import sample_rows

# Far more than placing a row can be out by, as a part of its size there.
PLACING_ERROR = 1e-12


class Space:
    p: float = 2
    # How many candidates to try first, for each place.
    surplus = 1

    def __init__(self, rows: np.ndarray) -> None:
        self.learnt: dict[str, np.ndarray] = {}

    def place(self, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def apart(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The distance from each row of `left` to the same row of `right`."""
        raise NotImplementedError

    def ceiling(self, distances: np.ndarray, placed: np.ndarray) -> np.ndarray:
        """For each query, placed so, the greatest length to a row within its distance."""
        raise NotImplementedError


class Stretched(Space):
    """A p-norm of differences, times one factor for each column or times a matrix."""

    def __init__(self, rows: np.ndarray, factor: np.ndarray, p: float = 2, **learnt: Any) -> None:
        self._centre, self._factor = _centre(rows), factor
        self.p, self.learnt = p, learnt
        # With a matrix, large terms may cancel and leave their rounding behind.
        self._error = PLACING_ERROR
        if factor.ndim == 2:
            sizes = np.linalg.norm(factor, axis=1, keepdims=True)
            self._error *= min(np.linalg.cond(factor / np.where(sizes > 0, sizes, 1)), 1e6)

    def _stretch(self, gaps: np.ndarray) -> np.ndarray:
        return gaps @ self._factor if self._factor.ndim == 2 else gaps * self._factor

    def place(self, rows: np.ndarray) -> np.ndarray:
        return self._stretch(rows - self._centre)

    def apart(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return norms(self._stretch(left - right), self.p)

    def ceiling(self, distances: np.ndarray, placed: np.ndarray) -> np.ndarray:
        error = self._error ** min(self.p, 1)
        return distances + error * (distances + norms(placed, self.p))


def weighted_minkowski(rows: np.ndarray, p: float, w: Any) -> Space:
    weights = _parameter("w", w, rows.shape[1:])
    if (weights < 0).any():
        raise InputError("The weights w in metric_params must be 0 or more.")
    return Stretched(rows, (weights > 0) * weights ** (1 / p), p)


def standardised(rows: np.ndarray, V: Any = None) -> Space:
    if V is None:
        variances = (rows - _centre(rows)).var(axis=0, ddof=min(1, len(rows) - 1))
        # A constant column has no spread to divide by, and keeps its own unit.
        variances[variances == 0] = 1
        return Stretched(rows, variances**-0.5, V=variances)
    variances = _parameter("V", V, rows.shape[1:])
    if (variances <= 0).any():
        raise InputError("The variances V in metric_params must be above 0.")
    return Stretched(rows, variances**-0.5)


def mahalanobis(rows: np.ndarray, V: Any = None, VI: Any = None) -> Space:
    shape = rows.shape[1:] * 2
    if VI is not None:
        return Stretched(rows, _root(_parameter("VI", VI, shape), inverse=False))
    if V is not None:
        return Stretched(rows, _root(_parameter("V", V, shape), inverse=True))
    covariance = np.cov(rows - _centre(rows), rowvar=False, ddof=min(1, len(rows) - 1))
    factor = _root(covariance.reshape(shape), inverse=True)
    return Stretched(rows, factor, VI=factor @ factor.T)


class Indefinite(InputError):
    """A matrix under which some squared distances are negative."""


def _root(matrix: np.ndarray, *, inverse: bool) -> np.ndarray:
    """F with F·Fᵀ the matrix or its inverse. Directions with no spread are left out."""
    # At unit diagonal, columns in very different units do not pass for a lack of spread.
    units = np.sqrt(np.abs(matrix.diagonal()))
    units[units == 0] = 1
    values, vectors = np.linalg.eigh((matrix + matrix.T) / 2 / np.outer(units, units))
    if values[0] < -1e-9 * values[-1]:
        raise Indefinite("The Mahalanobis matrix is not a covariance or the inverse of one.")
    kept = values > 1e-14 * len(values) * values[-1]
    if not kept.any():
        return np.diag(1 / units if inverse else np.zeros(len(units)))
    power = -1 if inverse else 1
    return vectors[:, kept] * values[kept] ** (power / 2) * units[:, None] ** power


class Sphere(Space):
    """Haversine: latitude and longitude in radians, as points on the unit sphere."""

    def place(self, rows: np.ndarray) -> np.ndarray:
        if rows.shape[1] != 2:
            raise InputError(
                f"Haversine distance only valid in 2 dimensions, not {rows.shape[1]}. "
                "Give latitude and longitude, in radians."
            )
        latitude, longitude = rows.T
        ring = np.cos(latitude)
        return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], 1)

    def apart(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        north, east = (np.sin((left - right) / 2) ** 2).T
        return 2 * np.arcsin(
            np.sqrt((north + np.cos(left[:, 0]) * np.cos(right[:, 0]) * east).clip(0, 1))
        )

    def ceiling(self, distances: np.ndarray, placed: np.ndarray) -> np.ndarray:
        return 2 * np.sin(np.minimum(distances, math.pi) / 2) + PLACING_ERROR


class Logarithms(Space):
    """Canberra: each term is tanh of half the gap between logarithms, or 1 across zero.

    A sum of tanh is at least the tanh of the sum, so Manhattan lengths bound it.
    """

    p, surplus = 1, 2

    def place(self, rows: np.ndarray) -> np.ndarray:
        sizes = np.abs(rows)
        # Values under the floor fall together, which only shortens lengths.
        return np.sign(rows) * np.log(np.maximum(sizes, 1e-9) / 1e-9)

    def apart(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        sizes = np.abs(left) + np.abs(right)
        return np.einsum("ij->i", np.abs(left - right) / np.where(sizes > 0, sizes, 1))

    def ceiling(self, distances: np.ndarray, placed: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return 2 * np.arctanh(np.minimum(distances + 1e-9, 1))


class Amounts(Space):
    """Bray-Curtis: a Manhattan length L over both rows' sizes, which are at most 2|q| + L."""

    p, surplus = 1, 2

    def place(self, rows: np.ndarray) -> np.ndarray:
        return rows

    def apart(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        sizes = norms(left, 1) + norms(right, 1)
        return norms(left - right, 1) / np.where(sizes > 0, sizes, 1)

    def ceiling(self, distances: np.ndarray, placed: np.ndarray) -> np.ndarray:
        part = distances + PLACING_ERROR
        unbounded = np.full(len(part), math.inf)
        return np.divide(2 * norms(placed, 1) * part, 1 - part, out=unbounded, where=part < 1)


def _centre(rows: np.ndarray) -> np.ndarray:
    return np.median(rows[sample_rows(len(rows), 255)].astype(np.float64), axis=0)


def _parameter(name: str, given: Any, shape: tuple[int, ...]) -> np.ndarray:
    values = np.asarray(given, np.float64)
    if values.shape != shape or not np.isfinite(values).all():
        raise InputError(
            f"{name} in metric_params must hold finite numbers in shape {shape}, to match the "
            f"columns, but has shape {values.shape}."
        )
    return values
