"""Columns that give the label away: alone they predict it far better than all the others can."""

from collections.abc import Iterator

import numpy as np

from nearkin.auditing.findings import SERIOUS, WARNING, Finding, percent
from nearkin.auditing.subject import Subject
from nearkin.features.plan import Plan
from nearkin.search import Index
from nearkin.table.words import quoted
from nearkin.validation.leaks import chance_of_differing
from nearkin.validation.separation import sample
from nearkin.vote import Voters, balanced_weights, vote

FEWEST_ROWS, MOST_ROWS = 40, 3_000
# The errors, in balanced accuracy, of a column that is suspect and of one that is plainly a leak.
SUSPECT, PLAIN = 0.06, 0.015
# The other columns together must make this many times its errors, and this many more.
TIMES_WORSE, MORE_ERRORS = 4, 4
CODE_VARIANCE = 0.003
# A suspect's label changes about half as often as by chance, at the most.
ORDERLY = 0.8
K = 3

Splits = list[tuple[np.ndarray, np.ndarray]]


def leaks(subject: Subject) -> Iterator[Finding]:
    problem = subject.problem
    rows = sample(problem.rows, problem.labels, MOST_ROWS)
    # A label must have examples on both sides of a split for any column to find it.
    rows = rows[np.bincount(problem.labels[rows])[problem.labels[rows]] >= 6]
    if len(rows) < FEWEST_ROWS or len(np.unique(problem.labels[rows])) < 2:
        return
    splits = [split for split in problem.separation.splits(rows, 3) if all(map(len, split))]
    if not splits:
        return
    truth = problem.labels[np.concatenate([asked for _, asked in splits])]
    weights = balanced_weights(truth, problem.classes)[truth] / len(truth)
    errors = np.ones(problem.cells.shape[1])
    for column in _orderly(problem.cells[rows], problem.labels[rows]):
        errors[column] = weights @ (_alone(subject, column, splits) != truth)
    suspects, others = np.flatnonzero(errors <= SUSPECT), np.flatnonzero(errors > SUSPECT)
    # Where many columns tell the label, the task is simply easy.
    if not 0 < len(suspects) <= min(len(others), 3):
        return
    rest = float(weights @ (_together(subject, others.tolist(), splits) != truth))
    for column in suspects.tolist():
        error, reading = float(errors[column]), problem.plan.readings[column]
        coded = reading.kind == "category" or _is_code(
            problem.cells[rows, column], problem.labels[rows]
        )
        # Values that match the labels one for one are the label under another name.
        renamed = error < 1e-9 and len(problem.plan.spreads[column].values) <= problem.classes
        # A measurement may simply be a good one, and surely is if another does as well.
        if not coded and len(suspects) > 1:
            continue
        if renamed or rest >= TIMES_WORSE * error + MORE_ERRORS / len(truth):
            yield Finding(
                "leak",
                SERIOUS if coded and error <= PLAIN else WARNING,
                f"{quoted(reading.name)} {'gives' if coded else 'may give'} the label away",
                f"Alone it gets {percent(round(1 - error, 9))} of each label right, on average; "
                f"the other columns together get {percent(round(1 - rest, 9))}. If it was "
                "filled in after the label was known, the score is too good to be true.",
                "Unless new rows will have it before their label, leave it out with --ignore.",
                figures={"column": reading.name, "alone": 1 - error, "others": 1 - rest},
            )


def _orderly(cells: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The columns in whose order the label changes clearly less often than by chance."""
    ordered = labels[np.ascontiguousarray(cells.T).argsort()]
    changes = (ordered[:, 1:] != ordered[:, :-1]).mean(axis=1)
    return np.flatnonzero(changes < ORDERLY * chance_of_differing(labels))


def _is_code(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether numbers hardly vary within a label, as no measurement would."""
    values = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
    values /= np.abs(values).max() or 1.0
    means = np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)
    few = len(np.unique(values)) <= 2 * len(means)
    return bool(few or (values - means[labels]).var() <= CODE_VARIANCE * values.var())


def _alone(subject: Subject, column: int, splits: Splits) -> np.ndarray:
    """For each asked row, the commonest label of the nearest value in one column."""
    cells, labels = subject.problem.cells[:, column], subject.problem.labels
    guesses = []
    for known, asked in splits:
        values, codes = np.unique(cells[known], return_inverse=True)
        pairs, counts = np.unique(
            codes * np.int64(len(subject.classes)) + labels[known], return_counts=True
        )
        codes, votes = np.divmod(pairs[np.argsort(counts, kind="stable")], len(subject.classes))
        commonest = np.empty(len(values), np.intp)
        commonest[codes] = votes  # the commonest is written last, and so stays
        after = np.minimum(values.searchsorted(cells[asked]), len(values) - 1)
        before = np.maximum(after - 1, 0)
        with np.errstate(invalid="ignore", over="ignore"):
            beyond = np.nan_to_num(values[after] - cells[asked], nan=np.inf)
            nearer = (cells[asked] - values[before] < beyond) & (values[after] != cells[asked])
        guesses.append(commonest[np.where(nearer, before, after)])
    return np.concatenate(guesses)


def _together(subject: Subject, columns: list[int], splits: Splits) -> np.ndarray:
    """For each asked row, the vote of its neighbours by `columns`, standardised."""
    problem = subject.problem
    readings = [problem.plan.readings[column] for column in columns]
    spreads = [problem.plan.spreads[column] for column in columns]
    transform = Plan(readings, spreads, {}, True, {}).equal("standard", 2.0)
    guesses = []
    for known, asked in splits:
        index = Index(transform.apply(problem.cells[known[:, None], columns]), copy=False)
        labels = problem.labels[known]
        voters = Voters(labels, problem.classes, balanced_weights(labels, problem.classes))
        found = index.search(
            transform.apply(problem.cells[asked[:, None], columns]), min(K, len(known))
        )
        guesses.append(vote(found, voters).winners)
    return np.concatenate(guesses)
