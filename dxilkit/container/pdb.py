"""DXC's PDBs, which are multi-stream files with a container of debug parts, and how to find a shader's own."""

import io
import ntpath
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import BinaryIO

from construct import Bytes, Int32ul, Padding

from dxilkit import limits
from dxilkit.container.container import MAGIC, Container, read_container
from dxilkit.container.foreign import PDB_START
from dxilkit.container.identity import code_hash, parse_debug_name, parse_hash
from dxilkit.container.part import Part
from dxilkit.container.schema import Record, expected
from dxilkit.errors import FormatError, InputError, Origin, UnsupportedError, UsageError

_PDB_MAGIC = PDB_START + b"\r\n\x1aDS\0\0\0"
_SUPERBLOCK = Record(
    "the PDB's header",
    expected("the magic of a PDB", Bytes(len(_PDB_MAGIC)), [_PDB_MAGIC]),
    "block_size" / expected("a block size from 512 to 32768", Int32ul, [1 << shift for shift in range(9, 16)]),
    Padding(8),  # the free block map and the block count
    "directory_size" / Int32ul,
    Padding(4),
    "block_map" / Int32ul,  # the block that lists the directory's blocks
)
_NO_STREAM = 0xFFFFFFFF
_INFO_STREAM, _CONTAINER_STREAM = 1, 5
_INFO = Record("the PDB's identity", Padding(12), "shader_hash" / Bytes(16))


