"""LLVM's bitstream: blocks of records of unsigned numbers."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dxilkit import _core

_END_BLOCK, _ENTER_BLOCK, _DEFINE_ABBREVIATION, _UNABBREVIATED, _FIRST_ABBREVIATION = range(5)
_FIXED, _VBR, _ARRAY = 1, 2, 3
_OUTER_ID_BITS, _ID_BITS = 2, 3  # 3 bits leave room for four abbreviations, and no block has more kinds of text


class BitWriter:
    """Writes a bitstream. It lists each field with its width, 0 for a VBR6, and packs them at each block boundary.

    The format's other VBRs only ever hold one chunk here, so they are written as fixed fields.
    """

    def __init__(self) -> None:
        self.data = bytearray(b"BC\xc0\xde")
        self._values, self._widths = array("Q"), bytearray()
        self._id_bits = _OUTER_ID_BITS
        self._abbreviations: dict[int, int] = {}

    @contextmanager
    def block(self, block_id: int) -> Iterator[None]:
        self._align((_ENTER_BLOCK, self._id_bits), (block_id, 8), (_ID_BITS, 4))
        self.data += bytes(4)  # its length in words
        start, outer = len(self.data), (self._id_bits, self._abbreviations)
        self._id_bits, self._abbreviations = _ID_BITS, {}
        yield
        self._align((_END_BLOCK, _ID_BITS))
        self.data[start - 4 : start] = ((len(self.data) - start) // 4).to_bytes(4, "little")
        self._id_bits, self._abbreviations = outer

    def record(self, code: int, fields: Sequence[Any]) -> None:
        """Write a record. Its fields are numbers, but the last may be bytes."""
        if fields and isinstance(fields[-1], bytes):
            return self._text(code, fields[-1], fields[:-1])
        self._values.fromlist([_UNABBREVIATED, code, len(fields), *fields])
        self._widths.append(_ID_BITS)
        self._widths += bytes(2 + len(fields))

    def records(self, values: list[int], starts: list[int]) -> None:
        """Write unabbreviated records that are already end to end, each with its id, code and number of fields."""
        widths = bytearray(len(values))
        for start in starts:
            widths[start] = _ID_BITS
        self._values.fromlist(values)
        self._widths += widths

    def _text(self, code: int, text: bytes, before: Sequence[int]) -> None:
        """A record that ends in text, at 8 bits a byte. A code has the same number of fields `before` each time."""
        if code not in self._abbreviations:
            self._abbreviations[code] = _FIRST_ABBREVIATION + len(self._abbreviations)
            self._fixed((_DEFINE_ABBREVIATION, _ID_BITS), (3 + len(before), 5), (1, 1), (code, 8))
            self._fixed(*[(0, 1), (_VBR, 3), (6, 5)] * len(before), (0, 1), (_ARRAY, 3), (0, 1), (_FIXED, 3), (8, 5))
        self._values.fromlist([self._abbreviations[code], *before, len(text), *text])
        self._widths.append(_ID_BITS)
        self._widths += bytes(len(before) + 1) + b"\x08" * len(text)

    def _fixed(self, *fields: tuple[int, int]) -> None:
        for value, width in fields:
            self._values.append(value)
            self._widths.append(width)

    def _align(self, *last: tuple[int, int]) -> None:
        self._fixed(*last)
        self.data += _core.pack_bits(self._values, self._widths)
        del self._values[:], self._widths[:]
