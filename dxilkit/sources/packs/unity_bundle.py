"""A Unity bundle: serialized files and raw resources, joined and cut into blocks. Only wanted blocks are unpacked."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from struct import Struct
from typing import BinaryIO

from dxilkit.sources.byte_stream import CHUNK, DETOUR, KEEP_WORK, ByteStream, Contents, file_part, file_span
from dxilkit.sources.codecs import LZ4_BLOCK, block, frame
from dxilkit.sources.items import out_of_reach

_FORMAT = Struct(">8xI")
_HEADER = Struct(">QIII")  # the bundle's size; the table's stored size, plain size and flags
_COUNT = Struct(">I")
_BLOCK = Struct(">IIH")  # plain size, stored size, flags
_FILE = Struct(">QQ4x")  # offset, size
_CODEC_BITS, _TABLE_AT_END, _PADDED_BLOCKS, _ENCRYPTED = 0x3F, 0x80, 0x200, 0x1400
_STORED, _LZMA, _LAST_LZ4 = 0, 1, 3
_FIRST_PADDED = 7
_PADDED_EARLY = re.compile(rb"2019\.4\.(1[5-9]|[2-9]\d)")
_RESOURCES = (b".resS", b".resource")  # textures, meshes, audio and video


def read(source: ByteStream) -> Contents:
    with source.random_access() as file:
        header = file_part(file, source.origin, 0, source.size or 0)
        (version,) = header.fields(_FORMAT, "the header")
        _, release = header.string("the player's version"), header.string("Unity's version")
        size, stored, plain, flags = header.fields(_HEADER, "the header")
        if flags & _ENCRYPTED or flags & _CODEC_BITS > _LAST_LZ4:
            yield out_of_reach(source.origin, "this Unity bundle is encrypted, or has a codec of the game's own")
            return
        start = header.position + (
            -header.position % 16 if version >= _FIRST_PADDED or _PADDED_EARLY.match(release) else 0
        )
        table_start, start = (size - stored, start) if flags & _TABLE_AT_END else (start, start + stored)
        table = _unpacked(source, file, table_start, plain, stored, flags)
        table.take(16, "the table's hash")
        rows = table.take(_BLOCK.size * table.fields(_COUNT, "the count of blocks")[0], "the table of blocks")
        source.charge(len(rows) * KEEP_WORK)
        blocks = _Blocks(source, file, start + (-start % 16 if flags & _PADDED_BLOCKS else 0), rows)
        for offset, size in sorted(_files(source, table)):
            member = source.member(None, blocks.chunks(offset, size, 0))
            member.size, member.chunks_from = size, partial(blocks.chunks, offset, size)
            yield member


def _files(source: ByteStream, table: ByteStream) -> Iterator[tuple[int, int]]:
    for _ in range(table.fields(_COUNT, "the count of files")[0]):
        source.charge(DETOUR)
        offset, size = table.fields(_FILE, "a file")
        if not table.string("a file's name").endswith(_RESOURCES):
            yield offset, size


class _Blocks:
    """Reads a bundle's files from its blocks. The last block stays open, since LZMA puts all files in one."""

    def __init__(self, source: ByteStream, file: BinaryIO, start: int, rows: bytes) -> None:
        self._source, self._file, self._rows = source, file, list(_BLOCK.iter_unpack(rows))
        self._plain_starts = list(accumulate((plain for plain, _, _ in self._rows), initial=0))
        self._stored_starts = list(accumulate((stored for _, stored, _ in self._rows), initial=start))
        self._index, self._open = -1, ByteStream(source.origin, ())

    def chunks(self, offset: int, size: int, position: int) -> Iterator[bytes]:
        """The bytes of the file at `offset`, from `position` on."""
        at, end = offset + position, offset + size
        while at < end:
            index = bisect_right(self._plain_starts, at) - 1
            if index == len(self._rows):
                raise self._source.origin.error("a file ends after the bundle's last block")
            inside = at - self._plain_starts[index]
            if index != self._index or inside < self._open.position:
                self._open = _unpacked(self._source, self._file, self._stored_starts[index], *self._rows[index])
                self._index = index
            self._open.skip_to(inside, "a block")
            chunk = self._open.take(min(end - at, self._plain_starts[index + 1] - at, CHUNK // 2), "a block")
            at += len(chunk)
            yield chunk


def _unpacked(source: ByteStream, file: BinaryIO, start: int, plain: int, stored: int, flags: int) -> ByteStream:
    origin, codec = source.place(None, start), flags & _CODEC_BITS
    source.charge(DETOUR + min(stored, source.size or 0))
    packed = ByteStream(origin, file_span(file, source.origin, start, stored), source)
    if codec == _STORED:
        packed.size = stored
        packed.chunks_from = lambda at: file_span(file, source.origin, start + at, stored - at)
        return packed
    if codec == _LZMA:
        return ByteStream(origin, frame(packed, "LZMA", plain))
    return ByteStream(origin, (block(source, origin, packed.take(stored, "a block"), LZ4_BLOCK, plain),))
