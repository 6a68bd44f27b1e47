"""Tiny DXIL modules: metadata from plain data, and one function whose every value is an i32."""

import struct

from native.bitstream import Block, Record, write
from native.modules import CONSTANTS, FLOAT, FUNCTION, I32, MODULE, RET, SYMBOLS, TYPE_TABLE, TYPES, VOID, text

METADATA = 15
I64, OPERATION, MAIN = range(len(TYPE_TABLE), len(TYPE_TABLE) + 3)
OPERATORS = {"add": 0, "sub": 1, "mul": 2, "urem": 5, "shl": 7, "lshr": 8, "and": 10, "or": 11, "xor": 12}
PARAMETER = ("parameter",)


def dxil(metadata, code=()):
    """An instruction is (operator, left, right) or (opcode, arguments...).

    An operand is a number, PARAMETER, or [n] for the result of instruction n.
    """
    constants, numbers, items = [], {}, []

    def constant(value):
        type_ = FLOAT if isinstance(value, float) else I64 if value >> 32 else I32
        if (type_, value) not in numbers:
            numbers[type_, value] = 2 + len(numbers)
            if type_ == FLOAT:
                record = Record(6, struct.unpack("<I", struct.pack("<f", value)))
            else:
                record = Record(4, [2 * value if value < 2**63 else 2 * (2**64 - value) + 1])
            constants.extend([Record(1, [type_]), record])
        return type_, numbers[type_, value]

    def item(value):
        """Its number plus one. Any other value becomes `main`."""
        if id(value) not in made:
            if isinstance(value, tuple):
                items.append(Record(3, [item(one) for one in value]))
            elif isinstance(value, str):
                items.append(Record(1, text(value)))
            elif isinstance(value, int | float):
                items.append(Record(2, list(constant(value))))
            elif value is None:
                return 0
            else:
                items.append(Record(2, [MAIN, 0]))
            made[id(value)] = len(items)
        return made[id(value)]

    made, names = {}, []
    for name, nodes in metadata.items():
        names += [Record(4, text(name)), Record(10, [max(item(node), 1) - 1 for node in nodes])]
    rows = [row if row[0] in OPERATORS else (*row, 0, 0, 0, 0)[:5] for row in code]
    for number in (one for row in rows for one in row if isinstance(one, int)):
        constant(number)
    first, body = 3 + len(numbers), []
    for here, row in enumerate(rows, first):
        values = [one for one in row if not isinstance(one, str)]
        back = [
            here - (first - 1 if v == PARAMETER else first + v[0] if type(v) is list else constant(v)[1])
            for v in values
        ]
        is_operator = row[0] in OPERATORS
        body.append(
            Record(2, [*back, OPERATORS[row[0]]])
            if is_operator
            else Record(34, [0, 0x8000, OPERATION, here - 1, *back])
        )
    types = [*TYPE_TABLE, Record(7, [64]), Record(21, [0, *[I32] * 6]), Record(21, [0, VOID, I32])]
    entries = [
        Record(1, [1]),
        Block(TYPES, [Record(1, [len(types)]), *types]),
        Record(8, [MAIN, 0, 0, 0, 0, 0, 0, 0]),
        Record(8, [OPERATION, 0, 1, 0, 0, 0, 0, 0]),
        Block(CONSTANTS, constants),
        Block(METADATA, [*items, *names]),
        Block(FUNCTION, [Record(1, [1]), *body, RET]),
        Block(SYMBOLS, [Record(1, [0, *text("main")]), Record(1, [1, *text("dx.op.any")])]),
    ]
    return write(Block(MODULE, entries))
