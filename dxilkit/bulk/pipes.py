"""Tells whether a pipe gives shaders or a saved scan, although it can be read only once."""

import io
import os
import shutil
import sys
import tempfile
import weakref
from typing import BinaryIO

from dxilkit.errors import Origin
from dxilkit.sources.byte_stream import unreadable
from dxilkit.sources.files import STDIN, Pipe, Root
from dxilkit.sources.reader import open_file
from dxilkit.tables.saved.formats import HEAD_BYTES, by_content


class _Copy(Pipe):
    file: str  # the temporary file that has all that the pipe gave, where a saved scan's reader looks


def look_into(path: str) -> Root:
    """A root that reads the pipe at `path` from its start. What may be a saved scan is copied to a temporary file."""
    try:
        stream = open_file(path) if path != STDIN else sys.stdin.buffer if sys.stdin else io.BytesIO()
        head = stream.peek()[:HEAD_BYTES] if isinstance(stream, io.BufferedReader) else b""
        if len(head) == HEAD_BYTES and not by_content(head):
            if path == STDIN:
                return Root(path)
            pipe = Pipe(path)
            pipe.stream = stream
            return pipe
        copy = _Copy(path)
        descriptor, copy.file = tempfile.mkstemp()
        copy.stream = open(descriptor, "w+b")  # noqa: SIM115
        weakref.finalize(copy, _discard, copy.stream, copy.file)
        shutil.copyfileobj(stream, copy.stream)
        copy.stream.seek(0)
        if path != STDIN:
            stream.close()
        return copy
    except OSError as error:
        raise unreadable(Origin(path), error) from error


def _discard(stream: BinaryIO, file: str) -> None:
    stream.close()  # Windows cannot remove an open file
    os.remove(file)
