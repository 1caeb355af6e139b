"""What the overall shape of each label says about a case.

Neighbours are few, so in a small table their word is noisy. A bell-shaped cloud fitted to a whole
label is steadier, and tells a row deep inside another label from one just over the border.
"""

import numpy as np

from nearkin.features.reshaping import main_directions
from nearkin.search.ordering import by_number
from nearkin.search.ragged import starts_of

MOST_AXES = 64
AXES_SAMPLE = 4_000
# Student's t with this many degrees of freedom: real rows stray further than a Gaussian allows.
TAIL = 8.0
# Differences of log density beyond about this say little more.
SATURATION = 12.0
FOLDS, FOLDS_WHEN_LARGE, LARGE = 10, 3, 3_000
# With fewer rows a label's own spread is all but the common one, and not worth working out.
FEWEST_FOR_OWN = 8


def main_axes(features: np.ndarray) -> np.ndarray:
    """The features, centred and of unit size, along at most MOST_AXES principal axes."""
    centred = features - features.mean(axis=0)
    centred /= np.abs(centred).max()
    if centred.shape[1] <= MOST_AXES:
        return centred
    return centred @ main_directions(centred[:AXES_SAMPLE], MOST_AXES)


def shape_scores(
    points: np.ndarray,
    labels: np.ndarray,
    spots: np.ndarray,
    trust: np.ndarray,
    cases: np.ndarray,
    candidates: np.ndarray,
) -> np.ndarray:
    """Scores of shape (cases, candidates, 2): with one spread for all labels, and with their own.

    Each case is scored by clouds that were fitted without its fold.
    """
    count = FOLDS if len(points) <= LARGE else FOLDS_WHEN_LARGE
    folds = spots % count
    scores = np.zeros((*candidates.shape, 2))
    order, starts = _by_label(labels, 0)
    in_order = points[order]
    for fold in np.unique(folds[cases]):
        asked = np.flatnonzero(folds[cases] == fold)
        clouds = _Clouds(in_order, starts, (trust * (folds != fold))[order])
        scores[asked] = clouds.log_densities(points[cases[asked]], candidates[asked])
    behind = scores.max(axis=1, keepdims=True) - scores
    return -SATURATION * np.log1p(behind / SATURATION)


def _by_label(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions in order of label, and where each of at least `count` labels starts among them."""
    sizes = np.bincount(labels, minlength=count)
    return by_number(labels, len(sizes)), starts_of(sizes)


class _Clouds:
    """Each label's centre and spread, from weighted points that lie in order of label."""

    def __init__(self, points: np.ndarray, starts: np.ndarray, weights: np.ndarray) -> None:
        width, self.starts = points.shape[1], starts
        self.sizes = np.add.reduceat(weights, starts[:-1]) + 1e-3
        self.centres = np.add.reduceat(points * weights[:, None], starts[:-1]) / self.sizes[:, None]
        self.offsets = points - self.centres.repeat(np.diff(starts), axis=0)
        self.offsets *= np.sqrt(weights[:, None])
        pooled = self.offsets.T @ self.offsets / self.sizes.sum()
        doubt = width / (width + self.sizes.sum())
        ball = (np.trace(pooled) / width + 1e-12) * np.eye(width)
        self.pooled = (1 - doubt) * pooled + (doubt + 0.01) * ball

    def log_densities(self, points: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        whiten = _whitening(self.pooled)
        white, centres = points @ whiten, self.centres @ whiten
        common = np.column_stack([_log_density(white - centres[c], whiten) for c in candidates.T])
        own = common.flatten()
        # A label's own spread is believed only once it has more rows than axes.
        borrowed = points.shape[1] + 5
        order, starts = _by_label(candidates.ravel(), len(self.sizes))
        for label in np.flatnonzero((self.sizes >= FEWEST_FOR_OWN) & (np.diff(starts) > 0)):
            asked = order[starts[label] : starts[label + 1]]
            offsets = self.offsets[self.starts[label] : self.starts[label + 1]]
            spread = offsets.T @ offsets + borrowed * self.pooled
            whiten = _whitening(spread / (self.sizes[label] + borrowed))
            away = points[asked // candidates.shape[1]] - self.centres[label]
            own[asked] = _log_density(away @ whiten, whiten)
        priors = np.log(self.sizes + 0.5)[candidates, None]
        return np.stack([common, own.reshape(common.shape)], axis=2) + priors


def _whitening(spread: np.ndarray) -> np.ndarray:
    return np.linalg.inv(np.linalg.cholesky(spread)).T


def _log_density(white: np.ndarray, whiten: np.ndarray) -> np.ndarray:
    """Of Student's t, at offsets that were multiplied by `whiten`."""
    fall = np.log1p(np.einsum("ij,ij->i", white, white) / TAIL)
    return np.log(whiten.diagonal()).sum() - (len(whiten) + TAIL) / 2 * fall
