"""A MonoGame or KNI effect, alone (`.mgfxo`, `.knifx`) or as content (`.xnb`). Its containers are carved."""

import re
from struct import Struct

from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.carver import carve_entry, carve_unknown, no_container
from dxilkit.sources.codecs import lz4_block
from dxilkit.sources.items import Found, Skipped

_CONTENT_HEADER = Struct("<5xBII")  # flags, file size, and if it is compressed, plain size
_LZ4, _LZX = 0x40, 0x80
_READERS_WITHIN = 4096
_FIRST_WITH_NAMES = 11
_EFFECT = re.compile(rb"MGFX|KNIF[\1-\x1f]\0")
# MonoGame's profile; any of the back ends in KNI's list.
_FOR_DIRECT3D = re.compile(rb"MGFX.[\1\2]|KNIF.{4}[\1-\x08]\0(?:[\x11-\x14]\0.{8})*[\x21\x22]\0", re.DOTALL)


def read(source: ByteStream) -> Contents:
    if _EFFECT.match(source.peek(6)):
        yield from _effect(source)
        return
    flags = source.peek(6)[5:] or b"\0"
    if flags[0] & _LZX and flags[0] & _LZ4:
        yield Skipped(source.origin, "dxilkit does not unpack KNI's Brotli; build the content with LZ4")
        return
    if flags[0] & _LZX:
        yield Skipped(source.origin, "this .xnb is compressed with LZX, as XNA did, whose effects are for Direct3D 9")
        return
    if flags[0] & _LZ4:
        _, size, plain = source.fields(_CONTENT_HEADER, "the header")
        stored = source.take(max(size - _CONTENT_HEADER.size, 0), "the content")
        source = ByteStream(source.origin, (lz4_block(source, source.origin, stored, plain),))
    readers = source.peek(_READERS_WITHIN)
    if effect := _EFFECT.search(readers):
        source.advance(effect.start())
        yield from _effect(source)
    else:
        is_effect = b".EffectReader" in readers
        yield from carve_unknown(source, "this is an XNA effect, which holds Direct3D 9 code" if is_effect else None)


def _effect(source: ByteStream) -> Contents:
    start, data = source.position, source.whole()
    items = carve_entry(data, source.place(None, start))
    for item in items:
        if isinstance(item, Found) and data.startswith(b"MGFX") and data[4] >= _FIRST_WITH_NAMES:
            at = item.origin.offset
            item = item._replace(origin=source.place(_entry_point(data, at - start - 4), at))
        yield item
    if not items and _FOR_DIRECT3D.match(data):
        yield no_container(source.origin)
    elif not items:
        yield Skipped(source.origin, "this MonoGame or KNI effect was built for OpenGL, Vulkan or a console")


def _entry_point(data: bytes, end: int) -> str | None:
    """The identifier that ends at `end` and follows its own length."""
    for length in range(1, min(end, 128)):
        if data[end - length - 1] == length:
            name = data[end - length : end].decode("ascii", "replace")
            return name if name.isidentifier() else None
    return None
