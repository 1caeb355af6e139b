"""Holding BLAS to one thread, for work made of many small products.

BLAS's threads spin while they wait for each other, so beside other busy programs each small product
costs a turn of the scheduler. That made fits and audits over ten times slower.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any

# The limit is the whole process's, so the first holder sets it and the last one lifts it.
_lock, _limit, _holders = threading.Lock(), ExitStack(), 0


@cache
def _libraries() -> Any:
    import threadpoolctl

    return threadpoolctl.ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Searches follow BLAS's limit too, so keep them outside."""
    global _holders
    with _lock:
        # A browser has no threadpoolctl, and no threads either.
        if not _holders and find_spec("threadpoolctl"):
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
