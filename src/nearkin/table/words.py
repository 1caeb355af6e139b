"""Words in cells: when two spellings are the same word, and which words stand for a gap."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

_INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_POINT_ZERO = re.compile(r"(-?\d+)\.0+")

_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
# No category is called any of these. NA, None, Nan and - can be: a region, a dose, a town, a sign.
_ALWAYS_GAPS = {"", "?", "n/a", "<na>", "null", "\\n"} | _SPREADSHEET_ERRORS
PROGRAMS_GAPS = {"nan", "NaN", "NaT"}
GAPS_AMONG_VALUES = _ALWAYS_GAPS | {
    *("na", "n.a", "n.d", "nd", "nan", "nat", "none", "nil", "missing", "unknown", "undefined"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "??", "*", "k.a"),
}

TRUTHS = {
    **dict.fromkeys(("yes", "true", "y", "t", "on", "ja", "wahr", "oui", "vrai", "sí"), 1.0),
    **dict.fromkeys(("no", "false", "n", "f", "off", "nein", "falsch", "non", "faux"), 0.0),
}
# These are words, though as short as codes.
_SHORT_WORDS = {"ok", *(word for word in TRUTHS if len(word) == 2)}


def tidy(text: str) -> str:
    """The text as it is shown: single spaces, no invisible characters, accents composed."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    if text[:1] == "'" and text[1:2] in ("=", "+", "-", "@"):  # a CSV file's guard against formulas
        text = text[1:]
    return " ".join(text.split())


def key(text: str, *, cased: bool = False) -> str:
    """What all spellings of a word share: no stray space, case, width, full stop or final .0."""
    if text.isascii() and text.isalnum():
        return text if cased else text.lower()
    text = tidy(text if text.isascii() else unicodedata.normalize("NFKC", text))
    if "." in text:
        if whole := _POINT_ZERO.fullmatch(text):
            return whole[1]
        if text[-1] == "." and text[-2:-1].isalnum():
            text = text[:-1]
    return text if cased else text.casefold()


def is_gap(text: str) -> bool:
    """Whether a cell is a gap even among categories."""
    return _may_be_gap(text) and (text.strip() in PROGRAMS_GAPS or key(text) in _ALWAYS_GAPS)


def is_gap_among_values(text: str) -> bool:
    """Whether a cell is a gap in a column of numbers, dates or yes and no."""
    return _may_be_gap(text) and key(text) in GAPS_AMONG_VALUES


def _may_be_gap(text: str) -> bool:
    """No gap starts or ends with a digit: a quick way past a million ids, dates or amounts."""
    return not (text[-1:].isdigit() or text[:1].isdigit())


def case_matters(texts: Sequence[str], counts: Iterable[int]) -> bool:
    """Whether case is the very thing that a column records, as with a to Z or AA, Aa and aa.

    Slips of the keyboard are rare; here short codes come in both cases about as often.
    """
    spellings: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for text, count in zip(texts, counts, strict=True):
        if len(text.strip()) <= 2 and key(text) not in _SHORT_WORDS:
            spellings[key(text)][key(text, cased=True)] += count
    rivals = sum(
        sum(_rivals(count, max(group.values())) for count in group.values()) - 1
        for group in spellings.values()
    )
    one_gene = len(spellings) == 1 and len(set(min(spellings))) == 1
    return rivals >= 3 or (rivals == 2 and one_gene)


def _rivals(count: int, most: int) -> bool:
    return count == most or (count > 1 and 4 * count >= most)


def unify(texts: Sequence[str], counts: Sequence[int], *, cased: bool) -> dict[str, str]:
    """Each distinct key of `texts`, with its commonest spelling."""
    uses: dict[tuple[str, str], int] = defaultdict(int)
    for text, count in zip(texts, counts, strict=True):
        uses[key(text, cased=cased), tidy(text)] += count
    # The commonest is written last, and so stays.
    return dict(sorted(uses, key=uses.__getitem__))


def escaped(text: str) -> str:
    """Text with nothing that could end a line, or disguise one."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quoted(text: object, limit: int = 40) -> str:
    """Users' text inside a message."""
    text = str(text)
    return f"'{text}'" if len(text) <= limit else f"'{text[: limit - 1]}…'"


def listed(texts: Sequence[object], limit: int = 8) -> str:
    """The first few of `texts`, for a message."""
    rest = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(map(quoted, texts[:limit])) + rest


def rows_phrase(numbers: Sequence[int], limit: int = 3) -> str:
    """'row 4', 'rows 4 and 9' or 'rows 4, 9, 12 and 30 more'."""
    shown = [str(number) for number in numbers[:limit]]
    if len(numbers) == 1:
        return f"row {shown[0]}"
    last = f"{len(numbers) - limit:,} more" if len(numbers) > limit else shown.pop()
    return f"rows {', '.join(shown)} and {last}"
