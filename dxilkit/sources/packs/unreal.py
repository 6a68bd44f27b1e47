"""An Unreal shader archive (`.ushaderbytecode`). It has no magic, so it is known by counts that must agree."""

from collections.abc import Iterator, Sequence
from itertools import islice
from struct import Struct
from typing import BinaryIO, NamedTuple

from dxilkit import limits
from dxilkit.errors import FormatError, Origin
from dxilkit.sources.byte_stream import ByteStream, Contents, file_span
from dxilkit.sources.carver import carve_entry, carve_unknown
from dxilkit.sources.codecs import ZSTD_MAGIC, block, lz4_block
from dxilkit.sources.items import Damaged, Skipped

_ENTRY = Struct("<QIIx")  # offset into the code, stored size, plain size
_OLD_ENTRY = Struct("<20sQIIx")  # before 4.25, with its hash
_HASH_SIZES = (20, 8, 28)
_PROBED = 16
_PAK_MAGIC, _PAK_FOOTER = b"\xe1\x12\x6f\x5a", 256

_OODLE = "this Unreal archive is compressed with Oodle (proprietary), or encrypted; cook the game with LZ4 to read it"
_IO_STORE = "this Unreal IoStore archive holds only tables; the code is in .ucas files, mostly compressed with Oodle"
_OTHER_API = "this Unreal archive has code that is not Direct3D's: it was cooked for Vulkan, Metal or a console"
_PAK = "an Unreal .pak is often compressed or encrypted; take out its .ushaderbytecode files with UnrealPak"


class _Array(NamedTuple):
    start: int
    length: int
    stride: int

    @property
    def end(self) -> int:
        return self.start + self.length * self.stride


_Entry = tuple[bytes, int, int, int]


def read(source: ByteStream) -> Contents:
    version = source.peek(1)[0]
    if version == 0:
        return carve_unknown(source, _PAK if _PAK_MAGIC in source.tail(_PAK_FOOTER) else None)
    for size in _HASH_SIZES:
        # Hashes of maps and of shaders, then tables with a row for each map (0) or shader (1), or of any length.
        if version == 2 and (arrays := _arrays(source, [size, size, 16, _ENTRY.size, 16, 4], [None, None, 0, 1])):
            return _shaders(source, source.peek(arrays[-1].end), arrays[1], arrays[3])
        if version == 1 and _arrays(source, [size, size, 12, 8, 8, 16], [None, None, None, 0, 1, 2]):
            return iter([Skipped(source.origin, _IO_STORE)])
    if version == 1 and (arrays := _arrays(source, [_OLD_ENTRY.size], [])):
        tables = source.peek(arrays[0].end)
        if _fills_its_code(tables[arrays[0].start :]):
            return _shaders(source, tables, arrays[0], arrays[0])
    return carve_unknown(source)


def _arrays(source: ByteStream, strides: Sequence[int], as_long_as: Sequence[int | None]) -> list[_Array] | None:
    """The counted arrays that follow the version, or None if they do not fit this layout."""
    arrays, at = list[_Array](), 4
    for index, stride in enumerate(strides):
        data, base = source.window(at + 4)
        array = _Array(at + 4, int.from_bytes(data[base + at : base + at + 4], "little"), stride)
        twin = as_long_as[index] if index < len(as_long_as) else None
        if (twin is not None and array.length != arrays[twin].length) or (index == 1 and not array.length):
            return None
        if array.end > min(source.size or limits.MAX_TABLE_BYTES, limits.MAX_TABLE_BYTES):
            return None
        arrays.append(array)
        at = array.end
    return arrays if len(source.peek(at)) == at else None


def _fills_its_code(table: bytes) -> bool:
    total = end = 0
    for _, offset, stored, _ in _OLD_ENTRY.iter_unpack(table):
        total, end = total + stored, max(end, offset + stored)
        if not stored:
            return False
    return total == end > 0


def _entries(tables: bytes, hashes: _Array, rows: _Array) -> Iterator[_Entry]:
    view = memoryview(tables)[rows.start : rows.end]
    if hashes is rows:
        return _OLD_ENTRY.iter_unpack(view)
    names = (tables[at : at + hashes.stride] for at in range(hashes.start, hashes.end, hashes.stride))
    pairs = zip(names, _ENTRY.iter_unpack(view), strict=True)
    return ((name, offset, stored, plain) for name, (offset, stored, plain) in pairs)


def _shaders(source: ByteStream, tables: bytes, hashes: _Array, rows: _Array) -> Contents:
    with source.random_access() as file:
        # The codec is not named. If some entries unpack, one that does not is damaged; if none does, it is Oodle.
        packed = islice((entry for entry in _entries(tables, hashes, rows) if entry[2] != entry[3]), _PROBED)
        readable = any(isinstance(_code(source, file, len(tables), entry)[1], bytes) for entry in packed)
        for entry in _entries(tables, hashes, rows):
            _, offset, stored, plain = entry
            if stored != plain and not readable and len(tables) + offset + stored <= (source.size or 0):
                yield Skipped(source.origin, _OODLE)
                continue
            origin, code = _code(source, file, len(tables), entry)
            if not isinstance(code, bytes):
                yield Damaged(origin, code)
            elif items := carve_entry(code, origin):
                yield from items
            else:
                yield Skipped(source.origin, _OTHER_API)


def _code(source: ByteStream, file: BinaryIO, base: int, entry: _Entry) -> tuple[Origin, bytes | FormatError]:
    name, offset, stored, plain = entry
    origin = source.place(name.hex().upper())
    source.charge(min(stored, source.size or 0))
    try:
        if stored > limits.MAX_HELD_BYTES:
            raise source.past_limit(f"an entry of {stored:,} bytes", "MAX_HELD_BYTES")
        data = b"".join(file_span(file, origin, base + offset, stored))
        code = data if stored == plain else _unpack(source, origin, data, plain)
        if len(code) != plain:
            raise origin.error(f"expected it to unpack to {plain:,} bytes, found {len(code):,}")
    except FormatError as error:
        return origin, error
    return origin, code


def _unpack(source: ByteStream, origin: Origin, data: bytes, plain: int) -> bytes:
    if data.startswith(ZSTD_MAGIC):
        return block(source, origin, data, "zstd")
    try:
        return lz4_block(source, origin, data, plain)
    except FormatError:
        if not data.startswith(b"\x78"):  # zlib's first byte, which an LZ4 block may start with too
            raise
    return block(source, origin, data, "zlib")
