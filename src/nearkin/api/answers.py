"""What `Model.predict` returns."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, cast

import numpy as np

from nearkin.api.text import Readable, and_more, bullets, figure, grid, one_line, percent
from nearkin.model import Guesses
from nearkin.table import Table
from nearkin.table.words import quoted

UNSURE = "unsure"
LISTED_ROWS = 20


class Answers(Readable):
    """Arrays with one item for each row. Indexed or compared as an array, it stands for `label`.

    Attributes
    ----------
    label : the best guess, even where the model is unsure
    unsure : whether the row is unlike every example
    probability : the best guess's part of the vote
    distance : to the nearest example, as the model measures it
    labels : every label that the model knows, in the order of the columns of `probabilities`
    winners : the best guess's place in `labels`
    row, notes : each row's number in its file, and sentences on any rows that were skipped
    """

    notes: Sequence[str] = ()  # for answers that 0.1.0 pickled

    def __init__(
        self, table: Table, guesses: Guesses, labels: np.ndarray, tabulate: Callable[[], Any] | None
    ) -> None:
        self._guesses, self._tabulate = guesses, tabulate
        self.labels, self.row, self.notes = labels, table.row_numbers, table.notes
        self.winners = guesses.winners
        self.label = labels[guesses.winners]
        self.unsure = guesses.unsure
        self.probability = guesses.probability
        self.distance = guesses.distance

    def __len__(self) -> int:
        return len(self.label)

    # Without these, `model.predict(X) == y` would be false for every row, and raise nothing.
    def __getitem__(self, rows: Any) -> Any:
        return self.label[rows]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.label)

    @cached_property
    def prediction(self) -> np.ndarray:
        """The label as text, or "unsure"."""
        texts = np.array([*map(str, self.labels.tolist()), UNSURE])
        return texts[np.where(self.unsure, -1, self.winners)]

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Every label's part of the vote, of shape (rows, labels)."""
        return cast(np.ndarray, self._tabulate() if self._tabulate else self._guesses.probabilities)

    @cached_property
    def sets(self) -> list[tuple[Any, ...]] | None:
        """If asked for, the labels that each row may have, the best guess first."""
        if self._guesses.sets is None:
            return None
        names, others = self.labels.astype(object), self._guesses.sets.copy()
        others[np.arange(len(self)), self.winners] = False
        rest, ends = names[np.nonzero(others)[1]].tolist(), others.sum(axis=1).cumsum().tolist()
        spans = zip(self.label.tolist(), pairwise([0, *ends]), strict=True)
        return [(guess, *rest[start:end]) for guess, (start, end) in spans]

    def __str__(self) -> str:
        rows = [["prediction", "best guess", "probability", "distance", "set" if self.sets else ""]]
        for row in range(min(len(self), LISTED_ROWS)):
            guess = one_line(self.label[row])
            labels = ", ".join(map(one_line, self.sets[row])) if self.sets else ""
            figures = percent(self.probability[row]), figure(self.distance[row])
            sure = quoted(guess) if guess == UNSURE else guess
            rows.append([UNSURE if self.unsure[row] else sure, guess, *figures, labels])
        table = grid(rows, left=(0, 1, 4)) + and_more(len(self) - LISTED_ROWS)
        return "\n".join([table, *bullets(self.notes)])

    def to_dict(self) -> dict[str, Any]:
        """Lists by name, ready for JSON or for a data frame."""
        names = ("prediction", "label", "unsure", "probability", "distance")
        columns = {name: getattr(self, name).tolist() for name in names}
        return columns if self.sets is None else {**columns, "sets": list(map(list, self.sets))}
