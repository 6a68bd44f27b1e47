"""A tar archive. `tarfile` parses each header; its own reader trusts sizes, and stops silently at a damaged one."""

import re
import tarfile

from dxilkit import limits, text
from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.files import names_shaders
from dxilkit.sources.items import OUT_OF_REACH, Damaged, Skipped

_BLOCK = tarfile.BLOCKSIZE
_PAX_RECORD = re.compile(rb"^\d+ (path|size|GNU\.sparse\.name)=(.*)$", re.MULTILINE)
_EXTENSIONS = (tarfile.GNUTYPE_LONGNAME, tarfile.XHDTYPE)


def read(source: ByteStream) -> Contents:
    overrides: dict[bytes, bytes] = {}
    lost = closed = False
    while not source.at_end():
        at, block = source.position, source.read(_BLOCK)
        closed = not block.strip(b"\0")
        header = None if closed else _header(block)
        if header is None:
            if not closed and not lost:  # blocks are then passed over until one is a header
                lost, overrides = True, {}
                yield Damaged(source.origin._replace(offset=at), source.origin.error("damaged tar header", at=at))
            continue
        lost = False
        if header.type in _EXTENSIONS:
            overrides |= _overrides(source, header)
        else:
            end = source.position + _data_size(header, overrides)
            yield from _member(source, header, overrides)
            if source.position < end:
                return  # the member has said that it is truncated
            overrides = {}
        source.read(-source.position % _BLOCK)
    if not closed and not lost:
        raise source.origin.error("truncated: the tar archive has no end marker", at=source.position)


def _header(block: bytes) -> tarfile.TarInfo | None:
    try:
        header = tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return None
    return header if header.size >= 0 else None


def _overrides(source: ByteStream, header: tarfile.TarInfo) -> dict[bytes, bytes]:
    """What a GNU or pax extension says of the next member."""
    data = source.take(header.size, "an extended header")
    return dict(_PAX_RECORD.findall(data)) if header.type == tarfile.XHDTYPE else {b"path": data.rstrip(b"\0")}


def _data_size(header: tarfile.TarInfo, overrides: dict[bytes, bytes]) -> int:
    if header.isdir() or header.islnk() or header.issym() or header.isdev():
        return 0
    size = overrides.get(b"size", b"")
    return int(size) if size.isdigit() and len(size) < 20 else header.size


def _member(source: ByteStream, header: tarfile.TarInfo, overrides: dict[bytes, bytes]) -> Contents:
    name = text.decode(overrides[b"path"][: limits.MAX_MEMBER_NAME_BYTES]) if b"path" in overrides else header.name
    data = source.span(_data_size(header, overrides), "a tar member")
    if header.issparse() or b"GNU.sparse.name" in overrides:
        loss = OUT_OF_REACH if names_shaders(name) else ""
        yield Skipped(source.origin, f"{loss}dxilkit does not unpack a tar archive's sparse files; unpack it first")
    elif header.isreg():
        yield source.member(name.removeprefix("./"), data)
    for _ in data:
        pass
