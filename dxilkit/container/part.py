"""One part of a container, and bounds-checked reads from it."""

import struct
from typing import Any, NamedTuple

from dxilkit import limits, text
from dxilkit.container.layout import Layout
from dxilkit.errors import FormatError, LimitError, Origin


class Part(NamedTuple):
    """A part's data, which starts `offset` bytes into the container at `origin`. Every `at` counts from there."""

    name: str
    offset: int
    data: bytes
    origin: Origin = Origin()

    def __repr__(self) -> str:
        return f"Part(name={self.name!r}, offset={self.offset}, size={len(self.data)})"

    def error(self, reason: str, at: int = 0) -> FormatError:
        return FormatError(reason, *self._place(at))

    def check_limit(self, count: int, limit: int, what: str, at: int = 0) -> None:
        if count > limit:
            raise LimitError(f"{count:,} {what} is past the limit of {limit:,}", *self._place(at))

    def require(self, at: int, size: int, what: str) -> None:
        if at + size > len(self.data):
            raise self.error(f"{what} needs {size} bytes, has {max(0, len(self.data) - at)}", min(at, len(self.data)))

    def slice(self, at: int, size: int, what: str) -> "Part":
        """A section, whose errors still give offsets in the file."""
        self.require(at, size, what)
        return Part(self.name, self.offset + at, self.data[at : at + size], self.origin)

    def record(self, layout: Layout, what: str, at: int = 0) -> Any:
        self.require(at, layout.size, what)
        return layout.unpack(self.data, at)

    def records(self, layout: Layout, what: str, at: int, count: int, stride: int | None = None) -> list[Any]:
        """An array. A `stride` above the layout's size skips the fields that newer versions add."""
        if not count:
            return []
        stride = layout.size if stride is None else stride
        if stride < layout.size:
            raise self.error(f"each record of {what} needs {layout.size} bytes, has {stride}", at)
        self.require(at, count * stride, what)
        self.check_limit(count, limits.MAX_PART_RECORDS, f"records in {what}", at)
        return [layout.unpack(self.data, start) for start in range(at, at + count * stride, stride)]

    def words(self, what: str, at: int, count: int) -> tuple[int, ...]:
        self.require(at, 4 * count, what)
        return struct.unpack_from(f"<{count}I", self.data, at)

    def word(self, what: str, at: int) -> int:
        return self.words(what, at, 1)[0]

    def string(self, at: int, what: str = "a name", longest: int = limits.MAX_NAME_BYTES) -> str:
        """The text from `at` to the next zero byte."""
        self.require(at, 1, what)
        end = self.data.find(0, at)
        if end < 0:
            raise self.error(f"{what} has no terminator", at)
        self.check_limit(end - at, longest, f"bytes in {what}", at)
        return text.decode(self.data[at:end])

    def _place(self, at: int) -> tuple[str, str | None, int]:
        return str(self.origin), self.name or None, self.origin.offset + self.offset + at


class Cursor:
    """Reads a part whose sections follow one another."""

    def __init__(self, part: Part, at: int = 0) -> None:
        self.part, self.at = part, at

    def take(self, size: int, what: str) -> Part:
        self.at += size
        return self.part.slice(self.at - size, size, what)

    def word(self, what: str) -> int:
        return self.take(4, what).word(what, 0)

    def record(self, layout: Layout, what: str) -> Any:
        return layout.unpack(self.take(layout.size, what).data)


class ExpansionLimit:
    """Caps what a part expands to. Its records can refer to the same data over and over, so its size is no bound."""

    _BYTES_PER_ITEM = 128

    def __init__(self, part: Part) -> None:
        self._part, self._spent = part, 0

    def spend(self, items: int = 0, size: int = 0) -> None:
        """Account for some objects, and for `size` bytes of text or data."""
        self._spent += items * self._BYTES_PER_ITEM + size
        self._part.check_limit(self._spent, limits.MAX_EXPANDED_PART_BYTES, "bytes of records and names")
