"""A file compressed as a whole: gzip, zstd, xz, bzip2 or LZ4."""

from collections.abc import Iterator

from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.carver import carve
from dxilkit.sources.codecs import WORK_PER_BYTE, ZSTD_MAGIC, frame
from dxilkit.sources.items import Found

_CODECS = {b"\x1f\x8b": "gzip", ZSTD_MAGIC: "zstd", b"\xfd7zX": "xz", b"BZh": "bzip2", b"\x04\x22\x4d\x18": "LZ4"}
_SKIPPABLE_FRAME = b"\x2a\x4d\x18"  # after one of 16 first bytes; zstd and LZ4 share it
_PADDING_STEP = 4096


def read(source: ByteStream) -> Contents:
    ended: list[bool] = []
    yield source.member(None, _frames(source, ended))
    if ended:  # an engine's pack may merely start with a compressed entry
        yield from (item for item in carve(source) if isinstance(item, Found))


def _frames(source: ByteStream, ended: list[bool]) -> Iterator[bytes]:
    """The bytes of each stream in turn. `ended` gains an element once all were read without damage."""
    plain = 0
    while codec := _codec(source.peek(4)):
        for chunk in frame(source, codec):
            plain += len(chunk)
            yield chunk
        source.check_expansion(source.position, plain, WORK_PER_BYTE[codec])
        while source.peek(1) == b"\0":  # xz allows padding between streams
            padded = source.peek(_PADDING_STEP)
            source.advance(len(padded) - len(padded.lstrip(b"\0")))
    ended.append(True)


def _codec(head: bytes) -> str | None:
    if head[1:] == _SKIPPABLE_FRAME:
        return "zstd"
    return next((codec for magic, codec in _CODECS.items() if head.startswith(magic)), None)
