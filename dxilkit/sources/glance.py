"""Passes over a file in a folder that plainly holds no shader, in little more time than it takes to open it."""

import os
import re

from dxilkit.container.container import MAGIC, shader_wrapping
from dxilkit.errors import Origin
from dxilkit.native import Buffer
from dxilkit.sources import media
from dxilkit.sources.byte_stream import CHUNK
from dxilkit.sources.carver import shaderless
from dxilkit.sources.files import File
from dxilkit.sources.formats import HEAD_BYTES, TEXT, format_of
from dxilkit.sources.items import Skipped
from dxilkit.sources.reader import PDB_MAGIC
from dxilkit.sources.spellings import spells_container

_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|.?\0", re.DOTALL)


def glance(file: File, data: Buffer | None) -> str | None:
    """Why the file has no shader, if that is so easily known. `data` is all of it, if it is small."""
    if file.named or file.problem:
        return None
    if media.has_media_name(file.name):
        head = _start(file.path, media.HEAD_BYTES) if data is None else bytes(data[: media.HEAD_BYTES])
        return media.REASON if head and media.is_media(file.name, head) else None
    if data is None:
        return None
    whole = bytes(data)
    head = whole[:HEAD_BYTES]
    meaning = format_of(file.name, head)
    if meaning not in (None, TEXT) or head.startswith(PDB_MAGIC) or MAGIC in whole or shader_wrapping(head):
        return None
    if meaning and (_WIDE_TEXT.match(head) or spells_container(whole.decode("latin-1"))):
        return None
    item = shaderless(head, Origin(file.path))
    return item.reason if type(item) is Skipped and not item.known else None


def small_contents(file: File) -> bytes | None:
    """All of a file that `glance` could judge by it."""
    data = None if file.named or file.problem or media.has_media_name(file.name) else _start(file.path, CHUNK)
    return data if data and len(data) < CHUNK else None


def _start(path: str, count: int) -> bytes | None:
    try:
        descriptor = os.open(path, _READING)
        try:
            return os.read(descriptor, count)
        finally:
            os.close(descriptor)
    except OSError:  # reading it in full will say why
        return None
