"""The rows that each query of a batch cannot yet rule out."""

from typing import NamedTuple

import numpy as np

from nearkin.search.compiled.best import (
    LANES,
    about,
    crowded,
    cut_back,
    insert,
    least_of,
    load_sorted,
    places_for,
    store_sorted,
)
from nearkin.search.compiled.bounds import OPEN, SHUT, Gauge, Margin, ceiling, gate_for
from nearkin.search.compiled.jit import inlined, signed, unsigned
from nearkin.search.compiled.memory import aligned
from nearkin.search.compiled.scalars import lowest_bit
from nearkin.search.compiled.tile import passing_in_word
from nearkin.search.route import Want

GIVEN_UP = -1
# The bits of a mask.
MOST_OFFERED = 64
# Float codes have no untrusted rows, so their list is never read.
ALL_TRUSTED = np.ones(0, bool)


class Shortlists(NamedTuple):
    """Query `q` has `sizes[q]` entries of `scores` and `positions`, from `firsts[q]` on."""

    k: int  # 0 for a fixed radius
    radius: float
    margins: np.ndarray
    firsts: np.ndarray
    sizes: np.ndarray  # or GIVEN_UP
    kths: np.ndarray  # a score that at least k trusted rows reach
    scores: np.ndarray
    positions: np.ndarray
    places: int  # how much of `best` each query being searched has
    best: np.ndarray
    collected: np.ndarray  # how many of its places each query has filled, for a large k


def empty_shortlists(want: Want, margins: np.ndarray, entries: int, at_once: int) -> Shortlists:
    queries = len(margins)
    return Shortlists(
        want.k,
        float(want.radius),
        margins,
        np.zeros(queries, np.int64),
        np.full(queries, GIVEN_UP, np.int64),
        np.empty(queries, np.int32),
        np.empty(entries, np.int32),
        np.empty(entries, np.int32),
        places_for(want.k),
        aligned((at_once * places_for(want.k),), "int32"),
        np.zeros(queries, np.int64),
    )


@inlined
def margin_of(lists: Shortlists, query: int) -> Margin:
    own = unsigned(query)
    return Margin(lists.margins[own, 0], lists.margins[own, 1], lists.margins[own, 2])


@inlined
def begin(lists: Shortlists, gauge: Gauge, query: int, slot: int, first: int) -> int:
    """Open a query's shortlist at entry `first`, with part `slot` of `best`; return its gate."""
    lists.firsts[query], lists.sizes[query] = first, 0
    prime(lists, query, slot, signed(OPEN))
    return gate_for(gauge, margin_of(lists, query), lists.radius * gauge.scale)


@inlined
def prime(lists: Shortlists, query: int, slot: int, kth: int) -> None:
    """Before any offer, note a score that k trusted rows are known to reach."""
    lists.kths[unsigned(query)] = kth
    for place in range(LANES):
        lists.best[unsigned(slot * lists.places + place)] = kth


@inlined
def offer(
    lists: Shortlists,
    gauge: Gauge,
    trusted: np.ndarray,
    query: int,
    slot: int,
    gate: int,
    mask: int,
    scores: np.ndarray,
    at: int,
    first_position: int,
) -> int:
    """List the rows in `mask`, whose scores begin at `scores[at]`; return the new gate."""
    own, k, base = unsigned(query), lists.k, slot * lists.places
    end = unsigned(lists.firsts[own] + lists.sizes[own])
    best, collected = load_sorted(lists.best, base), lists.collected[own]
    while mask:
        lane = lowest_bit(mask)
        mask &= mask - 1
        score = scores[unsigned(at + lane)]
        lists.scores[end], lists.positions[end] = score, first_position + lane
        end += unsigned(1)
        if k and (not gauge.whole or trusted[unsigned(first_position + lane)]):
            if k <= LANES:
                best = insert(best, score)
            else:
                lists.best[unsigned(base + collected)] = score
                collected += score < lists.kths[own]
    lists.sizes[own] = signed(end) - lists.firsts[own]
    if k > LANES:
        lists.collected[own] = collected
        due = k if lists.kths[own] == OPEN else crowded(k)
        return tighten(lists, gauge, query, slot) if collected >= due else gate
    if not k:
        return gate
    store_sorted(lists.best, base, best)
    lists.kths[own] = lists.best[unsigned(base + k - 1)]
    return gate_of(lists, gauge, query)


