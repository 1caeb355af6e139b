"""The scan's loops: over the first rows, which set each query's gate, and then over the rest."""

from typing import NamedTuple

import numpy as np

from nearkin.search.compiled.bounds import SHUT, Gauge
from nearkin.search.compiled.jit import inlined, kernel, signed, unsigned
from nearkin.search.compiled.priming import first_kth
from nearkin.search.compiled.scalars import lowest_bit
from nearkin.search.compiled.shortlist import (
    Shortlists,
    begin,
    gate_of,
    keep_room,
    list_all,
    offer,
    prime,
    thin_out,
)
from nearkin.search.compiled.tile import QUERIES, passing_in_block, passing_in_word, score_tile


class Part(NamedTuple):
    """The positions from `start` to `end` of the packed examples."""

    blocks: np.ndarray
    trusted: np.ndarray
    start: int
    end: int
    block_rows: int
    steps: int
    stretch: int  # blocks that every query meets before the next are read


class Spare(NamedTuple):
    gates: np.ndarray  # all `OPEN` at first
    scores: np.ndarray
    floors: np.ndarray  # one for each primed row, as `first_kth` takes them
    minima: np.ndarray
    masks: np.ndarray
    offsets: np.ndarray


@kernel
def scan_part(
    part: Part, gauge: Gauge, codes: np.ndarray, lists: Shortlists, room: int, spare: Spare
) -> None:
    """Fill the shortlists."""
    queries, gates, scores, rows = len(lists.sizes), spare.gates, spare.scores, part.block_rows
    primed, stride, zero = len(spare.floors), signed(64), signed(0)
    first_block = (min(part.start + primed, part.end) + rows - 1) // rows
    for first in range(0, queries, QUERIES):
        for block in range(part.start // rows, first_block):
            at = block * rows - part.start
            score_tile(
                part.blocks, block, codes, first, part.steps, gauge.p, gates, scores, at, primed
            )
        tiled = range(first, min(first + QUERIES, queries))
        # Separate loops let one query's long chain of steps overlap the next one's.
        for query in tiled:
            gates[query] = begin(lists, gauge, query, query, query * room)
            if primed:
                at = (query - first) * primed
                kth = first_kth(scores, at, spare.floors, spare.minima, lists.k, gauge.whole)
                prime(lists, query, query, kth)
                gates[query] = gate_of(lists, gauge, query)
        if primed:
            for query in tiled:
                at = (query - first) * primed
                gates[query] = _offer_primed(part, gauge, lists, query, room, spare, at)
    for query in range(queries, len(gates)):
        gates[query] = SHUT

    end_block = (part.end + rows - 1) // rows
    for start in range(first_block, end_block, part.stretch):
        for first in range(0, queries, QUERIES):
            highest = SHUT
            for query in range(first, first + QUERIES):
                highest = max(highest, gates[query])
            if highest == SHUT:
                continue
            for block in range(start, min(start + part.stretch, end_block)):
                passed = score_tile(
                    part.blocks,
                    block,
                    codes,
                    first,
                    part.steps,
                    gauge.p,
                    gates,
                    scores,
                    zero,
                    stride,
                )
                while passed:
                    number = lowest_bit(passed)
                    passed &= passed - 1
                    query, position, at = first + number, block * rows, stride * number
                    gate = signed(gates[query])
                    mask = passing_in_block(part.blocks, scores, at, gate)
                    mask &= _first_bits(part.end - position)
                    gate = offer(
                        lists, gauge, part.trusted, query, query, gate, mask, scores, at, position
                    )
                    gates[query] = keep_room(lists, gauge, query, gate, room)
    for query in range(queries):
        if gates[query] != SHUT:
            thin_out(lists, gauge, query, query, signed(gates[query]))


@inlined
def _offer_primed(
    part: Part, gauge: Gauge, lists: Shortlists, query: int, room: int, spare: Spare, at: int
) -> int:
    """Offer the primed rows, whose scores begin at `at`; return the gate for the rest."""
    gate, words = signed(spare.gates[query]), unsigned(0)
    count = min(len(spare.floors), part.end - part.start)
    # Which words have any row is hard to guess, so they are first listed with no branch.
    for offset in range(0, count, 64):
        mask = passing_in_word(spare.scores, at + offset, gate) & _first_bits(count - offset)
        spare.masks[words], spare.offsets[words] = mask, offset
        words += unsigned(mask != 0)
    if part.start + count == part.end:
        # No row is left for a lower gate to rule out, so the k best need not be kept up.
        list_all(
            lists, query, room, spare.masks, spare.offsets, words, spare.scores, at, part.start
        )
        return SHUT
    for word in range(words):
        mask, offset = spare.masks[word], spare.offsets[word]
        cell, position = at + offset, part.start + offset
        offer(lists, gauge, part.trusted, query, query, gate, mask, spare.scores, cell, position)
        if keep_room(lists, gauge, query, gate, room) == SHUT:
            return SHUT
    return gate_of(lists, gauge, query)


@inlined
def _first_bits(count: int) -> int:
    return (1 << count) - 1 if count < 64 else -1
