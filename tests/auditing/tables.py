"""Tables with known faults."""

import numpy as np


def blobs(rows=300, columns=4, labels=3, apart=6.0, seed=0):
    """Round clouds whose centres lie `apart` standard deviations from each other."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % labels
    rng.shuffle(y)
    turn = np.linalg.qr(rng.standard_normal((max(columns, labels),) * 2))[0]
    return turn[y, :columns] * apart / 2**0.5 + rng.standard_normal((rows, columns)), y


def with_changed_labels(y, share=0.05, seed=0):
    rng, count = np.random.default_rng(seed), y.max() + 1
    rows = rng.permutation(len(y))[: round(share * len(y))]
    given = y.copy()
    given[rows] = (y[rows] + rng.integers(1, count, len(rows))) % count
    return given, set(rows.tolist())


def by_kind(audit):
    return {finding.kind: finding for finding in audit.findings}


def _odd_tables():
    rng = np.random.default_rng(0)
    X, y = blobs(60)
    gappy = np.where(rng.random(X.shape) < 0.2, np.nan, X)
    endless = np.where(rng.random(X.shape) < 0.1, np.inf, X)
    days = [f"2024-0{1 + 2 * label}-{rng.integers(10, 28)}" for label in y]
    yield "one row", [[1.0, 2.0]], ["a"], {}
    yield "one row a label", [[0, 1], [5, 3]], ["a", "b"], {}
    yield "one label", X, ["a"] * 60, {}
    yield "one column", X[:, :1], y, {}
    yield "all rows alike", np.ones((30, 2)), y[:30], {}
    yield (
        "only categories",
        {"a": rng.choice(list("pqr"), 60), "b": rng.choice(["x", "z"], 60)},
        y,
        {},
    )
    yield "dates", {"day": days, "size": X[:, 0]}, y == 0, {}
    yield "gaps", gappy, y + 0.5, {}
    yield "infinities", endless, y, {"scale": "none"}
    yield "huge", X * 1e150, y, {}
    yield "huge and unscaled", X * 1e200, y, {"scale": "none"}
    yield "tiny", X * 1e-150, y, {"metric": "chebyshev"}
    yield "wide", rng.standard_normal((40, 200)), y[:40], {"k": 3, "metric": "cosine"}
    yield "many labels", blobs(240, 5, 60)[0], np.arange(240) % 60, {"k": 3}
    yield "groups", X, y, {"group": np.arange(60) // 20}
    yield "k of every row", X[:12], y[:12], {"k": 12, "weights": "uniform"}


ODD_TABLES = {name: rest for name, *rest in _odd_tables()}
