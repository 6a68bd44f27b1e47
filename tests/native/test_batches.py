"""A scan's batches and a `Shader`, which is a batch of one, give the same answers."""

import numpy as np
import pytest
from container.tokens import CBUFFER, RESOURCE, op, register, scene, shader
from native.dxil import dxil
from support import FIXTURES, expected, fixture_bytes, join_parts

import dxilkit
from dxilkit.native import analyse

SMALL = fixture_bytes("features/vs_fullscreen.vs.dxil")


def registers(resources):
    """As docs/scan.md spells them."""

    def span(one):
        first, comma, space = one.binding.partition(",")
        last = "" if one.count is None else f"{first[0]}{(one.register or 0) + one.count - 1}"
        return one.binding if one.register is None or one.count in (0, 1) else f"{first}-{last}{comma}{space}"

    def order(one):
        return "tubs".index(one.binding[0]), one.space or 0, 2**32 if one.register is None else one.register

    return " ".join(map(span, sorted(resources, key=order))) or "none"


def test_histograms_are_dxcs():
    llvm, dxil_, sm4 = dxilkit.histograms(fixture_bytes(name) for name in expected())

    for matrix, key in ((llvm, "llvm_ops"), (dxil_, "dxil_ops")):
        found = [{name: count for name, count in zip(matrix.names, row, strict=True) if count} for row in matrix.counts]
        assert found == [row[key] for row in expected().values()]
    assert not sm4.counts.any()


def test_histograms_mark_what_they_cannot_count_and_gather_unknown_opcodes():
    buffers = [dxil({}, [(400,), (9999,), (9999,), (4,)]), SMALL[:-1], shader(op(62))]

    with pytest.raises(dxilkit.FormatError, match="<buffer 1>"):
        dxilkit.histograms(buffers)
    _, dxil_, sm4 = dxilkit.histograms(buffers, strict=False)
    assert dxil_.counts[:, [dxil_.names.index("LoadInput"), -1]].tolist() == [[1, 3], [-1, -1], [0, 0]]
    assert sm4.counts[:, sm4.names.index("ret")].tolist() == [0, -1, 1]
    assert dxilkit.histograms([]).llvm_ops.counts.shape[0] == 0


def test_a_table_gives_the_same_matrices():
    table = dxilkit.scan(FIXTURES / "features", columns="llvm_ops,dxil_ops,sm4_ops")
    direct = dxilkit.histograms(fixture_bytes(f"features/{name}") for name in table["name"])

    for ours, theirs in zip(table.histograms(), direct, strict=True):
        assert ours.names == theirs.names
        assert np.array_equal(ours.counts, theirs.counts)


@pytest.mark.parametrize("folder", ["features", "cases", "analysis"])
def test_a_scan_agrees_with_each_shader(folder):
    for row in dxilkit.scan(FIXTURES / folder, columns="usage,bindings,hashes,digest_status"):
        one = dxilkit.load(row["path"])
        assert row.items() >= (one.usage._asdict() | one.hashes | {"digest_status": one.digest_status}).items()
        assert row["binds"] == registers(one.resources)
        assert row["reads"] == registers(it for it in one.resources if {"read", "atomic"} & set(it.access))
        assert row["writes"] == registers(it for it in one.resources if {"write", "atomic"} & set(it.access))
        assert row["unused"] == registers(it for it in one.resources if not it.access)


@pytest.mark.parametrize("model", [0x40, 0x50, 0x51])
@pytest.mark.parametrize("rdef", ["whole", "cut", "absent"])
def test_a_scan_finds_the_bindings_of_shader_models_4_and_5_that_construct_does(tmp_path, model, rdef):
    if model == 0x51:
        tokens = [op(89, register(CBUFFER, 0, 2, 2), 5, 3), op(88, register(RESOURCE, 0, 4, 2**32 - 1), 0x5555, 1)]
    else:
        tokens = [op(89, register(CBUFFER, 2, 5)), op(88, register(RESOURCE, 4), 0x5555)]
    parts = {"whole": [(b"RDEF", scene(model))], "cut": [(b"RDEF", scene(model)[:20])], "absent": []}[rdef]
    (path := tmp_path / "old.cso").write_bytes(shader(*tokens, op(62), model=model, parts=parts))

    (row,) = dxilkit.scan(path, columns="bindings")

    assert (row["binds"], row["reads"]) == (registers(dxilkit.load(path).bindings), "none")
    assert rdef == "whole" or row["binds"] == ("t4-,space1 b2,space3" if model == 0x51 else "t4 b2")


def test_only_what_is_asked_for_is_worked_out():
    assert set(analyse([SMALL], "counters").tables) == {"shaders"}
    assert not len(analyse([SMALL], "usage").tables["accesses"])
    assert len(analyse([SMALL], "signatures").tables["accesses"])
    assert not analyse([SMALL], "declarations").tables["shaders"]["counters"].any()


def test_damaged_metadata_costs_only_the_columns_that_need_it(tmp_path):
    bitcode = dxil({"dx.shaderModel": (("ps", 6, 0),), "dx.resources": ((("junk",),),)}, [(82, 1)])
    header = (0x60, 6 + len(bitcode) // 4, 0x4C495844, 0x100, 16, len(bitcode))
    (tmp_path / "a.dxil").write_bytes(join_parts([(b"DXIL", np.array(header, "<u4").tobytes() + bitcode)]))
    (tmp_path / "b.dxil").write_bytes(SMALL)

    damaged, sound = dxilkit.scan(tmp_path, columns="usage,bindings")

    assert (damaged["insts"], damaged["discard"], damaged["binds"], damaged["reads"]) == (2, 1, None, None)
    assert "dx.resources: a resource record is malformed" in damaged["error"]
    assert (sound["binds"], sound["error"]) == ("none", None)
    assert dxilkit.scan(tmp_path, columns="usage")[0]["error"] is None


def test_a_batch_goes_on_after_an_input_that_takes_much_memory():
    large = dxil({"a": ((tuple(range(3)) * 800_000,),)})

    batch = analyse([SMALL, large, SMALL[:-1], SMALL], "opcodes", "registers")

    assert [(fault.shader, fault.step) for fault in batch.faults] == [(2, "counting")]
    assert batch.tables["registers"][::4].tolist() == ["none", "none", "", "none"]
    assert set(batch.tables["opcodes"]["shader"].tolist()) == {0, 1, 3}
