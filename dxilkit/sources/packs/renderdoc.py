"""A RenderDoc capture. Only its first section is carved: a later one can hold the shaders of Direct3D itself."""

from collections.abc import Iterator
from struct import Struct

from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.carver import carve_unknown
from dxilkit.sources.codecs import block, lz4_block
from dxilkit.sources.items import OUT_OF_REACH, Skipped

_HEADER = Struct("<8xII20xI")  # version, the header's size, the thumbnail's size
_API_NAME_AT = 13  # after the thumbnail
_SECTION = Struct("<8xQQ8xII")  # stored size, plain size, flags, the name's size
_FIRST_WITH_SECTIONS = 0x100
_LZ4, _ZSTD = 0x2, 0x4
_LZ4_BLOCK, _LZ4_HISTORY = 1 << 20, 1 << 16


def read(source: ByteStream) -> Contents:
    version, header_size, thumbnail_size = source.fields(_HEADER, "the header")
    if version < _FIRST_WITH_SECTIONS:
        yield from carve_unknown(
            source, OUT_OF_REACH + "this capture is from before RenderDoc 1.0, whose layout dxilkit does not know"
        )
        return
    api = source.take(max(header_size - _HEADER.size, 0), "the header")[thumbnail_size + _API_NAME_AT :]
    if api.startswith((b"Vulkan", b"OpenGL", b"Metal")):
        yield Skipped(source.origin, "this is a capture of Vulkan, OpenGL or Metal, which use no Direct3D shaders")
        return
    stored, plain, flags, name_size = source.fields(_SECTION, "the frame's section header")
    source.take(name_size, "the section's name")
    source.check_expansion(stored, plain)
    chunks = _blocks(source, stored, plain, flags) if flags & (_LZ4 | _ZSTD) else source.span(stored, "the frame")
    yield from carve_unknown(source.member(None, chunks), "no Direct3D shader was found in this capture's frame")


def _blocks(source: ByteStream, stored: int, plain: int, flags: int) -> Iterator[bytes]:
    end, history = source.position + stored, b""
    while source.position < end and plain > 0:
        origin = source.place(None, source.position)
        data = source.take(source.u32("a block's size"), "a block")
        if flags & _LZ4:
            chunk = lz4_block(source, origin, data, _LZ4_BLOCK, history)
            history = (history + chunk[-_LZ4_HISTORY:])[-_LZ4_HISTORY:]
        else:
            chunk = block(source, origin, data, "zstd")
        plain -= len(chunk)
        yield chunk
    if plain > 0:
        raise source.origin.error(f"the frame ends {plain:,} bytes short of its stated size", at=source.position)
