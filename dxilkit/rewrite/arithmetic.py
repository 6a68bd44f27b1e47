"""Operations on constants, on bit patterns, in IEEE 754 arithmetic with rounding to nearest even.

Python's doubles hold more than twice the digits of a float or half, so rounding their sum, product, quotient or
square root once more gives the correctly rounded result.

A conversion to half is folded only if it is exact: Direct3D rounds it toward zero, and some drivers to nearest.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from operator import add, and_, eq, ge, gt, le, lt, mul, ne, or_, sub, xor
from typing import Any

import numpy as np

from dxilkit.ir.codes import PREDICATES
from dxilkit.ir.constants import REALS
from dxilkit.ir.values import signed
from dxilkit.rewrite.writer.draft import Instruction, Type, Value

_FORMATS = {8 * layout.size: layout for layout in REALS.values()}
_SMALLEST_NORMAL = 2.0**-126
_DOUBLE_DIGITS = 53

_FLOATS: dict[str, Callable[..., Any]] = {
    "fadd": np.add, "fsub": np.subtract, "fmul": np.multiply, "fdiv": np.divide, "frem": np.fmod, "fpext": float,
    "fptrunc": float, "FAbs": abs, "Sqrt": np.sqrt, "FMax": np.fmax, "FMin": np.fmin, "Round_ne": np.rint,
    "Round_ni": np.floor, "Round_pi": np.ceil, "Round_z": np.trunc, "Frc": lambda x: x - np.floor(x),
    "Saturate": lambda x: min(x, 1.0) if x > 0 else 0.0,
    **dict.fromkeys(("DerivCoarseX", "DerivCoarseY", "DerivFineX", "DerivFineY"), lambda x: x - x),
}  # fmt: skip
# Devices approximate these, each in its own way.
_APPROXIMATED: dict[str, Callable[..., Any]] = {
    "Cos": np.cos, "Sin": np.sin, "Tan": np.tan, "Acos": np.arccos, "Asin": np.arcsin, "Atan": np.arctan,
    "Hcos": np.cosh, "Hsin": np.sinh, "Htan": np.tanh, "Exp": np.exp2, "Log": np.log2,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
}  # fmt: skip
_FLOAT_TESTS: dict[str, Callable[[float], bool]] = {"IsNaN": math.isnan, "IsInf": math.isinf, "IsFinite": math.isfinite}
_SUMS_OF_PRODUCTS = ("FMad", "Fma", "Dot2", "Dot3", "Dot4")
_RELATIONS = {"eq": eq, "ne": ne, "gt": gt, "ge": ge, "lt": lt, "le": le}
_OPERATORS = {"add": add, "sub": sub, "mul": mul, "and": and_, "or": or_, "xor": xor}

# Each takes the operands' width, then the operands. None means that the result is not defined.
_INTEGERS: dict[str, Callable[..., int | None]] = {
    "udiv": lambda width, a, b: math.trunc(Fraction(a, b)) if b else None,
    "urem": lambda width, a, b: a - b * math.trunc(Fraction(a, b)) if b else None,
    "shl": lambda width, a, b: a << b % width,
    "lshr": lambda width, a, b: a >> b % width,
    "trunc": lambda width, a: a,
    "zext": lambda width, a: a,
    "UMax": lambda width, a, b: max(a, b),
    "UMin": lambda width, a, b: min(a, b),
    "UMad": lambda width, a, b, c: a * b + c,
    "Bfrev": lambda width, a: int(f"{a:0{width}b}"[::-1], 2),
    "Countbits": lambda width, a: a.bit_count(),
    "FirstbitLo": lambda width, a: (a & -a).bit_length() - 1,
    "FirstbitHi": lambda width, a: width - max(a, ~a).bit_length() if max(a, ~a) else -1,  # counted from the top
    "MakeDouble": lambda width, low, high: high << 32 | low,
    "LegacyF16ToF32": lambda width, a: float_bits(_decoded(a & 0xFFFF, 16), 32),
}
# Each of these is another operation, done on signed numbers.
_SIGNED = {
    "sdiv": "udiv", "srem": "urem", "ashr": "lshr", "sext": "zext", "sitofp": "uitofp", "IMax": "UMax", "IMin": "UMin",
    "IMad": "UMad", "FirstbitSHi": "FirstbitHi",
}  # fmt: skip


def evaluate(instruction: Instruction, operands: Sequence[Value], *, precise: bool) -> int | None:
    """An instruction's result as bits, or None to leave it to the device.

    `operands` lack a call's opcode and callee.
    """
    name, result = instruction.operation or instruction.opcode, instruction.type
    if not result.bits or not operands:
        return None
    if name == "bitcast":
        return operands[0].bits
    if not any(operand.type.is_float for operand in operands):
        return _from_integers(name, instruction, operands)
    if not all(operand.type.is_float and not _is_denormal(real(operand), operand.type) for operand in operands):
        return None
    numbers = [real(operand) for operand in operands]
    if name == "LegacyF32ToF16" or (name == "fptrunc" and result.bits == 16):
        return exact_half(numbers[0])
    if not result.is_float:
        return _integer_from_floats(name, instruction, numbers)
    if name in _SUMS_OF_PRODUCTS:
        number = _sum_of_products(name, numbers, result, precise)
    else:
        function = _FLOATS.get(name) or (None if precise else _APPROXIMATED.get(name))
        with np.errstate(all="ignore"):
            number = float(function(*numbers)) if function else None
    if number is None or (name == "Frc" and rounded(number, result.bits) == 1):  # frac never gives 1
        return None
    return None if _is_denormal(number, result) else float_bits(number, result.bits)


def predicate(comparison: Instruction) -> str:
    return PREDICATES.get(comparison.literals[0], "")


def real(value: Value) -> float:
    """A floating-point constant's number. For any other value it is NaN, which equals nothing."""
    return _decoded(value.bits, value.type.bits) if value.bits is not None and value.type.is_float else math.nan


