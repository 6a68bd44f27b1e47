"""The container: its header, its parts and its program. `_native/container.pxd` reads it by the same rules."""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from construct import Bytes, Int16ul, Int32ul, Pointer, StopIf, this

from dxilkit import limits, text
from dxilkit._core import compute_digest
from dxilkit.container.foreign import describe_foreign, refusal
from dxilkit.container.part import Part
from dxilkit.container.program import TOKEN_PARTS, Program, has_program_header, parse_program
from dxilkit.container.schema import Record, Table, expected
from dxilkit.errors import Origin, UnsupportedError

MAGIC = b"DXBC"
HEADER = Record(  # DxilContainerHeader in DxilContainer.h
    "truncated: the header",
    "magic" / expected(f"the magic {MAGIC!r}", Bytes(4), [MAGIC]),
    "digest" / Bytes(16),
    "major" / Int16ul,
    "minor" / Int16ul,
    "size" / Int32ul,
    "part_count" / Int32ul,
)
_PART_HEADER = Record("the part's header", "name" / Bytes(4), "size" / Int32ul)
_LISTED_PART = Record(
    "a part's offset",
    "offset" / Int32ul,
    StopIf(this.offset + _PART_HEADER.size > this._.size),
    "name" / Pointer(this._.start + this.offset, Bytes(4)),
    "size" / Pointer(this._.start + this.offset + 4, Int32ul),
)
_PART_TABLE = Table("the part table", this.count, _LISTED_PART)
VERSION_AT, SIZE_AT, COUNT_AT = 20, 24, 28
_BITCODE_MAGIC = b"BC\xc0\xde"
_HEAD_BYTES = 20
_UNNAMED = Origin()
# What a container with no program is for, by the first row that names one of its parts.
_PURPOSES = {
    "debug information": ("SRCI", "PDBI"),
    "reflection": ("STAT", "RDAT", "RDEF"),
    "root signature": ("RTS0",),
}


class Container(NamedTuple):
    """A container whose structure is whole. A `bare` one has no header: it is bitcode, or a reflection blob."""

    data: bytes
    origin: Origin
    bare: bool
    parts: tuple[Part, ...]
    program: Program | None

    @property
    def contents(self) -> str:
        """What it holds: "program", "debug information", "reflection", "root signature" or "no code"."""
        if self.program:
            return "program"
        return next((purpose for purpose, names in _PURPOSES.items() if self.part(*names)), "no code")

    def part(self, *names: str) -> Part | None:
        """The first part that has the first of these names, or failing that the second, and so on."""
        for name in names:
            for part in self.parts:
                if part.name == name:
                    return part
        return None


def shader_wrapping(head: bytes | bytearray | memoryview) -> str | None:
    """What the first 20 bytes announce: "container", "bitcode", "program" (a header and bitcode) or "reflection"."""
    if head[:4] == MAGIC:
        return "container"
    if head[:4] == _BITCODE_MAGIC:
        return "bitcode"
    if head[:4] == b"STAT" and has_program_header(head[_PART_HEADER.size : _HEAD_BYTES]):
        return "reflection"
    return "program" if has_program_header(head) else None


def read_container(data: bytes | bytearray | memoryview, origin: Origin = _UNNAMED) -> Container:
    """Read anything that `shader_wrapping` knows. The result keeps no hold on `data`."""
    wrapping = shader_wrapping(data)
    if wrapping is None:
        if name := describe_foreign(data):
            raise UnsupportedError(refusal(name), str(origin))
        raise origin.error(f"not a Direct3D shader: expected DXBC or LLVM bitcode, found {bytes(data[:4])!r}")
    whole = bytes(data)
    if wrapping == "reflection":
        return _read_reflection(whole, origin)
    if wrapping == "program":
        return Container(whole, origin, True, (), parse_program(Part("", 0, whole, origin)))
    if wrapping == "bitcode":
        return Container(whole, origin, True, (), Program("dxil", None, None, None, None, whole, origin))
    size, spans = read_part_table(whole, origin)
    parts = tuple([Part(name, start, whole[start : start + length], origin) for name, start, length in spans])
    container = Container(whole[:size], origin, False, parts, None)
    code = container.part("DXIL", "ILDB") or next((part for part in parts if part.name in TOKEN_PARTS), None)
    return container._replace(program=code and parse_program(code))


def _read_reflection(data: bytes, origin: Origin) -> Container:
    """What `dxc -Fre` writes: a STAT part and, for a library, an RDAT part, with no container around them."""
    parts, at = [], 0
    for name in ("STAT", "RDAT"):
        if data.startswith(name.encode(), at):
            whole = Part(name, 0, data, origin)
            size = whole.parse(_PART_HEADER, at).size
            parts.append(whole.slice(at + _PART_HEADER.size, size, "the part"))
            at += _PART_HEADER.size + size
    return Container(data, origin, True, tuple(parts), None)


def read_part_table(data: bytes, origin: Origin, at: int = 0) -> tuple[int, list[tuple[str, int, int]]]:
    """The size of the container at `at`, which other bytes may follow, and each part's name, offset and size."""
    whole, room = Part("", -at, data, origin), len(data) - at
    header = whole.parse(HEADER, at)
    size, count = header["size"], header["part_count"]
    if header["major"] != 1:
        raise origin.error(f"expected container version 1, found {header.major}.{header.minor}", at=VERSION_AT)
    if size > room:
        raise origin.error(f"truncated: the container needs {size} bytes, has {room}", at=SIZE_AT)
    whole.check_limit(count, limits.MAX_PARTS, "parts", at + COUNT_AT)
    table_end = used = HEADER.size + 4 * count
    if table_end > size:
        raise origin.error(f"the header and part table need {table_end} bytes, the container has {size}", at=SIZE_AT)
    spans = []
    for index, listed in enumerate(whole.parse(_PART_TABLE, at + HEADER.size, start=at, size=size, count=count)):
        offset, start = listed["offset"], listed["offset"] + _PART_HEADER.size
        if offset < table_end or start > size:
            reason = f"starts at {offset:#x}, outside the parts, which are from {table_end:#x} to {size:#x}"
            raise origin.error(f"part {index} {reason}", at=HEADER.size + 4 * index)
        name, length = listed["name"].decode("ascii", "surrogateescape"), listed["size"]
        if start + length > size:
            raise origin.error(f"needs {length} bytes, the container has {size - start} left", name, offset)
        used += _PART_HEADER.size + length
        if used > size:
            raise origin.error(f"the parts overlap: they need {used} bytes, the container has {size}", name, offset)
        spans.append((name, start, length))
    return size, spans


def build_container(parts: Iterable[tuple[str, bytes]], *, sign: bool = True) -> bytes:
    """A container of these (name, data) pairs, in order and with no padding, as DXC lays them out."""
    bodies = [_PART_HEADER.build({"name": text.encode(name), "size": len(data)}) + data for name, data in parts]
    *offsets, size = accumulate(map(len, bodies), initial=HEADER.size + 4 * len(bodies))
    header = HEADER.build(
        {"magic": MAGIC, "digest": bytes(16), "major": 1, "minor": 0, "size": size, "part_count": len(bodies)}
    )
    unsigned = b"".join((header, Int32ul[len(offsets)].build(offsets), *bodies))
    return signed(unsigned) if sign else unsigned


def signed(container: bytes) -> bytes:
    return MAGIC + compute_digest(container) + container[VERSION_AT:]
