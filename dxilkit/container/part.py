"""One part of a container, and bounds-checked reads from it."""

import io
import struct
from typing import Any, NamedTuple

from construct import ConstructError, Container

from dxilkit import limits, text
from dxilkit.errors import FormatError, LimitError, Origin

# What `Construct.parse` starts with, but for its references to itself, which would keep the data until a collection.
_PARSING = {"_parsing": True, "_building": False, "_sizing": False, "_root": None}


class PartStream(io.BytesIO):
    part: "Part"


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
        """Some of the part's bytes as a part, whose errors still give offsets in the file."""
        self.require(at, size, what)
        return Part(self.name, self.offset + at, self.data[at : at + size], self.origin)

    def parse(self, schema: Any, at: int = 0, **parameters: object) -> Any:
        """What a construct schema reads from `at`. Its pointers count from the part's start."""
        stream = PartStream(self.data)
        stream.part = self
        stream.seek(at)
        try:
            return schema._parse(stream, Container(_PARSING, _params=parameters, **parameters), "")
        except ConstructError as error:
            field = error.path.rpartition(" -> ")[2].replace("_", " ")
            raise self.error(f"the data ends inside the {field}", min(stream.tell(), len(self.data))) from error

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


class ExpansionLimit:
    """Caps what a part expands to. Its records can refer to the same data over and over, so its size is no bound."""

    _BYTES_PER_ITEM = 128

    def __init__(self, part: Part) -> None:
        self._part, self._spent = part, 0

    def spend(self, items: int = 0, size: int = 0) -> None:
        """Account for some objects, and for `size` bytes of text or data."""
        self._spent += items * self._BYTES_PER_ITEM + size
        self._part.check_limit(self._spent, limits.MAX_EXPANDED_PART_BYTES, "bytes of records and names")