def float_bits(number: float, width: int) -> int:
    """The bits of the half, float or double nearest to a number."""
    try:
        packed = _FORMATS[width].pack(math.nan if math.isnan(number) else number)
    except OverflowError:
        packed = _FORMATS[width].pack(math.copysign(math.inf, number))
    return int.from_bytes(packed, "little")


def rounded(number: float, width: int) -> float:
    return _decoded(float_bits(number, width), width)


def exact_half(number: float) -> int | None:
    """The bits of the half that equals this number, if there is one."""
    return float_bits(number, 16) if rounded(number, 16) == number else None


def _is_denormal(number: float, type_: Type) -> bool:
    """Whether a number is a 32-bit denormal, which a device may flush to zero or keep. Other widths keep theirs."""
    return type_.bits == 32 and 0 < abs(number) < _SMALLEST_NORMAL


def _decoded(bits: int, width: int) -> float:
    return float(_FORMATS[width].unpack(bits.to_bytes(width // 8, "little"))[0])


def _from_integers(name: str, instruction: Instruction, operands: Sequence[Value]) -> int | None:
    width, result = operands[0].type.bits, instruction.type
    test = predicate(instruction) if name == "icmp" else ""
    numbers = [operand.bits or 0 for operand in operands]
    if name in _SIGNED or test.startswith("s"):
        name, numbers = _SIGNED.get(name, name), [signed(number, width) for number in numbers]
    if name in _INTEGERS:
        return _INTEGERS[name](width, *numbers)
    if operator := _OPERATORS.get(name) or _RELATIONS.get(test[-2:]):
        return int(operator(*numbers))
    if name != "uitofp" or not result.is_float:
        return None
    number = float(numbers[0] if result.bits == 64 else _rounded_to_odd(numbers[0]))
    return exact_half(number) if result.bits == 16 else float_bits(number, result.bits)


def _rounded_to_odd(number: int) -> int:
    """A number that a double holds, and that rounds to a float as this one does."""
    excess = max(0, abs(number).bit_length() - _DOUBLE_DIGITS)
    return (number >> excess | (number % (1 << excess) != 0)) << excess


def _integer_from_floats(name: str, instruction: Instruction, numbers: list[float]) -> int | None:
    number = numbers[0]
    if name == "fcmp":
        # A predicate has a bit for each outcome that satisfies it: equal, greater, less, unordered.
        other = numbers[1]
        outcome = 0 if number == other else 1 if number > other else 2 if number < other else 3
        return instruction.literals[0] >> outcome & 1
    if name in ("fptosi", "fptoui"):
        # Direct3D clamps to the range, and turns NaN into 0.
        span = 1 << instruction.type.bits
        lowest = -(span // 2) if name == "fptosi" else 0
        return 0 if math.isnan(number) else math.trunc(min(max(number, lowest), lowest + span - 1))
    return int(_FLOAT_TESTS[name](number)) if name in _FLOAT_TESTS else None


def _sum_of_products(name: str, numbers: list[float], result: Type, precise: bool) -> float | None:
    """The result of a mad or dot. A device may fuse the steps, so a precise one is folded only if no step rounds."""
    middle = len(numbers) // 2
    lefts, rights = (numbers[:middle], numbers[middle:]) if name.startswith("Dot") else (numbers[::2], [numbers[1], 1])
    pairs = list(zip(lefts, rights, strict=True))
    total, steps = -0.0, []
    for left, right in pairs:
        steps.append(rounded(left * right, result.bits))
        total = rounded(total + steps[-1], result.bits)
        steps.append(total)
    if not all(math.isfinite(step) and not _is_denormal(step, result) for step in steps):
        return None
    products = [Fraction(left) * Fraction(right) for left, right in pairs]
    exact = [step for count, product in enumerate(products, 1) for step in (product, sum(products[:count]))]
    return total if steps == exact or not (precise or name == "Fma") else None
