import gzip
import os
import random
import zlib

import pytest
from sources import building
from sources import building_engines as engines
from sources.building import COMPUTE, PIXEL, SPIRV, VERTEX, contents, flipped, lz4_block, summary, u32, zstd
from sources.building_engines import oodle, shader_library, shader_map, uexp

import dxilkit
from dxilkit.sources.reader import read_buffer, read_path

HASHES = [f"{index:02X}" * 20 for index in range(3)]
MATERIAL = uexp(shader_map([VERTEX, PIXEL]))
ARCHIVE = "Content/ShaderArchive-Demo.ushaderbytecode"
FILES = {
    "Config/Game.ini": b"[Game]\n" * 9,
    "Content/Métal.uasset": engines.PACKAGE_TAG + bytes(40),
    "Content/Métal.uexp": MATERIAL,
    ARCHIVE: building.unreal([COMPUTE]),
    "Content/Sky.ubulk": PIXEL,
}
IN_MATERIAL = [("Demo/Content/Métal.uexp", VERTEX), ("Demo/Content/Métal.uexp", PIXEL)]
IN_FILES = [*IN_MATERIAL, (f"Demo/{ARCHIVE}/{HASHES[0]}", COMPUTE)]
OODLE = "shaders out of reach: Unreal compressed them with Oodle"


def in_asset(data):
    return summary(read_buffer(data, "M_Rock.uexp"))


def write_io_store(folder, table, *partitions):
    for number, data in enumerate(partitions):
        (folder / f"game{f'_s{number}' if number else ''}.ucas").write_bytes(data)
    (folder / "game.utoc").write_bytes(table)
    return str(folder / "game.utoc")


def in_io_store(folder, *arguments, **options):
    found = summary(read_path(write_io_store(folder, *engines.io_store(*arguments, **options))))
    return [item if isinstance(item, str) else (item[0].rpartition("/")[2], item[1]) for item in found]


@pytest.mark.parametrize("compress", [bytes, zlib.compress])
def test_the_old_global_cache_names_its_shaders_by_type(compress):
    shaders = {"FSimpleVS": VERTEX, "TBlurPS<2,true>": PIXEL}

    assert contents(engines.global_cache(shaders, compress)) == list(shaders.items())


def test_a_damaged_stream_costs_only_itself():
    data = engines.global_cache({"FSimpleVS": VERTEX, "FBlurPS": PIXEL})

    assert contents(flipped(data, 200)) == [("FBlurPS", PIXEL), ("FSimpleVS", "damaged")]


@pytest.mark.parametrize("compress", [bytes, lz4_block, zlib.compress, zstd.compress])
@pytest.mark.parametrize("release", [4.27, 5.5, 5.6, 5.8])
def test_an_asset_gives_the_shaders_of_each_map(compress, release):
    data = uexp(shader_map([VERTEX, PIXEL], compress, release), shader_map([COMPUTE], compress, release))

    assert in_asset(data) == [(None, VERTEX), (None, PIXEL), (None, COMPUTE)]


@pytest.mark.parametrize("before_the_end", [1, 21, 22, 70, 2000])
def test_a_map_may_lie_across_two_searches(before_the_end):
    data = bytes((1 << 20) - before_the_end) + shader_map([VERTEX, PIXEL]) + engines.global_cache({"FCS": COMPUTE})

    assert in_asset(data) == [(None, VERTEX), (None, PIXEL), (None, COMPUTE)]


def test_damage_in_a_map_costs_only_its_shader():
    at = MATERIAL.index(VERTEX[:20])

    assert in_asset(MATERIAL[:at] + b"\xff" * 300 + MATERIAL[at + 300 :]) == [(None, "damaged"), (None, PIXEL)]
    assert in_asset(MATERIAL[:-300])[:2] == [(None, VERTEX), (None, "damaged")]


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (uexp(shader_map([PIXEL, VERTEX], oodle)), OODLE),
        (uexp(shader_map([SPIRV * 9])), "Vulkan"),
        (lz4_block(PIXEL), "out of reach"),
    ],
    ids=["Oodle", "Vulkan", "unknown"],
)
def test_an_asset_with_nothing_to_read_says_why(data, named):
    [note] = in_asset(data)

    assert named in note


def test_the_numbers_of_a_mesh_are_no_shaders():
    chance = random.Random(0)

    assert in_asset(u32(*(chance.choice([0, 1, 2, 20, 0x178, 0x9C78, 0x3F800000]) for _ in range(50_000)))) == []


def test_an_archive_may_have_long_hashes():
    data = building.unreal([PIXEL, VERTEX], hash_size=28).replace(b"\xee" * 28, b"\xee" * 20)

    found = contents(data.replace(b"\1" * 28, b"\1" * 28 + bytes(4)))

    assert found == [("00" * 28, PIXEL), ("01" * 28, VERTEX)]


@pytest.mark.parametrize("codec", [None, "Zlib", "Gzip"])
@pytest.mark.parametrize("version", [3, 4, 5, 7, 8, 9, 10, 11, 12, 15])
def test_a_pak_gives_paths_from_its_index(version, codec):
    assert contents(engines.pak(FILES, version, codec)) == IN_FILES


@pytest.mark.parametrize(
    "options", [{"version": 2}, {"codec": "LZ4"}, {"codec": "Zstd"}, {"version": 8, "codec": "Zlib", "names": 4}]
)
def test_other_kinds_of_pak(options):
    assert contents(gzip.compress(engines.pak(FILES, **options))) == IN_FILES


