"""Bytes to text. charset-normalizer names the encoding, unless the user does."""

import codecs
from typing import Any

from nearkin.errors import InputError

# Left to judge which reading looks most like prose, the library takes some UTF-8 tables for Korean
# or Cyrillic. With these settings it goes by the byte-order mark and by what decodes without error.
_SETTINGS: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "utf_32", "cp1252"],
    "threshold": 100,
    "steps": 1,
    "chunk_size": 1,
    "preemptive_behaviour": False,
}


def encoding_of(data: bytes, source: str, *, whole: bool = True) -> str:
    """The encoding of `data`, which may end inside a character unless it is `whole`."""
    from charset_normalizer import from_bytes

    # No character is split by a cut before punctuation, at a multiple of four bytes.
    ends = (end for end in range(len(data) // 4 * 4 - 4, 0, -4) if data[end] < 0x30)
    match = from_bytes(data if whole else data[: next(ends, None)], **_SETTINGS).best()
    if match is None:
        raise undecodable(source)
    return match.encoding


def decoder_for(encoding: str, errors: str = "strict") -> codecs.IncrementalDecoder:
    try:
        " ".encode(encoding)
        return codecs.getincrementaldecoder(encoding)(errors)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"There is no encoding called {encoding!r}. Try utf-8, cp1252, cp1251 or shift_jis."
        ) from None


def decode(data: bytes, source: str) -> str:
    return data.decode(encoding_of(data, source))


def undecodable(source: str) -> InputError:
    return InputError(
        f"The text of {source} could not be decoded. If it is a table, save it as CSV UTF-8, or "
        "name its encoding with --encoding (encoding= in Python), such as cp1252 or shift_jis."
    )
