"""Constants in the abbreviations of LLVM's writer, which counting takes by a shortcut."""

import pytest
from native.bitstream import Abbreviation, Block, Record, read, write
from native.modules import CONSTANTS, FLOAT, I32, OPERATION, RET, TYPE_TABLE, module

import dxilkit
from dxilkit.native import OPCODE_TABLES, analyse

SET_TYPE, INTEGER = (("literal", 1), ("fixed", 4)), (("literal", 4), ("vbr", 8))
BLOCK_INFO = 0
FIRST_CONSTANT = 2  # after the two functions


def set_type(type):
    return Record(1, [type], 4, SET_TYPE)


def integer(number):
    return Record(4, [2 * abs(number) + (number < 0)], 5, INTEGER)


def calling_with_the_last(*constants):
    """A module whose one call has the last of these constants as its opcode."""
    count = sum(record.code != 1 for record in constants)
    made = read(module(Record(34, [0, 1 << 15, OPERATION, FIRST_CONSTANT + count - 1, 1]), RET))
    block = next(entry for entry in made.entries if isinstance(entry, Block) and entry.id == CONSTANTS)
    block.entries[:] = [Record(1, [FLOAT]), *constants]
    return write(Block(BLOCK_INFO, [Record(1, [CONSTANTS]), Abbreviation(SET_TYPE), Abbreviation(INTEGER)]), made)


@pytest.mark.parametrize("opcode", [0, 63, 64, 8191, 8192, 1 << 20, -1, -64, -8191, -8192])
def test_an_opcode_of_any_length_is_read_after_other_constants(opcode):
    others = [Record(6, [0x3F800000]), Record(6, [0]), Record(3, []), set_type(I32), integer(7), integer(1 << 30)]
    bitcode = calling_with_the_last(Record(3, []), *others, integer(opcode))

    rows = analyse([bitcode], "opcodes").rows("opcodes")

    assert [row.opcode for row in rows if OPCODE_TABLES[row.table] == "dxil"] == [opcode % 2**32]


@pytest.mark.parametrize(
    ("record", "cause"), [(set_type(len(TYPE_TABLE)), "uses type 8"), (integer(1), "which is no integer")]
)
def test_a_broken_constant_is_named(record, cause):
    with pytest.raises(dxilkit.FormatError, match=cause):
        dxilkit.count([calling_with_the_last(Record(3, []), record, integer(1))])
