"""Rows of a test table that are also among the examples."""

from collections.abc import Iterator

import numpy as np

from nearkin.auditing.findings import (
    NOTE,
    SERIOUS,
    WARNING,
    Change,
    Details,
    Finding,
    agreeing,
    percent,
)
from nearkin.auditing.subject import Subject
from nearkin.table import Table
from nearkin.validation.repeats import identical_pairs, kinds_of_row

SERIOUS_OVERLAP = 0.01


def shared_with_test(subject: Subject, test: Table) -> Iterator[Finding]:
    cells = subject.read(test)
    both = np.concatenate([subject.problem.cells, cells])
    kinds = kinds_of_row(both)
    if kinds is None:
        return
    own, theirs = kinds[: len(subject)], kinds[len(subject) :]
    shared = np.flatnonzero((theirs < len(subject)) & ~np.isnan(cells).all(axis=1))
    if not len(shared):
        return
    share, examples = len(shared) / len(cells), np.flatnonzero(np.isin(own, theirs[shared]))
    test_row = dict(zip(theirs[shared][::-1].tolist(), test.row_numbers[shared][::-1], strict=True))
    # With each table's own repeats left out, the identical pairs are those that they share.
    firsts = [np.unique(each, return_index=True)[1] for each in (own, theirs)]
    rows = np.concatenate([firsts[0], len(own) + firsts[1]])
    one_label = np.zeros(len(rows), int)
    pairs = identical_pairs(subject.problem.plan.readings, both[rows], one_label, kinds[rows])
    by_chance = subject.fresh_copies or pairs.by_chance
    removable = not (by_chance or pairs.expected)
    yield Finding(
        "shared-with-test",
        NOTE if by_chance else SERIOUS if share >= SERIOUS_OVERLAP else WARNING,
        f"{agreeing(len(shared), 'test row is', 'test rows are')} also among the examples",
        f"That is {percent(share)} of the test. "
        + (
            "With so few possible values, chance alone makes rows agree."
            if by_chance
            else "The model has seen their answers, so those rows test only its memory."
        ),
        "Keep them."
        if by_chance
        else "Keep each row on one side. "
        + ("--fix drops them from the examples." if removable else "Some may agree by chance."),
        subject.positions[examples],
        Details.of(
            ("test row", "same as"),
            (
                (test.row_numbers[row], subject.phrase(examples[own[examples] == theirs[row]]))
                for row in shared
            ),
            len(shared),
        ),
        {"share": share, "test_rows": shared.tolist()},
        [
            Change(row, None, None, f"the same as test row {test_row[kind]}")
            for row, kind in zip(
                subject.positions[examples].tolist(), own[examples].tolist(), strict=True
            )
            if removable
        ],
    )
