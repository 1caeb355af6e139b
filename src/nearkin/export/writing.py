"""From a model and a language to text, and to a file."""

import os
from pathlib import Path
from typing import NamedTuple

from nearkin import files
from nearkin.errors import InputError
from nearkin.export.c_source import c_source
from nearkin.export.c_syntax import checked_name, name_from
from nearkin.export.python_source import python_source
from nearkin.export.recipe import Recipe
from nearkin.export.rendering import SIGNATURE
from nearkin.model import Fitted
from nearkin.table.words import listed, quoted

LANGUAGES = {"python": ".py", "c": ".h"}
# Compilers need gigabytes for more, and no small device could hold it.
MOST_VALUES = 5_000_000


class Exported(NamedTuple):
    text: str
    notes: list[str]


def export(
    fitted: Fitted,
    language: str,
    path: str | os.PathLike[str] | None = None,
    name: str | None = None,
    *,
    default_name: str = "model",
) -> Exported:
    """Without a `name`, the code is named after `path`, or else after `default_name`."""
    if not isinstance(language, str) or language.lower() not in LANGUAGES:
        raise InputError(f"Cannot export to {quoted(language)}. Choose python or c.")
    stem = default_name if path is None else Path(path).stem
    name = name_from(stem) if name is None else checked_name(name)
    _check_size(fitted)
    if path is not None:
        _check_replaceable(Path(path).expanduser())
    recipe = Recipe(fitted)
    if language.lower() == "c":
        text = c_source(recipe, name, f"{stem}.h" if path is None else Path(path).name)
    else:
        text = python_source(recipe, stem)
    if path is not None:
        with files.atomic(path) as file:
            file.write(text.encode())
    notes = []
    if recipe.needing_double:
        notes.append(
            f"Single precision cannot hold the values of {listed(recipe.needing_double, 4)}, so "
            "this code refuses to run on a board that has no more. For such a board, shift or "
            "rescale those columns and fit again."
        )
    return Exported(text, notes)


def _check_size(fitted: Fitted) -> None:
    rows, columns = fitted.examples.cells.shape
    if rows * columns > MOST_VALUES:
        raise InputError(
            f"The model holds {rows * columns:,} values, and an export at most {MOST_VALUES:,}. "
            f"Fit it again with --keep {MOST_VALUES // columns} or fewer (keep= in Python)."
        )
    if (prescale := fitted.transform.prescale) is not None:
        name = fitted.examples.schema.names[fitted.transform.numbers[(prescale != 1).argmax()]]
        raise InputError(
            f"The values of {quoted(name)} are too large or too small for an export. Rescale that "
            "column and fit again."
        )


def _check_replaceable(path: Path) -> None:
    """An export may replace an earlier one, but never the program that was to call it."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(200)
        if start.strip() and SIGNATURE.encode() not in start:
            raise InputError(
                f"{path} exists, and is not an exported model. Choose another name, or delete it."
            )
