"""A model: examples, the distance between them, the vote, and when to be unsure."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nearkin.features.categories import code_rows, with_new_categories
from nearkin.features.fences import Fences
from nearkin.features.transform import Transform
from nearkin.model.examples import Examples, Source, labelled_rows
from nearkin.model.wording import copies_note
from nearkin.search import TIE, Index, Neighbours
from nearkin.table import Column, Table
from nearkin.validation.conformal import FEWEST_NEIGHBOURS, Calibration, strangeness
from nearkin.validation.crossing import Crossing
from nearkin.validation.held_out import HeldOut
from nearkin.validation.problem import Problem
from nearkin.validation.repeats import repeats_earlier
from nearkin.validation.score import Tally
from nearkin.validation.settings import Settings, label_weights
from nearkin.vote import Outcome, Voters, vote


class Guesses(NamedTuple):
    """One item for each row. The tables, of shape (rows, labels), are None unless asked for."""

    winners: np.ndarray
    probability: np.ndarray
    distance: np.ndarray
    unsure: np.ndarray
    probabilities: np.ndarray | None = None
    sets: np.ndarray | None = None


class Condensed(NamedTuple):
    """A model kept `kept` of `rows` examples. The scores, if any, are of the model of them all."""

    rows: int
    kept: int
    accuracy: float | None
    balanced_accuracy: float | None


@dataclass(frozen=True, eq=False)
class Account:
    """What the fit found and decided. No answer depends on it."""

    tally: Tally
    method: str
    """How the tally was made."""
    pinned: tuple[str, ...]
    column_weights: np.ndarray
    """How much a step in each column counts, once scaled, with 1 for the greatest."""
    left_out: dict[str, str]
    notes: tuple[str, ...]
    unsure_rate: float
    """What `limit` was calibrated for; 0 if it was pinned, or there is none."""
    condensed: Condensed | None = None

    @property
    def dropped(self) -> int:
        """How many examples the model was fitted on but did not keep."""
        return self.condensed.rows - self.condensed.kept if self.condensed else 0


@dataclass(frozen=True, eq=False)
class Fitted:
    """A row is unsure if its nearest example lies beyond `limit`, or a cell crosses `fences`."""

    examples: Examples
    settings: Settings
    transform: Transform
    limit: float
    fences: Fences | None
    given_label_weights: np.ndarray | None
    calibration: Calibration
    account: Account
    problem: Problem | None = field(default=None, repr=False)
    """What the settings were chosen from. It is not stored, and adding examples drops it."""
    crossing: Crossing | None = field(default=None, repr=False)
    """The choices that scored `problem`, which a `Scorer` need not make again."""

    @cached_property
    def features(self) -> np.ndarray:
        return self.transform.apply(self.examples.cells)

    @property
    def known_features(self) -> np.ndarray | None:
        """`features`, if they have been worked out."""
        return vars(self).get("features")

    def knowing(self, features: np.ndarray) -> "Fitted":
        """This model, spared the work of `features`."""
        vars(self)["features"] = features
        return self

    @cached_property
    def index(self) -> Index:
        return Index(self.features, self.settings.search_metric, self.settings.p, copy=False)

    @cached_property
    def voters(self) -> Voters:
        counts = self.examples.label_counts
        weights = label_weights(self.settings.class_weight, counts, self.given_label_weights)
        return Voters(np.asarray(self.examples.labels), len(counts), weights)

    def held_out(self) -> HeldOut:
        """Searches of the examples among themselves, under the rules that the score followed."""
        assert self.problem is not None, "only a fresh fit knows which rows go together"
        separation, settings = self.problem.separation, self.settings
        return HeldOut(self.features, separation, settings.search_metric, settings.p)

    def vote(self, found: Neighbours) -> Outcome:
        return vote(found, self.voters, self.settings.ties, self.settings.weights)

    def guess(
        self, cells: np.ndarray, *, probabilities: bool = False, coverage: float | None = None
    ) -> Guesses:
        """Answer rows of cells; with `coverage`, also give sets that hold that share of labels."""
        k, limits = self.settings.k, None
        if coverage is not None:
            limits = self.calibration.limits(coverage, self.voters.label_count)

        def reduce(found: Neighbours) -> tuple[np.ndarray, ...]:
            outcome = self.vote(found.cut(k))
            table = outcome.probabilities
            sets = table[:, :0]
            if limits is not None:
                sets = strangeness(found, outcome, self.voters) <= limits + TIE
                sets[np.arange(len(sets)), outcome.winners] = True
            nearest = found.distances[found.starts[:-1]]
            return (
                outcome.winners,
                table.max(axis=1),
                nearest,
                table if probabilities else table[:, :0],
                sets,
            )

        reach = k if limits is None else min(max(k, FEWEST_NEIGHBOURS), len(self.index))
        winners, probability, distance, table, sets = self.index.answer(
            reduce, self.transform.apply(cells), reach, most=self.voters.batch_size
        )
        unsure = distance > self.limit * (1 + TIE)
        if self.fences is not None:
            unsure |= self.fences.crossed(cells).any(axis=1)
        return Guesses(
            winners, probability, distance, unsure,
            table if probabilities else None, None if limits is None else sets,
        )  # fmt: skip

    def adding(self, table: Table, labels: Column) -> tuple["Fitted", tuple[str, ...]]:
        """This model with more examples and the same settings, and notes on reading them."""
        old = self.examples
        table, (codes, classes, notes), _ = labelled_rows(table, labels, old.classes)
        schema = old.schema.extended(table)
        cells = schema.read(table)
        source = Source(table.path.name if table.path else "added rows", len(table))
        sources, numbers = (*old.sources, source), table.row_numbers
        if table.numbering is None:
            numbers = np.arange(len(old), len(old) + len(table)) + self.account.dropped
        if source.name == old.sources[-1].name:
            sources = (*old.sources[:-1], Source(source.name, old.sources[-1].rows + source.rows))
        examples = Examples(
            schema,
            np.concatenate([old.cells, cells]),
            np.concatenate([old.labels, codes]),
            classes,
            np.concatenate([old.row_numbers, numbers]),
            sources,
        )
        tables = tuple(
            with_new_categories(
                table_of_codes,
                len(schema.readings[column].categories) + 2,
                code_rows(cells[:, column]),
                self.settings.power,
            )
            for column, table_of_codes in zip(
                self.transform.categories, self.transform.codes, strict=True
            )
        )
        fences = self.fences and self.fences.including(cells)
        transform = replace(self.transform, codes=tables)
        grown = replace(self, examples=examples, transform=transform, fences=fences, problem=None)
        known = self.known_features
        if known is not None and all(map(np.array_equal, tables, self.transform.codes)):
            grown.knowing(np.concatenate([known, transform.apply(cells)]))
        # A file that is added twice would double its votes unnoticed.
        if table.path and (again := np.count_nonzero(repeats_earlier(examples.cells, len(old)))):
            notes += (copies_note(int(again)),)
        return grown, (*table.notes, *notes)

    def outvoted(self) -> np.ndarray:
        """For each label, whether all its examples together have under half of any vote."""
        counts, weights = self.examples.label_counts, self.voters.label_weights
        if self.settings.weights != "uniform":
            return np.zeros(len(counts), bool)
        weights = np.ones(len(counts)) if weights is None else weights
        return counts * weights < (self.settings.k - counts) * weights.min()

    def to_state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Data that JSON can hold, and named arrays of numbers."""
        from nearkin.model.state import state_of

        return state_of(self)

    @staticmethod
    def from_state(data: Any, arrays: dict[str, np.ndarray]) -> "Fitted":
        """The model that `to_state` described. The description may come from a damaged file."""
        from nearkin.model.state import fitted_from

        return fitted_from(data, arrays)