def test_a_pak_that_starts_oddly_is_known_by_its_name():
    assert summary(read_buffer(engines.pak({"empty": b"", **FILES}), "Game.pak")) == IN_FILES
    assert summary(read_buffer(b"other" + PIXEL, "Game.pak")) == [(None, PIXEL)]


def test_a_damaged_block_costs_only_its_file():
    data = engines.pak(FILES, codec="Zlib")
    data = flipped(data, data.index(zlib.compress(MATERIAL[:1024])) + 50)

    assert contents(data) == [(IN_FILES[0][0], "damaged"), IN_FILES[2]]


def test_a_large_texture_is_not_unpacked():
    header, body = engines.PACKAGE_TAG + engines.fstring("Texture2D"), bytes(1 << 19) + MATERIAL
    files = {"T.uasset": header, "T.uexp": body, "M.uasset": header + engines.fstring("Material"), "M.uexp": body}

    assert contents(engines.pak(files, codec="LZ4", block_size=1 << 16)) == [
        ("Demo/M.uexp", VERTEX),
        ("Demo/M.uexp", PIXEL),
    ]


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (engines.pak(FILES, codec="Oodle"), OODLE),
        (engines.pak(FILES, 7, "Oodle"), OODLE),
        (engines.pak({"M.uexp": MATERIAL}, codec="Oodle"), OODLE),
        (engines.pak(FILES, locked=True), "out of reach: this Unreal pack is encrypted"),
        (engines.pak({"M.uexp": MATERIAL}, encrypted=["M.uexp"]), "out of reach: this Unreal pack is encrypted"),
        (engines.pak(FILES, codec="Zlib")[:-300], "out of reach: this Unreal .pak has no footer"),
    ],
    ids=range(6),
)
def test_a_pak_that_cannot_be_read_says_why(data, named):
    [note] = summary(read_buffer(data, "Game.pak"))

    assert named in note


def test_files_that_hold_no_shaders_may_be_unreadable():
    assert contents(engines.pak({"Game.ini": b"[Game]"}, codec="Oodle")) == []
    assert contents(engines.pak(FILES, encrypted=["Config/Game.ini", "Content/Métal.uexp"])) == IN_FILES[2:]


@pytest.mark.parametrize("compress", [bytes, lz4_block, zlib.compress, zstd.compress])
@pytest.mark.parametrize("options", [{}, {"codec": "Zlib", "flags": 0xD}, {"codec": "LZ4", "partition_size": 2048}])
def test_io_store_shaders_are_named_by_their_hashes(tmp_path, compress, options):
    found = in_io_store(tmp_path, shader_library([[VERTEX, PIXEL], [COMPUTE]], compress), **options)

    assert found == list(zip(HASHES, [VERTEX, PIXEL, COMPUTE], strict=True))


@pytest.mark.parametrize(("version", "kind"), [(2, 2), (3, 2), (5, 1), (8, 1)])
def test_io_store_with_no_library_has_shaders_in_its_assets(tmp_path, version, kind):
    chunks = [(3, "Sky.ubulk", PIXEL), (kind, "M.uasset", MATERIAL)]
    path = write_io_store(tmp_path, *engines.io_store(chunks, "Zlib", version))

    assert summary(read_path(path)) == [("Demo/Content/M.uasset", VERTEX), ("Demo/Content/M.uasset", PIXEL)]


def test_a_damaged_group_costs_only_itself(tmp_path):
    first, *rest = shader_library([[VERTEX], [PIXEL]], zlib.compress)

    assert in_io_store(tmp_path, [(9, None, flipped(first[2], 99)), *rest]) == [
        (HASHES[0], "damaged"),
        (HASHES[1], PIXEL),
    ]


@pytest.mark.parametrize(
    ("chunks", "options", "named"),
    [
        (shader_library([[PIXEL], [VERTEX]], oodle), {}, OODLE),
        (shader_library([[PIXEL]]), {"codec": "Oodle"}, OODLE),
        ([(1, "M.uasset", MATERIAL)], {"codec": "Oodle"}, OODLE),
        (shader_library([[PIXEL]]), {"flags": 0xA}, "out of reach: this Unreal pack is encrypted"),
        (shader_library([[PIXEL]])[:1], {}, "out of reach: this Unreal container has shader code"),
    ],
    ids=range(5),
)
def test_io_store_that_cannot_be_read_says_why(tmp_path, chunks, options, named):
    [note] = in_io_store(tmp_path, chunks, **options)

    assert named in note


def test_io_store_is_read_once_and_needs_its_data(tmp_path):
    (game := tmp_path / "game").mkdir()
    table, data = engines.io_store(shader_library([[PIXEL]], bytes))
    for path in (write_io_store(game, table, data), game / "game.ucas"):
        os.utime(path, (0, 0))

    assert dxilkit.scan(game, cache=tmp_path / "cache").values("name") == ["game.utoc"]
    (game / "game.ucas").write_bytes(data[:100])
    assert "truncated" in dxilkit.scan(game, cache=tmp_path / "cache")[0]["error"]
    (game / "game.ucas").unlink()
    assert "cannot read game.ucas" in dxilkit.scan(game, cache=tmp_path / "cache")[0]["error"]
    assert "out of reach" in contents(building.zip_of({"game.utoc": table}))[0]
