"""Seeded awkward cases, each checked from search to vote against the oracle."""

import numpy as np

from nearkin.search import Index
from nearkin.vote import Voters, vote
from tests import oracle

METRICS = [
    ("euclidean", 2),
    ("euclidean", 2),
    ("manhattan", 1),
    ("chebyshev", 2),
    ("cosine", 2),
    ("minkowski", 1.5),
    ("minkowski", 3),
    ("minkowski", 40),
]


def _copies(rng, rows):
    return rows[rng.integers(0, max(1, len(rows) // rng.integers(2, 40)), len(rows))]


def _outliers(rng, rows):
    return np.where(rng.random(rows.shape) < 0.01, rows * 10.0 ** rng.integers(3, 30), rows)


def _constant_columns(rng, rows):
    return np.where(rng.random(rows.shape[1]) < 0.6, 7.0, rows)


def _far_clusters(rng, rows):
    return rows + 10.0 ** rng.integers(2, 12) * rng.integers(-1, 2, (len(rows), 1))


SHAPES = {
    "normal": lambda rng, rows: rows,
    "copies": _copies,
    "each row many times": lambda rng, rows: rows[np.arange(len(rows)) % (1 + len(rows) // 12)],
    "whole numbers": lambda rng, rows: np.round(rows * rng.choice([0.5, 2, 30, 500])),
    "tenths": lambda rng, rows: np.round(rows, 1),
    "yes or no": lambda rng, rows: (rows > 0.8) * 1.0,
    "large offset": lambda rng, rows: np.round(rows * 20) + 1.76e9,
    "tiny": lambda rng, rows: rows * 10.0 ** -rng.integers(20, 300),
    "huge": lambda rng, rows: rows * 10.0 ** rng.integers(20, 300),
    "mixed units": lambda rng, rows: rows * 10.0 ** rng.integers(-6, 7, rows.shape[1]),
    "heavy tails": lambda rng, rows: rng.standard_cauchy(rows.shape),
    "outliers": _outliers,
    "constant columns": _constant_columns,
    "far clusters": _far_clusters,
    "sorted": lambda rng, rows: rows[rows[:, 0].argsort()],
}


def make(seed, shape=None):
    """Examples and queries: some queries are examples, and some lie far outside them."""
    rng = np.random.default_rng(seed)
    shape = shape or list(SHAPES)[rng.integers(len(SHAPES))]
    count = int(rng.choice([1, 2, 7, 40, 130, 400, 1500, 5000]))
    width = int(rng.choice([1, 2, 3, 5, 9, 16, 33, 70]))
    rows = SHAPES[shape](rng, rng.normal(size=(count + 9, width)))
    if rng.random() < 0.4 and 1e-30 < np.abs(rows).max() < 1e30:
        rows = rows.astype(np.float32)
    asked = rng.permutation(len(rows))[:9]
    examples, queries = np.delete(rows, asked, axis=0), rows[asked].astype(np.float64)
    queries[0] = examples[rng.integers(count)]
    queries[1] = 0
    if np.abs(queries).max() < 1e200:
        queries[2] = queries[2] * 30 + 5
        queries[3] = (queries[3] + 1) * 10.0 ** rng.integers(3, 60)
    return rng, examples, queries


def check(seed, route, shape=None):
    rng, examples, queries = make(seed, shape)
    count = len(examples)
    metric, p = METRICS[rng.integers(len(METRICS))]
    k = min(count, int(rng.choice([1, 2, 5, 17, 100, count])))
    ties, weights = rng.choice(["shared", "first"]), rng.choice(["uniform", "distance"])
    label_count = int(rng.choice([3, 3, 400]))
    labels = rng.integers(0, label_count, count)
    label_weights = rng.integers(1, 4, label_count) * 1.0 if rng.random() < 0.3 else None
    row_weights = rng.integers(1, 4, count) * 1.0 if rng.random() < 0.3 else None
    index = Index(examples, metric, p, route=route, threads=int(rng.integers(1, 4)))

    own = rng.integers(0, count, 5) if k < count and rng.random() < 0.25 else None
    found = index.search(queries, k) if own is None else index.search(None, k, rows=own)
    outcome = vote(found, Voters(labels, label_count, label_weights, row_weights), ties, weights)
    probabilities = outcome.probabilities
    everyone = found.each_row()
    listed_distances, listed_rows = found.table()
    assert (probabilities.argmax(axis=1) == outcome.winners).all()

    for number, query in enumerate(queries if own is None else examples[own]):
        apart = oracle.distances(examples, query, metric, p)
        if own is not None:
            apart[own[number]] = np.inf
        # Near-parallel directions are known only to the rounding of their norms.
        noise = 1e-15 * np.sqrt(np.sort(apart)[k - 1]) if metric == "cosine" else 0
        np.testing.assert_allclose(listed_distances[number], np.sort(apart)[:k], 1e-11, noise)
        if _on_a_knife_edge(apart, k, noise):
            continue
        entries = slice(everyone.starts[number], everyone.starts[number + 1])
        assert sorted(everyone.rows[entries]) == sorted(oracle.shares(apart, k))
        assert sorted(listed_rows[number]) == sorted(oracle.shares(apart, k, "first"))
        winner, expected = oracle.answer(
            apart, labels, k, ties, weights, label_weights, row_weights
        )
        wanted = [expected.get(label, 0) for label in range(label_count)]
        if noise and weights == "distance" and 0 < apart.min() < 1e-9:
            continue
        np.testing.assert_allclose(probabilities[number], wanted, atol=1e-9)
        # Tied distances count as equal, so their weights are known only to within a tie.
        second, best = sorted(wanted)[-2:]
        if weights == "uniform" or not 1e-13 < 1 - second / best < 4 * oracle.TIE:
            assert outcome.winners[number] == winner


def _on_a_knife_edge(apart, k, noise):
    """Whether rounding alone decides if some row is within 1e-10 of the k-th."""
    kth = np.sort(apart)[k - 1]
    margins = np.abs(np.abs(apart - kth) - kth * oracle.TIE)
    return kth > 0 and bool((margins <= kth * 1e-14 + noise).any())
