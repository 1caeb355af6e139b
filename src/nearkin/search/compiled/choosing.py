"""Which compiled route, and on which code: the cheapest, by `costs` and by a `trial`."""

import math

import numpy as np

from nearkin.search.compiled.building import Builder
from nearkin.search.compiled.coding import dtypes_for
from nearkin.search.compiled.direct import Direct
from nearkin.search.compiled.scan import Scan, pair_cost
from nearkin.search.compiled.tile import QUERIES
from nearkin.search.compiled.tree import Tree
from nearkin.search.compiled.trial import TRIAL_QUERIES, Trial
from nearkin.search.metrics import QUICK_NORMS
from nearkin.search.route import Route, Want
from nearkin.search.threads import allowed_threads

# A choice is made again when this many times more queries, or another k by this factor, have come.
REVIEW = 4
# The part of a scan's cost that may go on finding out whether a tree is better.
TRIAL_SHARE = 0.04
# With this few columns a tree wins on any data, once its building is paid for.
SURE_WIDTH = 5
# Up to this many queries that the direct route gives up are retried there with more room.
PATIENCE = 4
# An integer code that saves a query less than this loses it again on the rows that it lets by.
LEAST_SAVING = 25
# A code is tried out for a job of this cost, if the trial has far fewer queries or far fewer rows.
TRIED_COST, TRIED_QUERIES = 5e5, 8 * TRIAL_QUERIES
# Its rows are at least so many, and one in every so many.
TRIED_ROWS, TRIED_EVERY = 2048, 32
# A scan that proves this many times dearer than hoped is weighed against a tree again.
DISAPPOINTING = 1.2


