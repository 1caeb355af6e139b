"""The tree: each query visits boxes nearest first, and skips those beyond its gate."""

import math

import numpy as np

from nearkin.search.compiled.best import LANES
from nearkin.search.compiled.bounds import Gauge
from nearkin.search.compiled.branches import CHAINED_WIDTH, next_key, score_boxes, score_leaf
from nearkin.search.compiled.coding import Coding
from nearkin.search.compiled.confirm import confirm
from nearkin.search.compiled.growing import FAN, LEAF_ROWS, Nodes, grow
from nearkin.search.compiled.jit import kernel, signed, unsigned
from nearkin.search.compiled.lengths import length_cost
from nearkin.search.compiled.memory import aligned
from nearkin.search.compiled.shortlist import (
    ALL_TRUSTED,
    GIVEN_UP,
    MOST_OFFERED,
    Shortlists,
    begin,
    empty_shortlists,
    offer,
    offer_first,
    thin_out,
)
from nearkin.search.compiled.terms import term_cost
from nearkin.search.metrics import QUICK_NORMS
from nearkin.search.neighbours import Neighbours
from nearkin.search.ragged import spans
from nearkin.search.route import BATCH_COST, CACHED_CELLS, Want
from nearkin.search.threads import run

BATCH_ENTRIES = 1 << 19
BATCH_QUERIES = 8192
# Each attempt shares the room and time of a batch among this many times fewer queries.
GROWTH = 8
# A smaller tree stays in cache whatever the order of the queries. In one of fewer rows, finding a
# query's place is half of its search.
ARRANGED_BYTES, ARRANGED_ROWS = 1 << 20, 4096


def visit_cost(width: int, p: float) -> float:
    """Rough nanoseconds to score one leaf or node."""
    chained = max(width - CHAINED_WIDTH, 0) if p in QUICK_NORMS else 0
    return 12 + 1.2 * width * term_cost(p) - 0.6 * chained


