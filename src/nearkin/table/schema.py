"""What a model knows about its columns: how to find them in new rows, and how to read them."""

import dataclasses
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from nearkin.errors import InputError
from nearkin.table.cells import Cells, gaps_of
from nearkin.table.column import Column
from nearkin.table.dates import ORDERS
from nearkin.table.kinds import check_bare_numbers, learn_reading, with_categories
from nearkin.table.names import match_names, suggestion
from nearkin.table.reading import CATEGORY, KINDS, NUMBER, Reading, without
from nearkin.table.table import Table
from nearkin.table.words import listed, quoted


@dataclass(frozen=True)
class Schema:
    readings: tuple[Reading, ...]
    source_names: tuple[str, ...]  # every column of the examples, in order, the label included
    label: str | None = None
    named: bool = True
    notes: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def learn(
        cls,
        table: Table,
        label: str | int | None = None,
        ignore: Iterable[str] = (),
        coded: Collection[str] = (),
    ) -> "Schema":
        """Learn to read each column of `table` but the label and those to `ignore`.

        Those that are `coded` hold categories, whatever they look like.
        """
        label = None if label is None else table.names[table.position(label)]
        skipped = {label, *ignore}
        learnt = [
            learn_reading(dataclasses.replace(c, coded=True) if c.name in coded else c, table)
            for c in table.columns
            if c.name not in skipped
        ]
        readings = tuple(reading for reading, _ in learnt)
        notes = tuple(note for _, notes in learnt for note in notes)
        return cls(readings, table.names, label, table.named, notes)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(reading.name for reading in self.readings)

    def select(self, names: Iterable[str]) -> "Schema":
        """Only these columns are read, and only they need be in new rows."""
        by_name = dict(zip(self.names, self.readings, strict=True))
        return dataclasses.replace(self, readings=tuple(by_name[name] for name in names))

    def read(self, table: Table) -> np.ndarray:
        """The cells as floats, of shape (rows, readings). It may be the caller's own array."""
        table = self.match(table)
        if isinstance(table.content, np.ndarray) and self._common_gaps is not None:
            return without(table.content, gaps_of(self._common_gaps + table.hints.missing)[1])
        if table.decimal and len({r.decimal == "," for r in self.readings if r.kind == NUMBER}) > 1:
            table = table.but(decimal=None)  # the examples mixed marks, so no column speaks for all
        values = np.empty((len(table), len(self.readings)))
        # A few columns at a time are written by rows, which is several times faster than singly.
        for start in range(0, len(self.readings), 32):
            group = slice(start, start + 32)
            pairs = zip(self.readings[group], table.columns[group], strict=True)
            values[:, group] = np.array([r.read(column, table) for r, column in pairs]).T
        return values

    @cached_property
    def _common_gaps(self) -> tuple[str, ...] | None:
        """Where every column is read as numbers in the same way, the gaps that they share."""
        ways = {(reading.kind, reading.gaps) for reading in self.readings}
        return self.readings[0].gaps if len(ways) == 1 and min(ways)[0] == NUMBER else None

    def match(self, table: Table) -> Table:
        """The columns of `table` that are read, in the schema's order and under its names."""
        if table.names == self.names and (table.named or not self.named):
            return table
        return table.at(self.positions(table)).renamed(self.names)

    def positions(self, table: Table) -> list[int]:
        """Where each reading's column is in `table`."""
        places = self._places(table)
        absent = [name for name in self.names if name not in places]
        if not absent:
            return [places[name] for name in self.names]
        taken = set(places.values())
        spare = [name for i, name in enumerate(table.names) if i not in taken]
        advice = suggestion(absent[0], spare)
        if not advice.startswith("Did"):
            advice = f"It has {listed(table.names, 20)}."
        what = f"column {quoted(absent[0])}" if len(absent) == 1 else f"columns {listed(absent)}"
        raise InputError(f"The model needs the {what}, which {table.source} lacks. {advice}")

    def label_column(self, table: Table) -> Column:
        """The labels of more examples or of a test file."""
        if self.label is None:
            raise InputError("The model was given its labels apart from its rows; pass them too.")
        position = self._places(table).get(self.label)
        if position is None:
            raise InputError(
                f"There is no label column {quoted(self.label)} in {table.source}. "
                + (suggestion(self.label, table.names) if table.named else "Add a header row.")
            )
        return table.columns[position]

    def _places(self, table: Table) -> dict[str, int]:
        """The position in `table` of those columns of the examples that it has."""
        if table.named:
            found = match_names(self.source_names, table.names)
            places = {n: i for n, i in zip(self.source_names, found, strict=True) if i is not None}
            if self.named or set(self.names) <= set(places):
                return places
        if order := self.order_for(len(table.names)):
            return {name: position for position, name in enumerate(order)}
        unlabelled = self._orders[1]
        why = "has no header" if self.named else "is matched by position"
        values = f"{len(unlabelled):,} value{'s' * (len(unlabelled) != 1)}"
        raise InputError(
            f"The model takes {values} a row ({listed(unlabelled, 4)}), but "
            f"{table.source} {why} and has {len(table.names):,}."
        )

    def order_for(self, width: int) -> tuple[str, ...] | None:
        """The columns that rows of this width hold, when no header says."""
        return next((order for order in self._orders if len(order) == width), None)

    @cached_property
    def _orders(self) -> tuple[tuple[str, ...], ...]:
        unlabelled = tuple(name for name in self.source_names if name != self.label)
        read = set(self.names)
        return self.source_names, unlabelled, tuple(name for name in unlabelled if name in read)

    def extended(self, table: Table) -> "Schema":
        """This schema with the new categories in `table`; the old ones keep their indices."""
        table = self.match(table)
        for reading, column in zip(self.readings, table.columns, strict=True):
            if reading.unit and column.texts:
                check_bare_numbers(
                    Cells(column, table, reading.gaps), reading.unit, reading.decimal
                )
        readings = tuple(
            with_categories(r, Cells(column, table, r.gaps)) if r.kind == CATEGORY else r
            for r, column in zip(self.readings, table.columns, strict=True)
        )
        return dataclasses.replace(self, readings=readings)

    def to_json(self) -> dict[str, Any]:
        return {
            "columns": list(self.source_names),
            "label": self.label,
            "named": self.named,
            "readings": [_reading_to_json(reading) for reading in self.readings],
        }

    @classmethod
    def from_json(cls, data: Any) -> "Schema":
        """The schema that `to_json` described; the description may come from a damaged file."""
        try:
            readings = tuple(map(_reading_from_json, data["readings"]))
            schema = cls(readings, _strings(data["columns"]), data["label"], data["named"])
            if (
                isinstance(schema.label, str | None)
                and isinstance(schema.named, bool)
                and len(set(schema.names) & set(schema.source_names)) == len(readings)
            ):
                return schema
        except (AttributeError, KeyError, TypeError):
            pass
        raise InputError("The description of the model's columns is damaged.")


_DEFAULTS = dataclasses.asdict(Reading("", kind=""))


def _reading_to_json(reading: Reading) -> dict[str, Any]:
    values = {name: getattr(reading, name) for name in _DEFAULTS}
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in values.items()
        if value != _DEFAULTS[name]
    }


def _reading_from_json(data: Any) -> Reading:
    lists = {name: _strings(data.get(name, [])) for name in ("categories", "gaps")}
    reading = Reading(**{**data, **lists})
    _strings([reading.name, reading.unit])
    if reading.dates not in (None, *ORDERS):
        raise TypeError
    if reading.kind not in KINDS or reading.decimal not in (None, ".", ","):
        raise TypeError
    return reading


def _strings(data: Any) -> tuple[str, ...]:
    if not isinstance(data, list) or not all(isinstance(item, str) for item in data):
        raise TypeError
    return tuple(data)