@inlined
def offer_first(
    lists: Shortlists, gauge: Gauge, query: int, mask: int, scores: np.ndarray, first_position: int
) -> int:
    """As `offer`, for the first 32 float scores of a query with k up to `LANES`, in slot 0.

    Nearly all of them pass its open gate, and one sort is quicker than so many insertions.
    """
    own = unsigned(query)
    store_sorted(lists.best, 0, least_of(scores, mask))
    lists.kths[own] = lists.best[unsigned(lists.k - 1)]
    gate, end = gate_of(lists, gauge, query), unsigned(lists.firsts[own])
    mask &= passing_in_word(scores, 0, gate)
    while mask:
        lane = lowest_bit(mask)
        mask &= mask - 1
        lists.scores[end], lists.positions[end] = scores[unsigned(lane)], first_position + lane
        end += unsigned(1)
    lists.sizes[own] = signed(end) - lists.firsts[own]
    return gate


@inlined
def list_all(
    lists: Shortlists,
    query: int,
    room: int,
    masks: np.ndarray,
    offsets: np.ndarray,
    words: int,
    scores: np.ndarray,
    at: int,
    first_position: int,
) -> None:
    """Make a whole shortlist of the rows in some masks, none empty, each from its offset on."""
    first, size, word = lists.firsts[query], 0, unsigned(0)
    while word < words and size < room:
        mask = masks[word]
        offset, entry = offsets[word] + lowest_bit(mask), unsigned(first + size)
        lists.scores[entry] = scores[unsigned(at + offset)]
        lists.positions[entry] = first_position + offset
        masks[word] = mask = mask & (mask - 1)
        size, word = size + 1, word + unsigned(mask == 0)
    lists.sizes[query] = GIVEN_UP if word < words else size


@inlined
def gate_of(lists: Shortlists, gauge: Gauge, query: int) -> int:
    """The gate that follows from a query's k-th so far."""
    margin = margin_of(lists, query)
    return gate_for(gauge, margin, ceiling(gauge, margin, lists.kths[unsigned(query)]))


@inlined
def tighten(lists: Shortlists, gauge: Gauge, query: int, slot: int) -> int:
    """Bring a large k's k-th up to date; return the new gate."""
    lists.collected[query], lists.kths[query] = cut_back(
        lists.best, slot * lists.places, lists.collected[query], lists.k, gauge.whole
    )
    return gate_of(lists, gauge, query)


@inlined
def thin_out(lists: Shortlists, gauge: Gauge, query: int, slot: int, gate: int) -> int:
    """Drop the entries that the gate has since ruled out; return how many are left."""
    if lists.collected[query] > about(lists.k):
        gate = tighten(lists, gauge, query, slot)
    first = lists.firsts[query]
    kept = unsigned(first)
    for entry in range(unsigned(first), unsigned(first + lists.sizes[query])):
        score = lists.scores[entry]
        lists.scores[kept], lists.positions[kept] = score, lists.positions[entry]
        kept += unsigned(score <= gate)
    lists.sizes[query] = signed(kept) - first
    return lists.sizes[query]


@inlined
def keep_room(lists: Shortlists, gauge: Gauge, query: int, gate: int, room: int) -> int:
    """Leave space for another offer, or else give the query up; return its gate."""
    full = lists.sizes[query] + MOST_OFFERED > room
    if full and thin_out(lists, gauge, query, query, gate) > room * 3 // 4 - MOST_OFFERED:
        lists.sizes[query] = GIVEN_UP
        return SHUT
    return gate
