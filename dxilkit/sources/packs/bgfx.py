"""A shader compiled by bgfx's shaderc: a table of uniforms, then the code for one graphics API."""

from dxilkit.container.foreign import describe_foreign
from dxilkit.sources.byte_stream import CHUNK, ByteStream, Contents
from dxilkit.sources.carver import carve, no_container
from dxilkit.sources.items import Item, Skipped

_NEWEST_KNOWN = 11
# Where the code's size starts and ends: as a rule, after Metal's thread group size, and in old Direct3D 9 builds.
_SIZE_FIELDS = ((0, 4), (6, 10), (0, 2))


def read(source: ByteStream) -> Contents:
    head, item = source.peek(CHUNK), None
    for item in carve(source):
        yield item
    if item is None:
        yield _why_none(ByteStream(source.origin, (head,)))


def _why_none(source: ByteStream) -> Item:
    version, code = source.take(4, "the header")[3], None
    if version <= _NEWEST_KNOWN:
        source.take(8 if version >= 6 else 4, "the hashes")
        for _ in range(int.from_bytes(source.take(2, "the count of uniforms"), "little")):
            source.take(source.take(1, "a uniform")[0] + 6 + 2 * (version >= 8) + 2 * (version >= 10), "a uniform")
        rest = source.peek(80)
        code = next(filter(None, (_other_code(rest, *field) for field in _SIZE_FIELDS)), None)
        if code is None:
            return no_container(source.place(None, source.position))
    return Skipped(source.origin, f"this bgfx shader was not built for Direct3D 11 or 12: it holds {code or 'no DXBC'}")


def _other_code(rest: bytes, start: int, end: int) -> str | None:
    head = rest[end : end + int.from_bytes(rest[start:end], "little")]
    if len(head) < 8 or head.startswith(b"DXBC"):
        return None
    return describe_foreign(head) or ("source text" if b"\0" not in head else None)
