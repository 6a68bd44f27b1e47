"""Passes over a file in a folder that plainly holds no shader, in little more time than it takes to open it."""

import os
from functools import lru_cache

from dxilkit import _core
from dxilkit.container.container import shader_wrapping
from dxilkit.container.foreign import LFS_POINTER, PDB_START, describe_foreign, refusal
from dxilkit.native import Buffer
from dxilkit.sources import media
from dxilkit.sources.byte_stream import CHUNK
from dxilkit.sources.carver import NO_SHADER, in_driver_cache, is_headless
from dxilkit.sources.files import File, promises_shaders
from dxilkit.sources.formats import HEAD_BYTES, TEXT, format_of
from dxilkit.sources.spellings import MARKS, spells_container

_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_NEEDS_READING = (LFS_POINTER, PDB_START, b"\xff\xfe", b"\xfe\xff")  # the last two start UTF-16 text
# Source files are named by their suffix here: telling a language by its words would cost more than all other tests.
_SOURCES = {
    **dict.fromkeys(["hlsl", "hlsli", "fx", "fxh", "usf", "ush", "cginc"], refusal("HLSL source")),
    **dict.fromkeys(["glsl", "vert", "frag", "comp"], refusal("GLSL source")),
}


def glance(file: File, data: Buffer | None) -> str | None:
    """Why the file has no shader, or None if it must be read to tell. `data` is the whole file, if it is small."""
    path, name, named, problem, _ = file
    if named or problem:
        return None
    if media.has_media_name(name):
        head = file_start(path, media.HEAD_BYTES) if data is None else bytes(data[: media.HEAD_BYTES])
        if head and head.startswith(LFS_POINTER):
            return _describe(LFS_POINTER)
        return media.REASON if head and media.is_media(name, head) else None
    if not data or _core.find_magic(data, 0, len(data)) >= 0 or promises_shaders(name) or in_driver_cache(path):
        return None
    head = bytes(data[:HEAD_BYTES])
    if head.startswith(_NEEDS_READING) or shader_wrapping(head):
        return None
    meaning = format_of(name, head)
    if meaning is None:
        return None if is_headless(head) else _describe(head[:4])
    if meaning != TEXT or 0 in head[:4] or (MARKS.occur_in(data) and spells_container(str(data, "latin-1"))):
        return None
    return _SOURCES.get(name.rpartition(".")[2], NO_SHADER)


def small_contents(file: File) -> bytes | None:
    """A file's bytes for `glance`, or None if it is large, unreadable or named like a texture or a sound."""
    data = None if file.problem or media.has_media_name(file.name) else file_start(file.path, CHUNK)
    return data if data and len(data) < CHUNK else None


@lru_cache(256)
def _describe(magic: bytes) -> str:
    kind = describe_foreign(magic + b"\0")
    return refusal(kind) if kind else NO_SHADER


def file_start(path: str, count: int) -> bytes | None:
    try:
        descriptor = os.open(path, _READING)
        try:
            return os.read(descriptor, count)
        finally:
            os.close(descriptor)
    except OSError:  # reading it in full will say why
        return None
