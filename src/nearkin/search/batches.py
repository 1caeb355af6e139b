"""A search as batches of bounded memory and time, spread over threads."""

from collections.abc import Callable
from contextlib import nullcontext

import numpy as np

from nearkin.search.blas import one_blas_thread
from nearkin.search.gathering import counting
from nearkin.search.neighbours import Neighbours
from nearkin.search.planning import Planner
from nearkin.search.ragged import spans
from nearkin.search.route import Want
from nearkin.search.threads import run

Finish = Callable[[np.ndarray, np.ndarray, Neighbours], None]


def search_in_batches(
    planner: Planner,
    queries: np.ndarray,
    want: Want,
    finish: Finish,
    threads: int | None,
    most: int | None = None,
) -> None:
    """Call `finish(positions, queries[positions], neighbours)` until every query has been met."""
    route, want, threads = planner.plan(queries, want, threads)
    pending = route.arrange(queries, threads)
    in_order = pending is None
    if pending is None:
        pending = np.arange(len(queries))
    attempt = 0

    def search(positions: np.ndarray) -> np.ndarray:
        batch = (
            queries[positions[0] : positions[-1] + 1] if in_order else queries.take(positions, 0)
        )
        found, given_up = route.search(batch, want, attempt, threads // side_by_side)
        left = positions[:0]
        if given_up is not None:
            done = np.flatnonzero(~given_up)
            left = positions[given_up]
            positions, batch, found = positions[done], batch[done], found.take(done)
        if len(positions):
            finish(positions, batch, found)
            finished(len(positions))
        return left

    with counting(len(queries)) as (finished, report):
        while True:
            side_by_side = threads if len(pending) > route.few_queries else 1
            largest = min(route.batch_size(want, attempt), most or len(pending))
            size = _even_size(len(pending), largest, side_by_side)
            batches = [pending[piece] for piece in spans(len(pending), size)]
            # Batches on several threads would each lift BLAS's limit under the others.
            with one_blas_thread() if side_by_side > 1 and route.name == "plain" else nullcontext():
                left = np.concatenate(run(search, batches, side_by_side, report))
            if not len(left):
                return
            better = planner.replan(route, queries[left], len(pending), want, threads)
            attempt = attempt + 1 if better is route else 0
            route, pending, in_order = better, left, False


def _even_size(count: int, largest: int, threads: int) -> int:
    """A batch size that gives each thread the same number of batches."""
    rounds = -(-count // (largest * threads))
    return -(-count // (rounds * threads))
