"""The examples under audit, and the views of them that several checks share."""

from functools import cached_property

import numpy as np

from nearkin.auditing.neighbourhoods import Neighbourhoods, neighbourhoods
from nearkin.errors import InputError
from nearkin.features.transform import Transform
from nearkin.model import Fitted
from nearkin.table import Table
from nearkin.table.words import quoted, rows_phrase

PAIRS, PAIR_CELLS = 4_000, 1_000_000


class Subject:
    """A freshly fitted model, and the table that it came from.

    *Examples* are the table's labelled rows, counted from 0, and `positions` says where each is.
    """

    def __init__(self, fitted: Fitted, table: Table | None = None) -> None:
        examples = fitted.examples
        assert examples.table is not None
        assert fitted.problem is not None
        self.fitted, self.problem, self.settings = fitted, fitted.problem, fitted.settings
        self.classes, self.numbers = examples.classes, examples.row_numbers
        self.table = examples.table if table is None else table
        self.label_name = examples.schema.label
        self.positions = np.arange(len(examples))
        if len(self.table) > len(examples):
            self.positions = np.flatnonzero(np.isin(self.table.row_numbers, self.numbers))

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def names(self) -> list[str]:
        """Each label as text."""
        return [str(label) for label in self.classes.tolist()]

    def quoted_label(self, label: int | np.integer) -> str:
        return quoted(self.names[label])

    def label_of(self, example: int | np.integer) -> str:
        return self.names[self.problem.labels[example]]

    def first_rows(self, codes: np.ndarray) -> dict[int, int]:
        """For each of the examples' `codes`, the first position in the table that has it."""
        distinct, firsts = np.unique(codes, return_index=True)
        return dict(zip(distinct.tolist(), self.positions[firsts].tolist(), strict=True))

    def phrase(self, examples: np.ndarray, limit: int = 6) -> str:
        """'rows 4, 9 and 12'."""
        return rows_phrase(self.numbers[examples], limit)

    def cell(self, example: int | np.integer, column: int) -> str:
        return self.problem.plan.readings[column].show(self.problem.cells[example, column])

    def most_different(self, view: Transform, cells: np.ndarray, example: int) -> int:
        """The column that most sets a row of cells apart from an example."""
        return int(view.parts(cells[None], self.problem.cells[[example]], 2.0).argmax())

    def read(self, table: Table) -> np.ndarray:
        """The cells of another table, read as the examples' were."""
        if not len(table):
            raise InputError(f"There are no rows in {table.source}.")
        return self.fitted.examples.schema.read(table)

    @property
    def fresh_copies(self) -> bool:
        return self.problem.separation.fresh_copies

    @property
    def plain(self) -> Transform:
        """Every column standardised and counting alike: a view that owes nothing to the labels."""
        plan = self.problem.plan
        return plan.finished(plan.equal("standard", 2.0), "standard", 2.0)

    @cached_property
    def plain_features(self) -> np.ndarray:
        return self.plain.apply(self.problem.cells)

    @cached_property
    def parts(self) -> list[Neighbourhoods]:
        return list(neighbourhoods(self.plain_features, self.problem.labels))

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The cells of some pairs of examples, drawn at random."""
        cells = self.problem.cells
        count = min(PAIRS, max(PAIR_CELLS // cells.shape[1], 100))
        these, those = np.random.default_rng(0).integers(len(cells), size=(2, count))
        return cells[self.problem.rows[these]], cells[self.problem.rows[those]]

    def column_shares(self, transform: Transform, p: float) -> np.ndarray:
        """Each column's part of the distance between two examples, on average."""
        parts = transform.parts(*self.pairs, p)
        parts = parts[parts.any(axis=1)]
        terms = (parts / parts.max(axis=1, keepdims=True)) ** (2 if np.isinf(p) else p)
        sums = (terms / terms.sum(axis=1, keepdims=True)).sum(axis=0)
        return sums / (sums.sum() or 1.0)

    @cached_property
    def shares(self) -> np.ndarray:
        """`column_shares` under the chosen settings."""
        return self.column_shares(self.fitted.transform, self.settings.power)
