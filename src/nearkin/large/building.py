"""From a source too large for memory to a model, in a few passes over it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from nearkin import progress
from nearkin.errors import InputError
from nearkin.files.batch import Batch, joined
from nearkin.large.fitted import Sharded
from nearkin.large.keeping import OnDisk, OnWorkers, Unavailable
from nearkin.large.memory import Spool
from nearkin.large.sources import Parquet, Part, Partitioned
from nearkin.model import Examples, Fitted, Options, fit_prepared, prepare
from nearkin.model.examples import Source
from nearkin.model.preparing import MOST_LABELS
from nearkin.model.wording import counted
from nearkin.search.sampling import sample_rows
from nearkin.table import Column, Schema, Table, read_labels
from nearkin.table.column import join_columns
from nearkin.table.words import quoted

# The sample that settings are chosen on has this many rows, or cells if that is fewer rows.
SAMPLE_ROWS, SAMPLE_CELLS = 200_000, 1 << 24
# It also has the first rows of each label, so that none is too rare to be in it.
ROWS_OF_EACH_LABEL = 30

Rows = Parquet | Partitioned


def build(source: Rows, label: Any, options: Options, *, may_load: bool) -> Sharded:
    """`label` is the name of the labels' column, or None if they lie apart from the rows."""
    if not source.count:
        raise InputError("There are no rows. Give at least one example.")
    if not (options.group is None or isinstance(options.group, str | int)):
        raise InputError("For examples in Dask or on disk, group must be the name of a column.")
    table, labels = _sample(source)
    sampled = fit_prepared(prepare(table, labels if label is None else label, options))
    return _with_all_rows(source, _with_all_categories(source, sampled), len(table), may_load)


