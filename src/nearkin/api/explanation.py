"""What `Model.explain` returns: the examples behind one answer."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.api.text import (
    WIDTH,
    Readable,
    and_more,
    figure,
    grid,
    one_line,
    paragraph,
    percent,
    sections,
)
from nearkin.model import Fitted
from nearkin.model.explaining import Working, explain
from nearkin.model.wording import counted
from nearkin.search import TIE
from nearkin.table import Table
from nearkin.table.words import listed, quoted

LISTED_VOTERS, LISTED_LABELS, LISTED_COLUMNS = 25, 12, 6


class Example(NamedTuple):
    """`position` counts the model's examples from 0; `row` is the number that `source` gives it."""

    position: int
    row: int
    source: str
    label: Any
    distance: float
    vote: float
    values: dict[str, str]


class Explanation(Readable):
    """Why one row got its answer.

    Attributes
    ----------
    label, unsure, probability, distance : as in `Answers`, for this row
    values : the row's cells as text, by column
    neighbours : the `Example`s that voted, nearest first
    votes, probabilities : by label, for those with a vote, the most first
    columns : each column's share of the distance to the neighbours, the greatest first
    nearest : by label, its nearest `Example`, the nearest first
    ties, doubts : sentences on any tie and how it was settled, and on why the model is unsure
    """

    def __init__(self, fitted: Fitted, row: Table) -> None:
        examples = fitted.examples
        cells = examples.schema.read(row)
        working = explain(fitted, cells)
        guesses, names = working.guesses, examples.classes.tolist()
        assert guesses.probabilities is not None
        self.label = names[guesses.winners[0]]
        self.unsure = bool(guesses.unsure[0])
        self.probability, self.distance = float(guesses.probability[0]), float(guesses.distance[0])
        self.values = examples.schema.match(row).row(0)
        self.k, self.voter_count = fitted.settings.k, working.voter_count
        self._several_sources = len(examples.sources) > 1

        def example(position: int, distance: float, vote: float) -> Example:
            return Example(
                int(position),
                int(examples.row_numbers[position]),
                examples.source_of(position),
                names[examples.labels[position]],
                float(distance),
                float(vote),
                examples.shown(examples.cells[position]),
            )

        self.neighbours = list(map(example, working.voters, working.distances, working.votes))
        shares = guesses.probabilities[0]
        ranked = [code for code in np.argsort(-shares, kind="stable") if shares[code] > 0]
        self.votes = {names[code]: float(working.totals[code]) for code in ranked}
        self.probabilities = {names[code]: float(shares[code]) for code in ranked}
        self.columns = {
            examples.schema.names[column]: float(working.column_shares[column])
            for column in np.argsort(-working.column_shares, kind="stable")
        }
        votes = {voter.position: voter.vote for voter in self.neighbours}
        self.nearest = {
            names[code]: example(
                row := working.nearest[code], working.nearest_distances[code], votes.get(row, 0)
            )
            for code in np.lexsort((working.nearest, working.nearest_distances))
        }
        self.ties = self._ties(working, fitted.settings.ties == "shared", names)
        self.doubts = self._doubts(working, fitted, cells[0])

    def _ties(self, working: Working, shared: bool, names: list[Any]) -> list[str]:
        ties = []
        if working.tied_examples:
            places = "place" if working.places_left == 1 else f"{working.places_left} places"
            how = "They share equally." if shared else "The earlier rows come first."
            ties.append(
                f"{working.tied_examples:,} equally near examples tie for the last {places}. {how}"
            )
        if len(working.tied_labels):
            tied = [names[code] for code in working.tied_labels]
            first, second = sorted(working.nearest_distances[working.tied_labels])[:2]
            why = "has the nearest example"
            if not shared:
                why = "is the first in order"
            elif np.isclose(first, second, rtol=TIE, atol=0):
                why = "has the earliest of the nearest examples"
            ties.append(
                f"The vote is tied between {listed(tied)}; {quoted(self.label)} wins as it {why}."
            )
        return ties

    def _doubts(self, working: Working, fitted: Fitted, cells: np.ndarray) -> list[str]:
        if self.unsure and np.isnan(cells).all():
            return ["Every cell of the row is a gap."]
        doubts = []
        if self.unsure and self.distance > fitted.limit:
            doubts.append(
                f"The nearest example is {figure(self.distance)} away, "
                f"beyond the limit of {figure(fitted.limit)}."
            )
        readings = fitted.examples.schema.readings
        for column in working.wild_columns[:LISTED_COLUMNS]:
            reading, known = readings[column], fitted.examples.cells[:, column]
            doubts.append(
                f"{quoted(reading.name)} is {self.values[reading.name]}, unlike the examples' "
                f"values from {reading.show(np.nanmin(known))} to {reading.show(np.nanmax(known))}."
            )
        unseen = [
            r.name
            for r, cell in zip(readings, cells, strict=True)
            if r.kind == "category" and cell < 0
        ]
        if self.unsure:
            doubts += [
                f"No example has {quoted(self.values[name])} as its {quoted(name)}."
                for name in unseen
            ]
        return doubts

    def __str__(self) -> str:
        share = f"{quoted(self.label)}, with {percent(self.probability, 0)} of the vote."
        headline = f"Unsure. The best guess is {share}" if self.unsure else f"The answer is {share}"
        votes = ", ".join(
            f"{label} {figure(total)}" for label, total in list(self.votes.items())[:LISTED_LABELS]
        )
        makers = [
            f"{name} {percent(part, 0)}" for name, part in self.columns.items() if part >= 0.005
        ]
        voters = self.neighbours[:LISTED_VOTERS]
        nearest = list(self.nearest.values())[:LISTED_LABELS]
        return sections(
            paragraph(" ".join([headline, *self.doubts])),
            f"{counted(self.voter_count, 'example')} voted (k = {self.k}):\n{self._table(voters)}"
            + and_more(self.voter_count - len(voters)),
            "\n".join(map(paragraph, [f"Votes: {votes}.", *self.ties]))
            + "\n"
            + paragraph(
                f"The distance comes from: {', '.join(makers[:LISTED_COLUMNS])}."
                if makers
                else "No column sets this row apart from the voters."
            ),
            f"The nearest example of each label:\n{self._table(nearest)}"
            + and_more(len(self.nearest) - len(nearest)),
        )

    def _table(self, examples: list[Example]) -> str:
        """Columns appear in their own order, and those that made the least distance are dropped."""
        rows = [["row", "label", "distance", "vote"], ["this", "", "", ""]]
        for example in examples:
            number = (
                f"{one_line(example.source, 20)} {example.row}"
                if self._several_sources
                else str(example.row)
            )
            rows.append(
                [
                    number,
                    one_line(example.label, 24),
                    figure(example.distance),
                    figure(example.vote),
                ]
            )
        room = WIDTH - len(grid(rows).split("\n")[0])
        shown = {}
        for name in self.columns:
            cells = [
                one_line(t, 16)
                for t in (name, self.values[name], *(e.values[name] for e in examples))
            ]
            room -= 2 + max(map(len, cells))
            if room < 0:
                break
            shown[name] = cells
        columns = [shown[name] for name in self.values if name in shown]
        return grid(
            (row + [cells[i] for cells in columns] for i, row in enumerate(rows)), left=(1,)
        )

    def _repr_html_(self) -> str:
        from nearkin.report.notebook import explanation_html

        return explanation_html(self)

    def to_dict(self) -> dict[str, Any]:
        plain = ("label", "unsure", "probability", "distance", "values", "k", "voter_count")
        return {
            **{name: getattr(self, name) for name in (*plain, "columns", "ties", "doubts")},
            "neighbours": [example._asdict() for example in self.neighbours],
            "votes": [
                {"label": label, "votes": votes, "probability": self.probabilities[label]}
                for label, votes in self.votes.items()
            ],
            "nearest": [example._asdict() for example in self.nearest.values()],
        }
