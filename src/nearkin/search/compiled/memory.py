"""Arrays for vector loops."""

import math

import numpy as np


def aligned(shape: tuple[int, ...], dtype: str) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    size = np.dtype(dtype).itemsize * math.prod(shape)
    memory = np.empty(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)
