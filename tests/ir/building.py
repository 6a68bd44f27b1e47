"""Tiny modules, record by record, around one function `main`."""

from native.bitstream import Block, Record, write
from native.modules import FUNCTION, MAIN, MODULE, RET, SYMBOLS, TYPE_TABLE, TYPES, text

from dxilkit.errors import Origin
from dxilkit.ir.module import Module
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.printer.module import module_lines

CONSTANTS, METADATA = 11, 15
FIRST_TYPE = len(TYPE_TABLE)


def build(*, attributes=(), types=(), globals=(), constants=(), metadata=(), body=(RET,), blocks=1):
    """Value 0 is main; then come `globals` and `constants`."""
    entries = [
        Record(1, [1]),
        *attributes,
        Block(TYPES, [Record(1, [FIRST_TYPE + len(types)]), *TYPE_TABLE, *types]),
        Record(8, [MAIN, 0, 0, 0, 0, 0, 0, 0]),
        *globals,
        Block(CONSTANTS, list(constants)),
        Block(METADATA, list(metadata)),
        Block(FUNCTION, [Record(1, [blocks]), *body]),
        Block(SYMBOLS, [Record(1, [0, *text("main")])]),
    ]
    return Module(write(Block(MODULE, entries)), Origin("tiny.bc"))


def variable(type, initializer):
    return Record(7, [type, 2, initializer + 1, 3, 0, 0])


def node(*operands):
    return Record(3, [0 if operand is None else operand + 1 for operand in operands])


def named(name, *nodes):
    return [Record(4, text(name)), Record(10, list(nodes))]


def printed(module):
    return "\n".join(module_lines(Loaded(module)))
