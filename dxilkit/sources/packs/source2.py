"""A Source 2 shader (`.vcs`): a compressed block of programs for each static combination. Blocks are found by magic."""

import re
from collections.abc import Iterator
from struct import Struct

from dxilkit.errors import FormatError
from dxilkit.sources.byte_stream import DETOUR, ByteStream, Contents
from dxilkit.sources.carver import carve_entry, carve_unknown
from dxilkit.sources.codecs import ZSTD_MAGIC, frame
from dxilkit.sources.items import Damaged, Item, out_of_reach

_BLOCK = re.compile(rb"LZMA(?=.{8}\x5d)|" + re.escape(ZSTD_MAGIC), re.DOTALL)
_LZMA_HEADER = Struct("<4xI4x")  # plain size
_STEP = 32 << 10
_DICTIONARY_BITS = 0x3  # in the byte after zstd's magic
# Only the name tells what a file was built for. Files of features and of render states have no programs.
_NO_DIRECT3D_11 = re.compile(r"(?i)_(?:(?:vulkan|pcgl|gles)_\d\d_\w+|pc_[23]\d_\w+|features|psrs)\.vcs$")


def read(source: ByteStream) -> Contents:
    data, item = source.whole(), None
    if not _NO_DIRECT3D_11.search(source.origin.member or source.origin.path):
        for item in _blocks(source, data):
            yield item
    if item is None:
        yield from carve_unknown(ByteStream(source.origin, (data,)), "this .vcs file has no programs for Direct3D 11")


def _blocks(source: ByteStream, data: bytes) -> Iterator[Item]:
    for start in (match.start() for match in _BLOCK.finditer(data)):
        source.charge(DETOUR)
        origin = source.place(None, start)
        packed = ByteStream(origin, (data[at : at + _STEP] for at in range(start, len(data), _STEP)), source)
        is_zstd = data.startswith(ZSTD_MAGIC, start)
        if is_zstd and packed.peek(5)[-1] & _DICTIONARY_BITS:
            yield out_of_reach(source.origin, "this Source 2 file is compressed with a dictionary of Valve's")
            continue
        try:
            chunks = (
                frame(packed, "zstd") if is_zstd else frame(packed, "LZMA", *packed.fields(_LZMA_HEADER, "a block"))
            )
            yield from carve_entry(ByteStream(origin, chunks).whole(), origin)
        except FormatError as error:
            yield Damaged(origin, error)
