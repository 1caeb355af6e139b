"""What a case's neighbours say about each of its candidate labels."""

import numpy as np

from nearkin.auditing.neighbourhoods import Neighbourhoods
from nearkin.search.ragged import spans
from nearkin.search.threads import run

# A neighbour's vote falls by a factor of e over this many places.
VOTE_REACHES = (5, 16)
# The distance to a label is the mean over this many of its nearest examples.
DISTANCE_DEPTHS = (1, 4)
# The kriging kernel's width, in distances to the last neighbour, and its allowance for noise.
KERNEL_WIDTH, KERNEL_NOISE = 1.0, 0.05
# These bring distances and kriged shares to about the size of a log probability.
STRETCH = 4.0
CHUNK_NUMBERS = 1 << 18


def kriging_weights(near: Neighbourhoods, cases: np.ndarray, threads: int = 1) -> np.ndarray:
    """Weights, shape (cases, neighbours), that interpolate the neighbours' labels at each case.

    Unlike votes, they discount neighbours that huddle together or stand behind nearer ones.
    """
    k = near.nearest.shape[1]
    weights = np.empty((len(cases), k), np.float32)

    def solve(piece: slice) -> None:
        these = cases[piece]
        offsets = near.features[near.nearest[these]]
        offsets -= near.features[these, None]
        offsets /= KERNEL_WIDTH * near.distances[these, -1, None, None]
        small = offsets.astype(np.float32)
        products = small @ small.transpose(0, 2, 1)
        squares = np.einsum("ijj->ij", products)
        between = _kernel(np.abs(squares[:, :, None] + squares[:, None] - 2 * products))
        between += KERNEL_NOISE * np.eye(k, dtype=np.float32)
        weights[piece] = np.linalg.solve(between, _kernel(squares)[..., None])[..., 0]

    run(solve, spans(len(cases), CHUNK_NUMBERS // (k * max(k, near.features.shape[1]))), threads)
    return weights


def _kernel(squares: np.ndarray) -> np.ndarray:
    """Matérn's kernel of order 3/2, plus a constant for the neighbourhood's own mix of labels."""
    distances = np.sqrt(squares)
    return (1 + distances) * np.exp(-distances) + 1


def nearby_scores(
    near: Neighbourhoods,
    cases: np.ndarray,
    candidates: np.ndarray,
    trust: np.ndarray,
    kriging: np.ndarray,
) -> np.ndarray:
    """Scores of shape (cases, candidates, 5): two of votes, two of distances, one of kriging."""
    k = near.nearest.shape[1]
    fading = np.exp(-np.arange(k) / np.array(VOTE_REACHES)[:, None]).astype(np.float32).T
    # A label with no vote is not impossible: this much of a vote is spread over all labels.
    spare = 0.6 / (int(near.labels.max()) + 1)
    # Without this, a near copy would outweigh everything else.
    least = 0.05 * np.median(near.distances[:, -1])
    scores = np.empty((*candidates.shape, 5), np.float32)
    for piece in spans(len(cases), CHUNK_NUMBERS // (k * candidates.shape[1])):
        nearest, distances = near.nearest[cases[piece]], near.distances[cases[piece]] + least
        matches = near.labels[nearest][:, None] == candidates[piece, :, None]
        backing = matches * trust[nearest].astype(np.float32)[:, None]
        scores[piece, :, :2] = np.log(backing @ fading + spare)
        closeness = np.log(distances[:, -1:] / distances).astype(np.float32)
        # Summing by parts: each step outwards is saved for all the examples already met.
        steps = -np.diff(closeness, append=np.float32(0))[..., None]
        met = backing @ np.triu(np.ones((k, k), np.float32))
        for place, depth in enumerate(DISTANCE_DEPTHS, 2):
            scores[piece, :, place] = STRETCH / depth * (np.minimum(met, depth) @ steps)[..., 0]
        scores[piece, :, 4] = STRETCH * (backing @ kriging[piece, :, None])[..., 0]
    return scores
