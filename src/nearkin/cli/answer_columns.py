"""The columns that `predict` adds to its input's."""

from collections.abc import Sequence

import numpy as np

from nearkin.api.answers import UNSURE, Answers
from nearkin.table import Column
from nearkin.table.names import distinct_names


def answer_columns(answers: Answers, taken: Sequence[str], *, probabilities: bool) -> list[Column]:
    """A name that is already `taken` gains a suffix."""
    names, winners = list(map(str, answers.labels.tolist())), answers.winners
    # A label may itself be called unsure, and a column's texts must differ.
    words = list(dict.fromkeys([*names, UNSURE]))
    predictions = np.where(answers.unsure, words.index(UNSURE), winners)
    # Six digits are plenty, and hide the least step by which a tie's winner is raised.
    distance = np.array([float(f"{value:.6g}") for value in answers.distance.tolist()])
    columns = [
        Column("prediction", predictions, words, coded=True),
        Column("best_guess", winners, names, coded=answers.labels.dtype.kind == "U"),
        Column("unsure", answers.unsure),
        Column("probability", answers.probability.round(6)),
        Column("distance", distance),
    ]
    if answers.sets is not None:
        sets = ["|".join(map(str, labels)) for labels in answers.sets]
        columns.append(Column.of_texts("set", sets, coded=True))
    if probabilities:
        pairs = zip(answers.labels, answers.probabilities.round(6).T, strict=True)
        columns += [Column(f"probability {label}", cells) for label, cells in pairs]
    free = distinct_names([*taken, *(column.name for column in columns)])[len(taken) :]
    return list(map(Column.renamed, columns, free))
