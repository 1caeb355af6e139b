"""Orders and samples of rows that are well spread, and the same on every run."""

import math

import numpy as np


def scrambled(count: int) -> np.ndarray:
    """Fixed, well-mixed 64-bit numbers."""
    numbers = np.arange(1, count + 1, dtype=np.uint64)
    for _ in range(3):
        numbers *= np.uint64(0x9E3779B97F4A7C15)
        numbers ^= numbers >> np.uint64(29)
    return numbers


def sample_rows(count: int, size: int) -> np.ndarray:
    """One row from each of `size` equal stretches, placed so that no period can fool it."""
    if count <= size:
        return np.arange(count)
    edges = np.arange(size + 1) * count // size
    return edges[:-1] + (scrambled(size) >> np.uint64(1)).astype(np.int64) % np.diff(edges)


def spread_order(count: int) -> np.ndarray:
    """The numbers below `count`, each far from the last.

    A search in sorted order would find every row the best so far.
    """
    stride = int(count * 0.618) + 1
    while math.gcd(stride, count) > 1:
        stride += 1
    return np.arange(count) * stride % max(count, 1)
