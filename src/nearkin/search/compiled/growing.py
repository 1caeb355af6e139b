"""Building the tree: rows are split into nested boxes, sixteen to a node.

Child `c` of node `n` holds positions `edges[n, c]:edges[n, c + 1]` of `order`. It is the node
`n + links[n, c]`, or a leaf if that link is 0. A leaf's codes lie column by column from cell
`position * width` of `leaves`, and `boxes[n, column]` holds all sixteen lows, then the highs.
"""

from typing import NamedTuple

import numpy as np

from nearkin.search.compiled.coding import FLOAT_CLIP, Coding
from nearkin.search.compiled.jit import inlined, kernel, signed, unsigned
from nearkin.search.compiled.lengths import fetch
from nearkin.search.compiled.memory import aligned
from nearkin.search.compiled.scalars import prefetch
from nearkin.search.ragged import starts_of
from nearkin.search.threads import run

FAN = 16
LEAF_ROWS = 32  # as many as `best.least_of` sorts
# Splits are uneven, so sixteen children reliably divide a node's rows only by about this much.
SHRINK = 10
# Examples of more bytes than this outgrow the last cache, so rows are fetched before their turn: by
# a split, if it has more than so many, and so many ahead.
DISTANT_BYTES, CACHED_ROWS, SPLIT_AHEAD = 16 << 20, 4096, 64


class Nodes(NamedTuple):
    edges: np.ndarray
    links: np.ndarray
    boxes: np.ndarray
    leaves: np.ndarray
    depth: int


def grow(rows: np.ndarray, order: np.ndarray, coding: Coding, threads: int) -> Nodes:
    """Rearrange `order`, which lists the rows to hold, and return the tree over it."""
    spare, scale = np.empty_like(order), coding.gauge.scale

    def split(span: tuple[int, int], root_only: bool = False) -> tuple[np.ndarray, np.ndarray, int]:
        most = 1 if root_only else (span[1] - span[0]) // 8 + 32
        edges, links = np.empty((most, FAN + 1), np.int32), np.empty((most, FAN), np.int32)
        edges[0, 0], edges[0, FAN] = span
        count, depth = _split(rows, scale, order, spare, edges, links)
        return edges[:count].copy(), links[:count].copy(), depth

    root = split((0, len(order)), root_only=True)
    ends = root[0][0].tolist()
    big = [child for child in range(FAN) if ends[child + 1] - ends[child] > LEAF_ROWS]
    big.sort(key=lambda child: ends[child] - ends[child + 1])
    subtrees = run(split, [(ends[child], ends[child + 1]) for child in big], threads)
    firsts = starts_of(np.array([len(tree[0]) for tree in (root, *subtrees)])).tolist()
    edges, links = (np.concatenate([tree[part] for tree in (root, *subtrees)]) for part in (0, 1))
    links[0, big] = firsts[1:-1]

    width = rows.shape[1]
    boxes = aligned((len(edges), width, 2, FAN), "float32")
    leaves = np.empty(len(order) * width + LEAF_ROWS, np.float32)
    leaves[-LEAF_ROWS:] = 0  # read, and then masked out, with the last leaf

    def pack(tree: int) -> None:
        span = firsts[tree : tree + 2]
        _pack(rows, coding.centre, scale, order, edges, links, *span, boxes, leaves)

    run(pack, range(1, len(firsts) - 1), threads)
    pack(0)
    return Nodes(edges, links, boxes, leaves, 1 + max((tree[2] for tree in subtrees), default=0))


