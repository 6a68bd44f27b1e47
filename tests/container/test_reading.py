import pickle
import random
import struct

import pytest
from container.building import CONTAINERS, load, mutations, words
from container.tokens import op, shader
from support import fixture_bytes, join_parts, split_parts

from dxilkit import limits, native
from dxilkit.container.container import read_container, read_part_table
from dxilkit.container.foreign import describe_foreign
from dxilkit.container.program import holds_bitcode, parse_program, rebuild_program
from dxilkit.errors import FormatError, InputError, LimitError, Origin, UnsupportedError

SHADER = fixture_bytes("odd/shipped.dxil")


def test_parts_are_those_of_the_table_unknown_and_unaligned_ones_too():
    for name in CONTAINERS:
        data, parts = fixture_bytes(name), load(name).parts
        assert [(part.name.encode(), part.data) for part in parts] == split_parts(data)
        assert all(data[part.offset : part.offset + len(part.data)] == part.data for part in parts)
    assert load("odd/unaligned_parts.dxil").parts[0].name == "NOTE"


def test_bytes_after_a_container_are_no_part_of_it():
    assert read_container(SHADER + b"tail").data == SHADER
    assert read_part_table(SHADER + b"tail", Origin())[0] == len(SHADER)
    assert read_part_table(b"head" + SHADER + b"tail", Origin(), 4)[0] == len(SHADER)


def test_a_container_keeps_no_hold_on_its_buffer_and_crosses_processes():
    buffer = bytearray(SHADER)
    container = read_container(memoryview(buffer))
    buffer.clear()
    assert pickle.loads(pickle.dumps(container)) == read_container(SHADER)


def test_the_program_says_its_stage_and_where_its_bitcode_is():
    program = read_container(SHADER, Origin("a.pak", None, 100)).program
    assert (program.format, program.stage, program.model) == ("dxil", "pixel", "6.0")
    assert program.origin.offset == 100 + SHADER.index(b"BC\xc0\xde")
    assert rebuild_program(read_container(SHADER).part("DXIL"), program.code) == dict(split_parts(SHADER))[b"DXIL"]


@pytest.mark.parametrize(
    ("names", "chosen"),
    [("SHEX ILDB DXIL", "DXIL"), ("SHEX ILDB", "ILDB"), ("SHDR SHEX", "SHDR"), ("STAT", None)],
)
def test_which_part_is_the_program(names, chosen):
    code = dict(split_parts(SHADER))[b"DXIL"]
    program = read_container(join_parts([(name.encode(), code) for name in names.split()])).program
    assert (program and program.part) == chosen


def test_bare_bitcode_has_a_stage_only_with_a_program_header():
    bare, headed = load("odd/bare_bitcode.bc"), load("odd/program_header.bin")
    assert (bare.bare, bare.parts, bare.program.stage, bare.program.model) == (True, (), None, None)
    assert bare.program.code == fixture_bytes("odd/bare_bitcode.bc")
    assert (headed.program.stage, headed.program.code) == ("pixel", fixture_bytes("odd/program_header.bin")[24:])


def test_a_reflection_blob_is_parts_with_no_header():
    blob = load("odd/shipped.refl")
    assert (blob.contents, blob.program, holds_bitcode(blob.part("STAT"))) == ("reflection", None, True)
    assert parse_program(blob.part("STAT")).stage == "pixel"
    library = read_container(blob.data + b"RDAT" + words(4) + b"data")
    assert library.part("RDAT").data == b"data"
    with pytest.raises(FormatError, match="STAT part"):
        read_container(blob.data[:-1])


def test_a_lone_root_signature_says_what_it_is():
    assert load("odd/shipped.rts").contents == "root signature"


def patched(at, value):
    return SHADER[:at] + words(value) + SHADER[at + 4 :]


