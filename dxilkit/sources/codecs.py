"""Decompression behind one interface, which bounds each codec's output and turns its errors into FormatErrors."""

import sys
import zlib
from collections.abc import Iterator
from typing import Any

from dxilkit import limits
from dxilkit.errors import Origin
from dxilkit.sources.byte_stream import CHUNK, ByteStream

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
LZ4_BLOCK = "LZ4 block"  # with no frame around it
_STEP = 32 << 10  # what follows a frame in the same step is copied, so this bounds the cost of many small frames
_ZLIB_WINDOWS = {"gzip": 31, "zlib": 15, "deflate": -15}
# Each codec's relative time for one byte of output. Only bzip2 can pass MAX_EXPANSION in a single pass.
WORK_PER_BYTE = {"zstd": 1, "LZ4": 1, "xz": 4, "LZMA": 4, "gzip": 16, "zlib": 16, "deflate": 16, "bzip2": 32}


def frame(source: ByteStream, codec: str, size: int = sys.maxsize) -> Iterator[bytes]:
    """Unpack the compressed stream that starts here, and leave `source` just after it. It is cut at `size` bytes."""
    decoder, failure = _decoder(codec)
    # LZMA's 5 bytes of settings and an unknown size make the header of an .lzma file.
    header = source.take(5, "the LZMA settings") + b"\xff" * 8 if codec == "LZMA" else b""
    start, plain, work = source.position, 0, WORK_PER_BYTE[codec]
    while not decoder.eof and plain < size:
        if source.at_end():
            raise source.origin.error(f"truncated: the {codec} stream does not end", at=source.position)
        step = source.peek(_STEP)
        data, header = header + step, b""
        while not decoder.eof and plain < size and (data or not decoder.needs_input):
            try:
                chunk, data = decoder.decompress(data, min(CHUNK, size - plain)), b""
            except failure as error:
                raise source.origin.error(f"damaged {codec} stream: {error}", at=start) from error
            plain += len(chunk)
            source.check_expansion(source.position - start + len(step), plain, work)
            source.charge(len(chunk) * work)
            yield chunk
        source.advance(len(step) - len(decoder.unused_data or b""))


def block(source: ByteStream, origin: Origin, data: bytes, codec: str | None, size: int | None = None) -> bytes:
    """Unpack one small frame or `LZ4_BLOCK` that was taken from `source`. No codec means that it is stored."""
    if codec == LZ4_BLOCK:
        data = lz4_block(source, origin, data, size or 0)
    elif codec:
        data = ByteStream(origin, frame(ByteStream(origin, (data,), source), codec)).whole()
    if size not in (None, len(data)):
        raise origin.error(f"expected it to unpack to {size:,} bytes, found {len(data):,}")
    return data


def lz4_block(source: ByteStream, origin: Origin, data: bytes, most: int, history: bytes = b"") -> bytes:
    """Unpack a raw LZ4 block, taken from `source`, to at most `most` bytes."""
    import lz4.block

    most = min(most, 255 * len(data))  # no LZ4 block grows more, and this much is allocated
    if most > limits.MAX_HELD_BYTES:
        raise source.past_limit(f"a block of {most:,} bytes", "MAX_HELD_BYTES")
    try:
        plain: bytes = lz4.block.decompress(data, most, dict=history)
    except lz4.block.LZ4BlockError as error:
        raise origin.error("damaged LZ4 block") from error
    source.charge(len(plain))
    return plain


class _Inflater:
    """zlib's decoder, with the interface that the other codecs share."""

    def __init__(self, window: int) -> None:
        self._zlib = zlib.decompressobj(window)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        chunk = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.eof, self.needs_input, self.unused_data = self._zlib.eof, len(chunk) < max_length, self._zlib.unused_data
        return chunk


def _decoder(codec: str) -> tuple[Any, type[Exception]]:
    """A decoder, and what it raises for bad data."""
    if codec in _ZLIB_WINDOWS:
        return _Inflater(_ZLIB_WINDOWS[codec]), zlib.error
    if codec == "zstd":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        window = {int(zstd.DecompressionParameter.window_log_max): limits.MAX_ZSTD_WINDOW_BYTES.bit_length() - 1}
        return zstd.ZstdDecompressor(options=window), zstd.ZstdError
    if codec == "bzip2":
        import bz2

        return bz2.BZ2Decompressor(), OSError
    if codec == "LZ4":
        import lz4.frame

        return lz4.frame.LZ4FrameDecompressor(), RuntimeError
    import lzma

    return lzma.LZMADecompressor(memlimit=limits.MAX_HELD_BYTES), lzma.LZMAError
