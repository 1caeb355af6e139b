"""The vote: neighbours and their labels become probabilities and a winner.

A row's vote is its share of a place × its distance weight × its label's weight × its own weight,
and a label's probability is its part of all votes.

With `ties="shared"`, rows as far as the k-th share the places left, and a tied vote goes to the
tied label with the nearest example, then to the earlier row. With `ties="first"`, the earlier rows
take the places, and a tied vote goes to the lowest label.
"""

from nearkin.search import Neighbours
from nearkin.vote.outcome import NO_WINNER, Outcome
from nearkin.vote.voters import Voters, balanced_weights
from nearkin.vote.voters import _Blocs as _Blocs  # pickles from 0.1.0 look for it here
from nearkin.vote.weighing import TIES, WEIGHTS, Weights, weigh

__all__ = [
    "NO_WINNER",
    "TIES",
    "WEIGHTS",
    "Outcome",
    "Voters",
    "Weights",
    "balanced_weights",
    "vote",
    "weigh",
]


def vote(
    neighbours: Neighbours, voters: Voters, ties: str = "shared", weights: Weights = "uniform"
) -> Outcome:
    """Let each query's neighbours vote. For a smaller k, pass `neighbours.cut(k)`."""
    ballots = voters.ballots(*weigh(neighbours, ties, weights))
    return Outcome(ballots, len(neighbours.starts) - 1, voters.label_count, ties)
