"""A file or unpacked member that is read once from its start, within the limits on unpacking."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from struct import Struct
from typing import Any, BinaryIO, TypeAlias, cast

from dxilkit import limits
from dxilkit.errors import InputError, LimitError, Origin
from dxilkit.sources.items import Item

CHUNK = 256 << 10  # small enough to stay in the processor's cache between being read and being searched
# Work is counted in the time that the quickest codecs take to give one byte.
DETOUR = 128 << 10  # the work of opening a member, taking a container or judging a false start
COPY_WORK = 64  # the work of copying a byte. It keeps a temporary file to a thousand times the size of its pack
KEEP_WORK = 4096  # the work of a byte of a table or name that becomes Python objects. It bounds their memory
_FIRST_READ = 8 << 10  # often only a header is wanted
_FURTHEST_SEEK = 1 << 42  # file systems refuse to seek much further
_U32 = Struct("<I")


class ByteStream:
    """Bytes that arrive in chunks. A failure to get more is raised only once those before it are used up."""

    def __init__(self, origin: Origin, chunks: Iterable[bytes], parent: "ByteStream | None" = None) -> None:
        self.origin = origin
        self.depth: int = parent.depth + 1 if parent else 0
        self.size: int | None = None
        self.position = 0
        self.holds_shaders = False  # set on the outermost stream, once a format that is made for shaders is met in it
        self.chunks_from: Callable[[int], Iterable[bytes]] | None = None  # the chunks from any position, if it can seek
        self._root: ByteStream | None = (parent._root or parent) if parent else None
        self._file: BinaryIO | None = None
        self._chunks = iter(chunks)
        self._buffer, self._at = b"", 0
        self._failure: InputError | None = None
        self._work = self._allowed = 0  # on the outermost stream: the work done on all members, and its cap

    @classmethod
    def of_file(cls, file: BinaryIO, path: str) -> "ByteStream":
        origin = Origin(path)
        if not (hasattr(file, "seekable") and file.seekable() and file.tell() == 0):
            return cls(origin, iter(partial(file.read, CHUNK), b""))
        file.seek(0, io.SEEK_END)
        size = file.tell()
        source = cls(origin, _file_chunks(file, origin, size, 0))
        source._file, source.size, source.chunks_from = file, size, partial(_file_chunks, file, origin, size)
        return source

    def place(self, name: str | None, offset: int = 0) -> Origin:
        """The origin of a member. One with no name, such as the content of a gzip file, takes this source's."""
        path, outer, _ = self.origin
        name = name and name[: limits.MAX_MEMBER_NAME_BYTES]
        return Origin(path, f"{outer}/{name}" if outer and name else name or outer, offset)

    def member(self, name: str | None, chunks: Iterable[bytes]) -> "ByteStream":
        self.charge(DETOUR)
        return ByteStream(self.place(name), chunks, self)

    def expect_shaders(self) -> None:
        (self._root or self).holds_shaders = True

    def peek(self, count: int) -> bytes:
        """The next `count` bytes, or as many as can be had."""
        if len(self._buffer) - self._at < count:
            self._fill(count)
        return self._buffer[self._at : self._at + count]

    def window(self, count: int) -> tuple[bytes, int]:
        """The buffer itself, and where in it the next `count` bytes start. It has fewer only at the stream's end."""
        if len(self._buffer) - self._at < count:
            self._fill(count)
            if self._failure and len(self._buffer) - self._at < count:
                raise self._failure
        return self._buffer, self._at

    def advance(self, count: int) -> None:
        """Pass over bytes that `peek` or `window` has shown."""
        self._at += count
        self.position += count

    def skip_to(self, position: int, what: str) -> None:
        """Go to a position. A source that can seek does not read what lies between, nor report damage there."""
        count = position - self.position
        if 0 <= count <= len(self._buffer) - self._at and not (self._failure and self.chunks_from):
            self.advance(count)
        elif self.chunks_from and 0 <= position <= (self.size or 0):
            self._chunks, self._buffer, self._at = iter(self.chunks_from(position)), b"", 0
            self.position, self._failure = position, None
        elif count < 0 or self.chunks_from:
            raise self.origin.error(f"truncated or damaged: {what} cannot be at {position:#x}")
        else:
            for _ in self.span(count, what):
                pass

    def at_end(self) -> bool:
        """Whether no byte is left. Raises if that is because of a failure, such as a wrong checksum."""
        if self._at == len(self._buffer):
            self.window(1)
        return self._at == len(self._buffer)

    def read(self, count: int) -> bytes:
        """`count` bytes, or fewer at the end."""
        if count > limits.MAX_HELD_BYTES:
            raise self.past_limit(f"a block of {count:,} bytes", "MAX_HELD_BYTES")
        buffer, at = self.window(count)
        data = buffer[at : at + count]
        self.advance(len(data))
        return data

    def take(self, count: int, what: str) -> bytes:
        """Exactly `count` bytes."""
        data = self._buffer[self._at : self._at + count]
        if len(data) == count:  # a short cut, since a pack takes a few fields for each of a million entries
            self._at += count
            self.position += count
            return data
        chunk, missing = self._next_chunk(), count - len(data)
        if 0 < missing <= len(chunk):  # only what is taken is copied, and not the whole chunk
            self._buffer, self._at = chunk, missing
            self.position += count
            return data + chunk[:missing]
        self._buffer, self._at = self._buffer[self._at :] + chunk, 0
        data = self.read(count)
        if len(data) < count:
            raise self._truncated(what, count, len(data))
        return data

    def fields(self, layout: Struct, what: str) -> tuple[Any, ...]:
        return layout.unpack(self.take(layout.size, what))

    def u32(self, what: str) -> int:
        return int(self.fields(_U32, what)[0])

    def string(self, what: str) -> bytes:
        """The bytes before the next zero, which is passed over too."""
        data, at = self.window(limits.MAX_MEMBER_NAME_BYTES)
        end = data.find(0, at, at + limits.MAX_MEMBER_NAME_BYTES)
        if end < 0:
            raise self.origin.error(f"{what} does not end", at=self.position)
        return self.take(end + 1 - at, what)[:-1]

    def chunks(self) -> Iterator[bytes]:
        """The rest of the stream, in chunks."""
        while not self.at_end():
            chunk = self._buffer[self._at :]
            self.advance(len(chunk))
            yield chunk

    def span(self, count: int, what: str) -> Iterator[bytes]:
        """Exactly `count` bytes, in chunks."""
        left = count
        while left:
            if self.at_end():
                raise self._truncated(what, count, count - left)
            chunk = self.read(min(left, len(self._buffer) - self._at))
            left -= len(chunk)
            yield chunk

    def whole(self) -> bytes:
        """The rest of the stream, in one piece."""
        data = self.read(limits.MAX_HELD_BYTES)
        if not self.at_end():
            raise self.past_limit("a file that must be read whole", "MAX_HELD_BYTES")
        return data

    @contextmanager
    def random_access(self) -> Iterator[BinaryIO]:
        """These bytes as a seekable file, copied to a temporary one if they come from a pipe or another pack."""
        if self._file is not None:
            yield self._file
            return
        from tempfile import SpooledTemporaryFile

        with SpooledTemporaryFile(64 * CHUNK) as spool:
            self._copy_to(file := cast(BinaryIO, spool))
            yield file

    @contextmanager
    def local_path(self) -> Iterator[str]:
        """These bytes as a file that a library can open by name."""
        if isinstance(self._file, io.FileIO) and isinstance(self._file.name, str):
            yield self._file.name
            return
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="dxilkit-") as folder:
            with open(path := os.path.join(folder, "member"), "wb") as file:
                self._copy_to(file)
            yield path

    def tail(self, count: int) -> bytes:
        """The last bytes of a seekable file or a small buffer, and nothing for any other source."""
        if self._file is None or not self.size:
            return self.peek(CHUNK)[-count:] if self.size and self.size <= CHUNK else b""
        self._file.seek(max(self.size - count, 0))
        return self._file.read(count)

    def check_expansion(self, stored: int, plain: int, work_per_byte: int = 1) -> None:
        """Refuse to unpack `stored` bytes of this source to `plain` ones, if that is past a limit."""
        if plain > limits.MAX_UNPACKED_BYTES:
            raise self.past_limit(f"unpacking to {plain:,} bytes", "MAX_UNPACKED_BYTES")
        if plain * work_per_byte > _allowance(stored):
            raise self.past_limit(f"unpacking {stored:,} bytes to {plain:,}", "MAX_EXPANSION")

    def charge(self, work: int) -> None:
        """Count work against the whole file, whose members may overlap or multiply through nesting."""
        root = self._root or self
        root._work += work
        if root._work <= root._allowed:
            return
        root._allowed = limits.MAX_FILE_SHARES * _allowance(root.size or root.position)
        if root._work > root._allowed:
            root._failure = root._failure or root.past_limit("the work of unpacking it all", "MAX_EXPANSION")
            raise root._failure

    def past_limit(self, what: str, limit: str) -> LimitError:
        advice = f"; set DXILKIT_{limit} to raise it" if limit == "MAX_EXPANSION" else ""
        return LimitError(f"{what} is past the limit {limit} ({getattr(limits, limit):,}){advice}", str(self.origin))

    def _copy_to(self, file: BinaryIO) -> None:
        for chunk in self.chunks():
            self.charge(len(chunk) * COPY_WORK)
            file.write(chunk)
        self.size = self.position

    def _truncated(self, what: str, needed: int, had: int) -> InputError:
        return self.origin.error(f"truncated: {what} needs {needed:,} bytes, has {had:,}", at=self.position - had)

    def _fill(self, count: int) -> None:
        left = len(self._buffer) - self._at
        # Growing by a share keeps the copying linear when a large window is asked for at every step.
        missing, pieces = max(count - left, left // 4), []
        while missing > 0 and (chunk := self._next_chunk()):
            pieces.append(chunk)
            missing -= len(chunk)
        if pieces:
            self._buffer, self._at = b"".join([self._buffer[self._at :], *pieces] if left else pieces), 0

    def _next_chunk(self) -> bytes:
        if self._failure:
            return b""
        try:
            chunk = next(filter(None, self._chunks), b"")
            if self._root:
                self.charge(len(chunk))
            return chunk
        except InputError as error:
            self._failure = error
        except OSError as error:
            self._failure = unreadable(self.origin, error)
        return b""


# What a format's `read(source)` gives. Each member that it yields is recognised and read in its turn.
Contents: TypeAlias = Iterator[Item | ByteStream]


def file_span(file: BinaryIO, origin: Origin, start: int, count: int) -> Iterator[bytes]:
    """Exactly `count` bytes of a seekable file, in chunks. Other readers may seek in the file meanwhile."""
    done = 0
    while done < count:
        chunk = b""
        if 0 <= start < _FURTHEST_SEEK:
            file.seek(start + done)
            chunk = file.read(min(count - done, max(done, _FIRST_READ), CHUNK))
        if not chunk:
            raise origin.error(f"truncated: needs {count:,} bytes at {start:#x} of the pack, has {done:,}")
        done += len(chunk)
        yield chunk


def file_part(file: BinaryIO, origin: Origin, start: int, count: int) -> ByteStream:
    """`count` bytes of a seekable file, whose errors name their place in it."""
    return ByteStream(origin._replace(offset=start), file_span(file, origin, start, count))


def unreadable(origin: Origin, error: OSError) -> InputError:
    return InputError(f"cannot read: {error.strerror or error}", str(origin))


def _file_chunks(file: BinaryIO, origin: Origin, size: int, at: int) -> Iterator[bytes]:
    file.seek(at)
    while chunk := file.read(CHUNK):
        at += len(chunk)
        yield chunk
        file.seek(at)
    if at < size:  # a cut between two containers would otherwise pass for the end
        raise origin.error(f"truncated: the file had {size:,} bytes, and shrank while it was read", at=at)


def _allowance(stored: int) -> int:
    return limits.MAX_FREE_BYTES + limits.MAX_EXPANSION * stored
