"""The container's header and part table, read and written. The native locator reads them by the same rules."""

from collections.abc import Iterable
from itertools import accumulate

from construct import Bytes, Int16ul, Int32ul, Pointer, StopIf, this

from dxilkit import limits, text
from dxilkit._core import compute_digest
from dxilkit.container.part import Part
from dxilkit.container.schema import Record, Table, expected
from dxilkit.errors import Origin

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
PART_HEADER = Record("the part's header", "name" / Bytes(4), "size" / Int32ul)
_LISTED_PART = Record(
    "a part's offset",
    "offset" / Int32ul,
    StopIf(this.offset + PART_HEADER.size > this._.size),
    "name" / Pointer(this._.start + this.offset, Bytes(4)),
    "size" / Pointer(this._.start + this.offset + 4, Int32ul),
)
_PART_TABLE = Table("the part table", this.count, _LISTED_PART)
_VERSION_AT, _SIZE_AT, _COUNT_AT = 20, 24, 28

# A part's name, and the offset and size of its data.
Span = tuple[str, int, int]


def read_part_table(data: bytes, origin: Origin, at: int = 0) -> tuple[int, list[Span]]:
    """The size and the parts of the container that starts at `at`, and is at `origin`. Other bytes may follow it."""
    whole, room = Part("", -at, data, origin), len(data) - at
    header = whole.parse(HEADER, at)
    size, count = header["size"], header["part_count"]
    if header["major"] != 1:
        raise origin.error(f"expected container version 1, found {header.major}.{header.minor}", at=_VERSION_AT)
    if size > room:
        raise origin.error(f"truncated: the container needs {size} bytes, has {room}", at=_SIZE_AT)
    whole.check_limit(count, limits.MAX_PARTS, "parts", at + _COUNT_AT)
    table_end = used = HEADER.size + 4 * count
    if table_end > size:
        raise origin.error(f"the header and part table need {table_end} bytes, the container has {size}", at=_SIZE_AT)
    spans = []
    for index, listed in enumerate(whole.parse(_PART_TABLE, at + HEADER.size, start=at, size=size, count=count)):
        offset, start = listed["offset"], listed["offset"] + PART_HEADER.size
        if offset < table_end or start > size:
            reason = f"starts at {offset:#x}, outside the parts, which are from {table_end:#x} to {size:#x}"
            raise origin.error(f"part {index} {reason}", at=HEADER.size + 4 * index)
        name, length = listed["name"].decode("ascii", "surrogateescape"), listed["size"]
        if start + length > size:
            raise origin.error(f"needs {length} bytes, the container has {size - start} left", name, offset)
        used += PART_HEADER.size + length
        if used > size:
            raise origin.error(f"the parts overlap: they need {used} bytes, the container has {size}", name, offset)
        spans.append((name, start, length))
    return size, spans


def build_container(parts: Iterable[tuple[str, bytes]], *, sign: bool = True) -> bytes:
    """A container of these (name, data) pairs, in order and with no padding, as DXC lays them out."""
    bodies = [PART_HEADER.build({"name": text.encode(name), "size": len(data)}) + data for name, data in parts]
    *offsets, size = accumulate(map(len, bodies), initial=HEADER.size + 4 * len(bodies))
    header = HEADER.build(
        {"magic": MAGIC, "digest": bytes(16), "major": 1, "minor": 0, "size": size, "part_count": len(bodies)}
    )
    unsigned = b"".join((header, Int32ul[len(offsets)].build(offsets), *bodies))
    return MAGIC + compute_digest(unsigned) + unsigned[_VERSION_AT:] if sign else unsigned
