"""A file or standard input, opened: its format, and its bytes or text a block at a time."""

import errno
import io
import os
import re
import select
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from nearkin import progress
from nearkin.errors import InputError
from nearkin.files.decoding import decoder_for, encoding_of, undecodable
from nearkin.table import Hints
from nearkin.table.limits import MAX_ROW_CHARACTERS
from nearkin.table.names import suggestion

STANDARD_INPUT = "-"
EXAMPLES = {"example:robot": Path(__file__).parents[1] / "data" / "robot_views.csv"}

BLOCK_BYTES = 8 << 20
MAX_BYTES = 8 << 30  # of a file that is read whole, after decompression
_PAUSE = 0.005  # seconds of silence on a pipe, after which what has come is answered

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_FORMATS = {b"PK\x03\x04": "sheet", b"\xd0\xcf\x11\xe0": "sheet", b"PAR1\x15": "parquet"}
_JSON_LIST = re.compile(r"\s*\[\s*[\[{]")


def path_of(name: str | os.PathLike[str]) -> Path | None:
    """The file that a name stands for, or None for standard input."""
    if name == STANDARD_INPUT:
        return None
    if isinstance(name, str) and name.startswith("example:") and not Path(name).exists():
        if name not in EXAMPLES:
            raise InputError(f"There is no {name}. The examples are: {', '.join(EXAMPLES)}.")
        return EXAMPLES[name]
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for an unknown user)


