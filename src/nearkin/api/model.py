"""The model that users hold."""

import os
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np

from nearkin.api import summary
from nearkin.api.answers import Answers
from nearkin.api.explanation import Explanation
from nearkin.api.inputs import check_one_row, hints_of, labels_for, table_of
from nearkin.api.score import Score
from nearkin.api.text import Readable, bullets, for_json, paragraph, sections
from nearkin.errors import InputError
from nearkin.model import Fitted
from nearkin.model.wording import counted
from nearkin.table import Table
from nearkin.table.words import listed, quoted
from nearkin.validation.settings import Settings

# A larger table of every label's probability is worked out only if it is asked for.
EAGER_PROBABILITIES = 1 << 24


@dataclass(frozen=True, repr=False)
class Added(Readable):
    """What `Model.add` did."""

    rows: int
    total: int
    new_labels: list[Any]
    notes: list[str]

    def __str__(self) -> str:
        text = f"Added {counted(self.rows, 'example')}, making {self.total:,}."
        if self.new_labels:
            text += f" New label{'s' * (len(self.new_labels) > 1)}: {listed(self.new_labels)}."
        return "\n".join([paragraph(text), *bullets(self.notes)])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class Model(Readable):
    """Examples and settings, from `nearkin.fit` or `nearkin.load`. Print it to read its choices.

    Its methods take rows in any form that `fit` takes, or one row as a flat list or a dict. Their
    `hints` are `fit`'s options for reading a table, such as `separator`.
    """

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted

    @property
    def settings(self) -> Settings:
        return self.fitted.settings

    @property
    def choices(self) -> list[tuple[str, str, str]]:
        """Each setting's name, value and meaning, in plain words."""
        return summary.setting_rows(self.fitted)

    @property
    def labels(self) -> np.ndarray:
        return self.fitted.examples.classes

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that new rows must have."""
        return self.fitted.examples.schema.names

    @property
    def label_column(self) -> str | None:
        return self.fitted.examples.schema.label

    @property
    def column_weights(self) -> dict[str, float]:
        """How much each column counts once scaled, with 1 for the one that counts most."""
        return dict(zip(self.columns, self.fitted.account.column_weights.tolist(), strict=True))

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that play no part, and why."""
        return dict(self.fitted.account.left_out)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.fitted.account.notes

    @property
    def added(self) -> int:
        """How many examples `add` has brought since the fit."""
        account = self.fitted.account
        return len(self.fitted.examples) + account.dropped - int(account.tally.population.sum())

    @property
    def score(self) -> Score:
        """An honest estimate of how well new rows will be labelled."""
        account, added = self.fitted.account, self.added
        since = f" It dates from before the last {counted(added, 'example')}." if added else ""
        return Score.describing(account.tally, account.method + since)

    def predict(self, rows: Any, sets: float | None = None, **hints: Any) -> Answers:
        """Label each row. `sets=0.9` adds sets of labels that hold the right one 9 times in 10."""
        if sets is not None and not (isinstance(sets, Real) and 0 < sets < 1):
            raise InputError(f"sets must lie between 0 and 1, such as 0.9, not {quoted(sets)}.")
        fitted, table = self.fitted, self._table(rows, hints)
        schema = fitted.examples.schema
        check_one_row(table, schema, self.labels)
        cells = schema.read(table) if len(table) else np.zeros((0, len(schema.names)))
        eager = len(cells) * len(self.labels) <= EAGER_PROBABILITIES
        kept = None if eager else cells.copy()
        return Answers(
            table,
            fitted.guess(cells, probabilities=eager, coverage=sets),
            self.labels,
            None if kept is None else lambda: fitted.guess(kept, probabilities=True).probabilities,
        )

    def explain(self, rows: Any, row: int | None = None, **hints: Any) -> Explanation:
        """Show the examples behind the answer for one row; in a table, the one numbered `row`."""
        table = self._table(rows, hints)
        return self._explanation(table.take([table.position_of_row(row)]))

    def add(self, rows: Any, y: Any = None, **hints: Any) -> Added:
        """Take more examples, and any new labels, into this model. Its settings stay."""
        table, old = self._table(rows, hints), self.fitted.examples
        self.fitted, notes = self.fitted.adding(table, labels_for(table, old.schema, y))
        total, new = len(self.fitted.examples), self.labels[len(old.classes) :]
        if len(new) and (weak := new[self.fitted.outvoted()[len(old.classes) :]].tolist()):
            notes += (
                f"{self.settings.k} examples vote, so those of {listed(weak, 4)} are too few to "
                "win a majority. Add more, or fit again on all the rows.",
            )
        return Added(total - len(old), total, new.tolist(), list(notes))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `nearkin.load` reads. It holds the examples' values."""
        from nearkin import files

        files.write_model(path, *self.fitted.to_state())

    def export(
        self, to: str, path: str | os.PathLike[str] | None = None, *, name: str | None = None
    ) -> str:
        """This model as source code, `to` "python" or "c"; it is also written to `path`, if given.

        `name` begins every name in a C header. By default it is the file's name, or "model".
        """
        from nearkin.export import export

        return export(self.fitted, to, path, name).text

    def _explanation(self, row: Table) -> Explanation:
        return Explanation(self.fitted, row)

    def _table(self, rows: Any, hints: dict[str, Any]) -> Table:
        return table_of(rows, hints_of(hints), self.fitted.examples.schema)

    def __str__(self) -> str:
        return sections(
            summary.overview(self.fitted),
            summary.choices(self.fitted),
            f"Honest score:\n{self.score}",
            summary.cost_of_condensing(self.fitted),
        )

    def _repr_html_(self) -> str:
        from nearkin.report.notebook import model_html

        return model_html(self)

    def to_dict(self) -> dict[str, Any]:
        fitted = self.fitted
        return {
            "examples": len(fitted.examples),
            "label_column": self.label_column,
            "labels": self.labels.tolist(),
            "label_counts": fitted.examples.label_counts.tolist(),
            "columns": [
                {"name": reading.name, "kind": reading.kind, "weight": weight}
                for reading, weight in zip(
                    fitted.examples.schema.readings, self.column_weights.values(), strict=True
                )
            ],
            "left_out": self.left_out,
            "notes": list(self.notes),
            "settings": asdict(self.settings),
            "pinned": list(fitted.account.pinned),
            "max_distance": for_json(fitted.limit),
            "unsure_rate": fitted.account.unsure_rate or None,
            "score": self.score.to_dict(),
            "condensed": fitted.account.condensed and fitted.account.condensed._asdict(),
        }
