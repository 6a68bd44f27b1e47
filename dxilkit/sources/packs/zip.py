"""A zip archive. `zipfile` reads the directory; its own reader does not bound what bzip2 and LZMA unpack to."""

import struct
import sys
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from typing import BinaryIO

from dxilkit import text
from dxilkit.errors import Origin
from dxilkit.sources.byte_stream import ByteStream, Contents, file_part, file_span
from dxilkit.sources.codecs import frame
from dxilkit.sources.files import names_shaders
from dxilkit.sources.items import OUT_OF_REACH, Damaged, Skipped

_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")  # magic, flags, method, CRC, and four sizes: stored, plain, name, extra
_MAGIC = b"PK\x03\x04"
_CODECS = {0: None, 8: "deflate", 12: "bzip2", 14: "LZMA", 93: "zstd", 95: "xz"}
_ENCRYPTED, _SIZES_FOLLOW = 0x1, 0x8
_UNKNOWN = sys.maxsize  # the size of a member that was written as a stream
_DIRECTORY_ERRORS = (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error)


def read(source: ByteStream) -> Contents:
    with source.random_access() as file:
        try:
            entries = zipfile.ZipFile(file).infolist()
        except _DIRECTORY_ERRORS as error:
            cause = "truncated: the zip archive has no directory" if "not a zip" in str(error) else error
            yield Damaged(source.origin, source.origin.error(f"cannot list its members: {cause}"))
            yield from _without_directory(source, file)
            return
        for entry in entries:
            name = entry.filename.replace("\\", "/").removeprefix("./")
            if name.endswith("/") and not entry.file_size:
                continue
            loss = OUT_OF_REACH if names_shaders(name) else ""
            if entry.flag_bits & _ENCRYPTED:
                yield Skipped(source.origin, f"{loss}this zip archive has encrypted members; unpack it first")
            elif entry.compress_type not in _CODECS:
                yield Skipped(source.origin, f"{loss}this zip uses a rare method such as Deflate64; unpack it first")
            else:
                yield source.member(name, _checked(source, file, entry, source.place(name)))


def _without_directory(source: ByteStream, file: BinaryIO) -> Contents:
    """The members of a zip that has lost its directory, each found by its own header."""
    rest = ByteStream(source.origin, file_span(file, source.origin, 0, source.size or 0), source)
    while len(header := rest.read(_LOCAL_HEADER.size)) == _LOCAL_HEADER.size and header.startswith(_MAGIC):
        _, flags, method, _, stored, plain, name_size, extra_size = _LOCAL_HEADER.unpack(header)
        name = text.decode(rest.read(name_size + extra_size)[:name_size]).replace("\\", "/")
        if flags & _ENCRYPTED or method not in _CODECS or rest.at_end():
            return
        if flags & _SIZES_FOLLOW:
            yield source.member(name, chunks := _unpacked(rest, method, _UNKNOWN))
            deque(chunks, 0)
            rest.advance(max(rest.peek(32).find(_MAGIC), 0))
        else:
            end, data = rest.position + stored, ByteStream(source.place(name), rest.span(stored, "a member"), source)
            yield source.member(name, _unpacked(data, method, plain))
            rest.skip_to(min(end, source.size or 0), "a member")


def _checked(source: ByteStream, file: BinaryIO, entry: zipfile.ZipInfo, origin: Origin) -> Iterator[bytes]:
    header = file_part(file, origin, entry.header_offset, _LOCAL_HEADER.size)
    magic, *_, name_size, extra_size = header.fields(_LOCAL_HEADER, "a member's header")
    if magic != _MAGIC:
        raise origin.error("damaged zip member: its header is not where the directory says")
    start = entry.header_offset + _LOCAL_HEADER.size + name_size + extra_size
    stored = ByteStream(origin, file_span(file, origin, start, entry.compress_size), source)
    stored.check_expansion(entry.compress_size, entry.file_size)
    size = checksum = 0
    for chunk in _unpacked(stored, entry.compress_type, entry.file_size):
        size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
        if size > entry.file_size:
            break
        yield chunk
    if size != entry.file_size or checksum != entry.CRC:
        raise origin.error("damaged zip member: its size or CRC-32 is not the one in the directory")


def _unpacked(stored: ByteStream, method: int, size: int) -> Iterator[bytes]:
    codec = _CODECS[method]
    if codec == "LZMA":  # which need not mark its end
        stored.take(4, "the LZMA header")
        return frame(stored, codec, size)
    if codec:
        return frame(stored, codec)
    return stored.chunks() if size == _UNKNOWN else stored.span(size, "a member")
