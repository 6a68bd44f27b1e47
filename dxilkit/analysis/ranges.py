"""The values that an index can take, and the bytes that accesses through it can reach."""

from collections.abc import Iterable
from functools import reduce
from math import gcd
from typing import NamedTuple, TypeAlias

from dxilkit import limits
from dxilkit.analysis.instructions import CHOICES, DXIL, LLVM, Code
from dxilkit.analysis.results import Ranges
from dxilkit.ir.tables import NONE

Piece: TypeAlias = tuple[int, int, int, int]  # the `Steps` of the offsets where an access may start, and its size

_WRAP = 1 << 32
_ARITHMETIC = {LLVM[name]: name for name in ("add", "mul", "shl", "lshr", "and", "or", "urem")}


class Steps(NamedTuple):
    """Every `step`th number from `low` up to `high`. A constant has a step of 0."""

    low: int
    high: int
    step: int

    def scaled(self, factor: int) -> "Steps":
        return Steps(self.low * factor, self.high * factor, self.step * factor)


ANY = Steps(0, _WRAP - 1, 1)


class Indices:
    """Bounds 32-bit values as unsigned numbers. A sum with an unknown term may wrap, so it has no lower bound."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._known: dict[int, Steps] = {}

    def bounds(self, value: int, depth: int = 0) -> Steps:
        known = self._known.get(value)
        if known is not None:
            return known
        number, row = self._code.integer(value), self._code.definition(value)
        if number is not None:
            self._known[value] = Steps(number, number, 0)
        elif row == NONE or depth == limits.MAX_INDEX_DEPTH:
            return ANY
        else:
            self._known[value] = ANY  # what a loop sees of itself
            self._known[value] = self._computed(row, depth + 1)
        return self._known[value]

    def _computed(self, row: int, depth: int) -> Steps:
        code = self._code
        opcode, operands = code.opcode[row], code.operands(row)
        if opcode in _ARITHMETIC:
            return bounds_after(_ARITHMETIC[opcode], *(self.bounds(value, depth) for value in operands))
        if opcode in CHOICES and operands:
            return reduce(_either, (self.bounds(value, depth) for value in operands[CHOICES[opcode]]))
        if code.operation[row] == DXIL["UMin"]:
            return Steps(0, min(self.bounds(code.argument(row, at), depth).high for at in (1, 2)), 1)
        return ANY


def bounds_after(operator: str, left: Steps, right: Steps) -> Steps:
    """The values that one of LLVM's binary operators can give, in 32 bits."""
    low, high, step = _unwrapped(operator, left, right)
    if low // _WRAP == high // _WRAP:
        return Steps(low % _WRAP, high % _WRAP, step)
    step = gcd(step, _WRAP)
    return Steps(low % step, _WRAP - 1, step)


def _unwrapped(operator: str, left: Steps, right: Steps) -> Steps:
    if operator in ("mul", "or") and right.step:
        left, right = right, left
    constant = None if right.step else right.low
    if operator == "add" or (operator == "or" and constant is not None and constant < _alignment(left)):
        return Steps(left.low + right.low, left.high + right.high, gcd(left.step, right.step))
    if operator == "and":
        return Steps(0, min(left.high, right.high), max(_alignment(left), _alignment(right)))
    if constant is None:
        return ANY
    if operator == "mul":
        return left.scaled(constant)
    if operator == "shl" and constant < 32:
        return left.scaled(1 << constant)
    if operator == "lshr" and constant < 32:
        return Steps(left.low >> constant, left.high >> constant, 1)
    return Steps(0, constant - 1, 1) if operator == "urem" and constant else ANY


def _alignment(steps: Steps) -> int:
    """The largest power of two that divides every number."""
    return gcd(steps.low, steps.step, _WRAP)


def _either(one: Steps, other: Steps) -> Steps:
    return Steps(min(one.low, other.low), max(one.high, other.high), gcd(one.step, other.step, one.low - other.low))


def byte_ranges(code: Code, pieces: Iterable[Piece], limit: int) -> Ranges:
    """The bytes that some accesses may reach. Dynamic ones stop at `limit`, the buffer's size."""
    spans = []
    for low, high, step, size in pieces:
        if not step:
            spans.append((low, low + size))
        elif starts := range(low, min(high + 1, limit), step):
            if step <= size or len(starts) > limits.MAX_DYNAMIC_RANGES:
                spans.append((low, min(starts[-1] + size, limit)))
            else:
                code.spend(len(starts) // 4)
                spans += [(start, min(start + size, limit)) for start in starts]
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return tuple(merged)
