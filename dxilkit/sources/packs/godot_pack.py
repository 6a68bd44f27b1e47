"""An exported Godot 4 game's pack, as a `.pck` or at the end of its executable. It holds a shader cache if the shader
baker was on.
"""

import re
from collections.abc import Iterator
from struct import Struct
from typing import BinaryIO

from dxilkit import text
from dxilkit.sources.byte_stream import ByteStream, Contents, file_part, file_span
from dxilkit.sources.carver import carve_unknown
from dxilkit.sources.items import Skipped, out_of_reach

_START = re.compile(rb"GDPC[\x02-\x0f]\0\0\0")  # Godot 3, with version 1, had no Direct3D
_SECTION = re.compile(rb"pck\0{5}.{12}(....)", re.DOTALL)  # of an executable: its name, and where it starts
_TRAILER = Struct("<Q4s")  # of an executable: the pack's size, and its magic again
_HEADER = Struct("<4xI12xIQQ")  # version, flags, where files start, where the directory starts (from version 3)
_ENTRY = Struct("<QQ16xI")  # offset, size, flags
_VERSION_2_DIRECTORY = 96
_ENCRYPTED, _RELATIVE, _FILES_ELSEWHERE = 0x1, 0x2, 0x4  # of the pack
_REMOVED = 0x2  # of a file
_LOCKED = "this Godot pack is encrypted"


def read(source: ByteStream) -> Contents:
    if source.peek(2) != b"MZ":
        with source.random_access() as file:
            yield from _files(source, file, 0)
        return
    section = _SECTION.search(source.peek(4096))
    if not section and source.tail(4) != b"GDPC":
        yield from carve_unknown(source)
        return
    with source.random_access() as file:
        start = _embedded_start(source, file, int.from_bytes(section[1], "little") if section else 0)
        yield from carve_unknown(file_part(file, source.origin, 0, start or source.size or 0))
        if start:
            yield from _files(source, file, start)


def _embedded_start(source: ByteStream, file: BinaryIO, section: int) -> int:
    """Where an executable's pack starts, or 0. Its section is tried first, as signing adds bytes after the trailer."""
    file.seek(section)
    if section and (start := _START.search(file.read(16))):
        return section + start.start()
    end = (source.size or 0) - _TRAILER.size
    size, magic = file_part(file, source.origin, end, _TRAILER.size).fields(_TRAILER, "the end")
    if magic != b"GDPC":
        return 0
    head = file_part(file, source.origin, end - size, 8).take(8, "the embedded pack")
    if not head.startswith(magic):
        raise source.origin.error("its embedded Godot pack is not where its last bytes say", at=end)
    return int(end - size) if _START.match(head) else 0


def _files(source: ByteStream, file: BinaryIO, start: int) -> Contents:
    source.expect_shaders()
    version, flags, base, at = file_part(file, source.origin, start, _HEADER.size).fields(_HEADER, "the header")
    if flags & _ENCRYPTED:
        yield out_of_reach(source.origin, _LOCKED)
        return
    if flags & _FILES_ELSEWHERE:
        yield Skipped(source.origin, "this Godot pack only lists other files")
        return
    base += start if version > 2 or flags & _RELATIVE else 0
    at = start + (at if version > 2 else _VERSION_2_DIRECTORY)
    has_cache = False
    for name, offset, length, flags in _entries(file_part(file, source.origin, at, max((source.size or 0) - at, 4))):
        has_cache |= (is_cache := name.endswith(".cache") and "shader_cache/" in name)
        if flags & _ENCRYPTED:
            yield out_of_reach(source.origin, _LOCKED) if is_cache else Skipped(source.origin, _LOCKED)
        elif not flags & _REMOVED:
            yield source.member(name, file_span(file, source.place(name), base + offset, length))
    if not has_cache:
        yield Skipped(source.origin, "this Godot pack has no shader cache; export it with the shader baker on")


def _entries(directory: ByteStream) -> Iterator[tuple[str, int, int, int]]:
    for _ in range(directory.u32("the count of files")):
        name = text.decode(directory.take(directory.u32("a name's size"), "a name").rstrip(b"\0"))
        offset, length, flags = directory.fields(_ENTRY, "an entry")
        yield name.removeprefix("res://"), offset, length, flags
