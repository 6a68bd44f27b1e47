"""The cache on disk: a header, then checksummed records that are only ever added.

A record is some keys and a measured table, as plain arrays and text. Whatever follows the first record that fails its
checksum is dropped, which covers a scan that was killed while writing as well as damage.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from struct import Struct

import numpy as np
from xxhash import xxh3_64_intdigest

from dxilkit import __version__, native
from dxilkit.bulk.batches import Request
from dxilkit.errors import Error, UsageError
from dxilkit.output import replacing
from dxilkit.tables import columns
from dxilkit.tables.columns import HASH, TEXT, Column
from dxilkit.tables.saved import formats
from dxilkit.tables.table import Table

_MAGIC = b"\x89dxilkit cache\n\0"
_VERSION = 1
_FRAME = Struct("<QQ")  # a record's length and checksum
_COUNTS = Struct("<II")  # of keys and of lines
_LENGTH = Struct("<Q")


class CacheFile:
    """`keys` has each record's keys. A file for other rules or other columns is started afresh."""

    def __init__(self, path: str, request: Request) -> None:
        self._path, self._names = path, ("file", "outcome", *request.names)
        self._rules = xxh3_64_intdigest(ascii((_VERSION, __version__, native.RULES_VERSION, request)).encode())
        self._header = _MAGIC + _LENGTH.pack(self._rules)
        self.keys: list[Column] = []
        self._offsets: list[int] = []
        with self._blaming():
            _make_way(path)
            self._file = open(path, "a+b")  # noqa: SIM115
            self._index()

    def load(self, record: int) -> Table:
        with self._blaming():
            payload = self._read(self._offsets[record])
        try:
            if payload and np.array_equal(_keys(payload), self.keys[record]):
                return _unpack(payload, self._names, len(self.keys[record]))
        except ValueError:
            pass
        raise Error(f"{self._path}: the cache changed under this scan: give each scan a cache of its own")

    def append(self, keys: Column, measured: Table) -> None:
        with self._blaming():
            self._offsets.append(self._file.seek(0, os.SEEK_END))
            self.keys.append(keys)
            self._file.write(self._record(keys, measured))
            self._file.flush()

    def rewrite(self, records: Iterable[tuple[Column, Table]]) -> None:
        """Replace the file with these records, and close it."""
        with replacing(self._path) as draft, open(draft, "wb") as file:
            file.write(self._header)
            file.writelines(self._record(*record) for record in records)
            self.close()  # Windows cannot replace an open file

    def close(self) -> None:
        with suppress(OSError):  # a failed write has been reported already
            self._file.close()

    def _index(self) -> None:
        self._file.seek(0)
        if self._file.read(len(self._header)) != self._header:
            self._file.truncate(0)
            self._file.write(self._header)
            self._file.flush()
        offset = len(self._header)
        while payload := self._read(offset):
            self._offsets.append(offset)
            self.keys.append(_keys(payload))
            offset += _FRAME.size + len(payload)
        self._file.truncate(offset)

    def _read(self, offset: int) -> bytes | None:
        left = self._file.seek(0, os.SEEK_END) - self._file.seek(offset) - _FRAME.size
        length, checksum = _FRAME.unpack(self._file.read(_FRAME.size).ljust(_FRAME.size))
        payload = self._file.read(length) if _COUNTS.size <= length <= left else None
        return payload if payload and xxh3_64_intdigest(payload, self._rules) == checksum else None

    def _record(self, keys: Column, measured: Table) -> bytes:
        fields = [_packed(measured.columns[name]) for name in self._names]
        body = (part for field in fields for part in (_LENGTH.pack(len(field)), field))
        payload = b"".join([_COUNTS.pack(len(keys), len(measured)), keys.tobytes(), *body])
        return _FRAME.pack(len(payload), xxh3_64_intdigest(payload, self._rules)) + payload

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Error(f"{self._path}: cannot use this cache: {error.strerror or error}") from error


def _make_way(path: str) -> None:
    """Never destroy another file. One that might be a cache with a damaged start is moved aside."""
    if not os.path.exists(path):
        return
    if not os.path.isfile(path):
        raise UsageError(f"{path}: a cache must be a regular file")
    with open(path, "rb") as file:
        head = file.read(formats.HEAD_BYTES)
    if _MAGIC.startswith(head[: len(_MAGIC)]):
        return
    if _is_something_else(path, head):
        raise UsageError(f"{path}: this file is not a scan cache, so it is left alone: name another for the cache")
    os.rename(path, f"{path}.damaged-{os.urandom(3).hex()}")


def _is_something_else(path: str, head: bytes) -> bool:
    import mimetypes

    from dxilkit.container.foreign import describe_foreign
    from dxilkit.sources.items import Skipped
    from dxilkit.sources.reader import read_path

    typed = mimetypes.MimeTypes().guess_type(path)[0] not in (None, "application/octet-stream")
    lines_of_text = (
        b"\n" in head and "".join(head.decode(errors="replace").split()).isprintable() and head[:16].isascii()
    )
    if typed or lines_of_text or formats.by_content(head) or describe_foreign(head):
        return True
    return any(not isinstance(item, Skipped) or item.known for item in read_path(path))


def _packed(column: Column) -> bytes:
    if column.dtype != TEXT:
        return columns.narrowed(column).tobytes()
    return "\0".join([text or "" for text in column.tolist()]).encode()


def _keys(payload: bytes) -> Column:
    count = min(_COUNTS.unpack_from(payload)[0], (len(payload) - _COUNTS.size) // 8)
    return np.frombuffer(payload, np.uint64, count, _COUNTS.size).copy()


def _unpack(payload: bytes, names: Sequence[str], key_count: int) -> Table:
    lines, at = _COUNTS.unpack_from(payload)[1], _COUNTS.size + 8 * key_count
    found = {}
    for name in names:
        length = int.from_bytes(payload[at : at + _LENGTH.size], "little")
        at += _LENGTH.size + length
        found[name] = _column(name, payload[at - length : at], lines)
        if len(found[name]) != lines:
            raise ValueError(f"{name} has the wrong length")
    return Table(found)


def _column(name: str, field: bytes, lines: int) -> Column:
    kind = columns.kind(name)
    if kind == TEXT:
        if field == bytes(len(field)):
            return columns.nulls(name, len(field) + 1)
        return columns.shared_texts(field.decode().split("\0"))
    if kind != HASH and len(field) not in (lines, 2 * lines, 4 * lines, 8 * lines):
        raise ValueError(f"{name} has the wrong width")
    return np.frombuffer(field, HASH if kind == HASH else f"i{len(field) // max(lines, 1) or 1}")
