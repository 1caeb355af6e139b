"""Column names: making them distinct, and finding the one that a person meant."""

import difflib
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from nearkin.table.words import key, listed, quoted, tidy

_FILLERS = re.compile(r"(?<=\w)[-.](?=[^\W\d])|[\s_()\[\]]")
_WORD = re.compile(r"[^\W_]{3,}")


@lru_cache(maxsize=16)
def default_names(width: int) -> tuple[str, ...]:
    return tuple(f"column {number}" for number in range(1, width + 1))


def distinct_names(names: Iterable[object]) -> tuple[str, ...]:
    """Tidy names, with a blank one called after its place and a repeated one numbered."""
    wanted = [tidy(str(name)) or f"column {number}" for number, name in enumerate(names, 1)]
    taken = set(wanted)
    uses: dict[str, int] = {}
    for position, name in enumerate(wanted):
        uses[name] = uses.get(name, 0) + 1
        if uses[name] > 1:
            while f"{name} ({uses[name]})" in taken:
                uses[name] += 1
            wanted[position] = f"{name} ({uses[name]})"
            taken.add(wanted[position])
    return tuple(wanted)


def loose(name: str) -> str:
    """What 'Body Mass (g)', 'body_mass_g' and 'bodyMassG' share."""
    return _FILLERS.sub("", key(name)) or name


def match_names(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """The position in `names` of each of `wanted`, the closest spellings pairing off first."""
    exact = {name: position for position, name in enumerate(names)}
    found = [exact.get(name) for name in wanted]
    for spelling in (tidy, key, loose):
        if None not in found:
            break
        taken = set(found)
        free: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            if position not in taken:
                free.setdefault(spelling(name), []).append(position)
        for index, name in enumerate(wanted):
            if found[index] is None and len(free.get(spelling(name), ())) == 1:
                found[index] = free.pop(spelling(name))[0]
    return found


def suggestion(name: str, names: Sequence[str], plural: str = "columns") -> str:
    """A sentence that offers the closest of `names`, or else lists them."""
    by_spelling = {loose(other)[:100]: other for other in names}
    wanted = loose(name)[:100]
    # A slip may be in one word of a longer name: 'tpye' for 'Type of Candy'.
    by_word = {w: other for other in names[::-1] for w in _WORD.findall(key(other[:100]))}
    containing = (other for spelt, other in by_spelling.items() if wanted[2:] and wanted in spelt)
    if close := _closest(wanted, by_spelling) or next(containing, "") or _closest(wanted, by_word):
        return f"Did you mean {quoted(close)}?"
    return f"Its {plural} are {listed(names, 20)}." if names else ""


def _closest(wanted: str, by_spelling: dict[str, str]) -> str | None:
    return next(map(by_spelling.get, difflib.get_close_matches(wanted, by_spelling, n=1)), None)
