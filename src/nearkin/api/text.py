"""Figures and small tables for people to read, and figures for JSON."""

import math
import textwrap
from collections.abc import Container, Iterable, Sequence
from itertools import starmap
from unicodedata import east_asian_width

from nearkin.table.words import escaped

WIDTH = 100


class Readable:
    """A result that shows its text at the prompt too."""

    def __repr__(self) -> str:
        return str(self)


def one_line(text: object, limit: int = 40) -> str:
    """Users' text, short, and unable to start a line of its own or to steer a terminal."""
    shown = escaped(str(text)[: limit + 1])
    return shown if len(shown) <= limit else shown[: limit - 1] + "…"


def paragraph(text: str, first: str = "") -> str:
    """Wrapped text, whose later lines are indented as far as `first` reaches."""
    return textwrap.fill(
        one_line(text, 5000),
        WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_long_words=False,
        break_on_hyphens=False,
    )


def bullets(notes: Iterable[str]) -> list[str]:
    return [paragraph(note, "- ") for note in notes]


def and_more(unlisted: int) -> str:
    """The line to put after a list that was cut short, if it was."""
    return f"\n  … and {unlisted:,} more" if unlisted > 0 else ""


def percent(share: float, places: int = 1) -> str:
    return "-" if math.isnan(share) else f"{share:.{places}%}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def for_json(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def grid(rows: Iterable[Sequence[object]], left: Container[int] = (0,)) -> str:
    """Aligned columns: those in `left` hold words, and the rest figures."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(_span, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        room = " " * (widths[column] - _span(cell))
        return f"  {cell}{room}" if column in left else f"  {room}{cell}"

    return "\n".join("".join(starmap(padded, enumerate(row))).rstrip() for row in cells)


def _span(text: str) -> int:
    """The places that text takes on a terminal, where 梨 takes two."""
    return len(text) + sum(east_asian_width(c) in "WF" for c in text)


def sections(*parts: str | None) -> str:
    return "\n\n".join(part for part in parts if part)
