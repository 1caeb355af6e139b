"""What `nearkin.evaluate` returns."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from nearkin.api import summary
from nearkin.api.score import LISTED_LABELS, Score
from nearkin.api.text import (
    Readable,
    and_more,
    bullets,
    figure,
    grid,
    one_line,
    paragraph,
    percent,
    sections,
)
from nearkin.model import Fitted
from nearkin.table.words import quoted


class RowVote(NamedTuple):
    """One row's vote at one k. `counts` and `probabilities` are by label."""

    k: int
    guess: Any
    counts: dict[Any, float]
    probabilities: dict[Any, float]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Readable):
    """`scores` has a `Score` for each k. `votes` are those of the row numbered `row`, if any."""

    fitted: Fitted
    scores: dict[int, Score]
    notes: tuple[str, ...] = ()
    row: int | None = None
    row_label: Any = None
    votes: tuple[RowVote, ...] = ()

    @property
    def score(self) -> Score:
        """The score at the first k."""
        return next(iter(self.scores.values()))

    def __str__(self) -> str:
        return sections(
            "\n".join([summary.overview(self.fitted), *bullets(self.notes)]),
            summary.choices(self.fitted, ["unsure", "k"] if len(self.scores) > 1 else ["unsure"]),
            self._comparison() if len(self.scores) > 1 else f"Score:\n{self.score}",
            self._row_votes(),
        )

    def _comparison(self) -> str:
        first = self.score
        rows = [["k", "accuracy", "95% interval", "balanced accuracy"]]
        for k, score in self.scores.items():
            interval = " to ".join(map(percent, score.interval))
            rows.append(
                [str(k), percent(score.accuracy, 2), interval, percent(score.balanced_accuracy, 2)]
            )
        commonest = quoted(first.labels[first.commonest])
        baseline = f"Always guessing {commonest} scores {percent(first.baseline)}."
        per_label = [score.per_label for score in self.scores.values()]
        scored = [(label, own.rows) for label, own in per_label[0].items() if own.rows]
        recalls = [["label", "rows", *(f"k={k}" for k in self.scores)]]
        for label, count in scored[:LISTED_LABELS]:
            recalls.append(
                [one_line(label, 28), f"{count:,}", *(percent(s[label].recall) for s in per_label)]
            )
        return sections(
            f"Scores:\n{grid(rows, left=())}\n{paragraph(f'{first.method} {baseline}', '  ')}",
            f"The share of each label's rows that were right:\n{grid(recalls)}"
            + and_more(len(scored) - LISTED_LABELS),
        )

    def _row_votes(self) -> str:
        if not self.votes:
            return ""
        labels = [
            label for label in self.votes[0].counts if any(v.counts[label] for v in self.votes)
        ]
        rows = [["k", "guess", *(one_line(label, 20) for label in labels)]]
        for v in self.votes:
            cells = (
                f"{figure(v.counts[label])} ({percent(v.probabilities[label], 0)})"
                for label in labels
            )
            rows.append([str(v.k), one_line(v.guess, 28), *cells])
        title = paragraph(
            f"Row {self.row} is {quoted(self.row_label)}. "
            "Its neighbours of each label, and the label's probability:"
        )
        return f"{title}\n{grid(rows, left=(1,))}"

    def to_dict(self) -> dict[str, Any]:
        votes = [
            {
                "k": vote.k,
                "guess": vote.guess,
                "labels": list(vote.counts),
                "counts": list(vote.counts.values()),
                "probabilities": list(vote.probabilities.values()),
            }
            for vote in self.votes
        ]
        return {
            "examples": len(self.fitted.examples),
            "settings": asdict(self.fitted.settings),
            "left_out": self.fitted.account.left_out,
            "notes": [*self.fitted.account.notes, *self.notes],
            "scores": [{"k": k, **score.to_dict()} for k, score in self.scores.items()],
            "row": {"row": self.row, "label": self.row_label, "votes": votes} if votes else None,
        }
