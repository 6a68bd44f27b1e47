"""Tiny modules, record by record, as LLVM 3.7's format describes them."""

from native.bitstream import Block, Record, write

MODULE, ATTRIBUTES, CONSTANTS, FUNCTION, SYMBOLS, TYPES = 8, 9, 11, 12, 14, 17
VOID, I32, FLOAT, MAIN, OPERATION, ARRAY, I32_POINTER, SHARED_I32_POINTER = range(8)
TYPE_TABLE = [
    Record(2, []), Record(7, [32]), Record(3, []), Record(21, [0, VOID]), Record(21, [0, VOID, I32]),
    Record(11, [4, I32]), Record(8, [I32, 0]), Record(8, [I32, 3]),
]  # fmt: skip
RET = Record(10, [])


def text(string):
    return list(string.encode())


def module(*body, types=(), globals=(), constants=(0,), blocks=1, version=1, layout="e-p:32:32"):
    """Value 0 is main, 1 is dx.op.any; then come `globals`, the i32 `constants`, and the body's results."""
    integers = [Record(1, [I32]), *(Record(4, [2 * value]) for value in constants)]
    names = [Record(1, [0, *text("main")]), Record(1, [1, *text("dx.op.any")])]
    entries = [
        Record(1, [version]),
        Block(TYPES, [Record(1, [len(TYPE_TABLE) + len(types)]), *TYPE_TABLE, *types]),
        Record(3, text(layout)),
        Record(8, [MAIN, 0, 0, 0, 0, 0, 0, 0]),
        Record(8, [OPERATION, 0, 1, 0, 0, 0, 0, 0]),
        *globals,
        Block(CONSTANTS, integers),
        Block(FUNCTION, [Record(1, [blocks]), *body]),
        Block(SYMBOLS, names),
    ]
    return write(Block(MODULE, entries))


def array_variable(type, space=0):
    """Internal and not constant."""
    return Record(7, [type, 2 | space << 2, 0, 3, 0, 0])


def back(distance):
    """A relative operand; a negative distance refers forward."""
    return distance % 2**32
