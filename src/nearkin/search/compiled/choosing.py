"""Which compiled route, and on which code. Costs are rough nanoseconds on one core of Zen 5.

A scan's cost follows from the shape of the data. A tree's does not: it is found by growing trees
over ever larger samples and counting what real queries visit.
"""

import math
from functools import cached_property

import numpy as np

from nearkin.search.compiled import coding
from nearkin.search.compiled.direct import Direct, direct_cost
from nearkin.search.compiled.growing import LEAF_ROWS
from nearkin.search.compiled.lengths import length_cost
from nearkin.search.compiled.scan import PRIMED_ROWS, Scan, packing_cost, pair_cost
from nearkin.search.compiled.tile import QUERIES
from nearkin.search.compiled.tree import Tree, visit_cost
from nearkin.search.metrics import QUICK_NORMS
from nearkin.search.route import Route, Want
from nearkin.search.sampling import sample_rows
from nearkin.search.threads import allowed_threads

# A choice is made again when this many times more queries, or another k by this factor, have come.
REVIEW = 4
TRIAL_QUERIES = 24
# The part of a scan's cost that may go on finding out whether a tree is better.
TRIAL_SHARE = 0.04
# With this few columns a tree wins on any data, once its building is paid for.
SURE_WIDTH = 5
# Retrying this many queries with more room costs less than building a float32 scan.
PATIENCE = 4
# An integer code that saves a query less than this loses it again on the rows that it lets by.
LEAST_SAVING = 25
# From a job of this cost, trial queries measure how much an integer code leaves to confirm.
TRIED_COST, TRIED_QUERIES = 5e5, 8 * TRIAL_QUERIES
# Any scan lists about this many rows for each place.
LISTED_PER_PLACE = 1.2
# A scan that proves this many times dearer than hoped is weighed against the others again.
DISAPPOINTING = 1.2


