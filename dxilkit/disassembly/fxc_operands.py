"""An operand of shader model 4 or 5, and a number, as FXC spells them."""

import math
import struct
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import NamedTuple

from dxilkit.container.enums import name_in
from dxilkit.container.signatures import mask_letters
from dxilkit.ir.constants import real
from dxilkit.ir.spelling import shortest_decimal
from dxilkit.ir.values import signed

_REGISTERS = (
    "r", "v", "o", "x", "l", "d", "s", "t", "cb", "icb", "label", "vPrim", "oDepth", "null", "rasterizer", "oMask", "m",
    "fb", "ft", "fp", "iv", "ov", "vOutputControlPointID", "vForkInstanceID", "vJoinInstanceID", "vicp", "vocp", "vpc",
    "vDomain", "this", "u", "g", "vThreadID", "vThreadGroupID", "vThreadIDInGroup", "vCoverage",
    "vThreadIDInGroupFlattened", "vGSInstanceID", "oDepthGE", "oDepthLE", "vCycleCounter", "oStencilRef",
    "vInnerCoverage",
)  # fmt: skip
CLASSES = {"s": "sampler", "t": "srv", "cb": "cbuffer", "u": "uav"}
_BY_VERTEX = ("v", "o", "vicp", "vocp")
_PRECISIONS = {1: "min16f", 2: "min2_8f", 4: "min16i", 5: "min16u"}
_MODIFIERS = ("{}", "-{}", "|{}|", "-|{}|")
_LARGEST_DECIMAL = 10_000
_SIX_PLACES, _EVERY_DIGIT = Decimal("0.000001"), Context(prec=320, rounding=ROUND_HALF_UP)


class Operand(NamedTuple):
    register: str
    components: str | None  # the mask or swizzle of one that has four
    indices: "list[tuple[int, Operand | None]]"  # each is a number, plus the value of an operand
    numbers: list[int]  # of a literal
    modifiers: int  # the token after its first


def read_operand(tokens: Iterator[int]) -> Operand:
    """The next operand. Its token is [components:2, selection:2, which:8, kind:8, dimensions:2, index forms:3]."""
    token = last = next(tokens)
    modifiers = 0
    while last >> 31:
        last = next(tokens)
        modifiers = modifiers or last
    kind, selection = token >> 12 & 0xFF, token >> 2 & 3
    register = _REGISTERS[kind] if kind < len(_REGISTERS) else f"<register {kind}>"
    count = 0 if register not in ("l", "d") else 4 if token & 3 == 2 else 1 if register == "l" else 2
    numbers = [next(tokens) for _ in range(count)]
    indices = []
    for dimension in range(token >> 20 & 3):
        form = token >> 22 + 3 * dimension & 7
        number = [next(tokens) for _ in range((1, 2, 0)[form % 3])]  # 64 bits have the high word first
        indices.append((signed(number[-1], 32) if number else 0, read_operand(tokens) if form >= 2 else None))
    swizzle = "".join("xyzw"[token >> shift & 3] for shift in (4, 6, 8, 10))
    components = (mask_letters(token >> 4), swizzle, swizzle[0], "")[selection] if token & 3 > 1 else None
    return Operand(register, components, indices, numbers, modifiers)


class Spelling(NamedTuple):
    """Spells operands and numbers. Only model 5.1 `has_ranges`, and its bound registers are in capitals."""

    has_ranges: bool
    is_readable: bool

    def operand(self, operand: Operand, literals: str = "int", result_precision: int | None = None) -> str:
        """An operand's text. `result_precision` is given if the instruction converts the operand to it."""
        text = self._literal(operand, literals) if operand.numbers else self._register(operand)
        own, wanted = operand.modifiers >> 14 & 7, result_precision
        if wanted not in (None, own):
            text += f" {{{_PRECISIONS.get(own, 'def32')} as {_PRECISIONS.get(wanted or 0, 'def32')}}}"
        elif own:
            text += f" {{{name_in(_PRECISIONS, own)}}}"
        text += " { nonuniform }" if operand.modifiers >> 17 & 1 else ""
        return _MODIFIERS[operand.modifiers >> 6 & 3].format(text)

    def number(self, bits: int, literals: str) -> str:
        """A literal's text. `literals` is "float", "int", or "any" for an instruction that only moves bits."""
        is_normal = 0 < bits >> 23 & 0xFF < 0xFF or bits == 1 << 31
        if literals == "float" or (literals == "any" and is_normal):
            return self._real(real(bits, "float"), "float")
        return str(signed(bits, 32)) if abs(signed(bits, 32)) <= _LARGEST_DECIMAL else f"{bits:#010x}"

    def _register(self, operand: Operand) -> str:
        register, indices = operand.register, operand.indices
        text = register.upper() if self.has_ranges and register in CLASSES else register
        is_array = register in ("icb", "this") or (register in _BY_VERTEX and len(indices) > 1)
        for position, (number, added) in enumerate(indices):
            if added:
                text += f"[{self.operand(added)} + {number}]"
            else:
                text += f"[{number}]" if position or is_array else str(number)
        return text if operand.components is None else f"{text}.{operand.components}"

    def _literal(self, operand: Operand, literals: str) -> str:
        if operand.register == "d":
            doubles = struct.iter_unpack("<d", struct.pack(f"<{len(operand.numbers)}I", *operand.numbers))
            return f"d({', '.join(self._real(number, 'double') + 'l' for (number,) in doubles)})"
        return (
            f"l({(',' if literals == 'any' else ', ').join(self.number(bits, literals) for bits in operand.numbers)})"
        )

    def _real(self, number: float, kind: str) -> str:
        """A float's text: six places, with a half rounded away from zero as Microsoft's C library does."""
        if self.is_readable:
            return shortest_decimal(number, kind)
        if math.isfinite(number):
            return f"{Decimal(number).quantize(_SIX_PLACES, context=_EVERY_DIGIT):f}"
        is_negative = math.copysign(1, number) < 0
        return "-" * is_negative + ("1.#INF00" if math.isinf(number) else "1.#IND00" if is_negative else "1.#QNAN0")
