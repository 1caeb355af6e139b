"""The working behind one answer, as numbers."""

from typing import NamedTuple

import numpy as np

from nearkin.model.fitted import Fitted, Guesses
from nearkin.search import TIE, Neighbours
from nearkin.vote import weigh

# Any number of examples can tie for the last place; beyond k, only this many are listed.
MOST_TIED = 200


class Working(NamedTuple):
    """Examples are named by their positions, and labels by their codes."""

    guesses: Guesses
    voters: np.ndarray
    distances: np.ndarray
    votes: np.ndarray
    voter_count: int
    """It exceeds `len(voters)` when a crowd ties for the last place."""
    totals: np.ndarray
    tied_labels: np.ndarray
    """Those that share the most votes, if more than one does."""
    tied_examples: int
    """How many lie as far as the k-th, if there are not places for them all."""
    places_left: int
    column_shares: np.ndarray
    nearest: np.ndarray
    """For each label, its nearest example."""
    nearest_distances: np.ndarray
    wild_columns: np.ndarray


def explain(fitted: Fitted, cells: np.ndarray) -> Working:
    """Work through the one row in `cells`, of shape (1, columns)."""
    settings, query = fitted.settings, fitted.transform.apply(cells)
    found = fitted.index.search(query, settings.k)
    totals = fitted.vote(found).totals[0].astype(np.float64)
    placed, strengths = weigh(found.each_row(), settings.ties, settings.weights)
    ballots = fitted.voters.ballots(placed, strengths)
    votes = np.ones(len(ballots.rows)) if ballots.votes is None else ballots.votes
    listed = _by_distance_then_row(placed)[: settings.k + MOST_TIED]
    at_edge = found.distances >= found.distances[-1] * (1 - TIE)
    places_left = settings.k - int(found.counts[~at_edge].sum())
    tied_examples = int(found.counts[at_edge].sum())
    leaders = np.flatnonzero(totals >= totals.max() * (1 - TIE))
    wild = [] if fitted.fences is None else fitted.fences.crossed(cells)[0]
    return Working(
        fitted.guess(cells, probabilities=True),
        ballots.rows[listed],
        ballots.distances[listed],
        votes[listed],
        len(votes),
        totals,
        leaders if len(leaders) > 1 else leaders[:0],
        tied_examples if tied_examples > places_left else 0,
        places_left,
        _column_shares(fitted, cells, ballots.rows[listed]),
        *_nearest_of_each_label(fitted, query),
        np.flatnonzero(wild),
    )


def _by_distance_then_row(placed: Neighbours) -> np.ndarray:
    farther = placed.distances[1:] > placed.distances[:-1] * (1 + TIE)
    return np.lexsort((placed.rows, np.concatenate([[0], np.cumsum(farther)])))


def _column_shares(fitted: Fitted, cells: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """Each column's share of the distances to the voters; zeros if they are all copies."""
    p = fitted.settings.power
    parts = fitted.transform.parts(
        cells.repeat(len(voters), axis=0), fitted.examples.cells[voters], p
    )
    if not parts.any():
        return parts[0]
    parts /= parts.max()
    powers = parts * (parts == parts.max(axis=1, keepdims=True)) if np.isinf(p) else parts**p
    sizes = powers.sum(axis=0)
    return sizes / sizes.sum()


def _nearest_of_each_label(fitted: Fitted, query: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of equally near examples, the earliest."""

    def reduce(found: Neighbours) -> tuple[np.ndarray, np.ndarray]:
        everyone = found.each_row()
        labels, classes = fitted.examples.labels[everyone.rows], len(fitted.examples.classes)
        distances, rows = np.full(classes, np.inf), np.full(classes, len(fitted.examples))
        np.minimum.at(distances, labels, everyone.distances)
        nearest = everyone.distances <= distances[labels] * (1 + TIE)
        np.minimum.at(rows, labels[nearest], everyone.rows[nearest])
        return rows[None], distances[None]

    rows, distances = fitted.index.answer(reduce, query, radius=np.inf, by_row=True)
    return rows[0], distances[0]
