"""What the search benchmark searches."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import clustered, shared_numbers

# Examples, their labels as whole numbers, and queries.
Data = tuple[np.ndarray, np.ndarray, np.ndarray]


class Workload(NamedTuple):
    name: str
    load: Callable[[], Data]
    k: int = 5
    metric: str = "euclidean"
    dtype: str = "float32"

    def but(self, change: str, **settings: int | str) -> "Workload":
        return self._replace(name=f"{self.name}, {change}", **settings)  # type: ignore[arg-type]


def _clusters(rng: np.random.Generator, count: int, width: int) -> np.ndarray:
    return clustered(count, width)[0]


def _tight_clusters(rng: np.random.Generator, count: int, width: int) -> np.ndarray:
    return 100 * rng.normal(size=(50, width))[rng.integers(0, 50, count)] + rng.normal(
        size=(count, width)
    )


def _mostly_copies(rng: np.random.Generator, count: int, width: int) -> np.ndarray:
    return rng.normal(size=(count // 100, width))[rng.integers(0, count // 100, count)]


def _sheet(rng: np.random.Generator, count: int, width: int) -> np.ndarray:
    return np.sin(rng.normal(size=(count, 3)) @ rng.normal(size=(3, width)) / 2)


def _one_hot(rng: np.random.Generator, count: int, width: int) -> np.ndarray:
    return np.eye(width // 5)[rng.integers(0, width // 5, (count, 5))].reshape(count, -1)


SHAPES: dict[str, Callable[[np.random.Generator, int, int], np.ndarray]] = {
    "": _clusters,
    "sorted": _clusters,
    "uniform": lambda rng, count, width: rng.random((count, width)),
    "heavy-tailed": lambda rng, count, width: rng.standard_t(1.5, (count, width)),
    "log-normal": lambda rng, count, width: rng.lognormal(size=(count, width)),
    "mixed units": lambda rng, count, width: (
        rng.normal(size=(count, width)) * 0.7 ** np.arange(width)
    ),
    "yes/no": lambda rng, count, width: rng.random((count, width)) < 0.3,
    "tight clusters": _tight_clusters,
    "mostly copies": _mostly_copies,
    "curved sheet": _sheet,
    "one-hot": _one_hot,
}


def made(count: int, width: int, queries: int, shape: str = "", labels: int = 10) -> Workload:
    def load() -> Data:
        rng = np.random.default_rng(1)
        rows = SHAPES[shape](rng, count + queries, width).astype(np.float32)
        examples = rows[:count]
        if shape == "sorted":
            examples = examples[examples[:, 0].argsort()]
        return examples, rng.integers(0, labels, count), rows[count:]

    return Workload(f"{shape} {count:,} × {width:,}, {queries:,}".strip(), load)


def drawn(seed: int) -> Workload:
    """Every setting at random, but for a size that takes a good peer about 10 to 200 ms."""
    rng = np.random.default_rng(seed)
    while True:
        ranges = np.log([[200, 2, 10, 1], [1e6, 2000, 1e6, 500]])
        count, width, queries, k = np.exp(rng.uniform(*ranges)).round().astype(int).tolist()
        k = int(rng.choice([1, 3, 5, 10])) if rng.random() < 0.5 else k
        shape, dtype = str(rng.choice(list(SHAPES))), str(rng.choice(["float32", "float64"]))
        metric = str(rng.choice(["euclidean"] * 5 + ["manhattan", "cosine"]))
        brute = queries * (count * (width + 30) * 0.008 + k * 30)  # ns
        tree = (
            count * 150 + queries * (k + 5) * 60 if width < 9 and metric != "cosine" else math.inf
        )
        cost = min(brute, tree) * (4 if metric == "manhattan" else 1)
        possible = k < count / 2 and (shape != "one-hot" or 10 <= width <= 1000)
        if possible and 1e7 < cost < 2e8 and (count + queries) * width < 2e7:
            work = made(count, width, queries, shape)
            return work.but(f"k={k}, {metric}, {dtype}", k=k, metric=metric, dtype=dtype)


def from_file(path: Path) -> Workload:
    """Rows saved by NumPy, such as embeddings. The last fifth are the queries."""
    rows = np.load(path)
    count = len(rows) * 4 // 5
    name = f"{path.stem} {count:,} × {rows.shape[1]:,}, {len(rows) - count:,}"
    return Workload(name, lambda: (rows[:count], np.arange(count) % 10, rows[count:]))


def _real(name: str, label: str, train: str, test: str | int) -> Workload:
    @cache
    def load() -> Data:
        rows, labels = shared_numbers(train, label)
        codes = np.unique_inverse(labels).inverse_indices
        if isinstance(test, int):
            return rows[:test], codes[:test], rows[test:]
        return rows, codes, shared_numbers(test, label)[0]

    return Workload(name, load)


FEW_COLUMNS = made(1_000_000, 3, 200_000)
SHUTTLE = _real(
    "shuttle 43,500 × 9, 14,500", "Class", "shuttle_train.csv.gz", "shuttle_test.csv.gz"
)
LETTER = _real("letter 16,000 × 16, 4,000", "lettr", "letter.csv.gz", 16_000)
NARROW, MEDIUM, WIDE = (
    made(100_000, 16, 10_000),
    made(100_000, 128, 5_000),
    made(50_000, 768, 3_000),
)
MNIST = _real("MNIST 60,000 × 784, 10,000", "label", "mnist_train.csv.gz", "mnist_test.csv.gz")

SEVEN = [FEW_COLUMNS, SHUTTLE, LETTER, NARROW, MEDIUM, WIDE, MNIST]

VARIANTS = [
    workload.but(change, **setting)
    for change, setting in {
        "Manhattan": {"metric": "manhattan"},
        "cosine": {"metric": "cosine"},
        "float64": {"dtype": "float64"},
        "k=100": {"k": 100},
    }.items()
    for workload in SEVEN
]

BROAD = [
    *(made(1_000_000, 2, 1_000_000, "uniform").but(f"k={k}", k=k) for k in (1, 10)),
    made(1_000, 4, 1_000_000),
    made(1_000_000, 3, 100),
    made(1_000_000, 64, 1),
    made(200_000, 256, 30),
    made(200_000, 6, 50_000, "uniform"),
    made(1_000_000, 8, 20_000, "uniform"),
    made(300_000, 12, 10_000),
    made(2_000, 30, 50_000),
    made(10_000, 2_000, 1_000, "uniform"),
    made(100_000, 3, 10_000).but("k=500", k=500),
    made(50_000, 32, 2_000).but("k=500", k=500),
    made(50_000, 32, 20_000, labels=1_000).but("1,000 labels"),
    made(50_000, 32, 2_000).but("Chebyshev", metric="chebyshev"),
    *(
        made(count, width, queries, shape)
        for shape in SHAPES
        if shape not in ("", "uniform", "one-hot")
        for count, width, queries in ((200_000, 5, 20_000), (100_000, 50, 4_000))
    ),
    made(50_000, 100, 4_000, "one-hot"),
    made(30_000, 500, 2_000, "heavy-tailed"),
    made(30_000, 500, 2_000, "tight clusters"),
]
RANDOM = [drawn(seed) for seed in range(4000, 4080)]
