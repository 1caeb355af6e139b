"""From neighbourhoods to a verdict on each label."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nearkin import progress
from nearkin.auditing.mislabels.border import border_scores
from nearkin.auditing.mislabels.nearby import kriging_weights, nearby_scores
from nearkin.auditing.mislabels.shapes import main_axes, shape_scores
from nearkin.auditing.mislabels.weighing import Evidence, first_belief, refine
from nearkin.auditing.neighbourhoods import Neighbourhoods
from nearkin.search.blas import one_blas_thread
from nearkin.search.ragged import spans
from nearkin.search.threads import threads_for

# Where the weights start: near and far votes, first and four nearest distances, kriging, common and
# own shape, and the label's size. They were tuned on fifteen public tables.
USUAL_WEIGHTS = np.array([0.1, 0.1, 0.28, 0.18, 0.56, 0.4, 0.4, 0.0])
# With two labels there is one more score, that of the border.
USUAL_FOR_TWO = np.array([0.1, 0.1, 0.26, 0.16, 0.42, 0.08, 0.18, 0.0, 0.52])
# Scores that rest on few cases deserve less belief.
CASES_FOR_HALF_BELIEF = 10
ROUNDS = 3
CANDIDATES = 10
# The weights are learnt from this many cases. Of the rest, those whose neighbours back them at
# least this well are taken as right.
SAMPLE, WELL_BACKED = 5_000, 0.75
FEWEST_SPOTS = 8
# A label with fewer cases than this is bound to be outvoted, right or wrong.
FEWEST_CASES = 3
# Where the columns pick out less than this share of a label, they cannot explain it. Its rows would
# all pass for slips, as those of any rare outcome do.
LEAST_RECOGNISED = 0.2
# What the neighbours expect counts as this many rows against the rows on a case's own spot.
EXPECTED_ROWS = 2.0
# About the nanoseconds that a case's kriging takes.
CASE_COST = 1e4


class Verdicts(NamedTuple):
    """For each case, the chance that its label is wrong, and the likeliest other label."""

    chance: np.ndarray
    suggested: np.ndarray


def judge(near: Neighbourhoods, *, fresh_copies: bool = False) -> Verdicts:
    """Judge each case. With `fresh_copies`, identical rows are independent witnesses."""
    names, labels, sizes = np.unique(near.labels, return_inverse=True, return_counts=True)
    chance, suggested = np.zeros(len(near)), labels.copy()
    if len(names) < 2 or near.spots.max() + 1 < FEWEST_SPOTS:
        return Verdicts(chance, near.labels)
    near = replace(near, labels=labels)
    backed = labels[near.nearest[:, :12]] == labels[:, None]
    doubtful = backed.mean(axis=1) < WELL_BACKED
    doubtful[:SAMPLE] = True
    cases = np.flatnonzero(doubtful)
    candidates = _candidates(near, cases, len(names))
    shares = near.counts / np.bincount(near.spots, near.counts)[near.spots]
    usual = USUAL_FOR_TWO if len(names) == 2 else USUAL_WEIGHTS
    usual = usual * len(near) / (len(near) + CASES_FOR_HALF_BELIEF)
    belief = first_belief(usual, len(names))
    threads = threads_for(CASE_COST * len(cases), None)
    with one_blas_thread(), progress.task("Checking the labels", ROUNDS + 1) as advance:
        kriging, points = kriging_weights(near, cases, threads), main_axes(near.features)
        advance(1)
        for _ in range(ROUNDS):
            trust = shares * (1 - chance)
            scores = [
                nearby_scores(near, cases, candidates, trust, kriging),
                shape_scores(points, labels, near.spots, trust, cases, candidates),
                np.log1p(np.bincount(labels, trust))[candidates, None],
            ]
            if len(names) == 2:
                scores.append(border_scores(points, labels, trust)[cases, :, None])
            evidence = Evidence(np.concatenate(scores, axis=2), candidates, labels[cases])
            belief = refine(belief, evidence.first(SAMPLE), shares[:SAMPLE], usual)
            expected = _with_copies(
                belief.expected(evidence), near, cases, candidates, fresh_copies
            )
            right, slipped = belief.explained(evidence, expected)
            chance[cases] = slipped.sum(axis=1) / (slipped + right).sum(axis=1)
            likeliest = labels.copy()
            likeliest[cases] = candidates[np.arange(len(cases)), expected.argmax(axis=1)]
            recognised = np.bincount(labels, likeliest == labels) / sizes
            chance[((sizes < FEWEST_CASES) | (recognised < LEAST_RECOGNISED))[labels]] = 0
            advance(1)
    rivals = np.where(candidates == labels[cases, None], -np.inf, evidence.scores @ belief.weights)
    suggested[cases] = candidates[np.arange(len(cases)), rivals.argmax(axis=1)]
    return Verdicts(chance, names[suggested])


def _candidates(near: Neighbourhoods, cases: np.ndarray, label_count: int) -> np.ndarray:
    """The labels with most votes. The written one takes the last place if it has no other."""
    if label_count <= CANDIDATES:
        return np.tile(np.arange(label_count), (len(cases), 1))
    votes = 1 / (3 + np.arange(near.nearest.shape[1]))
    candidates = np.empty((len(cases), CANDIDATES), np.intp)
    for piece in spans(len(cases), (1 << 20) // label_count):
        voters = near.labels[near.nearest[cases[piece]]]
        cells = voters + label_count * np.arange(len(voters))[:, None]
        totals = np.bincount(cells.ravel(), np.tile(votes, len(voters)), len(voters) * label_count)
        totals = totals.reshape(len(voters), label_count)
        for place in range(CANDIDATES):
            best = candidates[piece, place] = totals.argmax(axis=1)
            totals[np.arange(len(voters)), best] = -1
    given = near.labels[cases]
    absent = (candidates != given[:, None]).all(axis=1)
    candidates[absent, -1] = given[absent]
    return candidates


def _with_copies(
    expected: np.ndarray,
    near: Neighbourhoods,
    cases: np.ndarray,
    candidates: np.ndarray,
    fresh_copies: bool,
) -> np.ndarray:
    """Hear the other rows on each case's spot. Mere copies of one row do not vouch for it."""
    span = np.int64(near.labels.max() + 1)
    # Cases come in order of spot and then of label.
    keys, wanted = near.spots * span + near.labels, near.spots[cases, None] * span + candidates
    places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    others = (near.counts[places] - (places == cases[:, None])) * (keys[places] == wanted)
    if not fresh_copies:
        others *= (np.bincount(near.spots) > 1)[near.spots[cases], None]
    heard = EXPECTED_ROWS * expected + others
    return heard / heard.sum(axis=1, keepdims=True)
