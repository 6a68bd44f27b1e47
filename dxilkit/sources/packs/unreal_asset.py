"""A cooked Unreal asset or global shader cache.

What surrounds its shaders changes with every release and game, so they are found by their shape: bare containers, zlib
streams after their sizes, or from 4.25 on, maps, which list some hashes and then as many pieces of code.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from struct import Struct
from struct import error as StructError

import numpy as np

from dxilkit import limits
from dxilkit.container.container import MAGIC
from dxilkit.errors import FormatError, Origin
from dxilkit.sources.byte_stream import COPY_WORK, DETOUR, ByteStream, Contents
from dxilkit.sources.carver import PIECES, carve_entry, shaderless
from dxilkit.sources.codecs import block
from dxilkit.sources.items import Damaged, Found, Item, out_of_reach
from dxilkit.sources.packs.unreal_code import OODLE, containers, is_oodle, unpack

_STEP = 1 << 20  # searched at a time
_BARE = re.compile(rb"DXBC.{16}\x01\0\0\0....", re.DOTALL)
_ZLIB = re.compile(rb"\x78(?<=\0\0\0...\0\x78)[\x01\x5e\x9c\xda][^\0]", re.DOTALL)  # after a platform and a size
_USUAL_ZLIB = b"\x78\x9c"
_TYPE_NAME = re.compile(rb"\0\0\0([A-Z][ -~]{3,250})\0")
_HASH_SIZES = (20, 8, 28)
_MOST_IN_A_MAP, _LEAST_CODE, _MOST_CODE, _STAGES, _PROBED = 1 << 14, 16, 1 << 26, 16, 4
_SIZE, _PLAIN_AND_STAGE = Struct("<I"), Struct("<IB")  # before and after the code
_HEADER = Struct("<8xI4xB3xQ")  # in their place from 5.5 on: plain size, stage, stored size
_HEADER_START = (12).to_bytes(8, "little")
_SYMBOLS = Struct(">24xQ")  # after the code from 5.6 on: their size, with this header
_SYMBOLS_MAGIC = b"\xb7\x75\x63\x62"


def read(source: ByteStream) -> Contents:
    head, item = source.peek(4096), None
    asset = _Asset(source, is_global_cache=head.startswith(b"BMSG"))
    while not source.at_end():
        for item in asset.step():
            yield item
    if item or asset.is_global_cache:  # in a file with no shaders, such streams were mere chance
        for item in asset.bad_streams:
            yield item
    if item is None:
        yield shaderless(head, source.origin)


class _Asset:
    def __init__(self, source: ByteStream, is_global_cache: bool) -> None:
        self.is_global_cache, self.bad_streams = is_global_cache, list[Damaged]()
        self._source = source
        self._data = b""
        self._done = self._shift = 0  # where in `_data` the last shader ended; where in the asset `_data` starts

    def step(self) -> Iterator[Item]:
        """The shaders that start in the next stretch, and may end far beyond it."""
        data, start = self._source.window(limits.MAX_TABLE_BYTES)
        self._data, self._done, self._shift = data, start, self._source.position - start
        stop = min(start + _STEP, len(data))
        marks = [(match.start(), 0) for form in (_BARE, _ZLIB) for match in form.finditer(data, start, stop + 32)]
        for at, hash_size in sorted([*marks, *_possible_maps(data, start, stop)]):
            if self._done <= at < stop:
                self._source.charge(DETOUR // 8)
                if hash_size:
                    yield from self._map(at, hash_size)
                else:
                    yield from self._bare(at) if data.startswith(MAGIC, at) else self._stream(at)
        self._source.advance(max(stop, self._done) - start)

    def _place(self, at: int) -> Origin:
        """The origin of the shader at `at`. In the old global cache, its record starts with the name of its type."""
        if not self.is_global_cache:
            return self._source.place(None, self._shift + at)
        self._source.charge((at - self._done) * COPY_WORK)
        name = _TYPE_NAME.search(self._data, self._done, at)
        return self._source.place(name and name[1].decode(), self._shift + at)

    def _bare(self, at: int) -> Iterator[Item]:
        data = self._data[at : at + _SIZE.unpack_from(self._data, at + 24)[0]]
        self._source.charge(len(data) * COPY_WORK + DETOUR)
        items = carve_entry(data, self._place(at))
        if items and isinstance(items[0], Found):
            self._done = at + len(data)
            yield from items
        else:
            yield out_of_reach(self._source.origin, PIECES)

    def _stream(self, at: int) -> Iterator[Item]:
        end = at + _SIZE.unpack_from(self._data, at - 4)[0]
        if end < at + _LEAST_CODE:
            return
        origin, data = self._place(at), self._data[at:end]
        self._source.charge(len(data) * COPY_WORK + DETOUR)
        try:
            code = block(self._source, origin, data, "zlib")
        except FormatError as error:
            if data.startswith(_USUAL_ZLIB):  # the other headers are often mere numbers
                self.bad_streams.append(Damaged(origin, origin.error(error.reason)))  # a copy, without the traceback
                self._done = at
        else:
            self._done = min(end, len(self._data))
            yield from carve_entry(code, origin)

    def _map(self, at: int, hash_size: int) -> Iterator[Item]:
        (count,) = _SIZE.unpack_from(self._data, at)
        entries = list(islice(_entries(self._data, at + 8 + count * hash_size), count))
        self._source.charge(len(entries) * DETOUR // 8)
        if not any(self._is_code(*entry) for entry in entries[:_PROBED]):
            return
        for start, self._done, plain in entries:
            origin, data = self._place(start), self._data[start : self._done]
            try:
                yield from containers(self._source, origin, unpack(self._source, origin, data, plain))
            except FormatError as error:
                yield out_of_reach(self._source.origin, OODLE) if is_oodle(data) else Damaged(origin, error)
        if len(entries) < count:
            origin = self._place(self._done)
            yield Damaged(origin, origin.error(f"expected {count:,} shaders in a map, found {len(entries):,}"))

    def _is_code(self, start: int, end: int, plain: int) -> bool:
        data = self._data[start:end]
        with suppress(FormatError):
            return MAGIC in unpack(self._source, self._source.origin, data, plain) or len(data) != plain
        return is_oodle(data)


def _possible_maps(data: bytes, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Each place where a count is followed by that many hashes and by itself, with the size of those hashes."""
    if len(data) < _LEAST_CODE:
        return
    words = np.ndarray(len(data) - 3, "<u4", data, strides=1)  # one at every byte
    counts = start + np.flatnonzero(words[start:stop] - 1 < _MOST_IN_A_MAP)
    counts = counts[counts + _LEAST_CODE < len(words)]
    first, second = words[counts + 4], words[counts + 8]
    counts = counts[(first > 0xFF) & (second > 0xFF) & (first | second > 0xFFFF)]  # as in a hash
    for size in _HASH_SIZES if len(counts) else ():
        again = np.minimum(counts + 4 + words[counts].astype(np.int64) * size, len(words) - 5)
        first_size = words[again + 4]
        for at in counts[(words[again] == words[counts]) & (first_size >= 12) & (first_size < len(data))].tolist():
            yield at, size


def _entries(data: bytes, at: int) -> Iterator[tuple[int, int, int]]:
    """The start, end and plain size of each piece of code from here on, for as long as they make sense."""
    with suppress(StructError):
        while True:
            if data.startswith(_HEADER_START, at):
                plain, stage, stored = _HEADER.unpack_from(data, at)
                start = at + _HEADER.size
                at = min(start + stored, len(data))
                at += _SYMBOLS.unpack_from(data, at)[0] if data.startswith(_SYMBOLS_MAGIC, at) else 0
                at = min(at, len(data))
            else:
                start, stored = at + _SIZE.size, _SIZE.unpack_from(data, at)[0]
                plain, stage = _PLAIN_AND_STAGE.unpack_from(data, start + stored)
                at = start + stored + _PLAIN_AND_STAGE.size
            if not (
                _LEAST_CODE <= stored <= 2 * plain <= _MOST_CODE and stage < _STAGES and start + stored <= len(data)
            ):
                return
            yield start, start + stored, plain
