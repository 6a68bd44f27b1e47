"""An Unreal IoStore container: a `.utoc` file lists chunks, whose blocks are in the `.ucas` files beside it.

A shader library is a chunk of tables, and a chunk for each group of shaders, which is compressed once more. A
container with no library may have shaders in its assets.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from struct import Struct, iter_unpack
from typing import BinaryIO

from dxilkit import limits
from dxilkit.errors import FormatError, InputError, Origin, UnsupportedError
from dxilkit.sources.byte_stream import DETOUR, KEEP_WORK, ByteStream, Contents, file_part
from dxilkit.sources.codecs import block
from dxilkit.sources.items import Damaged, Item, out_of_reach
from dxilkit.sources.packs.unreal import io_store_tables
from dxilkit.sources.packs.unreal_code import ENCRYPTED, OODLE, containers, is_oodle, open_codecs, string, unpack
from dxilkit.sources.reader import open_file

# Version; chunks, blocks; codecs and the size of their names; a block's plain size, the directory's size; flags; seeds
# of the hash table; the size of a partition; chunks that the hash table lacks.
_HEADER = Struct("<16xB7xII4xIIII28xB3xIQI44x")
_ID_SIZE, _SPAN_SIZE, _BLOCK_SIZE = 12, 10, 12
_PARTITIONS = 3  # the first version that has them, and the last of Unreal 4
_IS_ENCRYPTED, _IS_SIGNED = 0x2, 0x4
_ASSET, _OLD_ASSET, _OLD_METADATA, _LIBRARY, _GROUP = 1, 2, 7, 8, 9  # kinds of chunk. Unreal 4 has others as 8 and 9
_NONE = 0xFFFFFFFF


def read(source: ByteStream) -> Contents:
    if source.depth or not os.path.isfile(source.origin.path):
        yield out_of_reach(source.origin, "an Unreal .utoc needs its .ucas files beside it, in a local folder")
        return
    with ExitStack() as stack:
        yield from _Container(source, stack).members()


class _Container:
    def __init__(self, source: ByteStream, stack: ExitStack) -> None:
        self._source, self._stack, self._files = source, stack, dict[int, BinaryIO]()
        fields = source.fields(_HEADER, "the header")
        self._version, chunks, blocks, codecs, name_size, self._block_size, self._directory_size = fields[:7]
        self._flags, seeds, partition_size, unhashed = fields[7:]
        self._partition_size = (self._version >= _PARTITIONS and partition_size) or 1 << 64
        self._ids = [name for (name,) in iter_unpack("12s", source.take(_ID_SIZE * chunks, "the chunks' names"))]
        self._spans = source.take(_SPAN_SIZE * chunks, "the chunks' places")
        source.take(4 * (seeds + unhashed), "the hash table")
        self._blocks = source.take(_BLOCK_SIZE * blocks, "the table of blocks")
        self._codecs = open_codecs(source.take(codecs * name_size, "the codecs' names")[: 256 * name_size])

    def members(self) -> Contents:
        source, kinds = self._source, defaultdict[int, list[int]](list)
        for chunk, name in enumerate(self._ids):
            kinds[name[-1]].append(chunk)
        if self._version <= _PARTITIONS and (kinds[_OLD_METADATA] or not kinds[_LIBRARY]):
            libraries, groups, assets = [], [], kinds[_OLD_ASSET]
        else:
            libraries, groups, assets = kinds[_LIBRARY], kinds[_GROUP], [] if kinds[_LIBRARY] else kinds[_ASSET]
        if not (libraries or groups or assets):
            return
        if self._flags & _IS_ENCRYPTED:
            yield out_of_reach(source.origin, ENCRYPTED)
            return
        self._file(0)
        paths = dict(self._paths())
        unread = {self._ids[chunk]: chunk for chunk in groups}
        for chunk in (*libraries, *assets):
            name = paths.get(chunk, self._ids[chunk].hex().upper() + ("" if libraries else ".uasset"))
            member = source.member(name, self._chunks(source.place(name), chunk))
            if not self._is_readable(chunk):
                yield out_of_reach(source.origin, OODLE)
            elif not libraries:
                yield member
            else:
                try:
                    yield from self._library(member, unread)
                except FormatError as error:
                    yield Damaged(member.origin, error)
        if unread and all(map(self._is_readable, libraries)):
            yield out_of_reach(source.origin, "this Unreal container has shader code that none of its libraries lists")

    def _library(self, library: ByteStream, unread: dict[bytes, int]) -> Iterator[Item]:
        """The shaders of each group that this container has, unless another library has given them."""
        if library.at_end() or not (arrays := io_store_tables(library)):
            raise library.origin.error("the tables of this shader library are damaged, or of an unknown layout")
        tables = library.peek(arrays[-1].end)
        _, hashes, group_ids, _, places, sizes = (
            [tables[at : at + array.stride] for at in range(array.start, array.end, array.stride)] for array in arrays
        )
        self._source.charge(len(hashes) * DETOUR)
        shaders = defaultdict[int, dict[int, str]](dict)  # by group, and by offset in it
        for name, place in zip(hashes, places, strict=True):
            bits = int.from_bytes(place, "little")
            shaders[bits >> 4 & 0x3FFFFFFF][bits >> 34] = name.hex().upper()
        for group, (group_id, size) in enumerate(zip(group_ids, sizes, strict=True)):
            if group_id in unread:
                plain, stored = int.from_bytes(size[8:12], "little"), int.from_bytes(size[12:], "little")
                yield from self._group(library, unread.pop(group_id), shaders[group], stored, plain)

    def _group(self, library: ByteStream, chunk: int, names: dict[int, str], stored: int, plain: int) -> Iterator[Item]:
        origin, data = library.place(next(iter(names.values()), None)), b""
        if not self._is_readable(chunk):
            yield out_of_reach(self._source.origin, OODLE)
            return
        try:
            data = ByteStream(origin, self._chunks(origin, chunk), library).take(stored, "a group of shaders")
            code = unpack(library, origin, data, plain)
        except InputError as error:
            yield out_of_reach(self._source.origin, OODLE) if is_oodle(data) else Damaged(origin, error)
            return
        for start, end in pairwise([*sorted({0, *names}), plain]):
            yield from containers(library, library.place(names.get(start)), code[start:end])

    def _span(self, chunk: int) -> tuple[int, int]:
        """Where a chunk starts in the unpacked blocks, and its size."""
        span = self._spans[chunk * _SPAN_SIZE : (chunk + 1) * _SPAN_SIZE]
        return int.from_bytes(span[:5]), int.from_bytes(span[5:])

    def _rows(self, chunk: int) -> bytes:
        """A chunk's rows in the table of blocks."""
        (start, size), step = self._span(chunk), self._block_size or 1
        rows = self._blocks[start // step * _BLOCK_SIZE : -(-(start + size) // step) * _BLOCK_SIZE]
        self._source.charge(len(rows) * KEEP_WORK)
        return rows

    def _is_readable(self, chunk: int) -> bool:
        return self._codecs.keys() >= set(self._rows(chunk)[_BLOCK_SIZE - 1 :: _BLOCK_SIZE])

    def _chunks(self, origin: Origin, chunk: int) -> Iterator[bytes]:
        start, left = self._span(chunk)
        skipped = start % (self._block_size or 1)
        for *numbers, codec in iter_unpack("5s3s3sB", self._rows(chunk)):
            self._source.charge(DETOUR)
            offset, stored, plain = (int.from_bytes(number, "little") for number in numbers)
            partition, offset = divmod(offset, self._partition_size)
            part = file_part(self._file(partition), origin, offset, stored)
            data = block(self._source, part.origin, part.take(stored, "a block"), self._codecs[codec], plain)
            yield (data := data[skipped : skipped + left])
            skipped, left = 0, left - len(data)
        if left:
            raise origin.error(f"its blocks end {left:,} bytes short of its stated size")

    def _file(self, partition: int) -> BinaryIO:
        if partition not in self._files:
            path = os.path.splitext(self._source.origin.path)[0] + (f"_s{partition}.ucas" if partition else ".ucas")
            try:
                self._files[partition] = file = self._stack.enter_context(open_file(path))
            except OSError as error:
                reason = f"cannot read {os.path.basename(path)}, which has its data: {error.strerror or error}"
                raise UnsupportedError(reason, str(self._source.origin)) from error
            self._source.size = (self._source.size or 0) + os.fstat(file.fileno()).st_size  # for the limits
        return self._files[partition]

    def _paths(self) -> Iterator[tuple[int, str]]:
        """Each chunk that has a path. Folders and files are linked lists."""
        source = self._source
        if self._flags & _IS_SIGNED:
            source.take(2 * source.u32("a signature's size") + 20 * len(self._blocks) // _BLOCK_SIZE, "the signatures")
        if not self._directory_size:
            return
        mount = string(source).lstrip("./")
        folders = dict(enumerate(iter_unpack("<4I", source.take(16 * source.u32("a count"), "the folders"))))
        files = dict(enumerate(iter_unpack("<3I", source.take(12 * source.u32("a count"), "the files"))))
        names = {at: string(source) for at in range(source.u32("a count"))}
        waiting = [(0, mount)]
        while waiting:
            at, parent = waiting.pop()
            if at in folders:
                name, child, sibling, file = folders.pop(at)
                path = parent if name == _NONE else f"{parent}{names.get(name)}/"[: limits.MAX_MEMBER_NAME_BYTES]
                source.charge(len(path) * KEEP_WORK)
                waiting += (sibling, parent), (child, path)
                while file in files:
                    name, file, chunk = files.pop(file)
                    source.charge(len(path) * KEEP_WORK)
                    yield chunk, f"{path}{names.get(name)}"[: limits.MAX_MEMBER_NAME_BYTES]
