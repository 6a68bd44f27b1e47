"""A Qt shader pack: one shader in several languages, in a zlib stream. Its reflection is passed over by carving."""

import zlib
from struct import Struct

from dxilkit import text
from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.carver import carve_entry, carve_unknown
from dxilkit.sources.codecs import frame
from dxilkit.sources.items import Found, Skipped

_KEY = Struct(">II4xII")  # before the code: language, its version, variant, the code's size
_LANGUAGES = {3: "dxbc", 5: "dxil"}
_VARIANTS = {0: "", 1: ".batchable"}
_NOT_COMPILED = "this Qt shader pack has no compiled Direct3D code; qsb keeps HLSL as text unless it is given --fxc"


def read(source: ByteStream) -> Contents:
    if not _is_shader_pack(source.peek(1024)):
        yield from carve_unknown(source)
        return
    source.advance(4)
    data = source.member(None, frame(source, "zlib")).whole()
    items = carve_entry(data, source.origin)
    for item in items:
        name = _name(data, item) if isinstance(item, Found) else None
        yield item._replace(origin=source.place(name, item.origin.offset))
    if not items:
        yield Skipped(source.origin, _NOT_COMPILED)


def _is_shader_pack(head: bytes) -> bool:
    """Qt compresses much else the same way. A pack starts with a small version and a small stage."""
    try:
        start = zlib.decompressobj().decompress(head[4:], 8)
    except zlib.error:
        return False
    return len(start) == 8 and start[:3] == start[4:7] == bytes(3) and 0 < start[3] < 64 and start[7] < 32


def _name(data: bytes, found: Found) -> str | None:
    """The entry point, language and variant, as in `main.dxil60.batchable`."""
    start = found.origin.offset
    language, version, variant, size = _KEY.unpack_from(data, start - _KEY.size) if start >= _KEY.size else [0] * 4
    if language not in _LANGUAGES or size != len(found.data):
        return None
    name_at = start + size + 4
    entry = data[name_at : name_at + min(int.from_bytes(data[name_at - 4 : name_at]), 256)]
    return f"{text.decode(entry)}.{_LANGUAGES[language]}{version}{_VARIANTS.get(variant, f'.variant{variant}')}"
