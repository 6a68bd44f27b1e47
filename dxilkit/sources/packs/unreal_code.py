"""What Unreal's formats share: strings, the names of codecs, and shader code, whose codec is never named."""

from collections.abc import Sequence

from dxilkit import text
from dxilkit.errors import FormatError, Origin
from dxilkit.sources.byte_stream import COPY_WORK, DETOUR, ByteStream
from dxilkit.sources.carver import carve_entry
from dxilkit.sources.codecs import LZ4_BLOCK, ZSTD_MAGIC, block
from dxilkit.sources.items import Item, Skipped

OODLE = "Unreal compressed them with Oodle (proprietary); cook the game with zlib or LZ4"
ENCRYPTED = "this Unreal pack is encrypted"
OTHER_API = "this Unreal shader code is not Direct3D's: it was cooked for Vulkan, Metal or a console"
CODEC_NAME_SIZE = 32
_CODECS = {b"zlib": "zlib", b"gzip": "gzip", b"zstd": "zstd", b"lz4": LZ4_BLOCK}


def string(stream: ByteStream) -> str:
    """One of Unreal's strings. A negative length counts UTF-16 units."""
    length = int.from_bytes(stream.take(4, "a name's length"), "little", signed=True)
    data = stream.take(length if length >= 0 else -2 * length, "a name")
    return (text.decode(data) if length >= 0 else data.decode("utf-16-le", "replace")).rstrip("\0")


def open_codecs(names: bytes) -> dict[int, str | None]:
    """Those of a pack's codecs that can be read, by their numbers. 0 means stored."""
    spelled = (names[at : at + CODEC_NAME_SIZE].rstrip(b"\0").lower() for at in range(0, len(names), CODEC_NAME_SIZE))
    return {0: None} | {number: _CODECS[name] for number, name in enumerate(spelled, 1) if name in _CODECS}


def is_oodle(data: bytes) -> bool:
    """Whether code that no open codec unpacks has Oodle's header: flags, then one of its decoders."""
    return data[:1] in (b"\x8c", b"\xcc") and data[1:2] in (b"\x05", b"\x06", b"\x0a", b"\x0b", b"\x0c")


def unpack(source: ByteStream, origin: Origin, data: bytes, plain: int) -> bytes:
    """The `plain` bytes of a shader's code. Its codec is told by its first bytes."""
    source.charge(len(data) * COPY_WORK + DETOUR)
    if len(data) == plain:
        return data
    if data.startswith(ZSTD_MAGIC):
        return block(source, origin, data, "zstd", plain)
    try:
        return block(source, origin, data, LZ4_BLOCK, plain)
    except FormatError:
        if not data.startswith((b"\x78", b"\x1f\x8b")):  # an LZ4 block may start as zlib and gzip do
            raise
    return block(source, origin, data, "zlib" if data.startswith(b"\x78") else "gzip", plain)


def containers(source: ByteStream, origin: Origin, code: bytes) -> Sequence[Item]:
    return carve_entry(code, origin) or [Skipped(source.origin, OTHER_API)]
