"""Scoring settings on a test table, a holdout or the examples themselves."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.api.evaluation import Evaluation, RowVote
from nearkin.api.inputs import label_of, labels_for, options_of, table_of
from nearkin.api.score import Score
from nearkin.api.text import percent
from nearkin.errors import InputError
from nearkin.model import Fitted, Options, Prepared, Scorer, fit_prepared, prepare, trials
from nearkin.model.examples import labelled_rows
from nearkin.model.wording import counted
from nearkin.search import Neighbours
from nearkin.table import Column, Table
from nearkin.table.words import listed, rows_phrase
from nearkin.validation.holdout import held_rows
from nearkin.validation.repeats import repeats_earlier
from nearkin.validation.settings import Settings

TEXTBOOK = {
    "scale": "none",
    "metric": "euclidean",
    "weights": "uniform",
    "feature_weights": "equal",
}


def evaluate(
    data: Any,
    y: Any = None,
    *,
    label: Any = None,
    test: Any = None,
    test_y: Any = None,
    holdout: str | float | None = None,
    k: int | Iterable[int] | None = None,
    row: int | None = None,
    **options: Any,
) -> Evaluation:
    """Score a model of `data`, which with `y`, `label` and `options` is as for `nearkin.fit`.

    Parameters
    ----------
    test, test_y : labelled rows to score on; or else
    holdout : rows of `data` to set aside and score on, such as "last:1/3" or "random:20%". With
        neither, each example is left out in turn, as for `Model.score`.
    k : one or several. Then whatever is not pinned is the textbook's: unscaled, Euclidean and
        equal votes.
    row : the number of a scored row, whose vote is shown at each k
    """
    if test is not None and holdout is not None:
        raise InputError("Give either a test table or a holdout, but not both.")
    if test is None and test_y is not None:
        raise InputError("test_y holds the labels of test rows. Give those rows too, as test=.")
    ks = _ks(k)
    pinned, hints = options_of({**options, "k": max(ks, default=None)})
    pinned = replace(pinned, unsure=None, max_distance=None, always_answer=True)
    pinned = _textbook(pinned) if ks else pinned
    table = table_of(data, hints)
    labels = label_of(table, y, label)
    prepared = prepare(table, labels, pinned)
    if holdout is not None:
        return _on_holdout(prepared, table, labels, holdout, ks, row)
    if test is None:
        return _on_examples(prepared, ks, row)
    schema = prepared.examples.schema
    rows = table_of(test, hints, schema)
    return _on_test(prepared, rows, labels_for(rows, schema, test_y), f"of {rows.source}", ks, row)


def _ks(k: Any) -> list[int]:
    given = (
        [] if k is None else list(k) if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    )
    return list(dict.fromkeys(Settings(k=each).k for each in given))


def _textbook(options: Options) -> Options:
    plain: dict[str, Any] = {
        name: value for name, value in TEXTBOOK.items() if name not in options.pins
    }
    return replace(options, **plain)


def _on_examples(prepared: Prepared, ks: list[int], row: int | None) -> Evaluation:
    examples = prepared.examples
    assert examples.table is not None
    position = 0 if row is None else examples.table.position_of_row(row)
    scorer = Scorer(prepared.problem)
    fitted = fit_prepared(prepared, scorer, scored=not ks)
    tallies = (
        trials.tallies_of_examples(scorer, examples.classes, ks) if ks else [fitted.account.tally]
    )
    ks = ks or [fitted.settings.k]
    scores = {
        k: Score.describing(t, scorer.method(t.rows)) for k, t in zip(ks, tallies, strict=True)
    }
    if row is None:
        return Evaluation(fitted, scores)
    found = [found for _, found in scorer.held_out.batches(np.array([position]), max(ks))]
    if not found or not len(found[0].rows):
        raise InputError(f"Row {row} has no neighbours, once its copies and group are left out.")
    truth = examples.classes.tolist()[examples.labels[position]]
    return Evaluation(fitted, scores, (), int(row), truth, _votes(fitted, found[0], ks))


def _on_holdout(
    whole: Prepared, table: Table, label: Any, holdout: Any, ks: list[int], row: int | None
) -> Evaluation:
    """The rest is prepared afresh, so that not even a scale is learnt from the held rows."""
    problem, options = whole.problem, whole.options
    column = label if isinstance(label, Column) else table.column(label)
    labelled = np.flatnonzero(labelled_rows(table, column)[2])
    held = held_rows(holdout, problem.separation, problem.rows)
    tested, rest = labelled[held], np.setdiff1d(np.arange(len(table)), labelled[held])
    numbers = table.row_numbers[tested].tolist()
    if row is not None and row not in numbers:
        raise InputError(f"Row {row} is not in the holdout, which has {rows_phrase(numbers, 8)}.")
    if np.ndim(options.group):
        options = replace(options, group=np.asarray(options.group)[rest])
    prepared = prepare(table.take(rest), column.take(rest) if label is column else label, options)
    rows = table.take(tested).but(notes=())
    return _on_test(prepared, rows, column.take(tested), f"held out ({holdout})", ks, row)


def _on_test(
    prepared: Prepared, table: Table, column: Column, origin: str, ks: list[int], row: int | None
) -> Evaluation:
    examples = prepared.examples
    table, (truth, classes, notes), _ = labelled_rows(table, column, examples.classes)
    position = 0 if row is None else table.position_of_row(row)
    cells = examples.schema.read(table)
    fitted = fit_prepared(prepared, Scorer(prepared.problem, scored=False))
    ks = ks or [fitted.settings.k]
    tallies = trials.tallies_of_test(fitted, cells, truth, classes, ks)
    method = f"Scored on the {counted(len(table), 'row')} {origin}, which the model never saw."
    scores = {k: Score.describing(tally, method) for k, tally in zip(ks, tallies, strict=True)}
    notes = (*table.notes, *notes)
    if strangers := classes[len(examples.classes) :].tolist():
        rows = counted(int(np.count_nonzero(truth >= len(examples.classes))), "test row")
        notes += (f"No example is labelled {listed(strangers, 4)}, so {rows} cannot be right.",)
    if (seen := _among_examples(prepared, cells)).any():
        note = f"Test rows identical to an example: {seen.sum():,}. Copies flatter the score."
        if not seen.all():
            (own,) = trials.tallies_of_test(fitted, cells[seen], truth[seen], classes, ks[:1])
            rest = (tallies[0].accuracy * len(seen) - own.accuracy * own.rows) / (~seen).sum()
            note += f" Without them, the accuracy at k={ks[0]} is {percent(abs(rest))}."
        notes += (note,)
    if row is None:
        return Evaluation(fitted, scores, notes)
    found = fitted.index.search(fitted.transform.apply(cells[[position]]), max(ks))
    own = classes.tolist()[truth[position]]
    return Evaluation(fitted, scores, notes, int(row), own, _votes(fitted, found, ks))


def _among_examples(prepared: Prepared, cells: np.ndarray) -> np.ndarray:
    """Which rows copy an example, unless identical rows are to be expected by chance."""
    known, separation = prepared.examples.cells, prepared.problem.separation
    if separation.fresh_copies:
        return np.zeros(len(cells), bool)
    return repeats_earlier(np.concatenate([known, cells]), len(known))


def _votes(fitted: Fitted, found: Neighbours, ks: list[int]) -> tuple[RowVote, ...]:
    names = fitted.examples.classes.tolist()
    return tuple(
        RowVote(
            k,
            names[poll.winner],
            dict(zip(names, poll.counts.tolist(), strict=True)),
            dict(zip(names, poll.probabilities.tolist(), strict=True)),
        )
        for k, poll in zip(ks, trials.polls(fitted, found, ks), strict=True)
    )