class Tree:
    """Searches `rows[order]`, and rearranges `order`."""

    name = "tree"
    few_queries: float = 0

    def __init__(
        self, rows: np.ndarray, order: np.ndarray, p: float, coding: Coding, threads: int
    ) -> None:
        self._rows, self._p, self.coding = rows, p, coding
        self._order = order
        self._at_once = min(BATCH_QUERIES, CACHED_CELLS // rows.shape[1] + 1)
        self._nodes = grow(rows, self._order, coding, threads)

    def batch_size(self, want: Want, attempt: int) -> int:
        width = self._rows.shape[1]
        by_time = int(BATCH_COST / ((want.k + want.crowd + 1) * length_cost(width, self._p)))
        by_room = BATCH_ENTRIES // (4 * want.k + 2 * want.crowd + 16)
        return max(1, min(self._at_once, by_room, by_time) // GROWTH**attempt)

    def arrange(self, queries: np.ndarray, threads: int) -> np.ndarray | None:
        """By the place in the tree, so that one query finds what the last one left in cache."""
        small = self._nodes.leaves.nbytes < ARRANGED_BYTES or len(self._order) < ARRANGED_ROWS
        if small or len(queries) < 1024:
            return None
        keys = np.arange(len(queries))
        shift = len(queries).bit_length()

        def locate(piece: slice) -> None:
            batch = queries[piece].astype(np.float64, copy=False)
            codes, _ = self.coding.encode(batch)
            places = np.empty(len(batch), np.int64)
            _locate(self._nodes, codes, aligned((FAN,), "int32"), places)
            keys[piece] |= places << shift

        run(locate, spans(len(queries), min(self._at_once, -(-len(queries) // threads))), threads)
        keys.sort()
        keys &= (1 << shift) - 1
        return keys

    def search(
        self, queries: np.ndarray, want: Want, attempt: int, threads: int
    ) -> tuple[Neighbours, np.ndarray | None]:
        queries = queries.astype(np.float64, copy=False)
        lists, _ = self._shortlist(queries, want)
        examples = (self._rows, self._order, ALL_TRUSTED)
        found, _ = confirm(*examples, queries, self._p, want, self.coding.gauge, lists)
        given_up = lists.sizes == GIVEN_UP
        return found, given_up if given_up.any() else None

    def visits(self, queries: np.ndarray, want: Want) -> float:
        """How many leaves and nodes a query like these takes."""
        lists, visits = self._shortlist(queries.astype(np.float64), want)
        return visits / max(1, int(np.count_nonzero(lists.sizes != GIVEN_UP)))

    def _shortlist(self, queries: np.ndarray, want: Want) -> tuple[Shortlists, int]:
        codes, margins = self.coding.encode_queries(queries, len(queries), 0, 0, want.resolution)
        # A lone query must never be given up, so it has room for every row and all the time.
        lone = len(queries) == 1
        everything = len(self._order) + LEAF_ROWS
        room = everything if lone else min(BATCH_ENTRIES, everything * len(queries))
        work = math.inf if lone else BATCH_COST / visit_cost(queries.shape[1], self.coding.gauge.p)
        lists = empty_shortlists(want, margins, room, 1)
        depth = self._nodes.depth
        spare = (aligned((depth * FAN,), "int32"), np.empty((depth, 2), np.int64))
        scores = aligned((MOST_OFFERED,), "int32")  # a leaf fills half, but a whole word is read
        gauge = self.coding.gauge
        return lists, _descend(self._nodes, ALL_TRUSTED, gauge, codes, lists, work, *spare, scores)


@kernel
def _locate(nodes: Nodes, codes: np.ndarray, keys: np.ndarray, places: np.ndarray) -> None:
    for query in range(len(codes)):
        node = 0
        while True:
            score_boxes(nodes.boxes, node, codes, query, codes.shape[1], 2.0, keys, 0)
            child = next_key(keys, 0, 0) % FAN
            if not nodes.links[node, child]:
                break
            node += nodes.links[node, child]
        places[query] = nodes.edges[node, child]


@kernel
def _descend(
    nodes: Nodes,
    trusted: np.ndarray,
    gauge: Gauge,
    codes: np.ndarray,
    lists: Shortlists,
    most_visits: float,
    keys: np.ndarray,
    path: np.ndarray,
    scores: np.ndarray,
) -> int:
    """Fill the shortlists one after another, until room or time runs out; return the visits."""
    width = codes.shape[1]
    first = visits = zero = signed(0)  # a literal 0 would have each helper compiled twice
    for query in range(len(codes)):
        gate = begin(lists, gauge, query, zero, first)
        node = level = floor = 0
        score_boxes(nodes.boxes, node, codes, query, width, gauge.p, keys, level)
        while True:
            key = next_key(keys, level, floor)
            if key & -FAN > gate:
                if not level:
                    break
                level -= 1
                node, floor = path[level, 0], path[level, 1]
                continue
            visits += 1
            child, floor = key & (FAN - 1), key + 1
            link = nodes.links[unsigned(node), child]
            if link:
                path[level, 0], path[level, 1] = node, floor
                node, level, floor = node + link, level + 1, 0
                score_boxes(nodes.boxes, node, codes, query, width, gauge.p, keys, level)
                continue
            start = signed(nodes.edges[unsigned(node), child])
            size = nodes.edges[unsigned(node), child + 1] - start
            mask = score_leaf(nodes.leaves, start, size, codes, query, width, gauge.p, gate, scores)
            if mask:
                if first + lists.sizes[query] + LEAF_ROWS > len(lists.scores):
                    lists.sizes[query] = GIVEN_UP
                    return visits
                if 0 < lists.k <= LANES and not lists.sizes[query]:
                    gate = offer_first(lists, gauge, query, mask, scores, start)
                else:
                    gate = offer(
                        lists, gauge, trusted, query, zero, gate, mask, scores, zero, start
                    )
        first += thin_out(lists, gauge, query, zero, gate)
        if visits > most_visits:
            break
    return visits
