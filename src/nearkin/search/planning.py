"""Which route a job takes. Every route gives the same answer, so only time is at stake.

Costs are rough nanoseconds on one core, measured on Zen 5.
"""

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nearkin.search.locks import ProcessLock
from nearkin.search.plain import Plain
from nearkin.search.route import Route, Want
from nearkin.search.sampling import sample_rows
from nearkin.search.threads import threads_for

if TYPE_CHECKING:
    from nearkin.search.compiled.choosing import Chooser

ROUTES = ("auto", "plain", "direct", "scan", "tree")

# Importing Numba and loading kernels from its cache.
STARTUP_COST = 2e8
# Smaller searches may be nearly at an end, and the first start on a machine compiles for seconds.
# So they add up to this much first.
PIECEMEAL_COST = 5e8
# What a compiled search, and building a compiled route, cost in Python however small they are.
CALL_COST, BUILD_COST = 3e4, 2e5
CROWD_QUERIES, CROWD_ROWS = 16, 256


class Plan(NamedTuple):
    route: Route
    want: Want
    threads: int


def foresee(cost: float) -> None:
    """Say that many searches are to come, which on the plain route would cost this much in all.

    No one of them may show that starting Numba will pay.
    """
    if cost > STARTUP_COST:
        Planner.plain_spent_by_all += PIECEMEAL_COST


class Planner:
    """Chooses, builds and keeps the routes over `rows[chosen]` (or all rows)."""

    # Plain work done or foreseen in this process.
    plain_spent_by_all = 0.0

    def __init__(self, rows: np.ndarray, chosen: np.ndarray | None, p: float, pinned: str) -> None:
        self._examples = (rows, chosen, p)
        # Below p = 1 there is no triangle inequality, on which the compiled bounds rest.
        self._pinned = pinned if p >= 1 else "plain"
        self._plain = Plain(rows, chosen, p)
        self._plain_spent = 0.0
        self._chooser: Chooser | None = None
        self._lock = ProcessLock()

    def plan(self, queries: np.ndarray, want: Want, threads: int | None) -> Plan:
        cost = self._plain.cost(len(queries), want)
        if self._stays_plain(cost):
            self._plain_spent += cost
            Planner.plain_spent_by_all += cost
            return Plan(self._plain, want, threads_for(cost, threads))
        if not want.k:
            want = want._replace(crowd=self._crowd(queries, want))
        with self._lock:
            if self._chooser is None:
                from nearkin.search.compiled.choosing import Chooser

                self._chooser = Chooser(*self._examples, self._pinned)
            route, cost = self._chooser.choose(queries, want, threads)
        return Plan(route, want, threads_for(cost, threads))

    def replan(
        self, route: Route, given_up: np.ndarray, asked: int, want: Want, threads: int
    ) -> Route:
        """The route for the queries that `route` gave up, out of `asked`: often the same again."""
        if route is self._plain or self._chooser is None:
            return route
        with self._lock:
            return self._chooser.replace(route, given_up, asked, want, threads)

    def _crowd(self, queries: np.ndarray, want: Want) -> int:
        """How many rows lie within the radius of a query, by a sample of both."""
        rows, chosen, p = self._examples
        count = len(rows if chosen is None else chosen)
        picks = sample_rows(count, CROWD_ROWS)
        sample = Plain(rows, picks if chosen is None else chosen[picks], p)
        trial = queries[sample_rows(len(queries), CROWD_QUERIES)].astype(np.float64)
        within = int(np.count_nonzero(sample.lengths(trial, 1) <= want.radius))
        # A hit or two may be luck, or a query that is its own example.
        return max(within - 2, 0) * count // (len(trial) * len(picks))

    def _stays_plain(self, cost: float) -> bool:
        if self._pinned != "auto":
            return self._pinned == "plain"
        if cost < CALL_COST:
            return True
        if self._chooser is not None:
            return False
        if self._plain_spent + cost < BUILD_COST:
            return True
        if "nearkin.search.compiled.choosing" in sys.modules:
            return False
        small = cost < STARTUP_COST and Planner.plain_spent_by_all + cost < PIECEMEAL_COST
        return small or not find_spec("numba")