class Chooser:
    """Holds the current compiled route over `rows[chosen]` (or all rows)."""

    def __init__(self, rows: np.ndarray, chosen: np.ndarray | None, p: float, pinned: str) -> None:
        self._builder, self._pinned = Builder(rows, chosen, p), pinned
        self._costs = self._builder.costs
        self._dtypes = dtypes_for(p, rows.shape[1])  # the first is the scan's, until it fails
        self._surplus = 0.0  # what the coarseness of that code costs a query
        self._route: Scan | Tree | None = None
        self._float_scan: Scan | None = None
        self._query_cost = self._direct_spent = 0.0
        self._seen = self._chosen_at = self._chosen_k = 0

    def choose(self, queries: np.ndarray, want: Want, threads: int | None) -> tuple[Route, float]:
        """The route for these queries, and what they will cost on it."""
        self._seen += max(len(queries), QUERIES)
        if self._stays_direct(len(queries)):
            return self._direct(len(queries)), self._costs.direct(len(queries))
        low, high = sorted((want.k + want.crowd + 4, self._chosen_k + 4))
        if self._route is None or self._seen > REVIEW * self._chosen_at or high > REVIEW * low:
            self._chosen_at, self._chosen_k = self._seen, want.k + want.crowd
            # As many queries are expected to come as have come so far.
            trial = Trial(self._builder, queries, self._seen, want)
            self._route = self._cheapest(trial, threads or allowed_threads())
        return self._route, len(queries) * self._query_cost

    def replace(
        self, route: Route, given_up: np.ndarray, asked: int, want: Want, threads: int
    ) -> Route:
        """Where integer codes were too coarse for some queries, take those by floats."""
        count = len(given_up)
        if isinstance(route, Direct):
            # Values beyond float32's range look all alike until a coding has scaled them.
            if count <= PATIENCE or self._pinned == "direct":
                return route
            if self._route is not None:
                return self._floats(threads)
            self._direct_spent = math.inf
            return self.choose(given_up, want, threads)[0]
        if not (isinstance(route, Scan) and route.coding.gauge.whole) or route.is_exact(given_up):
            return route
        if count > max(asked // 2, QUERIES):
            self._dtypes, self._surplus = ["float32"], 0
            self._route = self._cheapest(Trial(self._builder, given_up, count, want), threads)
            return self._route
        # A float32 scan would have to be packed, and then cost about as much again to read.
        cheaper = self._direct_spent + self._costs.direct(count) < 2 * self._costs.packing()
        return self._direct(count) if cheaper and not self._float_scan else self._floats(threads)

    def _floats(self, threads: int) -> Scan:
        """A scan beside the route, for the queries that it gives up."""
        self._float_scan = self._float_scan or self._builder.scan("float32", threads)
        return self._float_scan

    def _direct(self, queries: int) -> Direct:
        self._direct_spent += self._costs.direct(queries)
        return self._builder.direct()

    def _stays_direct(self, queries: int) -> bool:
        """Until direct searches have cost what building a route would have."""
        costs = self._costs
        if costs.p not in QUICK_NORMS or self._route is not None:
            return False
        if self._pinned != "auto":
            return self._pinned == "direct"
        scanning = queries * costs.rows * pair_cost(self._dtypes[0], costs.width, costs.p)
        built = min(costs.packing() + scanning, costs.growing(costs.rows))
        return self._direct_spent + costs.direct(queries) < built

    def _cheapest(self, trial: Trial, threads: int) -> Scan | Tree:
        want = trial.want
        while self._route is None and self._dtypes[1:]:
            saving = self._costs.scan_query("float32", want) - self._scan_query(want)
            coding = self._builder.coding
            if saving > LEAST_SAVING and not coding(self._dtypes[0]).misfits(trial.queries):
                break
            del self._dtypes[0]
        tree, hoped = self._tree_if_cheaper(trial, threads), self._scan_query(want)
        if tree is None:
            self._refine(trial, threads)
            if self._scan_query(want) > DISAPPOINTING * hoped:
                tree = self._tree_if_cheaper(trial, threads)
        if tree is not None:
            self._float_scan = None
            return tree
        self._query_cost = self._scan_query(want)
        return self._scan(threads)

    def _tree_if_cheaper(self, trial: Trial, threads: int) -> Tree | None:
        """It notes what a query costs in any whole tree that it tries."""
        if self._pinned == "scan":
            return None
        costs, scan_cost = self._costs, self._scan_cost(trial)
        tree = self._route if isinstance(self._route, Tree) else None
        affordable = (scan_cost - (0 if tree else costs.growing(costs.rows))) / trial.expected
        if self._pinned == "tree":
            scan_cost = math.inf
        elif affordable < costs.tree_query(3, trial.want) or not (
            tree
            or costs.width <= SURE_WIDTH
            or trial.tree_promises(affordable, TRIAL_SHARE * scan_cost)
        ):
            return None
        tree = tree or self._builder.tree(threads)
        self._query_cost = trial.tree_query(tree)
        return tree if self._query_cost * trial.expected < scan_cost else None

    def _refine(self, trial: Trial, threads: int) -> None:
        """Move on to finer codes while they would cost less than the rows that this one lets by."""
        costs, expected, want = self._costs, trial.expected, trial.want
        if expected < TRIED_QUERIES and costs.rows < 4 * TRIED_ROWS:
            return
        size = max(TRIED_ROWS, costs.rows // TRIED_EVERY)
        while self._dtypes[1:] and expected * self._scan_query(want) > TRIED_COST:
            if self._built_scan() or 2 * size >= costs.rows:
                self._surplus = trial.surplus(self._scan(threads))
            else:
                self._surplus = trial.surplus(self._builder.scan(self._dtypes[0], threads, size))
            finer = expected * costs.scan_query(self._dtypes[1], want) + costs.packing()
            if finer > self._scan_cost(trial):
                return
            self._dtypes, self._surplus = self._dtypes[1:], 0

    def _scan_query(self, want: Want) -> float:
        return self._costs.scan_query(self._dtypes[0], want) + self._surplus

    def _scan_cost(self, trial: Trial) -> float:
        packing = 0 if self._built_scan() else self._costs.packing()
        return packing + trial.expected * self._scan_query(trial.want)

    def _built_scan(self) -> Scan | None:
        scans = (scan for scan in (self._route, self._float_scan) if isinstance(scan, Scan))
        return next((scan for scan in scans if scan.coding.dtype == self._dtypes[0]), None)

    def _scan(self, threads: int) -> Scan:
        """Make the route a scan on the current code."""
        self._route = self._built_scan()  # any other's memory is free before the next takes any
        self._route = self._route or self._builder.scan(self._dtypes[0], threads)
        return self._route
