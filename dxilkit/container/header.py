"""The container's header and part table. The native locator applies the same rules."""

import struct

from construct import Bytes, Int16ul, Int32ul

from dxilkit import limits
from dxilkit.container.layout import Layout
from dxilkit.errors import LimitError, Origin

MAGIC = b"DXBC"
HEADER = Layout(  # DxilContainerHeader in DxilContainer.h; the offset of each part follows
    "magic" / Bytes(4),
    "digest" / Bytes(16),
    "major" / Int16ul,
    "minor" / Int16ul,
    "size" / Int32ul,
    "part_count" / Int32ul,
)
PART_HEADER = Layout("name" / Bytes(4), "size" / Int32ul)
DIGEST = slice(4, 20)
_VERSION_AT, _SIZE_AT, _COUNT_AT = 20, 24, 28

# A part's name, and the offset and size of its data.
Span = tuple[str, int, int]


def read_part_table(data: bytes | bytearray | memoryview, origin: Origin) -> tuple[int, list[Span]]:
    """The size and the parts of the container that starts `data`. Other bytes may follow it."""
    size, count = _read_header(data, origin)
    table_end = used = HEADER.size + 4 * count
    if table_end > size:
        raise origin.error(f"the header and part table need {table_end} bytes, the container has {size}", at=_SIZE_AT)
    spans = []
    for index, at in enumerate(struct.unpack_from(f"<{count}I", data, HEADER.size)):
        start = at + PART_HEADER.size
        if at < table_end or start > size:
            reason = f"part {index} starts at {at:#x}, outside the parts, which are from {table_end:#x} to {size:#x}"
            raise origin.error(reason, at=HEADER.size + 4 * index)
        code, length = PART_HEADER.packer.unpack_from(data, at)
        name = code.decode("ascii", "surrogateescape")
        if start + length > size:
            raise origin.error(f"needs {length} bytes, the container has {size - start} left", name, at)
        used += PART_HEADER.size + length
        if used > size:
            raise origin.error(f"the parts overlap: they need {used} bytes, the container has {size}", name, at)
        spans.append((name, start, length))
    return size, spans


def _read_header(data: bytes | bytearray | memoryview, origin: Origin) -> tuple[int, int]:
    if len(data) < HEADER.size:
        raise origin.error(f"truncated: the header needs {HEADER.size} bytes, has {len(data)}")
    header = HEADER.unpack(data)
    if header.magic != MAGIC:
        raise origin.error(f"expected the magic {MAGIC!r}, found {header.magic!r}")
    if header.major != 1:
        raise origin.error(f"expected container version 1, found {header.major}.{header.minor}", at=_VERSION_AT)
    if header.size > len(data):
        raise origin.error(f"truncated: the container needs {header.size} bytes, has {len(data)}", at=_SIZE_AT)
    if header.part_count > limits.MAX_PARTS:
        reason = f"{header.part_count:,} parts is past the limit of {limits.MAX_PARTS:,}"
        raise LimitError(reason, str(origin), None, origin.offset + _COUNT_AT)
    return header.size, header.part_count
