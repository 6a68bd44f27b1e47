"""The multi-stream file that a PDB is: streams scattered over blocks of one size."""

import io
from typing import BinaryIO

from construct import Bytes, Int32ul, Padding

from dxilkit import limits
from dxilkit.container.part import Part
from dxilkit.container.schema import Record, expected
from dxilkit.errors import Origin

MAGIC = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"
_SUPERBLOCK = Record(
    "the PDB's header",
    expected("the magic of a PDB", Bytes(len(MAGIC)), [MAGIC]),
    "block_size" / expected("a block size from 512 to 32768", Int32ul, [1 << shift for shift in range(9, 16)]),
    Padding(8),  # the free block map and the block count
    "directory_size" / Int32ul,
    Padding(4),
    "block_map" / Int32ul,  # the block that lists the directory's blocks
)
_NO_STREAM = 0xFFFFFFFF


class StreamFile:
    """Reads only the blocks that it is asked for, since a native program's PDB can have gigabytes."""

    def __init__(self, file: BinaryIO, origin: Origin) -> None:
        self._file, self._origin, self._size = file, origin, file.seek(0, io.SEEK_END)
        header = self._read(0, _SUPERBLOCK.size, _SUPERBLOCK.what).parse(_SUPERBLOCK)
        self._block_size: int = header.block_size
        map_size = 4 * self._blocks_in(header.directory_size)
        block_map = self._read(header.block_map * header.block_size, map_size, "the PDB's block map")
        self._directory = self._gather(block_map, 0, header.directory_size, "the PDB's directory")

    def stream(self, index: int) -> Part | None:
        """A stream, placed at its first block. None if it is absent or empty."""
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