def _each(source: Rows, title: str, work: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    with progress.task(title, source.count) as advance:
        for rows, result in source.each(work, *arguments):
            yield result
            advance(rows)


def _sample(source: Rows) -> tuple[Table, Column]:
    """The same rows however the source is partitioned."""
    size = min(SAMPLE_ROWS, max(SAMPLE_CELLS // source.width, 1000))
    seen: Counter[str] = Counter()
    parts = []
    for offer in _each(source, "Sampling", _offer, sample_rows(source.count, size)):
        before = np.array([seen[name] for name in offer.counts], np.intp)
        early = before[offer.codes] + offer.places < ROWS_OF_EACH_LABEL
        if (kept := offer.drawn | early).any():
            parts.append((offer.table.take(kept), offer.labels.take(kept)))
        seen.update(offer.counts)
        _check_label_count(offer.labels.name, len(seen))
    if not parts:
        raise InputError(f"No row has a label in {quoted(offer.labels.name)}.")
    return _stacked(parts)


def _stacked(parts: list[tuple[Table, Column]]) -> tuple[Table, Column]:
    return joined(Batch(table) for table, _ in parts), join_columns([labels for _, labels in parts])


def _check_label_count(name: str, count: int) -> None:
    if count > MOST_LABELS:
        raise InputError(
            f"{quoted(name)} has more than {MOST_LABELS:,} different values, the limit for labels. "
            "Choose the column that names each row's class."
        )


class _Offer(NamedTuple):
    """A part's rows that were `drawn`, or that have early `places` among those with their label."""

    table: Table
    labels: Column
    drawn: np.ndarray
    codes: np.ndarray
    places: np.ndarray
    counts: dict[str, int]


def _offer(part: Part, sample: np.ndarray) -> _Offer:
    start, _, table, labels = part
    codes, classes, _ = read_labels(labels, None, table.hints.missing)
    _check_label_count(labels.name, len(classes))
    counts = np.bincount(codes + 1, minlength=len(classes) + 1)
    places = np.empty(len(codes), np.intp)
    by_label = codes.astype(np.int16).argsort(kind="stable")
    places[by_label] = np.arange(len(codes)) - (counts.cumsum() - counts).repeat(counts)
    drawn = np.zeros(len(codes), bool)
    drawn[sample[slice(*sample.searchsorted([start, start + len(codes)]))] - start] = True
    rows = np.flatnonzero((drawn | (places < ROWS_OF_EACH_LABEL)) & (codes >= 0))
    by_name = dict(zip(map(str, classes.tolist()), counts[1:].tolist(), strict=True))
    return _Offer(*_few(part, rows), drawn[rows], codes[rows], places[rows], by_name)


def _few(part: Part, rows: np.ndarray) -> tuple[Table, Column]:
    """Some rows of a part, without the texts that only its other rows use."""

    def compact(column: Column) -> Column:
        return Column(column.name, *column.stored())

    table = part.table.take(rows)
    if not isinstance(table.content, np.ndarray):
        table = table.but(content=list(map(compact, table.columns)))
    return table, compact(part.labels.take(rows))


def _with_all_categories(source: Rows, fitted: Fitted) -> Fitted:
    if not len(fitted.transform.categories):
        return fitted
    known = fitted.examples.schema, fitted.examples.classes
    news = [new for new in _each(source, "Finding categories", _novel, *known) if len(new[0])]
    return fitted.adding(*_stacked(news))[0] if news else fitted


def _novel(part: Part, schema: Schema, classes: np.ndarray) -> tuple[Table, Column]:
    """A labelled row for each category that `schema` lacks."""
    labelled = np.flatnonzero(
        read_labels(part.labels, classes, part.table.hints.missing).codes >= 0
    )
    table = part.table.take(labelled)
    schema = schema.select(r.name for r in schema.readings if r.kind == "category")
    cells, rows = schema.extended(table).read(table), [labelled[:0]]
    for reading, column in zip(schema.readings, cells.T, strict=True):
        new = np.flatnonzero(column >= len(reading.categories))
        rows.append(labelled[new[np.unique(column[new], return_index=True)[1]]])
    return _few(part, np.unique(np.concatenate(rows)))


class _Coded(NamedTuple):
    """A part's labelled rows."""

    source: str
    cells: np.ndarray | None
    labels: np.ndarray
    row_numbers: np.ndarray
    extremes: np.ndarray


def cells_and_labels(part: Part, schema: Schema, classes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Of the labelled rows, with their numbers."""
    table = part.table
    codes, found, _ = read_labels(part.labels, classes, table.hints.missing)
    if len(found) > len(classes):
        raise InputError(
            f"The label {quoted(found[-1])} was not in {table.source} when it was sampled. "
            "Fit once the data has stopped changing."
        )
    if codes.min() < 0:
        table, codes = table.take(codes >= 0), codes[codes >= 0]
    return schema.read(table), codes, table.row_numbers


def _coded(part: Part, schema: Schema, classes: np.ndarray, fences: Any, *, send: bool) -> _Coded:
    cells, codes, numbers = cells_and_labels(part, schema, classes)
    extremes = cells[:0]
    if fences is not None and len(cells):
        extremes = _extremes(cells, fences.usual)
    return _Coded(part.name, cells if send else None, codes, numbers, extremes)


def _extremes(cells: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """A few rows that move the fences as far as all of `cells` would."""
    ends = np.array([np.fmin.reduce(cells), np.fmax.reduce(cells)], np.float64)
    odd = np.flatnonzero((np.isinf(ends) | (ends == usual[0]) | (ends == usual[1])).any(axis=0))
    inner, values = ends.copy(), cells[:, odd]
    ordinary = np.isfinite(values) & (values != usual[0, odd]) & (values != usual[1, odd])
    values = np.where(ordinary, values, np.nan)
    inner[:, odd] = np.fmin.reduce(values), np.fmax.reduce(values)
    return np.vstack([ends, inner])


def _with_all_rows(source: Rows, fitted: Fitted, sampled: int, may_load: bool) -> Sharded:
    schema, classes = fitted.examples.schema, fitted.examples.classes
    folder = source.folder
    shape, on_disk = (len(schema.readings),), isinstance(source, Parquet)
    cells = Spool(folder, np.float32, shape)
    labels, numbers = Spool(folder, np.int64), Spool(folder, np.int64)
    counts, fences, sizes = np.zeros(len(classes), np.intp), fitted.fences, []
    read = partial(_coded, send=on_disk)
    for part in _each(source, "Reading examples", read, schema, classes, fences):
        if not len(part.labels):
            continue
        if on_disk:
            cells.append(part.cells)
        labels.append(part.labels)
        numbers.append(part.row_numbers)
        counts += np.bincount(part.labels, minlength=len(classes))
        fences = fences and fences.including(part.extremes)
        sizes.append((part.source, len(part.labels)))
    total = int(counts.sum())
    sources = tuple(
        Source(name, sum(rows for _, rows in parts))
        for name, parts in groupby(sizes, lambda s: s[0])
    )
    held: Any = cells.mapped() if on_disk else Unavailable((total, *shape))
    examples = Examples(schema, held, labels.mapped(), classes, numbers.mapped(), sources)
    keeper: OnDisk | OnWorkers = OnDisk(examples, fitted.transform.width, folder, may_load)
    if isinstance(source, Partitioned):
        keeper = OnWorkers.reading(source, cells_and_labels, schema, classes)
    account = _account(fitted, counts, sampled, source.count - total)
    return Sharded.of(fitted, keeper, examples=examples, fences=fences, account=account)


def _account(fitted: Fitted, counts: np.ndarray, sampled: int, unlabelled: int) -> Any:
    account, total = fitted.account, int(counts.sum())
    notes, method = list(account.notes), account.method
    if sampled < total:
        notes.append(
            f"The settings, the score and the distance for unsure come from a sample of "
            f"{sampled:,} rows. All {total:,} examples vote."
        )
        method += f" Only the sample's {sampled:,} rows voted, so the model should do no worse."
    if unlabelled:
        notes.append(f"Set aside {counted(unlabelled, 'row')} without a label.")
    tally = replace(account.tally, population=counts, commonest=int(counts.argmax()))
    return replace(account, tally=tally, method=method, notes=tuple(notes))
