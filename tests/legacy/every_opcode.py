"""A program with every opcode, and operands of every form. fixtures/fxc/every_opcode.asm is FXC's listing of it."""

import random
import struct

from container.tokens import literal, op, register, shader

# By the number of their operands, as the token format's header gives it.
PLAIN = {
    0: "2 7 9 10 19 20 58 62 114-116 190 207 208",
    1: "3 4 6 8 13 44 63 117-119",
    2: "5 11 12 25-28 40 43 47 54 59 64-68 75 86 111 121-125 129-131 134-137 141 178 179 199 201 202 205 212 "
    "214-217 234",
    3: "0 1 14-17 24 29 30 32-34 36 37 39 41 42 45 49 51 52 56 57 60 61 77 79 80 83-85 87 110 163-166 169-171 173-177 "
    "191-198 203 204 210",
    4: "35 38 46 50 55 69 78 81 82 108 109 132 133 138 139 167 168 172 180-184 186-189 200 211 213 223 225 226",
    5: "70-72 74 126 127 140 142 185 219 224 227",
    6: "73 128 220 221 228-230",
    7: "222 231 233",
    8: "232",
}
NUMBERS = (
    0,
    1,
    10000,
    10001,
    0x3C000000,
    0x3F800000,
    0x7F7FFFFF,
    0x7F800000,
    0x7FC00000,
    1 << 31,
    0xFFFFD8F0,
    2**32 - 1,
)
# Kinds of register, by the number of their indices.
REGISTERS = {0: (11, 12, 13, 14, 15, 22, 23, 24, 28, *range(32, 43)), 1: (0, 1, 2, 6, 7, 10, 16, 27, 29, 30, 31)}
REGISTERS[2] = (1, 3, 8, 25, 26)


def extended(tokens, *more):
    """An operand or an instruction with these tokens after its first."""
    *inner, last = more
    return [tokens[0] | 1 << 31, *(token | 1 << 31 for token in inner), last, *tokens[1:]]


def any_operand(choose):
    if choose.random() < 0.3:
        tokens = literal(*choose.choices(NUMBERS, k=choose.choice((1, 4))))
    elif choose.random() < 0.05:
        tokens = [2 | 5 << 12, *struct.unpack("<4I", struct.pack("<2d", choose.uniform(-9, 9), 1e22))]
    else:
        dimensions, added = choose.randrange(3), [0x10000A | choose.randrange(4) << 4, choose.randrange(9)]
        indices = [choose.choice((0, 7, (2, added))) for _ in range(dimensions)]
        tokens = register(choose.choice(REGISTERS[dimensions]), *indices, mask=0)
        tokens[0] |= choose.choice((choose.randrange(1, 16) << 4, 4 | choose.randrange(256) << 4, 8 | 2 << 4))
    modifiers = choose.randrange(4) << 6 | choose.choice((0, 1, 2, 4, 5)) << 14 | choose.randrange(2) << 17
    return extended(tokens, 1 | modifiers) if choose.random() < 0.3 else tokens


def any_instruction(choose, opcode, count):
    controls = choose.choice((0, 0, 1 << 11, 2 << 11, 1 << 13, 1 << 14, 1 << 18, 5 << 19, 15 << 19))
    tokens = op(opcode, *(any_operand(choose) for _ in range(count)), controls=controls)
    if count > 2 and choose.random() < 0.2:
        more = 1 | choose.randrange(1 << 12) << 9, 2 | choose.randrange(1, 13) << 6 | 8 << 11, 3 | 0x7531 << 6
        tokens = extended([tokens[0] + (3 << 24), *tokens[1:]], *more)
    return tokens


def declarations():
    one = register(2, 1, mask=3)
    yield op(106, controls=0xFF800)
    yield from (op(93, controls=number << 11) for number in (1, 2, 3, 6, 7, 8, 39))
    yield from (op(92, controls=number << 11) for number in (1, 3, 5))
    yield from (op(opcode, controls=number << 11) for opcode in range(147, 152) for number in (1, 2, 3))
    yield from (op(opcode, 3) for opcode in (94, 104, 144, 153, 154, 206))
    yield from (op(105, 1, 8, 4), op(155, 8, 4, 1), op(152, 0x41800000), op(91, one, 4), op(143, [0x110000, 2]))
    yield from (op(145, 1, 2, 5, 6), op(146, 0, 3, 2 | 4 << 16, 1, 2, controls=1 << 11), op(120, 2, [0x213000, 0, 3]))
    yield from (op(103, one, name) for name in range(1, 23))
    yield from (op(opcode, one, 7, controls=1 << 11) for opcode in (96, 97, 99, 100, 102))
    yield from (op(98, register(1, 0), controls=mode << 11) for mode in range(1, 8))
    yield from (op(88, [0x107000, 0], 0x4321, controls=kind << 11 | 4 << 16) for kind in range(1, 11))
    yield from (op(90, [0x106000, 0], controls=mode << 11) for mode in range(3))
    yield from (op(89, [0x208E46, 1, 9], controls=1 << 11), op(161, [0x107000, 1]), op(162, [0x107000, 1], 12))
    flags = 1 << 16 | 1 << 17 | 1 << 23
    yield from (op(156, [0x11E000, 0], 0x5555, controls=3 << 11 | flags), op(157, [0x11E000, 0], controls=1 << 16))
    yield from (op(158, [0x11E000, 0], 4, controls=flags), op(159, [0x11F000, 0], 64), op(160, [0x11F000, 1], 8, 4))
    yield from ([53 | 3 << 11, 2 + len(NUMBERS), *NUMBERS], [53, 3, 0x4241], [53 | 2 << 11, 3, 0])


def every_opcode(seed=1):
    choose, code = random.Random(seed), []
    for count, spans in PLAIN.items():
        for first, _, last in (span.partition("-") for span in spans.split()):
            code += [any_instruction(choose, opcode, count) for opcode in range(int(first), int(last or first) + 1)]
    test = register(0, 0)
    nested = op(113), op(48), op(31, test), op(76, test), op(10), op(23), op(18), op(58), op(21), op(22)
    return shader(*declarations(), *code, *nested)
