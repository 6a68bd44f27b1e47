"""Which bytes one operation reaches in a constant buffer, or in one element of a structured buffer."""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

from dxilkit.analysis.instructions import DXIL, EVERY_MEMBER, Code
from dxilkit.analysis.ranges import ANY, Indices, Steps

Footprint: TypeAlias = list[tuple[Steps, int]]  # the offsets where each piece may start, and its size

EVERYTHING: Footprint = [(ANY, 1)]
ROW_BYTES = 16
RANGED_KINDS = ("CBuffer", "TBuffer", "StructuredBuffer")


class Footprints:
    def __init__(self, code: Code) -> None:
        self._code, self._bounds = code, Indices(code).bounds
        structured: dict[str, Callable[[int], Footprint]] = {
            "BufferLoad": self._load,
            "RawBufferLoad": self._load,
            "RawBufferVectorLoad": self._load,
            "BufferStore": self._store,
            "RawBufferStore": self._store,
            "RawBufferVectorStore": lambda row: self._one_value(row, 3, code.argument(row, 4)),
            "AtomicBinOp": lambda row: self._one_value(row, 4, code.result[row]),
            "AtomicCompareExchange": lambda row: self._one_value(row, 3, code.result[row]),
            "BufferUpdateCounter": lambda row: [],
        }
        self._structured = {DXIL[name]: rule for name, rule in structured.items()}

    def of(self, row: int, kind: str) -> Footprint:
        operation = self._code.operation[row]
        if operation == DXIL["CBufferLoad"]:
            return self._one_value(row, 2, self._code.result[row])
        if operation == DXIL["CBufferLoadLegacy"] or (operation == DXIL["BufferLoad"] and kind == "TBuffer"):
            return self._row(row)
        rule = self._structured.get(operation) if kind == "StructuredBuffer" else None
        return rule(row) if rule else EVERYTHING

    def lanes(self, row: int) -> int:
        """How many values a load of one 16-byte row gives. At minimum precision there are four, as for floats."""
        if self._code.operation[row] == DXIL["BufferLoad"]:
            return 4
        result = self._code.type_of(self._code.result[row])
        return len(result.members) if result and len(result.members) in (2, 4, 8) else 4

    def _row(self, row: int) -> Footprint:
        lanes = self.lanes(row)
        offsets = self._bounds(self._code.argument(row, 2)).scaled(ROW_BYTES)
        return _pieces(offsets, self._code.extracted(row) & ((1 << lanes) - 1), ROW_BYTES // lanes)

    def _load(self, row: int) -> Footprint:
        code = self._code
        result = code.type_of(code.result[row])
        if result is None or not result.members:
            return EVERYTHING
        *values, _status = result.members
        mask = code.extracted(row) & ((1 << len(values)) - 1)
        return _pieces(self._bounds(code.argument(row, 3)), mask, result.members[0].size)

    def _store(self, row: int) -> Footprint:
        code = self._code
        stored, mask = code.type_of(code.argument(row, 4)), code.constant(row, 8)
        if stored is None:
            return EVERYTHING
        return _pieces(self._bounds(code.argument(row, 3)), 0xF if mask is None else mask & 0xF, stored.size)

    def _one_value(self, row: int, offset_position: int, value: int) -> Footprint:
        type_ = self._code.type_of(value)
        return [(self._bounds(self._code.argument(row, offset_position)), type_.size)] if type_ else EVERYTHING


def _pieces(offsets: Steps, mask: int, size: int) -> Footprint:
    return [(offsets.scaled(1, first * size), count * size) for first, count in _bit_runs(mask & EVERY_MEMBER)]


@cache
def _bit_runs(mask: int) -> list[tuple[int, int]]:
    """The first bit and the length of each run of ones."""
    edges = [bit for bit in range(mask.bit_length() + 1) if (mask ^ mask << 1) >> bit & 1]
    return [(first, end - first) for first, end in zip(edges[::2], edges[1::2], strict=True)]
