"""Constant folding, held against numpy's arithmetic in the operands' own width and against Direct3D's rules."""

import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from dxilkit.ir.codes import PREDICATES, TypeCode
from dxilkit.rewrite.arithmetic import evaluate
from dxilkit.rewrite.writer.draft import Instruction, Type, Value

FLOATS = {16: Type(TypeCode.HALF), 32: Type(TypeCode.FLOAT), 64: Type(TypeCode.DOUBLE)}
I1, I32, I64 = (Type(TypeCode.INTEGER, length=bits) for bits in (1, 32, 64))
F32 = FLOATS[32]


def constant(number, type_):
    if type_.is_float:
        return Value(type_, bits=int(np.array(number, f"f{type_.bits // 8}").view(f"u{type_.bits // 8}")))
    return Value(type_, bits=number % (1 << type_.bits))


def folded(name, type_, numbers, result=None, precise=True, literals=()):
    instruction = Instruction(name, result or type_, literals=literals)
    bits = evaluate(instruction, [constant(number, type_) for number in numbers], precise=precise)
    return None if bits is None else bits % (1 << instruction.type.bits)


@pytest.mark.parametrize("width", FLOATS)
@pytest.mark.parametrize(
    ("name", "function"), [("fadd", np.add), ("fsub", np.subtract), ("fmul", np.multiply), ("fdiv", np.divide)]
)
@given(data=st.data())
def test_floats_round_as_ieee_754_says(width, name, function, data):
    numbers = np.array(data.draw(st.tuples(*[st.floats(width=width, allow_nan=False)] * 2)), f"f{width // 8}")
    with np.errstate(all="ignore"):
        result = function(*numbers)
    assume(not np.isnan(result))
    bits = folded(name, FLOATS[width], numbers)

    if bits is None:
        assert width == 32 and min(map(abs, (*numbers, result))) <= 2**-126
    else:
        assert bits == constant(result, FLOATS[width]).bits


@pytest.mark.parametrize(
    ("name", "type_", "numbers", "result", "expected"),
    [
        ("fdiv", F32, [-1, 0], F32, -math.inf),
        ("fadd", F32, [-0.0, -0.0], F32, -0.0),
        ("fmul", F32, [1e-30, 1e-10], F32, None),  # a denormal, which a device may flush
        ("fmul", F32, [1e-40, 1e30], F32, None),
        ("fptrunc", F32, [65520], FLOATS[16], None),  # 65504 by Direct3D's rules, and infinity on some drivers
        ("fptrunc", F32, [0.3], FLOATS[16], None),
        ("fptrunc", FLOATS[64], [0.3], FLOATS[16], None),
        ("fptrunc", F32, [0.375], FLOATS[16], 0.375),
        ("fptrunc", F32, [-math.inf], FLOATS[16], -math.inf),
        ("fptrunc", FLOATS[64], [0.3], F32, 0.3),  # this one is to nearest even
        ("uitofp", I32, [2051], FLOATS[16], None),
        ("sitofp", I32, [-70000], FLOATS[16], None),
        ("sitofp", I32, [-2048], FLOATS[16], -2048),
        ("Saturate", F32, [math.nan], F32, 0),
        ("FMin", F32, [math.nan, 2], F32, 2),
        ("Round_ne", F32, [2.5], F32, 2),
        ("Frc", F32, [-0.25], F32, 0.75),
        ("Frc", F32, [-1e-20], F32, None),
        ("Log", F32, [8], F32, None),
        ("FMad", F32, [0.5, 3, 1], F32, 2.5),
        ("FMad", F32, [0.1, 0.1, 1], F32, None),
        ("Dot3", F32, [1, 2, 3, 4, 5, 6], F32, 32),
        ("fptoui", F32, [-3.5], I32, 0),
        ("fptoui", F32, [math.inf], I32, 2**32 - 1),
        ("fptosi", F32, [-3.9], I32, -3),
        ("fptosi", F32, [math.nan], I32, 0),
        ("LegacyF32ToF16", F32, [1], I32, 0x3C00),
        ("LegacyF32ToF16", F32, [0.1], I32, None),
        ("uitofp", I64, [2**60 + 2**36 + 1], F32, 2.0**60 + 2.0**37),  # through a double, this would round down
        ("sitofp", I32, [-2], F32, -2),
        ("sdiv", I32, [-7, 2], I32, -3),
        ("srem", I32, [-7, 2], I32, -1),
        ("udiv", I32, [7, 0], I32, None),
        ("shl", I32, [1, 33], I32, 2),
        ("ashr", I32, [-8, 1], I32, -4),
        ("sext", I1, [1], I32, -1),
        ("IMin", I32, [-1, 1], I32, -1),
        ("UMin", I32, [-1, 1], I32, 1),
        ("Bfrev", I32, [1], I32, 1 << 31),
        ("FirstbitLo", I32, [0], I32, -1),
        ("FirstbitHi", I32, [256], I32, 23),
        ("FirstbitSHi", I32, [-2], I32, 31),
    ],
)
def test_precise_edge_cases_follow_direct3d(name, type_, numbers, result, expected):
    assert folded(name, type_, numbers, result) == (None if expected is None else constant(expected, result).bits)


def test_what_devices_approximate_is_folded_unless_precise():
    assert folded("Log", F32, [8], precise=False) == constant(3, F32).bits


@pytest.mark.parametrize(
    ("opcode", "type_", "numbers", "holding"),
    [
        ("fcmp", F32, [1, 2], "olt ole one ord ult ule une true"),
        ("fcmp", F32, [0.0, -0.0], "oeq oge ole ord ueq uge ule true"),
        ("fcmp", F32, [math.nan, 2], "uno ueq ugt uge ult ule une true"),
        ("icmp", I32, [-1, 1], "ne ugt uge slt sle"),
    ],
)
def test_each_predicate(opcode, type_, numbers, holding):
    codes = range(16) if opcode == "fcmp" else range(32, 42)

    assert [
        PREDICATES[code] for code in codes if folded(opcode, type_, numbers, I1, literals=[code])
    ] == holding.split()
