"""Everything that a choice of settings starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nearkin.features.plan import Plan
from nearkin.features.transform import Transform
from nearkin.validation.separation import Separation, shuffled
from nearkin.validation.settings import Settings, label_weights
from nearkin.vote import Voters, balanced_weights


class Choice(NamedTuple):
    settings: Settings
    transform: Transform


@dataclass(frozen=True, eq=False)
class Problem:
    """Labelled cells, which of their rows go together, and what the user has pinned."""

    cells: np.ndarray
    labels: np.ndarray
    classes: int
    plan: Plan
    separation: Separation
    pins: Mapping[str, Any]
    given_label_weights: np.ndarray | None = None

    @cached_property
    def rows(self) -> np.ndarray:
        """All the rows, shuffled."""
        return shuffled(self.cells, self.labels, self.plan.spreads, self.separation.repeats)

    @cached_property
    def label_counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=self.classes)

    @cached_property
    def default(self) -> Choice:
        """The pins, with the plainest setting for whatever they leave open."""
        settings = Settings(**self.pins)
        return Choice(settings, self.plan.equal(settings.scale, settings.power))

    def finished(self, choice: Choice) -> Transform:
        """A choice's transform, ready for rows that are not among those it was learnt from."""
        return self.plan.finished(choice.transform, choice.settings.scale, choice.settings.power)

    def open(self, *names: str) -> bool:
        """Whether any of these settings is left to be chosen."""
        return any(name not in self.pins for name in names)

    def varied(self, settings: Settings, **changes: Any) -> Settings | None:
        """`settings` with these changes, unless a pin forbids one."""
        allowed = all(self.pins.get(name, value) == value for name, value in changes.items())
        return replace(settings, **changes) if allowed else None

    def importance(self, rows: np.ndarray) -> np.ndarray:
        """A weight for each label, under which `rows` stand for the score to be optimised."""
        balance = balanced_weights(self.labels[rows], self.classes)
        if self.pins.get("optimise", "balanced") == "balanced":
            return balance
        return balance * self.label_counts * (self.classes / len(self.labels))

    def voters(self, settings: Settings, rows: np.ndarray | slice = slice(None)) -> Voters:
        """The voters of a model whose examples are `rows`."""
        labels = self.labels[rows]
        counts = np.bincount(labels, minlength=self.classes)
        weights = label_weights(settings.class_weight, counts, self.given_label_weights)
        return Voters(labels, self.classes, weights)
