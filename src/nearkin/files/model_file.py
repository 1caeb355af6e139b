"""The model file: an uncompressed zip of one JSON document and plain NumPy arrays.

Nothing in it is ever run. To change what a model stores, raise VERSION and keep reading the old
versions: a fixture of each is in the tests. docs/model-format.md describes the contents.
"""

import io
import json
import math
import os
import struct
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from nearkin import __version__
from nearkin.errors import InputError
from nearkin.files.safety import Name, atomic, check_writable
from nearkin.files.source import STANDARD_INPUT, open_binary

FORMAT = "nearkin model"
VERSION = 1

MAX_FILE_BYTES = 1 << 40
MAX_DOCUMENT_BYTES = 256 << 20
MAX_ARRAYS = 200_000
# In a larger file, all but the small arrays stay on the disk, and their checksums go unchecked.
MAPPED_BYTES = 256 << 20

_DOCUMENT = "nearkin.json"
_ALIGNMENT = 64
_PIECE_BYTES = 16 << 20
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field
_PADDING_FIELD = struct.Struct("<HH")
_PADDING_ID = 0xD935  # the extra field that zip tools know as alignment
_ZIP64_FIELD_BYTES = 20


def starts_like_a_model(data: bytes) -> bool:
    """The document is always the first member, so even a truncated model is recognised."""
    return data.startswith(b"PK\x03\x04") and data[_LOCAL_HEADER.size :].startswith(
        _DOCUMENT.encode()
    )


def check_replaceable(name: Name) -> None:
    """A model may replace a model, but nothing else that has content."""
    if name == STANDARD_INPUT:
        raise InputError("A model is saved as a file. Give it a name, such as model.kin.")
    check_writable(name)
    path = Path(name).expanduser()
    if path.is_file():
        with open_binary(path) as file:
            start = file.read(64)
        if start and not starts_like_a_model(start):
            raise InputError(
                f"{name} exists and is not a model, so it was left alone. Choose another name, "
                f"such as {path.stem}{'-model' if path.suffix == '.kin' else ''}.kin."
            )


def write_model(name: Name, state: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Write a model's state, atomically. The same state gives the same bytes."""
    document = {"format": FORMAT, "version": VERSION, "written_by": __version__, "model": state}
    text = json.dumps(document, allow_nan=False, separators=(",", ":")).encode()
    if len(text) > MAX_DOCUMENT_BYTES or len(arrays) > MAX_ARRAYS:
        raise InputError(
            f"The model's text is past the limit of {MAX_DOCUMENT_BYTES >> 20} MB, so it was not "
            "saved. Leave out its longest text columns with --ignore (ignore= in Python)."
        )
    check_replaceable(name)
    with atomic(name) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(_DOCUMENT), text)
        for key, array in arrays.items():
            member = _member(f"{key}.npy")
            used = _LOCAL_HEADER.size + len(member.filename.encode()) + _ZIP64_FIELD_BYTES
            padding = -(archive.start_dir + used + _PADDING_FIELD.size) % _ALIGNMENT
            member.extra = _PADDING_FIELD.pack(_PADDING_ID, padding) + bytes(padding)
            with archive.open(member, "w", force_zip64=True) as stream:
                _write_array(stream, np.asarray(array))


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o644 << 16
    return member


def _write_array(stream: IO[bytes], array: np.ndarray) -> None:
    if array.dtype.kind not in "biuf":
        raise TypeError(f"a model file holds only arrays of numbers, not {array.dtype}")
    dtype = array.dtype.newbyteorder("<")
    header = {"descr": dtype.str, "fortran_order": False, "shape": array.shape}
    npy.write_array_header_1_0(stream, header)
    rows = np.atleast_1d(array)
    step = max(1, _PIECE_BYTES // max(1, rows[:1].nbytes))
    for start in range(0, len(rows), step):
        stream.write(np.ascontiguousarray(rows[start : start + step], dtype).tobytes())


def read_model(name: Name) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The state and arrays that `write_model` stored. What they mean is not checked here."""
    with open_binary(Path(name).expanduser()) as opened:
        file = opened if opened.seekable() else io.BytesIO(opened.read())
        start = file.read(64)
        size = file.seek(0, os.SEEK_END)
        if not starts_like_a_model(start):
            raise InputError(
                f"{name} is {'not a nearkin model' if size else 'empty'}. "
                "Make a model with `nearkin fit DATA --label COLUMN -o MODEL`."
            )
        _check_limit(name, size, MAX_FILE_BYTES, "bytes")
        try:
            with zipfile.ZipFile(file) as archive:
                return _read_archive(archive, file, size, name)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # zipfile, json and NumPy each have several ways to object
            raise InputError(
                f"{name} is damaged or cut short. Copy it afresh, or fit the model again."
            ) from error


def _check_limit(name: Name, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(f"{name} is too large: it has {amount:,} {unit}, past {limit:,}.")


def _read_archive(
    archive: zipfile.ZipFile, file: Any, size: int, name: Name
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    first, *members = archive.infolist()
    _check_limit(name, first.file_size, MAX_DOCUMENT_BYTES, "bytes of JSON")
    _check_stored([first], size)
    document = json.loads(archive.read(first), parse_constant=_refuse)
    if document["format"] != FORMAT or type(document["version"]) is not int:
        raise ValueError("not a model's document")
    if document["version"] > VERSION:
        raise InputError(
            f"{name} was written by a newer nearkin, in format {document['version']}; this one "
            f"reads up to format {VERSION}. Upgrade nearkin to open it."
        )
    if document["version"] < 1 or not isinstance(document["model"], dict):
        raise ValueError("no such version")
    _check_limit(name, len(members), MAX_ARRAYS, "arrays")
    _check_stored(members, size)
    arrays = {m.filename.removesuffix(".npy"): _read_array(archive, m, file, size) for m in members}
    return document["model"], arrays


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


def _check_stored(members: list[zipfile.ZipInfo], size: int) -> None:
    """With no compression and no overlap, a file can never take more memory than its size."""
    if sum(member.file_size for member in members) > size or any(
        member.compress_type != zipfile.ZIP_STORED for member in members
    ):
        raise ValueError("the members are larger than the file")


def _read_array(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, file: Any, size: int
) -> np.ndarray:
    with archive.open(member) as stream:
        if npy.read_magic(stream) != (1, 0):
            raise ValueError("not an array of version 1")
        shape, fortran_order, dtype = npy.read_array_header_1_0(stream)
        skipped = stream.tell()
        length = math.prod(shape) * dtype.itemsize
        if fortran_order or dtype.kind not in "biuf" or skipped + length != member.file_size:
            raise ValueError("not a plain array of the member's size")
        if size > MAPPED_BYTES and length > MAPPED_BYTES >> 8 and not isinstance(file, io.BytesIO):
            file.seek(member.header_offset)
            lengths = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
            offset = member.header_offset + _LOCAL_HEADER.size + sum(lengths) + skipped
            return np.memmap(file, dtype, "r", offset, shape)
        data = np.empty(length, np.uint8)
        for start in range(0, length, _PIECE_BYTES):
            piece = data[start : start + _PIECE_BYTES]
            if stream.readinto(piece.data) != len(piece):  # type: ignore[attr-defined]
                raise EOFError
        return data.view(dtype).reshape(shape)
