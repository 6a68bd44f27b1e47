"""Records that DXC does not write but reads, and modules made to be slow or huge."""

import pytest
from native.bitstream import Record
from native.modules import (
    ARRAY,
    FLOAT,
    I32,
    I32_POINTER,
    OPERATION,
    RET,
    SHARED_I32_POINTER,
    TYPE_TABLE,
    array_variable,
    back,
    module,
)

import dxilkit
from dxilkit.counts import profile
from dxilkit.errors import Origin
from dxilkit.ir.module import Module

NEXT_TYPE = len(TYPE_TABLE)
SHARED_INTEGER = Record(7, [I32, 2 | 3 << 2, 0, 0, 0, 0])


def counted(*body, **options):
    return profile(module(*body, **options), Origin("made.bc"))


def call(callee, argument):
    return Record(34, [0, 1 << 15, OPERATION, callee, argument])


def test_operations_are_known_by_names_that_follow_the_body():
    constants = (99, 400, 70000, 0x80000000 + 33)
    result = counted(*(call(5, back(4 - at)) for at in range(4)), RET, constants=constants)

    assert result.dxil_ops == {"EmitThenCutStream": 1, "op400": 1, "op70000": 1, "DebugBreak": 1}
    assert (result.counters.gs_emit, result.counters.gs_cut, result.counters.insts) == (1, 1, 5)


def test_version_0_numbers_values_from_the_start():
    to_float, add = Record(3, [2, FLOAT, 5]), Record(2, [3, 3, 0])

    assert counted(to_float, add, RET, version=0).llvm_ops == {"ret": 1, "fadd": 1, "uitofp": 1}


def test_the_short_cmpxchg_is_two_instructions_that_give_the_old_value():
    bitcode = module(Record(37, [2, 1, 1, 0, 6, 1]), Record(2, [1, 1, 0]), RET, globals=[SHARED_INTEGER])
    tables = Module(bitcode, Origin()).tables
    exchange, extract, add, _ = tables.instructions

    assert profile(bitcode, Origin()).llvm_ops == {"cmpxchg": 1, "extractvalue": 1, "add": 1, "ret": 1}
    assert tables.operands[extract["first_operand"]] == exchange["value"]
    assert tables.operands[add["first_operand"]] == extract["value"]


def test_a_bitcast_between_address_spaces_is_two_casts():
    result = counted(Record(3, [2, I32_POINTER, 11]), RET, globals=[SHARED_INTEGER])

    assert result.llvm_ops == {"ptrtoint": 1, "inttoptr": 1, "ret": 1}


def test_a_long_chain_of_pointers_leads_back_to_its_array():
    first, step, load = Record(43, [1, ARRAY, 2, 1, 1]), Record(3, [1, SHARED_I32_POINTER, 11]), 20
    loads = [Record(load, [1 + at, I32, 0, 0]) for at in range(3000)]
    counters = counted(first, *[step] * 3000, *loads, RET, globals=[array_variable(ARRAY, 3)]).counters

    assert (counters.array_tgsm_bytes, counters.array_tgsm_ldst) == (16, 3000)


def test_a_cycle_of_pointers_leads_to_no_array():
    cycle = Record(3, [back(-1), I32_POINTER, I32_POINTER, 11]), Record(3, [1, I32_POINTER, 11])

    assert counted(*cycle, Record(20, [1, I32, 0, 0]), RET).counters.all_array_accesses == 0


@pytest.mark.parametrize(
    ("layout", "size"),
    [("e-i16:32-i64:64", 2 * 16), ("e-i16:16-i64:64", 2 * 16), ("e-i16:32", 2 * 12), ("e-i16:16-i64:16", 2 * 10)],
)
def test_sizes_follow_the_data_layout(layout, size):
    short, long, pair, array = range(NEXT_TYPE, NEXT_TYPE + 4)
    types = [Record(7, [16]), Record(7, [64]), Record(18, [0, short, long]), Record(11, [2, pair])]

    assert counted(RET, types=types, globals=[array_variable(array)], layout=layout).counters.array_static_bytes == size


@pytest.mark.parametrize(
    ("body", "options", "cause"),
    [
        ([], {}, "declares 1 basic blocks and has 0"),
        ([RET, RET], {}, "follows the last"),
        ([RET], {"blocks": 2**40}, "declares 1099511627776 basic blocks"),
        ([Record(2, [back(-9), I32, 1, 0]), RET], {}, "refers to value 12"),
        ([Record(2, [1, 1, 13]), RET], {}, "no binary operator 13"),
        ([Record(3, [1, 99, 0]), RET], {}, "uses type 99"),
        ([Record(20, [1, I32, 0, 0]), RET], {}, "not a pointer"),
        ([Record(34, [0, 1 << 15, OPERATION, 2]), RET], {}, "0 arguments for 1 parameters"),
        ([Record(11, [5])], {}, "basic block 5"),
        ([Record(13, [0, 0, 0, 0])], {}, "code 13 is not part of DXIL"),
        ([RET], {"version": 2}, "newer LLVM"),
        ([RET], {"types": [Record(8, [NEXT_TYPE, 0])]}, "does not come before it"),
    ],
)
def test_a_broken_rule_is_named(body, options, cause):
    with pytest.raises(dxilkit.FormatError, match=cause):
        counted(*body, **options)


@pytest.mark.parametrize(
    ("types", "cause"),
    [
        ([Record(11, [2**62, ARRAY])], "arrays take"),
        ([Record(11, [2**30, I32])], "arrays take 4,294,967,296 bytes"),
        ([Record(20, [0, NEXT_TYPE]), Record(11, [2, NEXT_TYPE])], "contains itself"),
        ([Record(11, [1, NEXT_TYPE - 1 + at]) for at in range(200)], "nested more than"),
        ([Record(18, [0, *[NEXT_TYPE - 1 + at] * 2]) for at in range(60)], "spelled with more than"),
    ],
)
def test_a_type_past_a_limit_is_refused(types, cause):
    with pytest.raises(dxilkit.LimitError, match=cause):
        counted(RET, types=types, globals=[array_variable(NEXT_TYPE + len(types) - 1)])
