"""Colours and shapes. Labels differ in both, so that no reader depends on telling colours apart."""

from typing import Any

INK, SOFT, LINE, GREY, PALE = "#1b2733", "#5b6773", "#e1e6eb", "#9aa5b1", "#bcc4cc"
RIGHT, WRONG = "#0b6aa8", "#e68200"

# Okabe and Ito's colours for colour-blind readers, with a darker yellow and a softer black.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#4d4d4d", "#b8a900")
# Eight colours and seven shapes make 56 different pairs.
_MARKERS = "o^sDvPX"
# Dollar signs in users' text are not formulas.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def colour(label: int) -> str:
    return _COLOURS[label % len(_COLOURS)]


def marker(label: int) -> str:
    return _MARKERS[label % len(_MARKERS)]


def shortened(text: str, limit: int = 24) -> str:
    """Users' text, cut to fit a chart or a cell."""
    text = "".join(character if character.isprintable() else " " for character in text[: limit + 1])
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
