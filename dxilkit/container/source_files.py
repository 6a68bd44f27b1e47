"""What SRCI and PDBI share: source files, the compiler's arguments, and zlib."""

import zlib
from typing import NamedTuple

from dxilkit import limits
from dxilkit.container.part import Part

_STORED, _ZLIB = 0, 1


class SourceFile(NamedTuple):
    name: str
    text: str


class BuildInfo(NamedTuple):
    """How a shader was compiled. The first source is the main file."""

    arguments: tuple[str, ...]
    defines: tuple[str, ...]
    entry: str | None
    profile: str | None
    sources: tuple[SourceFile, ...]
    libraries: tuple[str, ...] = ()  # the names of those that were linked


def build_info(options: tuple[str, ...], sources: tuple[SourceFile, ...], libraries: tuple[str, ...] = ()) -> BuildInfo:
    """`options` alternates names, which have no dash, and values. Either can be empty."""
    pairs = list(zip(options[::2], options[1::2], strict=False))
    arguments = tuple(word for name, value in pairs for word in (name and f"-{name}", value) if word)
    last = dict(pairs)
    defines = tuple(value for name, value in pairs if name == "D")
    return BuildInfo(arguments, defines, last.get("E"), last.get("T"), sources, libraries)


def unpack(packed: Part, method: int, size: int) -> Part:
    """The `size` bytes that some data holds. Offsets in errors about them count on from the packed data's start."""
    if method == _STORED:
        return packed
    if method != _ZLIB:
        raise packed.error(f"expected no compression or zlib, found method {method}")
    packed.check_limit(size, limits.MAX_SOURCE_BYTES, "bytes of sources")
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(packed.data, size + 1)
    except zlib.error as error:
        raise packed.error(f"the compressed sources are damaged: {error}") from error
    if len(data) != size or not inflater.eof:
        raise packed.error(f"the compressed sources do not unpack to their stated {size} bytes")
    return packed._replace(data=data)
