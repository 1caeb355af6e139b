"""Work spread over the cores, within the limits that the user has set.

Kernels release the GIL, so ordinary threads are enough. The calling thread takes its share of the
jobs, and so meets Ctrl-C between any two of them.
"""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from typing import Any, TypeVar

from nearkin.search.blas import users_limits
from nearkin.search.ragged import spans

Job = TypeVar("Job")
Result = TypeVar("Result")

# Cells in a piece of a pass over a table: its temporaries stay in a core's L2 cache.
PIECE_CELLS = 1 << 16
# Nanoseconds of work that pay for waking a thread, and for importing joblib to count the cores.
THREADED_COST, FIRST_THREADED_COST = 4e5, 1e8

_LIMIT_VARIABLES = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="nearkin")


if hasattr(os, "register_at_fork"):
    # A child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


@cache
def _cores() -> int:
    if not (find_spec("joblib") and find_spec("threadpoolctl")):
        return 1  # NumPy alone, as in a browser
    import joblib

    return int(joblib.cpu_count())


def allowed_threads() -> int:
    """All cores, unless joblib, threadpoolctl or the environment holds this process to fewer."""
    if _cores() == 1:
        return 1
    import joblib

    limits = [_cores(), *users_limits()]
    limits += [int(text) for name in _LIMIT_VARIABLES if (text := os.getenv(name, "")).isdigit()]
    backend, jobs = joblib.parallel.get_active_backend()
    if backend.nesting_level:
        limits.append(1)  # joblib's workers already have the cores between them
    elif jobs is not None:
        limits.append(joblib.effective_n_jobs(jobs))
    return min(limit for limit in limits if limit)


def threads_for(cost: float, threads: int | None) -> int:
    """How many threads to give work of so many nanoseconds; `threads` is the user's own choice."""
    worth = THREADED_COST if threads or "joblib" in sys.modules else FIRST_THREADED_COST
    return (threads or allowed_threads()) if cost > worth else 1


def run(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    threads: int,
    after_own_job: Callable[[], None] = lambda: None,
) -> list[Result]:
    """`[work(job) for job in jobs]`, on up to `threads` threads."""
    results: list[Any] = [None] * len(jobs)
    waiting = iter(range(len(jobs)))
    stop = threading.Event()

    def take_jobs(after_job: Callable[[], None] = lambda: None) -> None:
        try:
            while not stop.is_set() and (number := next(waiting, None)) is not None:
                results[number] = work(jobs[number])
                after_job()
        finally:
            stop.set()

    helpers = [_pool().submit(take_jobs) for _ in range(min(threads, len(jobs)) - 1)]
    take_jobs(after_own_job)
    for helper in helpers:
        # A helper still queued behind another search has nothing left to do.
        if not helper.cancel():
            helper.result()
    return results


def over_rows(
    work: Callable[[slice], Result], shape: tuple[int, ...], threads: int | None
) -> list[Result]:
    """Run `work` on each cache-sized slice of the rows of a table of this shape.

    Such a pass takes about a nanosecond a cell.
    """
    count, width = shape
    pieces = spans(count, 4 * PIECE_CELLS // width)
    threads = threads_for(count * width, threads)
    # Threads that first touch the same huge page each clear it, so each takes a run of pieces.
    runs = spans(len(pieces), min(len(pieces) // (8 * threads), 16))
    done = run(lambda own: [work(piece) for piece in pieces[own]], runs, threads)
    return [result for results in done for result in results]
