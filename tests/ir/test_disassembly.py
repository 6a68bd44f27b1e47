"""The text is DXC's, byte for byte."""

import gc
import struct
import sys

import pytest
from ir.mutation import bitcode_of
from native import bitstream
from native.bitstream import Record
from native.modules import RET, module
from support import FIXTURES, dumpbin, expected, fixture_bytes, join_parts, split_parts

import dxilkit
from dxilkit.data.operations import operations
from dxilkit.disassembly.comments import _resource

PLAIN, DEBUG = "features/vs_stereo.vs.dxil", "features/cs_templates.debug.dxil"


def with_part(name, part, data):
    return join_parts([(each, data if each == part else old) for each, old in split_parts(fixture_bytes(name))])


def with_symbol_renamed(name, old, new):
    module = bitstream.read(bitcode_of(name))
    for block in bitstream.blocks_in(module):
        for at, entry in enumerate(block.entries):
            if block.id == 14 and entry.operands[1:] == list(old):
                block.entries[at] = entry._replace(operands=[entry.operands[0], *new])
    return bitstream.write(module)


@pytest.mark.parametrize("name", expected())
def test_text_is_dxcs(name):
    shader = dxilkit.load(FIXTURES / name)

    assert shader.disassemble().rstrip("\n") == dumpbin(name).rstrip("\n")
    assert not shader._reflection.salvage.warnings


def test_rare_forms_are_printed_as_llvm_does():
    text = dxilkit.load(FIXTURES / "ir/rare.dxil").disassemble()

    assert text[text.index("target datalayout") :] == fixture_bytes("ir/rare.txt").decode()


def test_a_pdb_shows_the_container_in_it():
    assert dxilkit.load(FIXTURES / "odd/shipped.pdb").disassemble() + "\n" == dumpbin("odd/from_pdb.dxil")


def test_a_misnamed_operation_gets_a_well_named_twin():
    text = dxilkit.Shader(with_symbol_renamed(PLAIN, b"dx.op.viewID.i32", b"dx.op.view")).disassemble()

    assert "call i32 @dx.op.view(i32 138)  ; ViewID()" in text
    assert "; Function Attrs: nounwind readnone\ndeclare i32 @dx.op.viewID.i32(i32) #0\n\nattributes #0" in text


def test_an_operation_on_a_struct_is_named_after_it():
    name = "features/lib_ray_pipeline.lib.dxil"
    proper = next(f.name for f in dxilkit.load(FIXTURES / name).module.functions if "traceRay" in f.name)
    renamed = with_symbol_renamed(name, proper.encode(), b"dx.op.stale")

    assert renamed != with_symbol_renamed(name, b"", b"")
    assert dxilkit.Shader(renamed).disassemble() == dxilkit.Shader(bitcode_of(name)).disassemble()


@pytest.mark.parametrize("opcode", [0, 216, max(operations("dxil")), len(operations("dxil")) - 1, 5000, 2**32 - 1])
def test_every_opcode_has_a_comment(opcode):
    call, known = Record(34, [0, 0, 2, 1]), operations("dxil").get(opcode)
    comment = f"{known.name}(" if known else f"invalid DXIL opcode #{opcode}\n"

    assert f")  ; {comment}" in dxilkit.Shader(module(call, RET, constants=[opcode])).disassemble()


@pytest.mark.parametrize("name", [PLAIN, DEBUG, "ir/rare.dxil", "features/lib_ray_pipeline.lib.dxil"])
def test_nothing_is_left_for_the_garbage_collector(name):
    shader = dxilkit.load(FIXTURES / name)
    shader.disassemble()
    gc.collect()
    gc.disable()
    try:
        shader.disassemble()
        assert gc.collect() == 0
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("basic", "extra", "text"),
    [
        (0x1500A, 0x040D, "globallycoherent reordercoherent RWTypedBuffer<4xSNormF32>"),
        (0xB00C, 12, "ROVStructuredBuffer<stride=12, counter>"),
        (2, 0x0111, "Texture2D<<invalid CompType>>"),
        (0x1011, 9, "FeedbackTexture2D<<invalid sampler feedback type>>"),
        (0, 0, "<invalid resource properties>"),
        (99, 0, "<invalid resource properties>"),
    ],
)
def test_handle_annotations(basic, extra, text):
    assert _resource(basic, extra) == text


@pytest.mark.parametrize("part", ["SFI0", "ISG1", "HASH", "PSV0"])
def test_a_damaged_part_costs_only_its_section(part):
    shader = dxilkit.Shader(with_part(PLAIN, part.encode(), b"\xff" * 4))
    whole = iter(dumpbin(PLAIN).splitlines())
    text = shader.disassemble()

    assert all(line in whole for line in text.splitlines())
    assert "; ViewId state:" in text
    assert [warning.split()[0] for warning in shader._reflection.salvage.warnings] == [part]


@pytest.mark.parametrize(("name", "part"), [(PLAIN, b"STAT"), (DEBUG, b"ILDB")])
def test_the_program_stands_in_for_a_damaged_module(name, part):
    parts = split_parts(fixture_bytes(name))
    data = dict(parts)[part]
    shader = dxilkit.Shader(with_part(name, part, data[:40].ljust(len(data), b"\xff")))

    assert shader.disassemble() == dxilkit.Shader(join_parts([each for each in parts if each[0] != part])).disassemble()
    assert [warning.split()[0] for warning in shader._reflection.salvage.warnings] == [part.decode()]


def test_a_debug_name_of_the_wrong_length_is_reported_as_dxc_does():
    parts = [(b"ILDN", struct.pack("<HH8s", 0, 1, b"a")), *split_parts(fixture_bytes(PLAIN))]

    assert "; shader debug name present; corruption detected\n" in dxilkit.Shader(join_parts(parts)).disassemble()


def test_command_prints_what_dxc_prints(cli):
    assert cli("disasm", FIXTURES / DEBUG) == (0, dumpbin(DEBUG), "")


def test_command_writes_a_file_but_never_over_its_input(cli, tmp_path):
    source, out = tmp_path / "in.dxil", tmp_path / "out.ll"
    source.write_bytes(fixture_bytes(PLAIN))

    assert cli("disasm", source, "-o", out) == (0, "", "")
    assert out.read_bytes() + b"\n" == dumpbin(PLAIN).encode()
    assert cli("disasm", source, "-o", source).code == 2
    assert source.read_bytes() == fixture_bytes(PLAIN)


@pytest.mark.parametrize(("is_terminal", "shown"), [(False, "\x1b[2J"), (True, r"\x1b[2J")])
def test_command_escapes_controls_only_on_a_terminal(cli, tmp_path, monkeypatch, is_terminal, shown):
    path = tmp_path / "named.dxil"
    path.write_bytes(
        join_parts([(b"ILDN", struct.pack("<HH8s", 0, 4, b"\x1b[2J")), *split_parts(fixture_bytes(PLAIN))])
    )
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)

    assert f"; shader debug name: {shown}\n" in cli("disasm", path).out


@pytest.mark.parametrize("name", ["shipped.refl", "shipped.rts", "slim.pdb"])
def test_command_refuses_a_container_with_no_code(cli, name):
    code, out, err = cli("disasm", FIXTURES / "odd" / name)

    assert (code, out, err.count("\n")) == (2, "", 1)
    assert name in err
    assert "no code" in err
