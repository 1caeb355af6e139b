"""What a user can pin about how a table is read."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from nearkin.errors import InputError

DAY_FIRST = "day-first"
MONTH_FIRST = "month-first"

_MARKS = {"comma": ",", "point": ".", "dot": "."}
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "pipe": "|"}
_SEPARATING = [mark for mark in map(chr, range(1, 128)) if mark not in '"\r\n']


@dataclass(frozen=True)
class Hints:
    """Whatever is left as None is worked out from the cells."""

    missing: Any = ()  # one value or several, which stand for a gap; kept as a tuple of text
    decimal: str | None = None
    dates: str | None = None
    header: bool | None = None
    separator: str | None = None
    sheet: str | int | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "missing", as_texts(self.missing))
        object.__setattr__(self, "decimal", _MARKS.get(str(self.decimal), self.decimal))
        object.__setattr__(self, "separator", _SEPARATORS.get(str(self.separator), self.separator))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be 'point' or 'comma', not {self.decimal!r}.")
        if self.dates not in (None, DAY_FIRST, MONTH_FIRST):
            raise InputError(f"dates must be {DAY_FIRST!r} or {MONTH_FIRST!r}, not {self.dates!r}.")
        if self.header not in (None, True, False):
            raise InputError(f"header must be True or False, not {self.header!r}.")
        mark = self.separator
        if mark is not None and mark not in _SEPARATING:
            raise InputError(
                f"separator must be one ASCII character, 'tab' or 'space', not {mark!r}."
            )

    def over(self, others: "Hints") -> "Hints":
        """These hints, with `others` filling in whatever is not pinned."""
        pinned = {name: value for name, value in vars(self).items() if value not in (None, ())}
        return dataclasses.replace(others, **pinned) if pinned else others


def as_texts(values: Any) -> tuple[str, ...]:
    """None, one value or several, as a tuple of text."""
    if values is None:
        return ()
    if isinstance(values, str) or not isinstance(values, Iterable):
        return (str(values),)
    return tuple(map(str, values))


NO_HINTS = Hints()
