"""The thread pools of BLAS and OpenMP: the limits that the user has set, and one of our own.

BLAS's threads spin while they wait for each other, so beside other busy programs each small product
costs a turn of the scheduler. That makes work of many small products over ten times slower.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any

from nearkin.search.locks import ProcessLock

_lock, _our_limit = ProcessLock(), ExitStack()
_overridden: dict[str, int] = {}  # the user's limits by the library's path, while ours stands


@cache
def _pools_found(with_openmp: bool) -> tuple[list[Any], Any]:
    """Every pool, and a controller for those of BLAS.

    Finding the libraries takes milliseconds, so it is redone only once OpenMP has arrived.
    """
    if not find_spec("threadpoolctl"):
        return [], None  # NumPy alone, as in a browser
    import threadpoolctl

    found = threadpoolctl.ThreadpoolController()
    # A library built without threads always says 1, which is no limit of the user's.
    pools = [p for p in found.lib_controllers if getattr(p, "threading_layer", "") != "disabled"]
    return pools, found.select(user_api="blas")


def _pools() -> tuple[list[Any], Any]:
    return _pools_found("sklearn" in sys.modules)


def users_limits() -> list[int]:
    """How many threads each pool may use, but for `one_blas_thread`."""
    with _lock:
        return [_overridden.get(pool.filepath, pool.num_threads) for pool in _pools()[0]]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, and lasts until the holder that set it leaves.

    threadpoolctl ignores every other thread, the user's too, until the one that set a limit on
    OpenBLAS lifts it. So a later holder cannot take the limit over.
    """
    first = False
    try:
        with _lock:
            blas = _pools()[1]
            if first := bool(blas) and not _overridden:
                _overridden.update((p.filepath, p.num_threads) for p in blas.lib_controllers)
                _our_limit.enter_context(blas.limit(limits=1))
        yield
    finally:
        if first:
            with _lock:
                _lift()


def _lift() -> None:
    _our_limit.close()
    _overridden.clear()


if hasattr(os, "register_at_fork"):
    # A child lacks the thread that would have lifted the limit.
    os.register_at_fork(after_in_child=_lift)
