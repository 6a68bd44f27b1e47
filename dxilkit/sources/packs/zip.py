"""A zip archive. `zipfile` reads the directory; its own reader does not bound what bzip2 and LZMA unpack to."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from dxilkit.errors import Origin
from dxilkit.sources.byte_stream import ByteStream, Contents, file_span
from dxilkit.sources.carver import carve
from dxilkit.sources.codecs import frame
from dxilkit.sources.items import Damaged, Found, Skipped

_LOCAL_HEADER = struct.Struct("<4s22xHH")  # magic, and the sizes of the name and extra field that follow
_CODECS = {0: None, 8: "deflate", 12: "bzip2", 14: "LZMA", 93: "zstd", 95: "xz"}
_ENCRYPTED, _LZMA_END_MARKER = 0x1, 0x2
_DIRECTORY_ERRORS = (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error)


def read(source: ByteStream) -> Contents:
    with source.random_access() as file:
        try:
            entries = zipfile.ZipFile(file).infolist()
        except _DIRECTORY_ERRORS as error:
            cause = "truncated: the zip archive has no directory" if "not a zip" in str(error) else error
            yield Damaged(source.origin, source.origin.error(f"cannot list its members: {cause}"))
            stored = ByteStream(source.origin, file_span(file, source.origin, 0, source.size or 0))
            yield from (item for item in carve(stored) if isinstance(item, Found))
            return
        for entry in entries:
            name = entry.filename.replace("\\", "/").removeprefix("./")
            if name.endswith("/") and not entry.file_size:
                continue
            if entry.flag_bits & _ENCRYPTED:
                yield Skipped(source.origin, "this zip archive has encrypted members; unpack it first")
            elif entry.compress_type not in _CODECS:
                yield Skipped(source.origin, "this zip archive uses a rare method such as Deflate64; unpack it first")
            else:
                yield source.member(name, _checked(file, entry, source.place(name)))


def _checked(file: BinaryIO, entry: zipfile.ZipInfo, origin: Origin) -> Iterator[bytes]:
    size = checksum = 0
    for chunk in _unpacked(file, entry, origin):
        size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
        if size > entry.file_size:
            break
        yield chunk
    if size != entry.file_size or checksum != entry.CRC:
        raise origin.error("damaged zip member: its size or CRC-32 is not the one in the directory")


def _unpacked(file: BinaryIO, entry: zipfile.ZipInfo, origin: Origin) -> Iterator[bytes]:
    header = b"".join(file_span(file, origin, entry.header_offset, _LOCAL_HEADER.size))
    magic, name_size, extra_size = _LOCAL_HEADER.unpack(header)
    if magic != b"PK\x03\x04":
        raise origin.error("damaged zip member: its header is not where the directory says")
    start = entry.header_offset + _LOCAL_HEADER.size + name_size + extra_size
    stored = ByteStream(origin, file_span(file, origin, start, entry.compress_size))
    stored.check_expansion(entry.compress_size, entry.file_size)
    codec = _CODECS[entry.compress_type]
    if codec == "LZMA":  # a version, a size and 5 bytes of settings, which with the plain size make an .lzma header
        size = b"\xff" * 8 if entry.flag_bits & _LZMA_END_MARKER else entry.file_size.to_bytes(8, "little")
        stored = ByteStream(origin, chain([stored.take(9, "the LZMA header")[4:] + size], stored.chunks()))
    return frame(stored, codec) if codec else stored.chunks()
