"""The one way from a file, stream or buffer to what it holds. Bad input is reported as items, and never raised."""

import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, BinaryIO

from dxilkit import limits
from dxilkit.container.container import shader_wrapping
from dxilkit.errors import InputError, Origin
from dxilkit.sources import pdb
from dxilkit.sources.byte_stream import CHUNK, ByteStream, Contents, unreadable
from dxilkit.sources.carver import carve
from dxilkit.sources.files import STDIN, Pipe
from dxilkit.sources.items import Damaged, Found, Item, Skipped

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

BUFFER = Origin().path


def read_path(path: str, opener: Callable[[str], AbstractContextManager[BinaryIO]] | None = None) -> Iterator[Item]:
    try:
        with (opener or _opened)(path) as file:
            yield from _read(ByteStream.of_file(file, path), [])
    except OSError as error:
        yield unreadable_file(path, error)


def read_buffer(data: "ReadableBuffer", path: str = BUFFER) -> Iterator[Item]:
    # No view outlives a read: one kept alive by a traceback would stop the caller from closing a mapping.
    with memoryview(data) as view:
        size, flat = view.nbytes, data if view.c_contiguous else view.tobytes()
    chunks = (memoryview(flat).cast("B")[at : at + CHUNK].tobytes() for at in range(0, size, CHUNK))
    source = ByteStream(Origin(path), chunks)
    source.size = size
    return _read(source, [])


def unreadable_file(path: str, error: OSError) -> Damaged:
    return Damaged(Origin(path), unreadable(Origin(path), error))


def _opened(path: str) -> AbstractContextManager[BinaryIO]:
    if isinstance(path, Pipe):
        return path.stream
    if path == STDIN:
        return nullcontext(sys.stdin.buffer if sys.stdin else io.BytesIO())
    return open_file(path)


def open_file(path: str) -> BinaryIO:
    """Open a regular file or a pipe. A pipe that nobody writes to reads as empty, where a plain open would wait."""
    try:
        mode = os.stat(path).st_mode
    except ValueError as error:
        raise OSError("no file can have this name") from error
    except FileNotFoundError as error:
        if os.path.islink(path):
            raise OSError(f"it is a link to {os.readlink(path)}, which does not exist") from error
        raise
    if stat.S_ISREG(mode):
        return open(path, "rb", buffering=0)
    if sys.platform == "win32" or not stat.S_ISFIFO(mode):
        raise OSError("it is a folder" if stat.S_ISDIR(mode) else "it is not a regular file")
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return open(descriptor, "rb")


def _read(source: ByteStream, last_error: list[InputError]) -> Iterator[Item]:
    """At least one item, and no note twice. A failure that ends nested streams is reported for the innermost."""
    item, notes = None, set()
    try:
        for item in _contents(source):
            if isinstance(item, ByteStream):
                yield from _read(item, last_error)
            elif isinstance(item, Found):
                yield item
            elif isinstance(item, Damaged):
                last_error[:] = [item.error]
                yield item
            elif item not in notes:
                notes.add(item)
                yield item
    except InputError as error:
        if error not in last_error:
            last_error[:] = [error]
            yield Damaged(source.origin, error)
    except OSError as error:
        yield Damaged(source.origin, unreadable(source.origin, error))
    except MemoryError:
        yield Damaged(source.origin, InputError("out of memory", str(source.origin)))
    else:
        if item is None:
            yield Skipped(source.origin, "this pack is empty", known=False)


def _contents(source: ByteStream) -> Contents:
    wrapping = shader_wrapping(head := source.peek(24))
    if wrapping == "container":
        return carve(source)
    if wrapping == "bitcode":
        from dxilkit.sources import bitcode

        return bitcode.read(source)
    if wrapping:
        return iter([Found(source.origin, source.whole())])
    if head == b"Microsoft C/C++ MSF 7.00":
        return pdb.read(source)
    if source.depth >= limits.MAX_NESTING:
        raise source.past_limit("the nesting of packs", "MAX_NESTING")
    from dxilkit.sources.formats import read_by_content

    return read_by_content(source)
