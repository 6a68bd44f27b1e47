"""The writer drops what is unused, so each field that refers to something must get that thing's new number."""

import pytest
from ir.building import FIRST_TYPE, build, named, variable
from native.bitstream import Record
from native.modules import I32, text

from dxilkit.errors import Origin
from dxilkit.ir.module import Module
from dxilkit.rewrite.writer.bitcode import write_bitcode
from dxilkit.rewrite.writer.copy import load_draft

# By record code, as LLVM 3.7 reads it: the number of fields, and those that hold metadata's number plus one.
NODES = {
    3: (3, [0, 1, 2]), 5: (2, [0, 1]), 12: (7, [3, 4, 5, 6]), 13: (3, []), 14: (3, [2]), 15: (6, [2]), 16: (3, [1, 2]),
    17: (12, [2, 3, 5, 6, 11]), 18: (16, [2, 3, 5, 6, 11, 13, 14, 15]), 19: (3, [2]),
    20: (15, [2, 3, 5, 7, 9, 10, 11, 12, 13]), 21: (19, [1, 2, 3, 4, 6, 10, 15, 16, 17, 18]), 22: (5, [1, 2]),
    23: (4, [1, 2]), 24: (5, [1, 2, 3]), 25: (3, [1, 2]), 26: (5, [2, 3, 4]), 27: (11, [1, 2, 3, 4, 6, 9, 10]),
    28: (9, [2, 3, 4, 6]), 29: (5, []), 30: (8, [1, 2, 4, 5, 7]), 31: (6, [2, 3, 5]), 32: (6, [1, 2, 3, 4, 5]),
}  # fmt: skip
PAIR = FIRST_TYPE + 1  # after a type that nothing uses
SEVEN, NINE, BOTH = 3, 4, 5  # after main, a variable, and a constant that nothing uses


def written(module):
    return Module(write_bitcode(load_draft(module)), Origin("written.bc"))


def last_node(module):
    return module.record(module.metadata_records[-1])


@pytest.mark.parametrize("code", NODES)
def test_a_node_keeps_its_operands_and_its_numbers(code):
    count, operands = NODES[code]
    strings = [Record(1, text(name)) for name in ["unused"] * 30 + [f"field {at}" for at in range(count)]]
    node = Record(code, [31 + at if at in operands else 1 for at in range(count)])
    module = written(build(metadata=[*strings, node, *named("root", len(strings))]))

    fields = [module.metadata(word - 1) if at in operands else word for at, word in enumerate(last_node(module))]
    assert fields == [f"field {at}" if at in operands else 1 for at in range(count)]


def test_a_locations_scope_alone_is_not_stored_plus_one():
    items = [Record(1, text("unused")), Record(3, []), Record(5, []), Record(7, [0, 12, 34, 1, 3])]

    assert last_node(written(build(metadata=[*items, *named("root", 3)]))) == [0, 12, 34, 0, 2]


@pytest.mark.parametrize(
    ("type_", "code", "fields", "meaning"),
    [
        (PAIR, 7, [NINE, SEVEN], [9, 7]),
        (I32, 10, [1, NINE, SEVEN, 2], [1, 9, 7, 2]),
        (I32, 11, [11, PAIR, BOTH], [11, "<2 x i32>", [7, 9]]),
        (I32, 12, [PAIR, BOTH, I32, NINE], ["<2 x i32>", [7, 9], "i32", 9]),
        (I32, 20, [PAIR, PAIR, BOTH, I32, NINE], ["<2 x i32>", "<2 x i32>", [7, 9], "i32", 9]),
        (I32, 13, [SEVEN, NINE, SEVEN], [7, 9, 7]),
        (I32, 14, [PAIR, BOTH, SEVEN], ["<2 x i32>", [7, 9], 7]),
        (I32, 14, [PAIR, BOTH, I32, SEVEN], ["<2 x i32>", [7, 9], "i32", 7]),
        (PAIR, 15, [BOTH, NINE, SEVEN], [[7, 9], 9, 7]),
        (PAIR, 15, [BOTH, NINE, I32, SEVEN], [[7, 9], 9, "i32", 7]),
        (PAIR, 16, [BOTH] * 3, [[7, 9]] * 3),
        (PAIR, 19, [PAIR, *[BOTH] * 3], ["<2 x i32>", *[[7, 9]] * 3]),
        (I32, 17, [PAIR, BOTH, BOTH, 32], ["<2 x i32>", [7, 9], [7, 9], 32]),
    ],
)
def test_a_constant_keeps_its_operands_and_their_types(type_, code, fields, meaning):
    integers = [Record(1, [I32]), *(Record(4, [2 * number]) for number in (5, 7, 9))]
    constants = [*integers, Record(1, [PAIR]), Record(7, [SEVEN, NINE]), Record(1, [type_]), Record(code, fields)]
    types = [Record(7, [16]), Record(12, [2, I32])]
    module = written(build(types=types, globals=[variable(type_, BOTH + 1)], constants=constants))

    def meant(word, wanted):
        if isinstance(wanted, str):
            return str(module.type(word))
        if isinstance(wanted, list):
            return module.value(word).numbers
        return module.value(word).integer if wanted in (7, 9) else word

    record = module.record(module.value_columns.source[module.variables[0].initializer.row])
    assert [meant(*pair) for pair in zip(record, meaning, strict=True)] == meaning
