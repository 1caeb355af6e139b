"""Bytes to text. chardet names the encoding, unless the user does."""

import codecs
import re

from nearkin.errors import InputError

_WESTERN = "cp1252"
# Unicode, and what a spreadsheet saves as CSV in each of Windows' languages.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp874", "cp932", "cp949", "gb18030", "big5hkscs"),
    *(f"cp{page}" for page in range(1250, 1258)),
]
# A reading with this share of the best one's score is possible too. A lone ° or µ scores poorly as
# Western text: of 547 small Western tables, 7 fell below 0.6 and none below 0.4.
_POSSIBLE = 0.4


def encoding_of(data: bytes, source: str) -> str:
    """The encoding of `data`, which may end inside a character."""
    import chardet

    # Figures and repeats drown a table's few words, and chardet takes CAPITALS for another script.
    # Text with zero bytes, as UTF-16 has, cannot be cut between any two bytes.
    *cells, last = [data] if b"\0" in data else re.split(rb"[\d.,;\t\r\n]+", data)
    words = b" ".join([*dict.fromkeys(cells), last]).lower()
    guesses = chardet.detect_all(
        words, True, max_bytes=len(words) or 1, compat_names=False, include_encodings=_ENCODINGS
    )
    least = _POSSIBLE * guesses[0]["confidence"]
    possible = [g["encoding"] for g in guesses if g["encoding"] and g["confidence"] >= least]
    if _WESTERN in possible:
        return _WESTERN
    if len(possible) > 1:
        raise InputError(
            f"The text of {source} is not UTF-8, and could be {' or '.join(possible[:3])}. Say "
            "which with --encoding (encoding= in Python), or save it as CSV UTF-8."
        )
    if not possible:
        raise undecodable(source)
    return possible[0]


def decoder_for(encoding: str, errors: str = "strict") -> codecs.IncrementalDecoder:
    try:
        " ".encode(encoding)
        return codecs.getincrementaldecoder(encoding)(errors)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"There is no encoding called {encoding!r}. Try utf-8, cp1252, cp1251 or shift_jis."
        ) from None


def decode(data: bytes, source: str) -> str:
    try:
        return data.decode(encoding_of(data, source))
    except UnicodeError:
        raise undecodable(source) from None


def undecodable(source: str) -> InputError:
    return InputError(
        f"The text of {source} could not be decoded. If it is a table, save it as CSV UTF-8, or "
        "name its encoding with --encoding (encoding= in Python), such as cp1252 or shift_jis."
    )
