"""Scores at several k from one search: on test rows, or on the examples themselves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.model.fitted import Fitted
from nearkin.model.scoring import Scorer
from nearkin.search import Neighbours
from nearkin.validation.score import Tally
from nearkin.vote import Voters, vote


class Poll(NamedTuple):
    """One row's vote at one k. The arrays have an item for each label."""

    winner: int
    counts: np.ndarray
    probabilities: np.ndarray


def tallies_of_test(
    fitted: Fitted, cells: np.ndarray, truth: np.ndarray, classes: np.ndarray, ks: Sequence[int]
) -> list[Tally]:
    """`classes` are the model's, then any that only the test rows have."""

    def reduce(found: Neighbours) -> tuple[np.ndarray, ...]:
        return tuple(fitted.vote(found.cut(k)).winners for k in ks)

    queries = fitted.transform.apply(cells)
    guesses = fitted.index.answer(reduce, queries, max(ks), most=fitted.voters.batch_size)
    return [Tally.of(classes, truth, each, fitted.examples.label_counts) for each in guesses]


def tallies_of_examples(scorer: Scorer, classes: np.ndarray, ks: Sequence[int]) -> list[Tally]:
    rows, guesses = [np.zeros(0, np.intp)], [np.zeros((len(ks), 0), np.intp)]
    for batch, found, settings, _ in scorer.batches(max(ks)):
        voters = scorer.problem.voters(settings)
        rows.append(batch)
        guesses.append(
            np.array(
                [vote(found.cut(k), voters, settings.ties, settings.weights).winners for k in ks]
            )
        )
    return [scorer.tally(classes, np.concatenate(rows), each) for each in np.hstack(guesses)]


def polls(fitted: Fitted, found: Neighbours, ks: Sequence[int]) -> list[Poll]:
    """The vote at each k of the one query in `found`, beside the plain count of its neighbours."""
    heads = Voters(fitted.voters.labels, fitted.voters.label_count)
    outcomes = [
        (fitted.vote(found.cut(k)), vote(found.cut(k), heads, fitted.settings.ties)) for k in ks
    ]
    return [Poll(int(o.winners[0]), count.totals[0], o.probabilities[0]) for o, count in outcomes]
