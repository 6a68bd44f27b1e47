"""Reads the containers in a file, stream or buffer. Bad input is reported as items, and never raised."""

import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

from dxilkit import limits
from dxilkit.container.container import shader_wrapping
from dxilkit.container.foreign import PDB_START
from dxilkit.errors import FormatError, InputError, Origin
from dxilkit.sources import media, pdb
from dxilkit.sources.byte_stream import CHUNK, DETOUR, ByteStream, Contents, unreadable
from dxilkit.sources.carver import carve
from dxilkit.sources.files import STDIN, File, Pipe, names_shaders
from dxilkit.sources.items import Damaged, Found, Item, Skipped

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

BUFFER = Origin().path
_Opener: TypeAlias = Callable[[str], AbstractContextManager[BinaryIO]]
_UNRELATED = "this archive is damaged, and nothing in what is left of it is a shader"


def read_file(file: File, data: "ReadableBuffer | None" = None, opener: _Opener | None = None) -> Iterator[Item]:
    """The items of a file from `walk`. `data` is its bytes, if they have been read already."""
    if file.problem:
        return iter([Damaged(Origin(file.path), InputError(file.problem, file.path))])
    found_as = None if file.named else file.name
    return read_path(file.path, opener, found_as) if data is None else read_buffer(data, file.path, found_as)


def read_path(path: str, opener: _Opener | None = None, found_as: str | None = None) -> Iterator[Item]:
    try:
        with (opener or _opened)(path) as file:
            yield from _read_whole(ByteStream.of_file(file, path), found_as)
    except OSError as error:
        yield Damaged(Origin(path), unreadable(Origin(path), error))


def read_buffer(data: "ReadableBuffer", path: str = BUFFER, found_as: str | None = None) -> Iterator[Item]:
    # No view outlives a read: one kept alive by a traceback would stop the caller from closing a mapping.
    with memoryview(data) as view:
        size, flat = view.nbytes, data if view.c_contiguous else view.tobytes()
    chunks = (memoryview(flat).cast("B")[at : at + CHUNK].tobytes() for at in range(0, size, CHUNK))
    source = ByteStream(Origin(path), chunks)
    source.size = size
    return _read_whole(source, found_as)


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


def _read_whole(source: ByteStream, found_as: str | None) -> Iterator[Item]:
    """A file's items. If it was `found_as` a name in a folder, a broken archive with no sign of shaders is a note."""
    items, waiting = _read(source, []), list[Item]()
    for item in items if found_as and not names_shaders(found_as) else ():
        is_damage = type(item) is Damaged
        if source.holds_shaders or type(item) is Found or (is_damage and names_shaders(item.origin.member or "")):
            yield from (*waiting, item)
            break
        if type(item) is Damaged and type(item.error) is FormatError:
            waiting.append(item._replace(error=FormatError(*item.error.args)))  # a copy, without the traceback
        else:
            yield item
    else:
        if waiting:
            yield Skipped(source.origin, _UNRELATED)
    yield from items


def _read(source: ByteStream, last_error: list[InputError]) -> Iterator[Item]:
    """The items of a stream and its members: at least one, and no note twice. Nested streams report a failure once."""
    item, notes = None, set()
    try:
        for item in _contents(source):
            if isinstance(item, ByteStream):
                yield from _read(item, last_error)
            elif isinstance(item, Found):
                source.charge(DETOUR)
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
            yield Skipped(source.origin, "this pack holds no shaders", known=False)


def _contents(source: ByteStream) -> Contents:
    head = source.peek(len(PDB_START))
    wrapping = shader_wrapping(head)
    if wrapping == "program" and 0 not in head:  # text can have `DXIL` where a program's header does
        wrapping = None
    if wrapping or head == PDB_START:
        source.expect_shaders()
    if wrapping == "container":
        return carve(source)
    if wrapping == "bitcode":
        from dxilkit.sources import bitcode

        return bitcode.read(source)
    if wrapping:
        return iter([Found(source.origin, source.whole())])
    if head == PDB_START:
        return pdb.read(source)
    if source.origin.member and media.is_media(source.origin.member, head):
        return iter([Skipped(source.origin, media.REASON, known=False)])
    if source.depth >= limits.MAX_NESTING:
        raise source.past_limit("the nesting of packs", "MAX_NESTING")
    from dxilkit.sources.formats import read_by_content

    return read_by_content(source)
