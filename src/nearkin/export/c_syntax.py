"""Names, text, numbers and tables, spelt in C."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nearkin.errors import InputError
from nearkin.export.recipe import narrowed
from nearkin.export.rendering import WIDTH, finite_number, lines_of
from nearkin.table.words import escaped, quoted

# The bytes that C99 promises in a string, and characters that it promises to tell apart in a name.
LONGEST_TEXT, LONGEST_NAME = 4095, 63


def name_from(stem: str) -> str:
    name = _slug(stem).lower()
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")


def checked_name(name: Any) -> str:
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)):
        raise InputError(
            f"{quoted(name)} cannot be a name in C. Use a letter, then letters, digits or _."
        )
    return name


def number(value: float) -> str:
    return finite_number(value) if math.isfinite(value) else f"{'-' * int(value < 0)}INFINITY"


def text(value: str) -> str:
    """A string of UTF-8 in plain ASCII. Two question marks could begin a trigraph."""
    data = utf8(value)
    if len(data) > LONGEST_TEXT:
        raise InputError(
            f"{quoted(value)} is {len(data):,} bytes long, and C promises only {LONGEST_TEXT:,}. "
            "Shorten it and fit again, or export to python."
        )
    spelt = (
        f"\\{chr(byte)}" if byte in b'"\\' else chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}"
        for byte in data
    )
    return '"' + re.sub(r"(?<=\?)\?", r"\\?", "".join(spelt)) + '"'


def comment(words: str) -> str:
    """A comment of one line, which nothing in `words` can end or nest."""
    return "/* " + re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", escaped(words)) + " */"


def values(*arrays: np.ndarray) -> str:
    """One list in braces, of all that the arrays hold."""
    items = (number(value) for array in arrays for value in np.ravel(array).tolist())
    return "\n".join(["{", *lines_of(items, 4), "}"])


def records(rows: Iterable[Any], comments: Sequence[str] = ()) -> str:
    """A list of lists in braces: of numbers if the rows are arrays, or else of code."""
    lines = ["{"]
    for place, row in enumerate(rows):
        items = list(map(number, row.tolist()) if isinstance(row, np.ndarray) else map(str, row))
        note = f" {comment(comments[place])}" if comments else ""
        flat = f"    {{{', '.join(items)}}},"
        wrapped = [f"    {{{note}", *lines_of(items, 8), "    },"]
        lines += [flat + note] if len(flat) <= WIDTH else wrapped
    return "\n".join([*lines, "}"])


def utf8(value: str) -> bytes:
    return value.encode(errors="replace")


def type_of(array: np.ndarray, name: str) -> str:
    kind = narrowed(array).dtype
    return f"{name}_real" if kind.kind == "f" else f"{kind.name}_t"


def _slug(words: str) -> str:
    unaccented = "".join(
        c for c in unicodedata.normalize("NFKD", words) if not unicodedata.combining(c)
    )
    return "_".join(re.findall(r"[A-Za-z0-9]+", unaccented))


def constants(prefix: str, texts: Sequence[str]) -> list[str]:
    """A distinct name for each text. Where two would be alike, the later has a number."""
    room = max(LONGEST_NAME - len(prefix) - 8, 8)
    slugs = [
        _slug(re.sub(r"^-(?=\d)", "minus ", each))[:room].rstrip("_").upper() or "OTHER"
        for each in texts
    ]
    reserved, names = set(slugs), dict[str, None]()
    for place, slug in enumerate(slugs):
        name = slug
        while name in names or (name != slug and name in reserved):
            name += f"_{place}"
        names[name] = None
    return [f"{prefix}_{name}" for name in names]