def open_binary(path: Path) -> io.BufferedReader:
    """Open a file to read, or say why not."""
    try:
        return path.open("rb")
    except FileNotFoundError:
        beside = sorted(os.listdir(path.parent))[:1000] if os.access(path.parent, os.R_OK) else []  # noqa: PTH208
        advice = suggestion(path.name, [name for name in beside if not name.startswith(".")])
        advice = f" {advice}" if advice.startswith("Did") else ""
        raise InputError(f"There is no file {path}.{advice}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None


class Source:
    """`live` is set for a pipe or a device, whose lines may come one by one.

    `one_list` is set once the text proves to be a JSON list of records, which need have no lines.
    """

    def __init__(self, raw: Any, name: str, path: Path | None, hints: Hints, whole: bool) -> None:
        self.name, self.path, self.hints, self.whole = name, path, hints, whole
        self.notes: list[str] = []
        self.ended = self.one_list = self._unplugged = False
        self._raw = raw
        self._size = _size_of(raw)
        start = raw.peek(8)
        packing = next((m for magic, m in _COMPRESSIONS.items() if start.startswith(magic)), None)
        self.live = self._size is None and not whole and not packing
        self._stream = import_module(packing).open(raw) if packing else raw
        with self._undamaged():
            start = self._stream.peek(8)
        self.format = next((f for magic, f in _FORMATS.items() if start.startswith(magic)), "text")
        self.plain_file = path if self._size is not None and not packing else None

    @property
    def details(self) -> dict[str, Any]:
        """What every table from this source carries."""
        return {"source": self.name, "path": self.path, "hints": self.hints}

    def take_notes(self) -> tuple[str, ...]:
        """The notes that have been made since this was last asked."""
        notes, self.notes = tuple(self.notes), []
        return notes

    def blocks(self) -> Iterator[bytes]:
        """The bytes, decompressed; `ended` is set before the last block is given."""
        read = position = 0
        begin = progress.unseen if self.live else progress.task
        with begin(f"Reading {self.name}", self._size) as step:
            while not self.ended:
                with self._undamaged():
                    block = self._arrived() if self.live else self._stream.read(BLOCK_BYTES)
                self.ended = self.ended or (not self.live and len(block) < BLOCK_BYTES)
                read += len(block)
                if (self.whole or self.one_list) and max(read, self._size or 0) > MAX_BYTES:
                    raise InputError(
                        f"{self.name} holds more than {MAX_BYTES >> 30} GB, the limit for a table "
                        "held in memory. Use a sample of its rows."
                    )
                yield block
                if self._size is not None:
                    step(self._raw.tell() - position)
                    position = self._raw.tell()

    def texts(self) -> Iterator[str]:
        """The text in blocks of whole lines; `ended` is set before the last is given."""
        newlines, rest = io.IncrementalNewlineDecoder(None, translate=True), ""
        for number, piece in enumerate(self._decoded()):
            text = (rest + newlines.decode(piece, self.ended)).removeprefix("\ufeff")
            self.one_list = self.one_list or bool(not number and _JSON_LIST.match(text))
            uncut = self.one_list or (self.ended and not self._unplugged)
            end = len(text) if uncut else text.rfind("\n") + 1
            text, rest = text[:end], text[end:]
            if len(rest) > MAX_ROW_CHARACTERS:
                raise InputError(
                    f"{self.name} has a line of more than {MAX_ROW_CHARACTERS:,} characters, "
                    "which is the limit. Check that it is a table with one row on each line."
                )
            if text or self.ended:
                yield text

    def _decoded(self) -> Iterator[str]:
        # Noise on a serial line spoils one row, not the stream.
        decoder = decoder_for(self.hints.encoding or "utf-8", "replace" if self.live else "strict")
        known = self.live or bool(self.hints.encoding)
        for block in self.blocks():
            if not (known or block.isascii()):  # plain ASCII says nothing about the encoding
                encoding = encoding_of(block, self.name, whole=self.ended)
                decoder, known = decoder_for(encoding), True
                if encoding == "cp1252":
                    self.notes.append(
                        "Read as Western European text (cp1252); --encoding changes that."
                    )
            try:
                yield decoder.decode(block, self.ended)
            except UnicodeError:
                raise undecodable(self.name) from None

    def _arrived(self) -> bytes:
        """Wait for some bytes, then take whatever follows without a pause."""
        block = bytearray()
        while True:
            try:
                piece = self._stream.read1(BLOCK_BYTES)
            except OSError as error:
                if error.errno != errno.EIO:
                    raise
                piece, self._unplugged = b"", True
                self.notes.append("The device was disconnected.")
            block += piece
            self.ended = not piece
            if self.ended or len(block) >= BLOCK_BYTES or not _ready(self._stream, len(piece)):
                return bytes(block)

    @contextmanager
    def _undamaged(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each decompressor has errors of its own
            raise InputError(f"{self.name} is damaged or cut short ({error}).") from error


def _ready(stream: IO[bytes], last_read: int) -> bool:
    # Only a writer in a hurry is waited for; a sensor that never pauses must still be answered.
    try:
        return bool(select.select([stream], [], [], _PAUSE if last_read >= 4096 else 0)[0])
    except OSError:  # Windows cannot ask this of a pipe
        return False


def _size_of(file: IO[bytes]) -> int | None:
    """None for a pipe, a device or bytes in memory."""
    try:
        status = os.fstat(file.fileno())
    except io.UnsupportedOperation:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


@contextmanager
def opened(name: Any, hints: Hints, *, whole: bool) -> Iterator[Source]:
    """Open a file, an example or standard input, to be read whole or as a stream."""
    if isinstance(name, io.IOBase):
        data = name.read()
        if isinstance(data, str):
            data, hints = data.encode(errors="replace"), Hints(encoding="utf-8").over(hints)
        # Knowing an open file's path keeps a mended copy from being written over it.
        title = getattr(name, "name", None)
        path = Path(title) if isinstance(title, str) else None
        yield Source(
            io.BufferedReader(io.BytesIO(data)), str(path or "the file"), path, hints, whole
        )
    elif (path := path_of(name)) is None:
        yield Source(sys.stdin.buffer, "standard input", None, hints, whole)
    else:
        with open_binary(path) as file:
            yield Source(file, str(name), path, hints, whole)