class Chooser:
    """Holds the current compiled route over `rows[chosen]` (or all rows)."""

    def __init__(self, rows: np.ndarray, chosen: np.ndarray | None, p: float, pinned: str) -> None:
        self._rows, self._chosen, self._p, self._pinned = rows, chosen, p, pinned
        self._count, self._width = len(rows if chosen is None else chosen), rows.shape[1]
        self._dtype = coding.integer_dtype(p, self._width) or "float32"
        self._route: Scan | Tree | None = None
        self._float_scan: Scan | None = None
        self._query_cost = self._direct_spent = 0.0
        self._surplus = 0.0  # rows that a query lists only because the integer code is coarse
        self._seen = self._chosen_at = self._chosen_k = self._given_up = 0

    def choose(self, queries: np.ndarray, want: Want, threads: int | None) -> tuple[Route, float]:
        """The route for these queries, and what they will cost on it."""
        self._seen += max(len(queries), QUERIES)
        cost = direct_cost(self._rows, self._count, len(queries))
        if self._stays_direct(cost, len(queries)):
            self._direct_spent += cost
            return Direct(self._rows, self._order(), self._p), cost
        low, high = sorted((want.k + want.crowd + 4, self._chosen_k + 4))
        if self._route is None or self._seen > REVIEW * self._chosen_at or high > REVIEW * low:
            self._chosen_at, self._chosen_k = self._seen, want.k + want.crowd
            # As many queries are expected to come as have come so far.
            self._route = self._cheapest(queries, self._seen, want, threads or allowed_threads())
        return self._route, len(queries) * self._query_cost

    def replace(
        self, route: Route, given_up: np.ndarray, asked: int, want: Want, threads: int
    ) -> Route:
        """Where integer codes were too coarse for some queries, take those by float32."""
        if isinstance(route, Direct) and self._pinned == "auto" and len(given_up) > PATIENCE:
            # Values beyond float32's range look all alike until a coding has scaled them.
            self._direct_spent = math.inf
            return self.choose(given_up, want, threads)[0]
        if not (isinstance(route, Scan) and route.coding.gauge.whole) or route.is_exact(given_up):
            return route
        if len(given_up) > max(asked // 2, QUERIES):
            self._dtype = "float32"
            self._route = self._cheapest(given_up, len(given_up), want, threads)
            return self._route
        if self._float_scan is None:
            self._given_up += len(given_up)
            if self._given_up <= PATIENCE:
                return route
            self._float_scan = Scan(self._rows, self._order(), self._p, self._floats, threads)
        return self._float_scan

    def _stays_direct(self, cost: float, queries: int) -> bool:
        """Until direct searches have cost what building a route would have."""
        if self._p not in QUICK_NORMS or self._route is not None:
            return False
        if self._pinned != "auto":
            return self._pinned == "direct"
        scanning = queries * self._count * pair_cost(self._dtype, self._width, self._p)
        built = packing_cost(self._count, self._width) + scanning
        return self._direct_spent + cost < min(built, self._growing_cost(self._count))

    def _cheapest(
        self, queries: np.ndarray, expected: int, want: Want, threads: int
    ) -> Scan | Tree:
        trial = queries[sample_rows(len(queries), TRIAL_QUERIES)]
        if self._route is None and self._dtype != "float32":
            saving = self._scan_query_cost("float32", want) - self._scan_query_cost(
                self._dtype, want
            )
            if saving < LEAST_SAVING or self._integers.misfits(trial):
                self._dtype = "float32"
        self._route = self._by_estimate(trial, expected, want, threads)
        large = expected >= TRIED_QUERIES and expected * self._query_cost > TRIED_COST
        if large and isinstance(self._route, Scan) and self._route.gauge.whole:
            hoped = self._query_cost
            listed = 0 if self._route.is_exact(trial) else self._route.listed(trial[::2], want)
            self._surplus = max(listed - LISTED_PER_PLACE * want.k - want.crowd, 0)
            if self._scan_query_cost(self._dtype, want) > DISAPPOINTING * hoped:
                floats = expected * self._scan_query_cost("float32", want)
                integers = expected * self._scan_query_cost(self._dtype, want)
                if floats + packing_cost(self._count, self._width) < integers:
                    self._dtype = "float32"
                self._route = self._by_estimate(trial, expected, want, threads)
        return self._route

    def _by_estimate(
        self, trial: np.ndarray, expected: int, want: Want, threads: int
    ) -> Scan | Tree:
        scan_query = self._scan_query_cost(self._dtype, want)
        scan = self._route if isinstance(self._route, Scan) else None
        if self._dtype == "float32" and scan is not None and scan.gauge.whole:
            scan = self._float_scan
        scan_cost = expected * scan_query + (0 if scan else packing_cost(self._count, self._width))
        if self._pinned != "scan" and (
            tree := self._tree_if_cheaper(trial, expected, scan_cost, want, threads)
        ):
            self._float_scan = None
            return tree
        self._query_cost = scan_query
        if scan is not None:
            return scan
        self._route = None  # its memory is free before the next takes any
        code = self._floats if self._dtype == "float32" else self._integers
        return Scan(self._rows, self._order(), self._p, code, threads)

    def _tree_if_cheaper(
        self, trial: np.ndarray, expected: int, scan_cost: float, want: Want, threads: int
    ) -> Tree | None:
        tree = self._route if isinstance(self._route, Tree) else None
        affordable = (scan_cost - (0 if tree else self._growing_cost(self._count))) / expected
        if self._pinned == "tree":
            affordable = math.inf
        elif affordable < self._tree_query_cost(3, want):
            return None
        elif tree is None and self._width > SURE_WIDTH:
            visits = self._expected_visits(trial, want, TRIAL_SHARE * scan_cost, affordable)
            if self._tree_query_cost(visits, want) > affordable:
                return None
        tree = tree or Tree(self._rows, self._order(), self._p, self._floats, threads)
        self._query_cost = self._tree_query_cost(tree.visits(trial, want), want)
        return tree if self._pinned == "tree" or self._query_cost * expected < scan_cost else None

    def _expected_visits(
        self, trial: np.ndarray, want: Want, budget: float, affordable: float
    ) -> float:
        """Extrapolate from sample trees. Growth slows with size, so this errs on the high side."""
        size, before, expected = max(256, 8 * want.k), 0.0, math.inf
        while size < self._count:
            budget -= self._growing_cost(size)
            if budget < 0:
                # A last look with the whole tree is worth it if the samples came close.
                close = self._tree_query_cost(expected / 3, want) < affordable
                return 0 if close else expected
            sample = Tree(self._rows, self._order(size), self._p, self._floats, 1)
            visits = sample.visits(trial, want) + 1
            if before:
                growth = min(max(visits / before, 1), 4)
                expected = visits * growth ** math.log(self._count / size, 4)
                hopeless = visits * LEAF_ROWS > 1.2 * size and size * 100 > self._count
                if hopeless or self._tree_query_cost(expected, want) < affordable:
                    break
            size, before = 4 * size, visits
        return expected

    def _scan_query_cost(self, dtype: str, want: Want) -> float:
        listed = want.k + want.crowd + (0 if dtype == "float32" else self._surplus)
        outdone = want.k * math.log(max(self._count / PRIMED_ROWS, 1))
        pairs = self._count * pair_cost(dtype, self._width, self._floats.gauge.p)
        pairs += min(self._count, PRIMED_ROWS) * 0.04
        listing = listed * (4 + length_cost(self._width, self._p)) + want.crowd * 6
        return pairs + outdone * 25 + listing + 80

    def _tree_query_cost(self, visits: float, want: Want) -> float:
        visit = visit_cost(self._width, self._floats.gauge.p)
        listed = (want.k + want.crowd) * (6 + length_cost(self._width, self._p))
        return visits * visit + listed + 90

    def _growing_cost(self, count: int) -> float:
        return 1e5 + count * (1.1 * math.log2(1 + count / 16) + 3 * self._width)

    def _order(self, size: int | None = None) -> np.ndarray:
        """A fresh list of the rows to search, or of a sample of them."""
        if size is not None:
            picks = sample_rows(self._count, size)
            return (picks if self._chosen is None else self._chosen[picks]).astype(np.int32)
        if self._chosen is None:
            return np.arange(self._count, dtype=np.int32)
        return self._chosen.astype(np.int32)

    @cached_property
    def _sample(self) -> np.ndarray:
        """Some rows, with each column sorted."""
        return np.sort(self._rows[self._order(coding.SAMPLE_ROWS)], axis=0)

    @cached_property
    def _floats(self) -> coding.Coding:
        return coding.float_coding(self._sample, self._p)

    @cached_property
    def _integers(self) -> coding.Coding:
        return coding.integer_coding(self._sample, self._p, self._dtype)
