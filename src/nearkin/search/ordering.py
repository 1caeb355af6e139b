"""The orders in which `Neighbours` lists its entries."""

import numpy as np


def by_query_then_distance(owners: np.ndarray, distances: np.ndarray, queries: int) -> np.ndarray:
    """The positions that put entries in that order."""
    order = distances.argsort()
    # NumPy sorts small whole numbers by radix, which makes this far quicker than lexsort.
    return order[owners.astype(np.min_scalar_type(queries))[order].argsort(kind="stable")]


def by_query_then_row(owners: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The positions that put entries in that order."""
    keys = owners.astype(np.int64) * (int(rows.max(initial=0)) + 1) + rows
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)) >> (63 - bits):
        return keys.argsort()
    # With each entry's number in the low bits, a plain sort does it several times sooner.
    return np.sort(keys << bits | np.arange(len(keys))) & ((1 << bits) - 1)