@inlined
def _halve(
    rows: np.ndarray, scale: float, order: np.ndarray, spare: np.ndarray, start: int, end: int
) -> int:
    """Split some positions at the mean of a sample's most varied column; return where."""
    size = end - start
    samples = min(8 + size // 32, 128)
    stride = size // samples
    origin = np.uint32(order[start + stride // 2])
    widest, pivot, most = 0, 0.0, -1.0
    for column in range(rows.shape[1]):
        base = np.float64(rows[origin, column])
        total = squares = 0.0
        for sample in range(1, samples):
            row = np.uint32(order[unsigned(start + stride // 2 + sample * stride)])
            offset = (rows[row, column] - base) * scale
            total += offset
            squares += offset * offset
        variation = squares * samples - total * total
        better = variation > most
        widest = column if better else widest
        pivot = total if better else pivot
        most = variation if better else most
    pivot = rows[origin, widest] + pivot / (samples * scale)

    # Both sides stay in rising order, so later passes read memory forwards.
    left = right = unsigned(start)
    distant = size > CACHED_ROWS and rows.size * rows.itemsize > DISTANT_BYTES
    for position in range(unsigned(start), unsigned(end)):
        if distant:
            later = order[min(position + unsigned(SPLIT_AHEAD), unsigned(end - 1))]
            prefetch(rows, later * rows.shape[1] + widest, 1)
        row = np.uint32(order[position])
        order[left] = spare[right] = row
        below = unsigned(rows[row, unsigned(widest)] < pivot)
        left += below
        right += unsigned(1) - below
    for moved in range(unsigned(end) - left):
        order[left + moved] = spare[unsigned(start) + moved]
    middle = signed(left)
    return middle if start < middle < end else start + size // 2


@kernel
def _split(
    rows: np.ndarray,
    scale: float,
    order: np.ndarray,
    spare: np.ndarray,
    edges: np.ndarray,
    links: np.ndarray,
) -> tuple[int, int]:
    """Grow node 0, whose outer edges are set, breadth first; return the node count and depth."""
    node, count, depth, level_end = 0, 1, 0, 0
    while node < count:
        if node == level_end:
            depth, level_end = depth + 1, count
        start, end = signed(edges[node, 0]), signed(edges[node, FAN])
        # Aim for children that will fill their own nodes.
        aim = LEAF_ROWS
        while aim * SHRINK * 5 < (end - start) * 4:
            aim *= SHRINK
        for child in range(1, FAN):
            edges[node, child] = end
        for children in range(1, FAN):
            largest, size = 0, 0
            for child in range(children):
                rows_held = edges[node, child + 1] - edges[node, child]
                largest = child if rows_held > size else largest
                size = max(size, rows_held)
            if size <= aim:
                break
            first = signed(edges[node, largest])
            middle = _halve(rows, scale, order, spare, first, first + size)
            for child in range(children, largest, -1):
                edges[node, child + 1] = edges[node, child]
            edges[node, largest + 1] = middle
        for child in range(FAN):
            links[node, child] = 0
            if edges[node, child + 1] - edges[node, child] > LEAF_ROWS and count < len(edges):
                edges[count, 0], edges[count, FAN] = edges[node, child], edges[node, child + 1]
                links[node, child] = count - node
                count += 1
        node += 1
    return count, depth


@kernel
def _pack(
    rows: np.ndarray,
    centre: np.ndarray,
    scale: float,
    order: np.ndarray,
    edges: np.ndarray,
    links: np.ndarray,
    first_node: int,
    end_node: int,
    boxes: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Write leaves and boxes, from the last node back, so that children come before parents."""
    width = rows.shape[1]
    for node in range(end_node - 1, first_node - 1, -1):
        for child in range(FAN - 1, -1, -1):
            start, link = signed(edges[node, child]), links[node, child]
            size = edges[node, child + 1] - start
            if not link and rows.size * rows.itemsize > DISTANT_BYTES:
                for position in range(max(start - LEAF_ROWS, 0), max(start + size - LEAF_ROWS, 0)):
                    fetch(rows, order[position])
            for column in range(width):
                low, high = np.float32(np.inf), np.float32(-np.inf)
                if link:
                    for inner in range(FAN):
                        low = min(low, boxes[node + link, column, 0, inner])
                        high = max(high, boxes[node + link, column, 1, inner])
                else:
                    cell, middle = unsigned(start * width + column * size), centre[column]
                    for position in range(unsigned(start), unsigned(start + size)):
                        value = (rows[np.uint32(order[position]), column] - middle) * scale
                        leaves[cell] = code = np.float32(min(max(value, -FLOAT_CLIP), FLOAT_CLIP))
                        cell += unsigned(1)
                        low = code if code < low else low
                        high = code if code > high else high
                boxes[node, column, 0, child], boxes[node, column, 1, child] = low, high
