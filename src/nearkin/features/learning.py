"""Neighbourhood components: stretch the features so that a row's neighbours share its label.

Each row picks a neighbour at random, the nearer the likelier. A few dozen steps of gradient ascent
on small batches raise the chance that it picks its own label. A pull towards the starting point
keeps small tables from fitting their noise, and fades as rows are added.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# The pulls, in rows' worth of evidence. Halving or doubling either moved the mean error on 38
# public tables by under 4%.
WEIGHT_PULL, MIXING_PULL = 3.0, 20.0
# A blend has many entries for noise to move: at 0.2, its error on six larger tables rose by 19%.
WEIGHT_STEP, MIXING_STEP = 0.17, 0.05
# A row with less than this chance is probably mislabelled, and pulls no harder.
DOUBT = 0.05
# The odds of a neighbour fall by e^SHARPNESS for each unit of distance, rounded off near 0.
SHARPNESS, ROUNDING = 3.0, 0.1

Close = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Effort(NamedTuple):
    steps: int
    choosers: int
    candidates: int


@dataclass(frozen=True)
class Pool:
    """Rows to learn from. `close(these, those)` marks pairs of them that may not be neighbours."""

    labels: np.ndarray
    weights: np.ndarray
    close: Close | None
    effort: Effort

    @property
    def evidence(self) -> float:
        """The number of equally weighted rows that would say as much."""
        return float(self.weights.sum() ** 2 / (self.weights**2).sum())

    def label_means(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each label's share of the weight, and its mean point: a row for each distinct label."""
        members = (np.unique(self.labels)[:, None] == self.labels) * self.weights
        totals = members.sum(axis=1)
        return totals / totals.sum(), members @ points / totals[:, None]

    def batches(self) -> Iterator[np.ndarray]:
        count, size = len(self.labels), self.effort.candidates
        random = np.random.default_rng(0)
        for _ in range(self.effort.steps):
            yield random.choice(count, min(size, count), replace=False)


def learn_weights(features: np.ndarray, pool: Pool) -> np.ndarray:
    """A positive weight for each feature."""
    # Unscaled features may be too large or small for float32.
    size = np.ptp(features, axis=0).max() or 1.0
    points = _centred(features / size)
    start = _first_weights(points, pool)
    start /= _neighbourhood(points[: pool.effort.candidates] * start)
    points *= start
    logs = np.zeros(points.shape[1], np.float32)
    ascent = _Ascent(WEIGHT_STEP, pool.effort.steps)
    pull = WEIGHT_PULL / pool.evidence
    for batch in pool.batches():
        placed = points[batch] * np.exp(logs)
        slope = np.einsum("ij,ij->j", _forces(placed, batch, pool), placed)
        logs += ascent.step(slope - pull * (logs - logs.mean()), together=False)
    return np.exp(logs).astype(np.float64) * start / size


def learn_mixing(
    features: np.ndarray, pool: Pool, start: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """A matrix for weighted features, which differs from `start` only where `free` is true."""
    points = _centred(features)
    start, mixing = start.astype(np.float32), start.astype(np.float32)
    direction = start / np.linalg.norm(start)
    ascent = _Ascent(MIXING_STEP * float(np.sqrt(start.shape[1] / free.sum())), pool.effort.steps)
    pull = MIXING_PULL / pool.evidence
    for batch in pool.batches():
        chosen = points[batch]
        slope = chosen.T @ _forces(chosen @ mixing, batch, pool)
        slope -= pull * (mixing - direction * np.vdot(direction, mixing))
        mixing += ascent.step(slope * free, together=True) * np.float32(np.sqrt(free.mean()))
    return mixing.astype(np.float64)


def _centred(features: np.ndarray) -> np.ndarray:
    return (features - features.mean(axis=0)).astype(np.float32)


def _first_weights(points: np.ndarray, pool: Pool) -> np.ndarray:
    """Equal weights, raised where the labels' means differ by more than chance explains.

    Among thousands of columns, neighbours are too nearly random to show which few matter.
    """
    shares, means = pool.label_means(points)
    between = shares @ (means - shares @ means) ** 2
    freedom = max(len(shares) - 1, 1)
    ratio = np.minimum(between / (points.var(axis=0) + 1e-30), 1) * pool.evidence / freedom
    # By chance the ratio is 1, give or take the root of 2 / freedom.
    excess = np.maximum(ratio - 1 - 2 * (2 / freedom) ** 0.5, 0)
    return np.sqrt(1 + excess / (2 + 0.3 * excess.mean())).astype(np.float32)


def _squares(choosers: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Squared distances from the first rows to all, good enough to learn from."""
    lengths = np.einsum("ij,ij->i", points, points)
    squares = -2 * choosers @ points.T
    squares += lengths
    squares += lengths[: len(choosers), None]
    return np.abs(squares, out=squares)


def _neighbourhood(points: np.ndarray) -> float:
    """A length over which a row's first few neighbours are all likely."""
    squares = np.sort(_squares(points[:64], points), axis=1)
    width = np.mean(squares[:, min(5, len(points) - 1)] - 0.8 * squares[:, 1])
    return float(max(width, 1e-3 * np.median(squares)) or squares.max() or 1.0) ** 0.5


def _forces(points: np.ndarray, batch: np.ndarray, pool: Pool) -> np.ndarray:
    """The slope, for each point, of the mean log chance that a chooser picks its own label."""
    count = min(pool.effort.choosers, len(points))
    choosers, labels, weights = points[:count], pool.labels[batch], pool.weights[batch]
    distances = _squares(choosers, points)
    distances += ROUNDING
    np.sqrt(distances, out=distances)
    np.fill_diagonal(distances, 1e9)
    if pool.close is not None:
        np.putmask(distances, pool.close(batch[:count], batch), 1e9)
    odds = distances.min(axis=1, keepdims=True) - distances
    odds *= SHARPNESS
    # Smaller odds would lead to subnormal numbers, which are slow.
    np.exp(np.maximum(odds, -30, out=odds), out=odds)
    odds *= weights
    alike = (labels[:count, None] == labels).astype(np.float32)
    total = odds.sum(axis=1)
    chance = np.einsum("ij,ij->i", odds, alike) / total
    alike -= chance[:, None]
    odds *= alike
    odds /= distances
    odds *= (SHARPNESS / count * weights[:count] / (total * (chance + DOUBT)))[:, None]
    forces = odds.T @ choosers - odds.sum(axis=0)[:, None] * points
    forces[:count] += odds @ points - odds.sum(axis=1)[:, None] * choosers
    return forces


class _Ascent:
    """Steps of a steady size along a smoothed slope, which shrink to nothing by the last."""

    def __init__(self, size: float, steps: int) -> None:
        self._size, self._steps, self._taken = size, steps, 0
        self._slope: np.ndarray | float = 0.0
        self._power: np.ndarray | float = 0.0

    def step(self, slope: np.ndarray, together: bool) -> np.ndarray:
        """Unless `together`, an entry with a gentle slope moves almost as fast as a steep one."""
        size = self._size * min(1, 2 * (1 - self._taken / self._steps))
        self._taken += 1
        power = slope * slope
        mean = float(power.mean())
        self._slope = smoothed = 0.7 * self._slope + 0.3 * slope
        self._power = 0.9 * self._power + 0.1 * (mean if together else power + 0.1 * mean)
        return smoothed * (size / ((self._power / (1 - 0.9**self._taken)) ** 0.5 + 1e-12))
