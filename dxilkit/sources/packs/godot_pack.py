"""An exported Godot 4 game's `.pck`, which holds a shader cache if the shader baker was on."""

from collections.abc import Iterator
from struct import Struct

from dxilkit import text
from dxilkit.sources.byte_stream import ByteStream, Contents, file_span
from dxilkit.sources.items import Skipped

_HEADER = Struct("<4xI12xIQQ")  # version, flags, where files start, where the directory starts (from version 3)
_ENTRY = Struct("<QQ16xI")  # offset, size, flags
_VERSION_2_DIRECTORY = 96
_ENCRYPTED, _REMOVED, _FILES_ELSEWHERE = 0x1, 0x2, 0x4
_LOCKED = "this Godot pack is encrypted"


def read(source: ByteStream) -> Contents:
    with source.random_access() as file:
        size = source.size or 0
        header = ByteStream(source.origin, file_span(file, source.origin, 0, _HEADER.size))
        version, flags, base, start = header.fields(_HEADER, "the header")
        if flags & (_ENCRYPTED | _FILES_ELSEWHERE):
            yield Skipped(source.origin, _LOCKED if flags & _ENCRYPTED else "this Godot pack only lists other files")
            return
        start = start if version > 2 else _VERSION_2_DIRECTORY
        directory = ByteStream(source.place(None, start), file_span(file, source.origin, start, max(size - start, 4)))
        has_cache = False
        for name, offset, length, entry_flags in _entries(directory):
            has_cache |= name.endswith(".cache") and "shader_cache/" in name
            if entry_flags & _ENCRYPTED:
                yield Skipped(source.origin, _LOCKED)
            elif not entry_flags & _REMOVED:
                yield source.member(name, file_span(file, source.place(name), base + offset, length))
        if not has_cache:
            yield Skipped(source.origin, "this Godot pack has no shader cache; export it with the shader baker on")


def _entries(directory: ByteStream) -> Iterator[tuple[str, int, int, int]]:
    for _ in range(directory.u32("the count of files")):
        name = text.decode(directory.take(directory.u32("a name's size"), "a name").rstrip(b"\0"))
        offset, length, flags = directory.fields(_ENTRY, "an entry")
        yield name.removeprefix("res://"), offset, length, flags
