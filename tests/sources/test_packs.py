import gzip
import hashlib
import json
import os
import random
import shutil
import sqlite3
import zlib
from contextlib import closing

import pytest
from sources import building
from sources import building_engines as engines
from sources.building import COMPUTE, PIXEL, ROOT_SIGNATURE, SPIRV, VERTEX, contents, flipped, u32, zstd
from support import FIXTURES, fixture_bytes, join_parts

import dxilkit
from dxilkit.sources.reader import read_buffer, read_path

PACKS = [json.loads(line) for line in (FIXTURES / "odd" / "packs.jsonl").read_text().splitlines()]
HASHES = [f"{index:02X}" * 20 for index in range(3)]


@pytest.mark.parametrize("pack", PACKS, ids=lambda pack: pack["kind"])
def test_fixtures_give_their_containers_from_a_file_and_from_inside_a_stream(pack):
    path = FIXTURES / "odd" / pack["file"]
    for items in (read_path(str(path)), read_buffer(gzip.compress(path.read_bytes(), 1))):
        found = [hashlib.sha256(data).hexdigest()[:16] for _, data in building.summary(items)]
        assert sorted(found) == sorted(pack["containers"])


def test_a_pdb_gives_its_container():
    assert contents(fixture_bytes("odd/shipped.pdb")) == [(None, fixture_bytes("odd/from_pdb.dxil"))]


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (building.shadermake({"A=0": SPIRV, "A=1": SPIRV}), "SPIR-V"),
        (building.bgfx(SPIRV), "SPIR-V"),
        (building.bgfx(b"void main() {}", version=5), "source text"),
        (b"CSH\x0b" + bytes(10) + b"\x08\0\x08\0\1\0" + u32(24) + b"#include <metal_stdlib>\n\0", "Metal"),
        (b"VSH\x04" + bytes(6) + b"\x08\0" + u32(0xFFFE0300, 0xFFFF), "Direct3D 9"),
        (building.unity(b"#version 300", program_type=4), "OpenGL"),
        (u32(90) + building.unity(b"#version 300", program_type=4), "OpenGL"),
        (building.godot(building.godot_variant("A:0", [SPIRV], api=b"SPVC")), "Vulkan"),
        (building.godot(b"GSBD" + bytes(40) + zstd.compress(SPIRV)), "Vulkan"),
        (building.godot_pack({"icon.png": b"png"}), "shader baker"),
        (building.godot_pack({}, flags=1), "encrypted"),
        (building.qsb((2, 50, 0, b"// DXBC comes later\nfloat4 main();")), "HLSL"),
        (building.mgfx({"main": b"void main() {}"}, profile=0), "OpenGL"),
        (building.xnb(b"effect", flags=0x80), "LZX"),
        (building.xnb(b"\xcf\x0b\xf0\xbc"), "Direct3D 9"),
        (building.xnb(building.kni(b"void main() {}", 0x11)), "OpenGL"),
        (building.kni(b"void main() {}", 0x14), "OpenGL"),
        (building.xnb(b"effect", flags=0xC0), "Brotli"),
        (engines.vcs([SPIRV]), "no programs for Direct3D 11"),
        (building.renderdoc(SPIRV, 2, api=b"Vulkan"), "Vulkan"),
        (building.renderdoc(bytes(99), 2), "no Direct3D shader"),
        (building.unreal([PIXEL, VERTEX], lambda plain: b"\x8c\x06" + random.Random(0).randbytes(900)), "Oodle"),
        (building.unreal([SPIRV, SPIRV]), "Vulkan"),
        (u32(1) + b"".join(u32(1) + bytes(size) for size in (20, 20, 12, 8, 8, 16, 4)), "IoStore"),
        (building.state_objects(), "holds no shaders"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_known_pack_with_nothing_to_read_says_why_once(data, named):
    [note] = contents(data)

    assert named in note


def test_shadermake_permutations_are_named_and_damaged_one_by_one():
    data = building.shadermake({"A=0": PIXEL, "A=1": PIXEL[:99], "A=2": flipped(PIXEL, 0), "A=3": VERTEX, "A=4": PIXEL})

    found = contents(data[:-1])

    assert found == [("A=0", PIXEL), ("A=1", "damaged"), ("A=2", "damaged"), ("A=3", VERTEX), ("A=4", "damaged")]
    assert contents(building.shadermake({"": PIXEL, "end": b""}) + b"junk") == [(None, PIXEL)]


@pytest.mark.parametrize("wrap", [building.bgfx, lambda code: building.bgfx(code, version=6), building.unity])
def test_a_wrapped_shader_is_found_or_damaged(wrap):
    data = wrap(PIXEL)

    assert contents(data) == [(None, PIXEL)]
    for broken in (data[:20], data[:-100], flipped(data, data.index(b"DXBC"))):
        assert contents(broken) == [(None, "damaged")]


@pytest.mark.parametrize("compressed", [True, False])
def test_godot_variants_give_their_stages_and_root_signature(compressed):
    data = building.godot(b"", building.godot_variant("BlitShaderRD:1", [VERTEX, PIXEL], compressed=compressed))

    assert contents(data) == [("BlitShaderRD:1", code) for code in (VERTEX, PIXEL, ROOT_SIGNATURE)]


def test_godot_variants_of_another_layout_are_still_read():
    data = building.godot(b"GSBD" + bytes(50) + zstd.compress(COMPUTE) + b"\1\2\3" + ROOT_SIGNATURE)

    assert contents(data) == [("variant0", COMPUTE), ("variant0", ROOT_SIGNATURE)]


@pytest.mark.parametrize("at", [0, 4])
def test_a_damaged_godot_frame_costs_only_itself(at):
    data = building.godot(building.godot_variant("A:0", [VERTEX, PIXEL]))

    found = contents(flipped(data, data.index(b"\x28\xb5\x2f\xfd") + at))

    assert sorted(found, key=str) == sorted([("A:0", "damaged"), ("A:0", PIXEL), ("A:0", ROOT_SIGNATURE)], key=str)


@pytest.mark.parametrize("version", [2, 3])
def test_a_godot_pack_gives_its_baked_cache(version):
    cache = building.godot(building.godot_variant("A:0", [PIXEL]))
    data = building.godot_pack({"a.png": b"png", "res://.godot/shader_cache/a.cache": cache}, version)

    assert contents(data) == [(".godot/shader_cache/a.cache/A:0", code) for code in (PIXEL, ROOT_SIGNATURE)]


def test_qt_shaders_are_named_by_entry_point_language_and_variant():
    data = building.qsb((0, 100, 0, SPIRV), (3, 50, 0, PIXEL), (5, 60, 1, VERTEX))

    assert contents(data) == [("main.dxbc50", PIXEL), ("main.dxil60.batchable", VERTEX)]


@pytest.mark.parametrize("wrap", [bytes, building.xnb, lambda effect: building.xnb(effect, 0x40)])
def test_monogame_shaders_are_named_from_version_11(wrap):
    shaders = {"SpritePS": PIXEL, "SpriteVS": VERTEX}

    assert contents(wrap(building.mgfx(shaders))) == list(shaders.items())
    assert contents(wrap(building.mgfx(shaders, version=10))) == [(None, PIXEL), (None, VERTEX)]


@pytest.mark.parametrize("flags", [0, 2, 4])
def test_a_capture_is_joined_before_carving_and_only_its_frame_counts(flags):
    data = building.renderdoc(b"call" + PIXEL + bytes(70_000) + VERTEX + PIXEL, flags, later=COMPUTE)

    assert contents(data) == [(None, PIXEL), (None, VERTEX), (None, PIXEL)]


def test_a_truncated_capture_keeps_what_came_before():
    assert contents(building.renderdoc(PIXEL + bytes(9000) + VERTEX, 2)[:-500]) == [(None, PIXEL), (None, "damaged")]


@pytest.mark.parametrize("compress", [bytes, building.lz4_block, zlib.compress, zstd.compress])
@pytest.mark.parametrize(("hash_size", "version"), [(20, 2), (8, 2), (20, 1)])
def test_unreal_shaders_are_named_by_their_hashes(compress, hash_size, version):
    data = building.unreal([PIXEL, VERTEX], compress, hash_size, version)

    assert contents(data) == [("00" * hash_size, PIXEL), ("01" * hash_size, VERTEX)]


def test_an_unreal_entry_that_does_not_unpack_is_damage_if_others_do():
    data = building.unreal(
        [PIXEL, VERTEX, COMPUTE], lambda plain: building.lz4_block(plain)[: -9 if PIXEL in plain else None]
    )

    assert contents(data[:-1]) == list(zip(HASHES, ["damaged", VERTEX, "damaged"], strict=True))


def test_state_objects_are_named_by_the_first_pipeline_that_uses_them():
    data = building.state_objects(
        shader_bytecode=[(b"\1", None, PIXEL), (b"\2", None, VERTEX), (b"\3", None, COMPUTE), (b"\4", None, None)],
        root_signatures=[(b"\xaa\xbb", ROOT_SIGNATURE)],
        pipeline_states=[(b"p", b"\2", b"\1"), (b"q", b"\2", None)],
        groups=[(b"sky\0", 1, b"p", None), ("depth".encode("utf-16-le"), 1, b"q", None)],
    )

    assert contents(data) == [("sky", PIXEL), ("depth", VERTEX), ("03", COMPUTE), ("aabb", ROOT_SIGNATURE)]


def test_a_damaged_database_page_costs_only_its_row():
    data = building.state_objects(shader_bytecode=[(b"\1", None, PIXEL), (b"\2", None, COMPUTE)])
    overflow_page = data.index(PIXEL[1500:1532]) // 1024 * 1024

    assert contents(flipped(data, overflow_page)) == [("01", "damaged"), ("02", COMPUTE)]


def test_any_database_is_read_through_sql():
    data = building.database("CREATE TABLE cache (key, blob)", {"cache": [(1, b"head" + PIXEL), (2, b"other")]})

    assert contents(data) == [("cache", PIXEL)]


def test_a_database_cannot_compute_without_end():
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT x AS Key, x AS PSOKey FROM n"
    script = f"""
        CREATE TABLE shader_bytecode (Key, Bytecode); CREATE TABLE pipeline_states (Key, ByteCode_PS);
        CREATE VIEW groups AS {endless};
    """
    data = building.database(script, {"shader_bytecode": [(b"\1", PIXEL)], "pipeline_states": [(0, b"\1")]})

    assert contents(data) == [("01", PIXEL)]


def test_a_godot_variant_of_endless_frames_is_refused():
    assert "MAX_VARIANT_STAGES" in building.errors(building.godot(b"\x28\xb5\x2f\xfd" * 10_000))[-1].reason


def test_a_database_may_have_any_file_name(tmp_path):
    (path := tmp_path / "100% é #1.db").write_bytes(building.state_objects(shader_bytecode=[(b"\1", None, PIXEL)]))

    assert building.summary(read_path(str(path))) == [("01", PIXEL)]
    assert list(tmp_path.iterdir()) == [path]


def test_an_unreal_count_that_looks_like_a_zlib_header_is_no_qt_pack():
    assert contents(building.unreal([PIXEL], maps=0x0178)) == [(HASHES[0], PIXEL)]


@pytest.mark.parametrize(("version", "flags"), [(2, 0), (2, 2), (3, 2)])
@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
def test_a_godot_pack_may_end_an_executable(version, flags, wrap):
    files = {"shader_cache/a.cache": building.godot(building.godot_variant("A:0", [PIXEL]))}
    data = building.godot_executable(files, version, flags, b"MZ" + bytes(99) + b"pck" + bytes(21) + COMPUTE)

    assert contents(wrap(data)) == [
        (None, COMPUTE),
        *(("shader_cache/a.cache/A:0", c) for c in (PIXEL, ROOT_SIGNATURE)),
    ]


@pytest.mark.parametrize("part", [b"FX10", b"LIBF"])
def test_effects_and_libraries_hold_containers(part):
    outer = join_parts([(part, bytes(12) + VERTEX), (b"PRIV", COMPUTE), (part, PIXEL + PIXEL[:96])])

    assert contents(outer) == [(None, outer), (None, VERTEX), (None, PIXEL), (None, "damaged")]
    assert [item.origin.offset for item in read_buffer(b"pack" + outer)][1] == 4 + outer.index(VERTEX)


def test_kni_effects_for_direct3d_are_read():
    assert contents(building.xnb(building.kni(PIXEL), 0x40)) == [(None, PIXEL)]
    assert contents(building.kni(flipped(PIXEL, 0))) == [(None, "damaged")]


def test_a_damaged_source_2_block_costs_only_itself():
    data = engines.vcs([VERTEX, PIXEL], [COMPUTE])

    assert contents(data) == [(None, VERTEX), (None, PIXEL), (None, COMPUTE)]
    assert contents(flipped(data, 200)) == [(None, "damaged"), (None, COMPUTE)]


def test_rows_in_the_write_ahead_log_are_read_and_no_file_changes(tmp_path):
    (live := tmp_path / "live.sodb").write_bytes(building.state_objects(shader_bytecode=[(b"\1", None, PIXEL)]))
    (folder := tmp_path / "in").mkdir()
    with closing(sqlite3.connect(live, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        os.utime(shutil.copy(live, folder), (0, 0))
        assert dxilkit.scan(folder, cache=tmp_path / "cache").values("member") == ["01"]
        database.execute("INSERT INTO shader_bytecode VALUES (x'02', NULL, ?)", [VERTEX])
        shutil.copy(f"{live}-wal", folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}

    assert dxilkit.scan(folder, cache=tmp_path / "cache").values("member") == ["01", "02"]
    assert [shader.stage for shader in dxilkit.load_all(folder)] == ["pixel", "vertex"]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert "out of reach" in contents(building.zip_of({path.name: data for path, data in sorted(before.items())}))[1]


def test_a_signed_godot_executable_has_its_pack_in_a_section():
    program = b"MZ" + bytes(70) + b"pck" + bytes(17) + u32(200) + bytes(108)
    data = building.godot_executable({"shader_cache/a.cache": PIXEL}, program=program)

    assert contents(data + b"certificate") == [("shader_cache/a.cache", PIXEL)]
