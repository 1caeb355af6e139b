"""Lists of different lengths, held as one flat array and the offsets where each list starts."""

import numpy as np


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Offsets of lists with these sizes, and one more for the end of the last."""
    starts = np.zeros(len(sizes) + 1, np.intp)
    np.cumsum(sizes, out=starts[1:])
    return starts


def ranges(firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`arange(first, first + size)` for each pair, end to end."""
    starts = starts_of(sizes)
    return np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(sizes)


def sums_of_others(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each item of some lists, none empty, the sum of the rest of its list."""

    def over_list(operation: np.ufunc, items: np.ndarray) -> np.ndarray:
        return operation.reduceat(items, starts[:-1]).repeat(np.diff(starts), axis=0)

    # Taking the largest item back out of the whole sum could lose the rest to rounding.
    largest = np.abs(values) == over_list(np.maximum, np.abs(values))
    largest &= over_list(np.add, largest) == 1
    rest = over_list(np.add, np.where(largest, 0, values))
    return np.where(largest, rest, over_list(np.add, values) - values)


def spans(count: int, size: int) -> list[slice]:
    """Cut `count` things into consecutive slices of at most `size`."""
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