@pytest.mark.parametrize(
    ("data", "offset", "reason"),
    [
        (SHADER[:20], 0, "the header needs 32 bytes, has 20"),
        (SHADER[:-1], 24, f"needs {len(SHADER)} bytes, has {len(SHADER) - 1}"),
        (patched(20, 2), 20, "version 1, found 2.0"),
        (patched(24, 40), 24, "part table need 64 bytes"),
        (patched(32, 8), 32, "part 0 starts at 0x8"),
        (patched(68, 0xFFFFFFFF), 64, "SFI0 part"),
        (patched(68, 100), SHADER.index(b"DXIL", 64), "overlap"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_broken_container_says_where_and_why(data, offset, reason):
    with pytest.raises(FormatError, match=reason) as caught:
        read_container(data, Origin("sky.dxil", None, 1000))
    assert (caught.value.path, caught.value.offset) == ("sky.dxil", 1000 + offset)


def test_the_part_count_has_a_limit():
    assert len(read_container(join_parts([(b"NOTE", b"")] * limits.MAX_PARTS)).parts) == limits.MAX_PARTS
    with pytest.raises(LimitError):
        read_container(join_parts([(b"NOTE", b"")] * (limits.MAX_PARTS + 1)))


@pytest.mark.parametrize(
    "whole",
    [
        SHADER,
        shader(op(62), parts=[(b"ISGN", words(0, 8))]),
        *map(fixture_bytes, ["odd/shipped.rts", "odd/from_pdb.dxil", "odd/program_header.bin"]),
    ],
    ids=["dxil", "dxbc", "no code", "debug module", "program header"],
)
def test_the_native_locator_agrees_on_damaged_input(whole):
    rng, program = random.Random(1), read_container(whole).program
    code_start = program.origin.offset + 8 * (program.format == "dxbc") if program else len(whole)
    # Damage falls on the headers. Anywhere else it is a matter for the decoder.
    spots = [slice(0, min(80, code_start)), slice(max(0, code_start - 32), code_start)]
    damaged = [
        whole[: spot.start] + piece + (whole[spot.stop :] if len(piece) == len(whole[spot]) else b"")
        for spot in spots
        for piece in mutations(whole[spot], rng, 600)
    ]
    batch = native.analyse(damaged, "counters")
    rows, faults = batch.tables["shaders"], {fault.shader for fault in batch.faults}
    for index, (data, row) in enumerate(zip(damaged, rows, strict=True)):
        try:
            container = read_container(data)
        except InputError:
            assert index in faults
            continue
        found = container.program
        assert native.FORMATS[row["format"]] == (found and found.format)
        assert container.bare or row["size"] == len(container.data)
        if found:
            assert (row["stage"], row["major"], row["minor"]) == (found.kind, found.major, found.minor)
        if not found or (program and found.code == program.code):
            assert index not in faults


def test_the_native_locator_agrees_on_every_fixture():
    containers = [container for container in map(load, CONTAINERS) if container.program]
    rows = native.analyse([container.data for container in containers]).tables["shaders"]
    for container, row in zip(containers, rows, strict=True):
        program, part = container.program, container.part(container.program.part)
        assert (row["size"], row["code_start"], row["code_size"]) == (len(container.data), part.offset, len(part.data))
        assert (row["stage"], row["major"], row["minor"]) == (program.kind, program.major, program.minor)


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"", "an empty file"),
        (words(0x07230203, 0x10000), "SPIR-V"),
        (struct.pack(">II", 0x07230203, 0x10000), "SPIR-V"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "a Git LFS pointer"),
        (fixture_bytes("features/ps_gather.hlsl"), "HLSL source"),
        ("float4 main() : sv_target { return 0; }".encode("utf-16"), "HLSL source"),
        (b"#version 450\nvoid main() {}", "GLSL source"),
        (b"#include <metal_stdlib>\nfloat4 f();", "Metal source"),
        (fixture_bytes("odd/pointer_origins.ll"), "LLVM or DXIL assembly text"),
        (words(0xFFFF0300, 0xFFFF), "Direct3D 9 bytecode"),
        (words(0xFFFE0101, 0xFFFF), "Direct3D 9 bytecode"),
        (b"MTLB\x01\x80\x02\x00", "a Metal library"),
        (b"MZ\x90\x00\x03\x00", "a Windows executable or DLL"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_foreign_file_is_named(data, name):
    with pytest.raises(UnsupportedError, match=f"^sky: this is {name},"):
        read_container(data, Origin("sky"))


@pytest.mark.parametrize(
    "data", [b"MZ are my initials", b'{"semantic": "SV_Target", "class": "cbuffer"}', b"\0" * 100, b"\xff\xfe\x01"]
)
def test_an_unknown_file_is_not_guessed_at(data):
    assert describe_foreign(data) is None
    with pytest.raises(FormatError, match="not a Direct3D shader"):
        read_container(data)
