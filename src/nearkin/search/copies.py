"""Identical rows, found once so that they are searched once."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nearkin.search.ragged import starts_of
from nearkin.search.sampling import sample_rows, scrambled
from nearkin.search.threads import over_rows


@dataclass(frozen=True, eq=False)
class Copies:
    """Groups of two or more identical rows. A group's first row leads it in a search.

    Group `g` is `members[starts[g]:starts[g + 1]]`, in rising order. `group_of` gives each row's
    group, or -1 for a row with no copy.
    """

    starts: np.ndarray
    members: np.ndarray
    group_of: np.ndarray

    def sizes(self, groups: np.ndarray) -> np.ndarray:
        """How many rows each of `groups` holds; group -1 holds one."""
        return np.where(groups < 0, 1, self.starts[groups + 1] - self.starts[groups])

    def distinct_rows(self) -> np.ndarray:
        """The first row of each kind, in rising order."""
        first = self.group_of < 0
        first[self.members[self.starts[:-1]]] = True
        return np.flatnonzero(first)

    def firsts(self) -> np.ndarray:
        """For each row, the first that is identical to it."""
        firsts = np.arange(len(self.group_of))
        firsts[self.members] = self.members[self.starts[:-1]].repeat(np.diff(self.starts))
        return firsts


@lru_cache(maxsize=8)
def _multipliers(count: int) -> np.ndarray:
    return scrambled(count) | np.uint64(1)


def _hashes(rows: np.ndarray) -> np.ndarray:
    # Adding zero turns -0.0 into 0.0. Pairs of float32 are hashed as one word.
    plain = np.add(rows, 0, dtype=np.float64 if rows.strides[0] % 8 else rows.dtype)
    words = plain.view(np.uint64)
    # A product carries bits upwards only, and round floats differ only in their highest bits.
    words ^= words >> np.uint64(31)
    return np.einsum("ij,j->i", words, _multipliers(words.shape[1]))


def _copies_in_sample(rows: np.ndarray) -> tuple[np.ndarray, int]:
    """How many copies each kind of row has in a sample, and the sample's size."""
    sample = rows[sample_rows(len(rows), 256 + 2 * math.isqrt(len(rows)))]
    hashes = np.sort(_hashes(sample))
    if not (hashes[1:] == hashes[:-1]).any():
        return np.zeros(0, int), len(sample)
    return np.unique_counts(hashes).counts - 1, len(sample)


def copies_per_row(rows: np.ndarray) -> float:
    """How many copies a row has on average, by a sample. Those too rare to show slow no search."""
    others, size = _copies_in_sample(rows)
    return float((others * (others + 1)).sum()) * len(rows) / size**2


def repeated_share(rows: np.ndarray) -> float:
    """The share of a sample that repeats an earlier row. That of all the rows is higher."""
    others, size = _copies_in_sample(rows)
    return int(others.sum()) / size


def grouping_cost(count: int, width: int) -> float:
    """Rough nanoseconds for `find_copies`."""
    return 5e4 + count * (15 + 2 * width)


def find_copies(rows: np.ndarray, threads: int | None = None) -> Copies:
    """Group the identical rows of a finite float array of shape (rows, columns)."""
    rows = np.ascontiguousarray(rows)
    count, width = rows.shape
    row_bits = np.uint64(count.bit_length())
    # With the row's number in the low bits, one plain sort orders by hash and then by row.
    keys = np.arange(count, dtype=np.uint64)

    def add_hashes(piece: slice) -> None:
        keys[piece] |= _hashes(rows[piece]) >> row_bits << row_bits

    over_rows(add_hashes, rows.shape, threads)
    if (keys[1:] < keys[:-1]).any():
        keys.sort()
    follows = np.zeros(count + 1, bool)
    follows[1:-1] = (keys[1:] ^ keys[:-1]) >> row_bits == 0
    alike = follows[:-1] | follows[1:]
    if not alike.all():
        keys, follows = keys[alike], follows[:-1][alike]
    keys &= (np.uint64(1) << row_bits) - np.uint64(1)
    members, follows = keys.view(np.int64), follows[: len(keys)]
    sizes = np.diff(np.flatnonzero(~follows), append=len(members))

    def equal_those_they_follow(piece: slice) -> bool:
        taken = rows.take(members[piece.start : piece.stop + 1], 0)
        differing = np.flatnonzero(taken[1:] != taken[:-1]) // width
        return not follows[piece.start + 1 + differing].any()

    if not all(over_rows(equal_those_they_follow, (len(members), width), threads)):
        members, sizes = _regroup(rows, members, members[~follows].repeat(sizes))
    group_of = np.full(count, -1, np.int32)
    group_of[members] = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
    return Copies(starts_of(sizes), members.astype(np.intp, copy=False), group_of)


def _regroup(
    rows: np.ndarray, members: np.ndarray, leaders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give rows that merely share a hash with their leader a leader that they equal."""

    def differ(piece: slice) -> np.ndarray:
        return (rows[members[piece]] != rows[leaders[piece]]).any(axis=1)

    strays = np.concatenate(over_rows(differ, (len(members), rows.shape[1]), 1))
    _, first, kind = np.unique(
        rows[members[strays]] + 0, axis=0, return_index=True, return_inverse=True
    )
    leaders[strays] = members[strays][first[kind]]
    order = np.argsort(leaders, kind="stable")
    sizes = np.unique_counts(leaders).counts
    return members[order][(sizes > 1).repeat(sizes)], sizes[sizes > 1]
