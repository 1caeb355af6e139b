"""The thread pools of BLAS and OpenMP: the limits that the user has set, and one of our own.

BLAS's threads spin while they wait for each other, so beside other busy programs each small product
costs a turn of the scheduler. That makes work of many small products over ten times slower.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any

from nearkin.search.locks import ProcessLock

# The limit is the whole process's, so the first holder sets it and the last one lifts it.
_lock, _holders = ProcessLock(), 0
_held: dict[str, tuple[Any, int]] = {}  # by the library's path: its pool, and the user's limit


@cache
def _pools_found(with_openmp: bool) -> list[Any]:
    """Finding the libraries takes milliseconds, so it is redone only once OpenMP has arrived."""
    if not find_spec("threadpoolctl"):
        return []  # NumPy alone, as in a browser
    import threadpoolctl

    pools = threadpoolctl.ThreadpoolController().lib_controllers
    # A library built without threads always says 1, which is no limit of the user's.
    return [pool for pool in pools if getattr(pool, "threading_layer", "") != "disabled"]


def _pools() -> list[Any]:
    return _pools_found("sklearn" in sys.modules)


def users_limits() -> list[int]:
    """How many threads each pool may use, but for `one_blas_thread`."""
    with _lock:
        return [_held.get(pool.filepath, (pool, pool.num_threads))[1] for pool in _pools()]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    global _holders
    with _lock:
        for pool in [] if _holders else _pools():
            if pool.user_api == "blas":
                _held[pool.filepath] = pool, pool.num_threads
                pool.set_num_threads(1)
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders = max(_holders - 1, 0)
            if not _holders:
                _release()


def _release() -> None:
    global _holders
    _holders = 0
    while _held:
        pool, limit = _held.popitem()[1]
        pool.set_num_threads(limit)


if hasattr(os, "register_at_fork"):
    # A child has none of the threads that held the limit.
    os.register_at_fork(after_in_child=_release)
