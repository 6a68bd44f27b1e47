import array
import pickle
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from native import bitstream
from support import expected, fixture_bytes, join_parts, split_parts

import dxilkit
from dxilkit.counts import profile
from dxilkit.data.operations import operation_name
from dxilkit.errors import Origin
from dxilkit.native import UNREAD, analyse, read_files

SMALL = ["features/vs_fullscreen.vs.dxil", "odd/pointer_origins.dxil", "odd/rare_instructions.dxil"]
SMALL += ["odd/forward_references.dxil", "cases/library_calls.lib.dxil", "features/ps_static_arrays.ps.dxil"]


def counters_of(row):
    return {name: row[name] for name in dxilkit.COUNTER_NAMES}


def bitcode_of(name):
    return dict(split_parts(fixture_bytes(name)))[b"DXIL"][24:]


def opcodes_in_tables(bitcode):
    """By the full rules, whose rows the shortcuts must give too."""
    slow, quick = (analyse([bitcode], "as_bitcode", "tables", "counters", *more) for more in (["no_shortcuts"], []))
    slow.require(Origin(), None, "decoding")
    assert quick.faults == slow.faults
    assert [name for name, rows in slow.tables.items() if not np.array_equal(rows, quick.tables[name])] == []
    return Counter(operation_name("llvm", op) for op in slow.tables["instructions"]["opcode"].tolist())


@pytest.mark.parametrize("name", expected())
def test_counters_and_histograms_equal_dxcs(name):
    result, dxc = profile(fixture_bytes(name), Origin(name)), expected()[name]

    assert (result.counters, result.llvm_ops, result.dxil_ops) == (dxc["counters"], dxc["llvm_ops"], dxc["dxil_ops"])
    assert sum(function.insts for function in result.functions.values()) == dxc["counters"]["insts"]


def test_the_tables_hold_dxcs_instructions():
    for name, dxc in expected().items():
        if name.startswith("features/"):
            assert opcodes_in_tables(bitcode_of(name)) == dxc["llvm_ops"], name


@pytest.mark.parametrize("name", SMALL)
def test_counters_do_not_depend_on_abbreviations(name):
    plain = bitstream.write(bitstream.read(bitcode_of(name)))

    assert counters_of(dxilkit.count([plain])[0]) == expected()[name]["counters"]


def test_many_threads_count_at_once():
    buffers = [fixture_bytes(name) for name in expected()] * 6  # more than one batch
    wanted = [row["counters"] for row in expected().values()] * 6

    with ThreadPoolExecutor(4) as pool:
        for rows in pool.map(dxilkit.count, [buffers, iter(buffers), buffers, iter(buffers)]):
            assert list(map(counters_of, rows)) == wanted


def test_any_buffer_is_counted():
    data = fixture_bytes(SMALL[0])
    rows = dxilkit.count(
        [bytearray(data), memoryview(b"?" + data)[1:], np.frombuffer(data, "u1"), array.array("B", data)]
    )

    assert rows["insts"].tolist() == [expected()[SMALL[0]]["counters"]["insts"]] * 4
    assert len(dxilkit.count([])) == 0


def test_a_bad_buffer_is_an_error_or_a_marked_row():
    data = fixture_bytes(SMALL[0])
    buffers = [data, data[:-1], join_parts([(b"RTS0", bytes(24))]), b""]

    with pytest.raises(dxilkit.FormatError, match=f"<buffer 1>: offset 0x18: .* needs {len(data):,} bytes"):
        dxilkit.count(buffers)
    rows = dxilkit.count(buffers, strict=False)
    assert rows["ok"].tolist() == [True, False, False, False]
    assert rows["insts"][1:].tolist() == [-1, -1, -1]


def test_a_fault_names_its_part_and_its_place_in_the_file():
    program = dict(split_parts(fixture_bytes(SMALL[0])))[b"DXIL"]
    container = join_parts([(b"DXIL", program[:24] + b"????" + program[28:])])

    with pytest.raises(dxilkit.FormatError) as caught:
        profile(container, Origin("pack.bin", "sky", 1000))

    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.path, error.part, error.offset) == ("pack.bin[sky]", "DXIL", 1000 + 32 + 4 + 8 + 24)


@pytest.mark.parametrize("name", SMALL)
def test_every_cut_of_the_bitcode_is_refused(name):
    bitcode = bitcode_of(name)

    assert not dxilkit.count((bitcode[:size] for size in range(len(bitcode))), strict=False)["ok"].any()


@pytest.mark.parametrize("name", SMALL)
def test_damage_gives_an_error_or_the_same_count_as_the_tables(name):
    generator, sound, compared = random.Random(name), bitcode_of(name), 0
    for attempt in range(400):
        damaged = bytearray(sound)
        damaged[generator.randrange(len(damaged))] ^= 1 << generator.randrange(8)
        if attempt < 10:
            module = bitstream.read(sound)
            bitstream.mutate(module, generator)
            damaged = bitstream.write(module)
        try:
            opcodes = opcodes_in_tables(damaged)
        except dxilkit.Error:
            dxilkit.count([damaged], strict=False)
        else:
            assert profile(damaged, Origin()).llvm_ops == opcodes
            compared += 1
    assert compared


def test_counters_by_name_and_their_totals():
    counters = profile(fixture_bytes("odd/pointer_origins.dxil"), Origin()).counters

    assert counters.array_tgsm_bytes == counters["array_tgsm_bytes"] == 8 * 4
    assert counters.all_array_bytes == counters["all_array_bytes"] == 8 * 4 + 3 * 2 * 4
    assert counters.all_array_accesses == 3 + 1
    assert pickle.loads(pickle.dumps(counters)) == counters
    assert "nothing" not in counters
    assert not hasattr(counters, "nothing")


def test_files_are_read_until_the_arena_is_full(tmp_path):
    for name, content in {"é": b"one", "large": bytes(8), "empty": b"", "two": b"three"}.items():
        (tmp_path / name).write_bytes(content)
    paths = [str(tmp_path / name) for name in ("é", "missing", "large", ".", "empty", "two", "é")]
    arena = bytearray(12)

    starts, sizes = read_files(paths, arena, 8)

    assert sizes.tolist() == [3, UNREAD, UNREAD, UNREAD, 0, 5]
    assert (arena[:8], starts[-1]) == (b"onethree", 3)
