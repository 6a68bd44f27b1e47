import io
import random
from contextlib import nullcontext

import pytest
from native import modules
from native.bitstream import Block, Record, write
from sources.building import COMPUTE, PIXEL, SPIRV, VERTEX, contents, errors, summary, u32
from support import fixture_bytes, join_parts, split_parts

from dxilkit.sources.byte_stream import CHUNK
from dxilkit.sources.items import Damaged, Found, Skipped
from dxilkit.sources.reader import read_buffer, read_path

NOISE = random.Random(1).randbytes(1001)


def bitcode(triple):
    return modules.module(modules.RET, globals=[Record(2, modules.text(triple))])


class Trickle:
    """A stream that cannot seek, and gives a few bytes at a time."""

    def __init__(self, data, step):
        self._file, self._step = io.BytesIO(data), step

    def read(self, count):
        return self._file.read(min(count, self._step))


def test_containers_are_found_at_any_offset():
    items = list(read_buffer(NOISE + PIXEL + VERTEX + b"DXBC is text here" + COMPUTE + NOISE))

    offsets = [1001, 1001 + len(PIXEL), 1001 + len(PIXEL + VERTEX) + 17]
    assert [(item.origin.offset, item.data) for item in items] == list(
        zip(offsets, [PIXEL, VERTEX, COMPUTE], strict=True)
    )


@pytest.mark.parametrize("before_the_end", [0, 1, 2, 3, 4, 5, 31, 32, 33, 1000])
def test_a_container_may_cross_chunks(before_the_end):
    assert contents(bytes(CHUNK - before_the_end) + PIXEL) == [(None, PIXEL)]


@pytest.mark.parametrize("step", [1, 3, 7, 4096])
def test_short_reads_change_nothing(step):
    stream = Trickle(NOISE + PIXEL + b"DXD" + VERTEX, step)

    assert summary(read_path("pipe", lambda _: nullcontext(stream))) == [(None, PIXEL), (None, VERTEX)]


def test_a_file_that_starts_with_a_container_may_hold_more():
    assert contents(PIXEL + NOISE + VERTEX) == [(None, PIXEL), (None, VERTEX)]


@pytest.mark.parametrize("size", [4, 20, 31, 32, 60, len(PIXEL) - 1])
def test_a_truncated_lone_container_is_damage(size):
    [error] = errors(PIXEL[:size])

    assert "truncated" in error.reason


@pytest.mark.parametrize(("at", "value"), [(20, 7), (24, 8), (24, 2**32 - 1), (28, 2**31), (32, 4), (36, 2**31)])
def test_a_corrupt_lone_container_is_damage(at, value):
    assert contents(PIXEL[:at] + u32(value) + PIXEL[at + 4 :]) == [(None, "damaged")]


def test_a_broken_container_in_an_unknown_file_is_out_of_reach():
    found, note = contents(NOISE + VERTEX + PIXEL[:100])

    assert found == (None, VERTEX)
    assert "out of reach" in note and "not whole" in note


def test_a_container_cut_in_its_last_part_does_not_swallow_the_next():
    assert contents(PIXEL[:-100] + VERTEX) == [(None, "damaged"), (None, VERTEX)]


def test_a_container_in_a_private_part_belongs_to_its_holder():
    holder = join_parts([*split_parts(PIXEL), (b"PRIV", VERTEX)])

    assert contents(NOISE + holder) == [(None, holder)]


def test_parts_may_be_many_or_out_of_order():
    many = join_parts([(b"XTRA", b"1234")] * 40)
    swapped = PIXEL[:32] + PIXEL[36:40] + PIXEL[32:36] + PIXEL[40:]

    assert contents(NOISE + many + swapped) == [(None, many), (None, swapped)]


@pytest.mark.parametrize("name", ["bare_bitcode.bc", "program_header.bin", "shipped.refl"])
def test_files_with_no_container_header_are_given_whole(name):
    data = fixture_bytes(f"odd/{name}")

    assert contents(data) == [(None, data)]


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (b"", "empty"),
        (SPIRV, "SPIR-V"),
        (b"float4 main() : SV_Target { return 0; }\n" * 3, "HLSL source"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (NOISE, "no shader was found"),
        (b"# About DXIL and its containers\n" * 3, "no shader was found"),
        (b"GDSC" + u32(101, 900) + NOISE, "no shader was found"),  # a compiled Godot 4 script
        (b"GDSC" + u32(13, 20, 5) + NOISE, "no shader was found"),
        (bitcode("x86_64-pc-windows-msvc"), "LLVM bitcode for another target"),
        (write(Block(13, []), Block(8, [Record(1, [2])])), "LLVM bitcode of a version after 3.7"),
        (u32(2, 3) + bytes(200), "no shader was found"),
        (u32(1, 1) + bytes(200), "no shader was found"),
    ],
)
def test_a_foreign_file_is_named(data, named):
    [item] = read_buffer(data)

    assert type(item) is Skipped
    assert not item.known
    assert named in item.reason


@pytest.mark.parametrize(
    ("start", "named"),
    [
        (b"VKS\4", "vkd3d-proton"),
        (b"DXVK" + u32(17), "DXVK"),
        (b"\x81FOSSILIZEDB", "Fossilize"),
        (b"UnityRaw\0", "Unity"),
        (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
    ],
)
def test_a_known_cache_says_why_it_has_no_shaders_and_is_carved_anyway(start, named):
    [note] = contents(start + NOISE)

    assert named in note
    assert contents(start + NOISE + PIXEL) == [(None, PIXEL)]


def test_a_driver_cache_is_known_by_its_folder():
    [item] = read_buffer(NOISE, "C:\\Users\\me\\AppData\\Local\\D3DSCache\\1\\a.val")

    assert item.known
    assert "driver" in item.reason


@pytest.mark.parametrize("into_container", [0, 2, 100])
def test_a_file_that_shrinks_while_it_is_read_is_damage(tmp_path, into_container):
    count = 3 * CHUNK // len(PIXEL)
    (path := tmp_path / "pack").write_bytes(PIXEL * count)
    items = read_path(str(path))
    next(items)

    with path.open("r+b") as file:
        file.truncate((count - 2) * len(PIXEL) + into_container)

    assert [type(item) for item in items] == [Found] * (count - 3) + [Damaged]


def test_a_size_that_is_too_large_does_not_swallow_the_next_containers():
    swollen = PIXEL[:24] + u32(len(PIXEL + VERTEX) + 9) + PIXEL[28:]

    assert contents(swollen + VERTEX + COMPUTE) == [(None, "damaged"), (None, VERTEX), (None, COMPUTE)]


@pytest.mark.parametrize("triple", ["dxil-ms-dx", "dxil-pc-shadermodel6.3-library", ""])
def test_bitcode_for_dxil_is_a_shader(triple):
    assert contents(bitcode(triple)) == [(None, bitcode(triple))]


def test_text_that_only_quotes_a_shader_is_not_named_for_it():
    [quoting] = read_buffer(b"Write `float4 main() : SV_Target` to start.", "README.md")
    [pointer] = read_buffer(b"version https://git-lfs.github.com/spec/v1\n", "shaders.h")

    assert "no shader was found" in quoting.reason
    assert "Git LFS" in pointer.reason
