"""Which bytes operations reach in a constant buffer, or in one element of a structured buffer."""

from collections.abc import Sequence
from functools import cache

from dxilkit.analysis.instructions import DXIL, Code
from dxilkit.analysis.ranges import ANY, Indices, Piece
from dxilkit.ir.types import Type

EVERYTHING: Sequence[Piece] = [(*ANY, 1)]
ROW_BYTES = 16
RANGED_KINDS = ("CBuffer", "TBuffer", "StructuredBuffer")

_LOADS = {DXIL[name] for name in ("BufferLoad", "RawBufferLoad", "RawBufferVectorLoad")}
_STORES = {DXIL[name] for name in ("BufferStore", "RawBufferStore")}
# Operations on one value: the arguments that are its offset in the element, and a value of its type.
_SINGLES = {DXIL["RawBufferVectorStore"]: (3, 4), DXIL["AtomicBinOp"]: (4, 6), DXIL["AtomicCompareExchange"]: (3, 6)}


class Footprints:
    def __init__(self, code: Code) -> None:
        self._code, self._bounds = code, Indices(code).bounds

    def of(self, rows: list[int], kind: str) -> Sequence[Piece]:
        """The pieces that some calls of one operation reach in a buffer of one of `RANGED_KINDS`."""
        code = self._code
        operation = code.operation[rows[0]]
        if operation == DXIL["CBufferLoadLegacy"] or (operation == DXIL["BufferLoad"] and kind == "TBuffer"):
            return self._loads(rows, 2, ROW_BYTES)
        if operation == DXIL["CBufferLoad"]:
            return self._values(code.arguments(rows, 2), [code.result[row] for row in rows], [1] * len(rows))
        if kind != "StructuredBuffer":
            return EVERYTHING
        if operation in _LOADS:
            return self._loads(rows, 3, 1)
        if operation in _STORES:
            return self._values(code.arguments(rows, 3), code.arguments(rows, 4), code.constants(rows, 8))
        if operation in _SINGLES:
            offsets, values = (code.arguments(rows, position) for position in _SINGLES[operation])
            return self._values(offsets, values, [1] * len(rows))
        return () if operation == DXIL["BufferUpdateCounter"] else EVERYTHING

    def _loads(self, rows: list[int], position: int, unit: int) -> list[Piece]:
        """Loads at an offset in `unit` bytes reach only the members of their result that the code takes out."""
        code, pieces = self._code, list[Piece]()
        types = [code.result_type[row] for row in rows]
        shapes = {type_: _shape(code.module.type(type_) if type_ >= 0 else None, unit) for type_ in set(types)}
        for offset, mask, type_ in set(zip(code.arguments(rows, position), code.extracted(rows), types, strict=True)):
            count, size = shapes[type_]
            pieces += self._pieces(offset, unit, mask & ((1 << count) - 1), size) if count else EVERYTHING
        return pieces

    def _values(self, offsets: list[int], values: list[int], masks: Sequence[int | None]) -> list[Piece]:
        pieces = list[Piece]()
        for offset, type_, mask in set(zip(offsets, map(self._code.type_of, values), masks, strict=True)):
            pieces += self._pieces(offset, 1, 0xF if mask is None else mask & 0xF, type_.size) if type_ else EVERYTHING
        return pieces

    def _pieces(self, offset: int, unit: int, mask: int, size: int) -> list[Piece]:
        low, high, step = self._bounds(offset)
        low, high, step = low * unit, high * unit, step * unit
        return [(low + first * size, high + first * size, step, count * size) for first, count in _bit_runs(mask)]


def lanes(result: Type | None) -> int:
    """How many values a load of one row gives. At minimum precision there are four, as for floats."""
    return len(result.members) if result and len(result.members) in (2, 8) else 4


def _shape(result: Type | None, unit: int) -> tuple[int, int]:
    """How many values a load's result holds, and the bytes that each takes in the buffer."""
    if unit == ROW_BYTES:
        return lanes(result), ROW_BYTES // lanes(result)
    values = result.members[:-1] if result else ()  # the last member is a status
    return (min(len(values), 4), values[0].size) if values else (0, 0)


@cache
def _bit_runs(mask: int) -> list[tuple[int, int]]:
    """The first bit and the length of each run of ones."""
    edges = [bit for bit in range(mask.bit_length() + 1) if (mask ^ mask << 1) >> bit & 1]
    return [(first, end - first) for first, end in zip(edges[::2], edges[1::2], strict=True)]
