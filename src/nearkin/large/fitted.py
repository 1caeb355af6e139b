"""A `Fitted` whose examples are searched a shard at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from nearkin import progress
from nearkin.errors import InputError
from nearkin.features.transform import Transform
from nearkin.large.keeping import OnDisk, OnWorkers, Unavailable
from nearkin.large.memory import Spool
from nearkin.large.screening import possible_rows
from nearkin.model import Fitted
from nearkin.model.fitted import Guesses
from nearkin.model.wording import copies_note
from nearkin.search import Index, Metric, Neighbours
from nearkin.search.index import HANDFUL_ROWS
from nearkin.shards import Arrays, Question, Shard, Stored
from nearkin.table import Column, Table
from nearkin.validation.repeats import repeats_earlier
from nearkin.validation.settings import Settings
from nearkin.vote import Voters

# Up to about this many queries, a pass over the shards is as quick as building one index of them.
ONE_PASS_QUERIES = 2_000


@dataclass(frozen=True, eq=False)
class Sharded(Fitted):
    """Its labels and row numbers are arrays, perhaps mapped. Only `keeper` reaches its cells.

    If the keeper `may_load` them, that is done once it pays: for many queries, or a second search.
    """

    keeper: OnDisk | OnWorkers = field(kw_only=True, repr=False)

    @classmethod
    def of(cls, fitted: Fitted, keeper: OnDisk | OnWorkers, **changes: Any) -> Self:
        return cls(**_fields(fitted, **changes), keeper=keeper)

    @cached_property
    def _loaded(self) -> Fitted:
        if not self.keeper.may_load:
            raise InputError(
                f"This needs all {len(self.examples):,} examples in memory, but they are kept on "
                "disk or in Dask. Fit a model to a sample of them."
            )
        return Fitted(**_fields(self))

    @property
    def features(self) -> np.ndarray:
        return self._loaded.features

    def guess(self, cells: np.ndarray, **options: Any) -> Guesses:
        searched_before = not vars(self).keys().isdisjoint({"index", "_loaded"})
        if self.keeper.may_load and (searched_before or len(cells) > ONE_PASS_QUERIES):
            return self._loaded.guess(cells, **options)
        return super().guess(cells, **options)

    @cached_property
    def index(self) -> Any:
        transform, settings, count = self.transform, self.settings, len(self.examples.classes)
        shards = self.keeper.searcher(_shard, transform, settings, count)
        if isinstance(shards, Stored) and Metric.named(
            settings.search_metric, settings.p
        ) == Metric(2):
            shards.screen = partial(_screen, np.asarray(self.examples.cells), transform)
        return _AsIndex(shards, settings.ties, count)

    def around(self, cells: np.ndarray) -> tuple[Fitted, np.ndarray]:
        """A small model that answers the one row in `cells` as this does, and its rows' positions.

        It has the rows that might vote, the nearest of each label, and the ends of wild columns.
        """
        examples, start, positions, kept = self.examples, 0, [], []
        wild = np.flatnonzero(self.fences.crossed(cells)) if self.fences else np.arange(0)
        how = self.transform, self.settings, self.transform.apply(cells), wild
        with progress.task("Searching", len(examples)) as advance:
            for size, rows, their_cells in self.keeper.each(_relevant, *how):
                positions.append(rows + start)
                kept.append(their_cells)
                start += size
                advance(size)
        at = np.concatenate(positions)
        ends = np.cumsum([source.rows for source in examples.sources])
        sizes = np.diff(at.searchsorted(ends), prepend=0).tolist()
        few = replace(
            examples,
            cells=np.concatenate(kept),
            labels=np.asarray(examples.labels[at]),
            row_numbers=np.asarray(examples.row_numbers[at]),
            sources=tuple(s._replace(rows=n) for s, n in zip(examples.sources, sizes, strict=True)),
        )
        weights = self.voters.label_weights
        return Fitted(**_fields(self, examples=few, given_label_weights=weights)), at

    def adding(self, table: Table, labels: Column) -> tuple["Sharded", tuple[str, ...]]:
        """The examples, old and new, are written afresh to disk, and searched there."""
        old = self.examples
        nothing = np.zeros(0, np.intp)
        none = replace(
            old, cells=np.zeros((0, len(old.schema.names))), labels=nothing, row_numbers=nothing
        )
        only_new, notes = Fitted(**_fields(self, examples=none)).adding(table, labels)
        new, folder = only_new.examples, self.keeper.folder
        numbers = new.row_numbers + (len(old) if table.numbering is None else 0)
        examples = replace(
            new,
            cells=self._spooled_cells(new.cells),
            labels=_spooled(folder, old.labels, new.labels),
            row_numbers=_spooled(folder, old.row_numbers, numbers),
        )
        if table.path:
            known = sum(self.keeper.each(_among, new.cells))
            if again := int(np.count_nonzero(known)):
                notes += (copies_note(again),)
        keeper = OnDisk(examples, only_new.transform.width, folder, self.keeper.may_load)
        return Sharded.of(only_new, keeper, examples=examples), notes

    def to_state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        examples = self.examples
        if isinstance(examples.cells, Unavailable):
            examples = replace(examples, cells=self._spooled_cells())
        return Fitted(**_fields(self, examples=examples)).to_state()

    def _spooled_cells(self, *more: np.ndarray) -> np.ndarray:
        spool = Spool(self.keeper.folder, np.float32, self.examples.cells.shape[1:])
        with progress.task("Copying examples", len(self.examples)) as advance:
            for cells in self.keeper.each(_cells):
                spool.append(cells)
                advance(len(cells))
        for cells in more:
            spool.append(cells)
        return spool.mapped()


def _fields(fitted: Fitted, **changes: Any) -> dict[str, Any]:
    own = {each.name: getattr(fitted, each.name) for each in fields(Fitted)}
    return {**own, "problem": None, "crossing": None, **changes}


def _spooled(folder: Any, *parts: np.ndarray) -> np.ndarray:
    spool = Spool(folder, np.int64)
    for part in parts:
        spool.append(part)
    return spool.mapped()


class _AsIndex:
    """Shards, with as much of `Index` as `Fitted.guess` uses."""

    def __init__(self, shards: Any, ties: str, label_count: int) -> None:
        self._shards, self._ties, self._label_count = shards, ties, label_count

    def __len__(self) -> int:
        return self._shards.count

    def answer(
        self, reduce: Callable[[Neighbours], Arrays], queries: np.ndarray, k: int, most: int
    ) -> Arrays:
        def renumbered(found: Neighbours, voters: Voters, rows: np.ndarray) -> Arrays:
            found.rows = rows[found.rows]
            return reduce(found)

        question = Question(k, self._ties, self._label_count, None, renumbered)
        return self._shards.answer(question, queries)


def _index(cells: np.ndarray, transform: Transform, settings: Settings, **options: Any) -> Index:
    features = transform.apply(cells, options.get("threads"))
    return Index(features, settings.search_metric, settings.p, copy=False, **options)


def _shard(
    cells: np.ndarray,
    labels: np.ndarray,
    transform: Transform,
    settings: Settings,
    label_count: int,
    threads: int | None = None,
) -> Shard:
    # An index's shortcut for a handful of rows may round the last bit unlike the other routes.
    route = "plain" if len(cells) <= HANDFUL_ROWS else "auto"
    index = _index(cells, transform, settings, threads=threads, route=route)
    return Shard(index, labels, range(label_count))


def _screen(cells: np.ndarray, transform: Transform, piece: slice, *asked: Any) -> Any:
    return possible_rows(cells[piece], transform, *asked)


def _relevant(
    cells: np.ndarray,
    labels: np.ndarray,
    transform: Transform,
    settings: Settings,
    query: np.ndarray,
    wild: np.ndarray,
) -> tuple[int, np.ndarray, np.ndarray]:
    with progress.shown_by(progress.unseen):
        everyone = _index(cells, transform, settings, route="plain").search(query, radius=np.inf)
    everyone = everyone.first()
    nearest = everyone.rows[np.unique(labels[everyone.rows], return_index=True)[1]]
    values = cells[:, wild]
    ends = [(values == end.reduce(values)).argmax(axis=0) for end in (np.fmin, np.fmax)]
    rows = np.unique(np.concatenate([everyone.cut(settings.k).rows, nearest, *ends]))
    return len(cells), rows, cells[rows]


def _among(cells: np.ndarray, labels: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Which `new` rows are identical to one of `cells`."""
    return repeats_earlier(np.concatenate([cells, new]), len(cells))


def _cells(cells: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return cells
