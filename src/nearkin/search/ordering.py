"""Putting distances in order, wholly or as far as the k-th."""

import numpy as np

from nearkin.search.ragged import spans
from nearkin.search.threads import PIECE_CELLS

GROUP = 32


def by_number(numbers: np.ndarray, most: int) -> np.ndarray:
    """The positions that put whole numbers from 0 to `most` in order, and keep equal ones so."""
    # NumPy sorts small types by radix, which is far quicker.
    return numbers.astype(np.min_scalar_type(most)).argsort(kind="stable")


def by_query_then_distance(owners: np.ndarray, distances: np.ndarray, queries: int) -> np.ndarray:
    """The positions that put entries in that order."""
    order = distances.argsort()
    return order[by_number(owners[order], queries)]


def by_query_then_row(owners: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The positions that put entries in that order."""
    keys = owners.astype(np.int64) * (int(rows.max(initial=0)) + 1) + rows
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)) >> (63 - bits):
        return keys.argsort()
    # With each entry's number in the low bits, a plain sort does it several times sooner.
    return np.sort(keys << bits | np.arange(len(keys))) & ((1 << bits) - 1)


def kth_of_each(table: np.ndarray, k: int) -> np.ndarray:
    """The k-th least of each row, without a copy of the whole table."""
    kths = np.empty(len(table), table.dtype)
    for piece in spans(len(table), PIECE_CELLS // table.shape[1]):
        kths[piece] = np.partition(table[piece], k - 1)[:, k - 1]
    return kths


def kth_or_beyond(table: np.ndarray, k: int) -> np.ndarray:
    """No less than each row's k-th and seldom much more: the k-th of the minima of `GROUP`s."""
    rows, count = table.shape
    if k <= (groups := count // GROUP) // 4:
        table = table[:, : groups * GROUP].reshape(rows, GROUP, groups).min(axis=1)
    return kth_of_each(table, min(k, count))
