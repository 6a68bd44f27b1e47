"""An Unreal shader archive (`.ushaderbytecode`). It has no magic, so it is known by counts that must agree."""

from collections.abc import Iterator, Sequence
from itertools import islice
from struct import Struct
from typing import BinaryIO, NamedTuple

from dxilkit import limits
from dxilkit.errors import FormatError, Origin
from dxilkit.sources.byte_stream import ByteStream, Contents, file_span
from dxilkit.sources.carver import carve_unknown
from dxilkit.sources.items import Damaged, Skipped, out_of_reach
from dxilkit.sources.packs.unreal_code import OODLE, containers, unpack

_ENTRY = Struct("<QIIx")  # offset into the code, stored size, plain size
_OLD_ENTRY = Struct("<20sQIIx")  # before 4.25, with its hash
# The sizes of a map's hash and a shader's, and of a field that some games put after the hashes.
_HASH_LAYOUTS = ((20, 20, 0), (8, 8, 0), (20, 28, 4), (28, 28, 0))
_PROBED = 16
_ONLY_TABLES = "this Unreal IoStore archive holds only tables; scan the .utoc file that it came from"


class Array(NamedTuple):
    start: int
    length: int
    stride: int

    @property
    def end(self) -> int:
        return self.start + self.length * self.stride


_Entry = tuple[bytes, int, int, int]


def read(source: ByteStream) -> Contents:
    # Two arrays of hashes, of maps (0) and of shaders (1), then a table as long as each, and two of any length.
    if arrays := _tables(source, 2, [16, _ENTRY.size, 16, 4], [0, 1]):
        return _shaders(source, source.peek(arrays[-1].end), arrays[1], arrays[3])
    if io_store_tables(source):
        return iter([Skipped(source.origin, _ONLY_TABLES)])
    if source.peek(1) == b"\1" and (arrays := _arrays(source, [_OLD_ENTRY.size], [], 0)):
        tables = source.peek(arrays[0].end)
        if _fills_its_code(tables[arrays[0].start :]):
            return _shaders(source, tables, arrays[0], arrays[0])
    return carve_unknown(source)


def io_store_tables(source: ByteStream) -> list[Array] | None:
    """The hashes of maps and of shaders, the chunk of each group, and a row for each map, shader and group."""
    return _tables(source, 1, [12, 8, 8, 16], [None, 0, 1, 2])


def _tables(source: ByteStream, version: int, strides: list[int], as_long_as: list[int | None]) -> list[Array] | None:
    layouts = _HASH_LAYOUTS if source.peek(1) == bytes([version]) else ()
    tried = (_arrays(source, [*hashes, *strides], [None, None, *as_long_as], gap) for *hashes, gap in layouts)
    return next(filter(None, tried), None)


def _arrays(
    source: ByteStream, strides: Sequence[int], as_long_as: Sequence[int | None], gap: int
) -> list[Array] | None:
    """The counted arrays that follow the version, or None if they do not fit this layout."""
    arrays, at = list[Array](), 4
    for index, stride in enumerate(strides):
        data, base = source.window(at + 4)
        array = Array(at + 4, int.from_bytes(data[base + at : base + at + 4], "little"), stride)
        twin = as_long_as[index] if index < len(as_long_as) else None
        if (twin is not None and array.length != arrays[twin].length) or (index == 1 and not array.length):
            return None
        if array.end > min(source.size or limits.MAX_TABLE_BYTES, limits.MAX_TABLE_BYTES):
            return None
        arrays.append(array)
        at = array.end + (gap if index == 1 else 0)
    return arrays if len(source.peek(at)) == at else None


def _fills_its_code(table: bytes) -> bool:
    """Whether the entries of an archive from before 4.25 add up to its code, with no gap."""
    total = end = 0
    for _, offset, stored, _ in _OLD_ENTRY.iter_unpack(table):
        total, end = total + stored, max(end, offset + stored)
        if not stored:
            return False
    return total == end > 0


def _entries(tables: bytes, hashes: Array, rows: Array) -> Iterator[_Entry]:
    view = memoryview(tables)[rows.start : rows.end]
    if hashes is rows:
        return _OLD_ENTRY.iter_unpack(view)
    names = (tables[at : at + hashes.stride] for at in range(hashes.start, hashes.end, hashes.stride))
    pairs = zip(names, _ENTRY.iter_unpack(view), strict=True)
    return ((name, offset, stored, plain) for name, (offset, stored, plain) in pairs)


def _shaders(source: ByteStream, tables: bytes, hashes: Array, rows: Array) -> Contents:
    with source.random_access() as file:
        # The codec is not named. If some entries unpack, one that does not is damaged; if none does, it is Oodle.
        packed = islice((entry for entry in _entries(tables, hashes, rows) if entry[2] != entry[3]), _PROBED)
        readable = any(isinstance(_code(source, file, len(tables), entry)[1], bytes) for entry in packed)
        for entry in _entries(tables, hashes, rows):
            _, offset, stored, plain = entry
            if stored != plain and not readable and len(tables) + offset + stored <= (source.size or 0):
                yield out_of_reach(source.origin, OODLE)
                continue
            origin, code = _code(source, file, len(tables), entry)
            yield from containers(source, origin, code) if isinstance(code, bytes) else [Damaged(origin, code)]


def _code(source: ByteStream, file: BinaryIO, base: int, entry: _Entry) -> tuple[Origin, bytes | FormatError]:
    name, offset, stored, plain = entry
    origin = source.place(name.hex().upper())
    source.charge(min(stored, source.size or 0))
    try:
        if stored > limits.MAX_HELD_BYTES:
            raise source.past_limit(f"an entry of {stored:,} bytes", "MAX_HELD_BYTES")
        return origin, unpack(source, origin, b"".join(file_span(file, origin, base + offset, stored)), plain)
    except FormatError as error:
        return origin, error
