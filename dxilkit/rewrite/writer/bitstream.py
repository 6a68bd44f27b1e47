"""LLVM's bitstream: blocks of records of unsigned numbers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

_MAGIC = b"BC\xc0\xde"
_END_BLOCK, _ENTER_BLOCK, _DEFINE_ABBREVIATION, _UNABBREVIATED, _FIRST_ABBREVIATION = range(5)
_FIXED, _VBR, _ARRAY = 1, 2, 3
_OUTER_ID_BITS, _ID_BITS = 2, 3  # 3 bits leave room for four abbreviations, and no block has more kinds of text


# Bits are kept as text, lowest first: joining strings and one `int(..., 2)` at the end beats shifting integers.
def _fixed(value: int, width: int) -> str:
    return f"{value:0{width}b}"[::-1]


def _vbr(value: int, width: int) -> str:
    more, chunks = 1 << (width - 1), []
    while value >= more:
        chunks.append(_fixed(value & (more - 1) | more, width))
        value >>= width - 1
    return "".join(chunks) + _fixed(value, width)


class _Operands(dict[int, str]):
    def __missing__(self, value: int) -> str:
        self[value] = bits = _vbr(value, 6)
        return bits


_BYTES = [_fixed(value, 8) for value in range(256)]
_RECORD = _fixed(_UNABBREVIATED, _ID_BITS)


class BitWriter:
    def __init__(self) -> None:
        self._words: list[str] = []  # this block so far, up to the end of its last inner block
        self._bits: list[str] = []  # and after that
        self._id_bits = _OUTER_ID_BITS
        self._abbreviations: dict[int, str] = {}
        self._operand = _Operands().__getitem__

    @contextmanager
    def block(self, block_id: int) -> Iterator[None]:
        header = _fixed(_ENTER_BLOCK, self._id_bits) + _vbr(block_id, 8) + _vbr(_ID_BITS, 4)
        self._align(header)
        outer = self._words, self._id_bits, self._abbreviations
        self._words, self._id_bits, self._abbreviations = [], _ID_BITS, {}
        yield
        self._align(_fixed(_END_BLOCK, _ID_BITS))
        body = "".join(self._words)
        self._words, self._id_bits, self._abbreviations = outer
        self._words += _fixed(len(body) // 32, 32), body

    def record(self, code: int, fields: Sequence[int]) -> None:
        self._bits.append(_RECORD + "".join(map(self._operand, (code, len(fields), *fields))))

    def text(self, code: int, text: bytes, *before: int) -> None:
        """A record that ends in text, at 8 bits a byte. A code has the same number of fields `before` each time."""
        if code not in self._abbreviations:
            self._abbreviate(code, len(before))
        numbers = map(self._operand, (*before, len(text)))
        self._bits += self._abbreviations[code], *numbers, "".join(map(_BYTES.__getitem__, text))

    def finish(self) -> bytes:
        bits = "".join(self._words)
        return _MAGIC + int(bits[::-1], 2).to_bytes(len(bits) // 8, "little")

    def _abbreviate(self, code: int, numbers: int) -> None:
        self._abbreviations[code] = _fixed(_FIRST_ABBREVIATION + len(self._abbreviations), _ID_BITS)
        self._bits += _fixed(_DEFINE_ABBREVIATION, _ID_BITS), _vbr(3 + numbers, 5), "1", _vbr(code, 8)
        self._bits += ["0" + _fixed(_VBR, 3) + _vbr(6, 5)] * numbers
        self._bits += "0" + _fixed(_ARRAY, 3), "0" + _fixed(_FIXED, 3) + _vbr(8, 5)

    def _align(self, last: str) -> None:
        bits = "".join(self._bits) + last
        self._words += bits, "0" * (-len(bits) % 32)
        self._bits = []