class _StreamFile:
    """A PDB's streams. Only the blocks that are asked for are read, since a native program's PDB can have gigabytes."""

    def __init__(self, file: BinaryIO, origin: Origin) -> None:
        self._file, self._origin, self._size = file, origin, file.seek(0, io.SEEK_END)
        header = self._read(0, _SUPERBLOCK.size, _SUPERBLOCK.what).parse(_SUPERBLOCK)
        self._block_size: int = header.block_size
        map_size = 4 * self._blocks_in(header.directory_size)
        block_map = self._read(header.block_map * header.block_size, map_size, "the PDB's block map")
        self._directory = self._gather(block_map, 0, header.directory_size, "the PDB's directory")

    def stream(self, index: int) -> Part | None:
        """A stream's bytes, with the offset of its first block. None if it is absent or empty."""
        count = self._directory.word("the stream count", 0)
        if index >= count:
            return None
        sizes = [0 if size == _NO_STREAM else size for size in self._directory.words("the stream list", 4, index + 1)]
        at = 4 * (1 + count + sum(map(self._blocks_in, sizes[:-1])))
        return self._gather(self._directory, at, sizes[-1], f"stream {index} of the PDB") if sizes[-1] else None

    def _blocks_in(self, size: int) -> int:
        return -(-size // self._block_size)

    def _gather(self, listing: Part, at: int, size: int, what: str) -> Part:
        if size > self._size:  # blocks can be listed twice, so the listing alone is no bound
            raise listing.error(f"{what} needs {size} bytes, the file has {self._size}", at)
        listing.check_limit(size, limits.MAX_PDB_STREAM_BYTES, f"bytes in {what}", at)
        starts = [block * self._block_size for block in listing.words(what, at, self._blocks_in(size))]
        pieces = (
            self._read(start, min(self._block_size, size - index * self._block_size), what).data
            for index, start in enumerate(starts)
        )
        return Part("", starts[0] if starts else 0, b"".join(pieces), self._origin)

    def _read(self, at: int, size: int, what: str) -> Part:
        if at + size > self._size:
            reason = f"truncated: {what} needs {size} bytes, has {max(0, self._size - at)}"
            raise self._origin.error(reason, at=min(at, self._size))
        self._file.seek(at)
        return Part("", at, self._file.read(size), self._origin)


def is_pdb(head: bytes | bytearray | memoryview) -> bool:
    return head[: len(_PDB_MAGIC)] == _PDB_MAGIC


def read_pdb_container(file: BinaryIO, origin: Origin) -> bytes:
    """The bytes of the container in a PDB, from a file that can seek."""
    stream = _StreamFile(file, origin).stream(_CONTAINER_STREAM)
    if stream is None or not stream.data.startswith(MAGIC):
        raise UnsupportedError("this PDB holds no shader container: it is FXC's, or a native program's", str(origin))
    return stream.data


def embedded_pdb(container: Container) -> Container | None:
    """The container of the PDB that `dxc -Qpdb_in_private` puts in the PRIV part, which is otherwise opaque."""
    part = container.part("PRIV")
    if part is None or not is_pdb(part.data):
        return None
    origin = part.origin._replace(offset=part.origin.offset + part.offset)
    return read_container(read_pdb_container(io.BytesIO(part.data), origin), origin)


class PdbFinder:
    """Matches shaders to the PDBs below a folder, or to one PDB. The folder is listed at most once."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self._root = os.fspath(root)
        if not os.path.exists(self._root):
            raise UsageError(f"{self._root}: there is no such PDB or folder")

    def find(self, shader: Container) -> Container | None:
        """The PDB's container. One that has the right name is still passed over if it is from another build."""
        wanted, failure = _stored_hash(shader), None
        for path in self._candidates(shader, wanted):
            try:
                found = _load(path)
            except InputError as error:
                failure = failure or error
                continue
            if wanted is None or _stored_hash(found) in (wanted, None):
                return found
        if failure:
            raise failure
        return None

    def _candidates(self, shader: Container, wanted: bytes | None) -> Iterator[str]:
        name, part = "", shader.part("ILDN")
        with suppress(FormatError):  # the hash can still find it
            # The stored name can be a path on the machine that built the shader. It must not lead out of the folder.
            name = ntpath.basename(parse_debug_name(part)) if part else ""
        direct = os.path.join(self._root, name)
        if os.path.isfile(direct):
            yield direct
        yield from (path for path in self._by_name.get(name.lower(), ()) if path != direct)
        if not wanted and shader.program:
            wanted = code_hash(shader.program.code)
        if match := self._by_hash.get(wanted or b""):
            yield match

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        folders, found = [self._root], [self._root]
        for folder in folders:  # os.walk recurses, and so fails in a deep tree
            with suppress(OSError):
                for entry in os.scandir(folder):
                    (folders if entry.is_dir(follow_symlinks=False) else found).append(entry.path)
        paths: dict[str, list[str]] = {}
        for path in filter(os.path.isfile, sorted(found)):
            paths.setdefault(os.path.basename(path).lower(), []).append(path)
        return paths

    @cached_property
    def _by_hash(self) -> dict[bytes, str]:
        hashes: dict[bytes, str] = {}
        for name, paths in self._by_name.items():
            for path in paths if name.endswith(".pdb") or paths == [self._root] else ():
                with suppress(InputError), _opened(path) as file:  # other programs' PDBs lie among the shaders'
                    if stream := _StreamFile(file, Origin(path)).stream(_INFO_STREAM):
                        hashes.setdefault(stream.parse(_INFO).shader_hash, path)
        return hashes


def find_pdb(shader: Container, place: str | os.PathLike[str] | PdbFinder) -> Container | None:
    """The container of the shader's PDB. For many shaders, pass one `PdbFinder`."""
    return (place if isinstance(place, PdbFinder) else PdbFinder(place)).find(shader)


def _load(path: str) -> Container:
    """The container in a PDB file. Early versions of DXC wrote that container or its module with no PDB around it."""
    origin = Origin(path)
    with _opened(path) as file:
        if is_pdb(file.read(len(_PDB_MAGIC))):
            return read_container(read_pdb_container(file, origin), origin)
        size = min(file.seek(0, io.SEEK_END), limits.MAX_PDB_STREAM_BYTES)
        file.seek(0)
        return read_container(file.read(size), origin)


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror or error}", path) from error


def _stored_hash(container: Container) -> bytes | None:
    part = container.part("HASH")
    with suppress(FormatError):  # the name can still find it
        return parse_hash(part).digest if part else None
    return None
