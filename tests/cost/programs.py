"""Modules with any control flow. A function is a list of blocks, and a block a list of instructions.

    ("op", name, operands...)          an operation with a side effect, whose result differs between lanes
    ("add", name, left, right)         also the other operators of `OPERATORS`, and the predicates of `PREDICATES`
    ("phi", name, {block: value})
    ("call", name, function)
    ("go", condition, blocks...)       no block returns, one jumps, two branch, and more switch on 1, 2, ...

An operand is a name or a number.
"""

from native.bitstream import Block, Record, write
from native.dxil import OPERATORS
from native.modules import CONSTANTS, FUNCTION, MODULE, SYMBOLS, TYPES, text

PREDICATES = {
    "eq": 32,
    "ne": 33,
    "ugt": 34,
    "uge": 35,
    "ult": 36,
    "ule": 37,
    "sgt": 38,
    "sge": 39,
    "slt": 40,
    "sle": 41,
}
QUAD_READ = 122
_I32, _OPERATION, _FUNCTION = range(3)
_TYPES = [Record(7, [32]), Record(21, [0, *[_I32] * 5]), Record(21, [0, _I32]), Record(7, [1])]


def module(*functions, operation=QUAD_READ):
    instructions = [instruction for function in functions for block in function for instruction in block]
    numbers = {operation, *range(max(len(one) for one in instructions))}
    for _, *parts in instructions:
        values = [value for part in parts for value in (part.values() if isinstance(part, dict) else [part])]
        numbers |= {value for value in values if isinstance(value, int)}
    constants = {number: place for place, number in enumerate(numbers, len(functions) + 1)}
    entries = [
        Record(1, [1]),
        Block(TYPES, [Record(1, [len(_TYPES)]), *_TYPES]),
        *(Record(8, [_FUNCTION, 0, 0, 0, 0, 0, 0, 0]) for _ in functions),
        Record(8, [_OPERATION, 0, 1, 0, 0, 0, 0, 0]),
        Block(CONSTANTS, [Record(1, [_I32]), *(Record(4, [_signed(number)]) for number in constants)]),
        *(Block(FUNCTION, _body(function, constants, len(functions), operation)) for function in functions),
        Block(SYMBOLS, [Record(1, [len(functions), *text("dx.op.any")])]),
    ]
    return write(Block(MODULE, entries))


def _signed(number):
    return 2 * number if number >= 0 else 1 - 2 * number


def _body(blocks, constants, callee, operation):
    instructions = [instruction for block in blocks for instruction in block]
    here = callee + 1 + len(constants)
    values = constants | {one[1]: at for at, one in enumerate((one for one in instructions if one[0] != "go"), here)}
    records = [Record(1, [len(blocks)])]

    def back(value):
        return (here - values[value]) % 2**32

    def typed(value):
        return [back(value), *[_I32] * (values[value] >= here)]

    for kind, name, *rest in instructions:
        if kind == "op":
            arguments = map(back, (operation, *rest, 0, 0, 0)[:4])
            records.append(Record(34, [0, 0x8000, _OPERATION, here - callee, *arguments]))
        elif kind == "call":
            records.append(Record(34, [0, 0x8000, _FUNCTION, here - rest[0]]))
        elif kind == "phi":
            pairs = ((_signed(here - values[value]), block) for block, value in rest[0].items())
            records.append(Record(16, [_I32, *(word for pair in pairs for word in pair)]))
        elif kind != "go":
            code = 2 if kind in OPERATORS else 28
            records.append(Record(code, [*typed(rest[0]), back(rest[1]), (OPERATORS | PREDICATES)[kind]]))
        elif len(rest) > 2:
            cases = (word for case, block in enumerate(rest[1:], 1) for word in (constants[case], block))
            records.append(Record(12, [_I32, back(name), rest[0], *cases]))
        else:
            records.append(Record(11, [*rest, *[back(name)] * (len(rest) - 1)]) if rest else Record(10, typed(name)))
        here += kind != "go"
    return records


def chain(count):
    """One `if` after another, with a few values that are live through them all."""
    kept = [f"kept{number}" for number in range(3)]
    blocks = [[*(("op", name) for name in kept), ("go", 0, 1)]]
    for number in range(count):
        here = len(blocks)
        blocks.append([("op", f"test{number}"), ("go", f"test{number}", here + 1, here + 2)])
        blocks.append([("op", f"work{number}", "kept0"), ("go", 0, here + 2)])
    return [*blocks, [("op", "last", *kept), ("go", 0)]]


def nested_branches(count):
    opening = [[("op", f"test{at}"), ("go", f"test{at}", at + 1, 2 * count - at)] for at in range(count)]
    closing = [[("op", f"work{at}"), ("go", 0, at + 1)] for at in range(count, 2 * count)]
    return [*opening, *closing, [("go", 0)]]


def nested_loops(count):
    headers = [[("op", f"work{at}"), ("go", 0, at + 1)] for at in range(count + 1)]
    latches = [[("op", f"test{at}"), ("go", f"test{at}", count - at, count + at + 2)] for at in range(count)]
    return [*headers, *latches, [("go", 0)]]


def counted_loops(count):
    """One after another, each of 300 trips."""
    blocks = [[("go", 0, 1)]]
    for at in range(1, count + 1):
        step = [("add", f"next{at}", f"i{at}", 1), ("ult", f"more{at}", f"next{at}", 300)]
        start = ("phi", f"i{at}", {at - 1: 0, at: f"next{at}"})
        blocks.append([start, ("op", f"work{at}", f"i{at}"), *step, ("go", f"more{at}", at, at + 1)])
    return [*blocks, [("go", 0)]]


def wide_switch(count):
    cases = [[("op", f"case{at}"), ("go", 0, count + 1)] for at in range(1, count + 1)]
    chosen = ("phi", "chosen", {at: f"case{at}" for at in range(1, count + 1)})
    return [[("op", "which"), ("go", "which", *range(1, count + 1))], *cases, [chosen, ("go", "chosen")]]


SHAPES = (chain, nested_branches, nested_loops, counted_loops, wide_switch)
