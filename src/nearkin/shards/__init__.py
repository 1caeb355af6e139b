"""Examples searched a shard at a time, with the answer that one search of them all would give.

A shard returns its own k nearest with everything that ties, which includes whatever it has among
the k nearest overall. Its `Candidates` carry their labels, so whoever merges them needs no other
trace of the examples. Tied rows with one label travel as one entry, so they stay small.

`Stored` visits the shards in turn, for examples on disk. `cluster.Spread` keeps them on workers.
"""

from nearkin.search.gathering import Arrays
from nearkin.shards.batches import end_to_end, keep_neighbours
from nearkin.shards.candidates import NOBODY, Candidates, Question, Shard
from nearkin.shards.stored import Stored

__all__ = [
    "NOBODY",
    "Arrays",
    "Candidates",
    "Question",
    "Shard",
    "Stored",
    "end_to_end",
    "keep_neighbours",
]
