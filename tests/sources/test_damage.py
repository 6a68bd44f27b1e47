"""Whatever is done to a pack, reading it gives items and raises nothing."""

import base64
import gzip
import lzma
import random
import zipfile

import pytest
from sources import building
from sources import building_engines as engines
from sources.building import PIXEL, ROOT_SIGNATURE, SPIRV, zstd
from support import fixture_bytes, join_parts, split_parts

from dxilkit.sources.items import Found
from dxilkit.sources.reader import read_buffer, read_path

SMALL = ROOT_SIGNATURE
MEMBERS = {"a": SMALL, "long" * 30: SMALL}
GODOT = building.godot(building.godot_variant("A:0", [SMALL, SMALL]))
UNITY = [
    (engines.SHADER, engines.unity_shader("A/B", {4: [[SMALL], [SMALL]], 18: [[SPIRV]]}, dependencies=1)),
    (engines.COMPUTE_SHADER, engines.counted(b"C") + SMALL),
    (engines.TEXT_ASSET, engines.counted(b"D") + engines.counted(SMALL)),
]
COOKED = {"M.uasset": b"header", "M.uexp": engines.uexp(engines.shader_map([SMALL])), "a/b": SMALL}
SEEDS = {
    "containers": SMALL + PIXEL,
    "bgfx": building.bgfx(SMALL),
    "bgfx for Vulkan": building.bgfx(SPIRV),
    "unity": building.unity(SMALL),
    "shadermake": building.shadermake(MEMBERS),
    "godot": GODOT,
    "godot pack": building.godot_pack({"a": GODOT, "b": SMALL}),
    "qsb": building.qsb((5, 60, 0, SMALL)),
    "mgfx": building.mgfx({"main": SMALL}),
    "xnb": building.xnb(building.mgfx({"main": SMALL}), 0x40),
    "capture with LZ4": building.renderdoc(SMALL * 2, 2, block_size=300),
    "capture with zstd": building.renderdoc(SMALL * 2, 4, block_size=300),
    "unreal": building.unreal([SMALL, SMALL]),
    "old unreal": building.unreal([SMALL, SMALL], version=1),
    "unity assets": engines.unity_assets(UNITY),
    "unity assets with trees": engines.unity_assets(UNITY, 21, trees=True),
    "stored bundle": engines.unity_bundle({"a": engines.unity_assets(UNITY, 23, True), "a.resS": b"art"}, 0, 500),
    "bundle with LZMA": engines.unity_bundle({"a": engines.unity_assets(UNITY)}, 1),
    "bundle with LZ4": engines.unity_bundle({"a": engines.unity_assets(UNITY)}, 3, 500, flags=0x2C0),
    "global cache": engines.global_cache({"FAlpha": SMALL, "FBeta": SMALL}),
    "asset": engines.PACKAGE_TAG + engines.shader_map([SMALL] * 2) + engines.shader_map([SMALL] * 2, bytes, 5.6),
    "old pak": engines.pak(COOKED, 4, "Zlib", 200),
    "pak": engines.pak(COOKED, 11),
    "pak with a flat index": engines.pak(COOKED, 15, "LZ4", 200),
    "vcs": engines.vcs([SMALL], [SMALL]),
    "godot executable": building.godot_executable({"a": GODOT}),
    "effect": join_parts([(b"FX10", bytes(8) + SMALL)]),
    "kni": building.xnb(building.kni(SMALL)),
    "base64": b'a = "' + base64.encodebytes(SMALL).strip().replace(b"\n", b'" +\n"') + b'";',
    "string": f"a = {SMALL!r}".encode(),
    "casts": building.c_array(SMALL, "std::byte{{{}}}".format).encode(),
    "padded xz": (lzma.compress(SMALL) + bytes(8)) * 2,
    "zip with no directory": building.zip_of(MEMBERS)[:-30],
    "database": building.state_objects(shader_bytecode=[(b"\1", None, SMALL)], groups=[(b"sky", 1, b"p", None)]),
    "header": ("#if 0\n;\n#endif\n" + building.c_array(SMALL)).encode(),
    "zip": building.zip_of(MEMBERS),
    "zip with LZMA": building.zip_of(MEMBERS, zipfile.ZIP_LZMA),
    "tar": building.tar_of(MEMBERS)[:4608],
    "gzip": gzip.compress(SMALL, mtime=0),
    "zstd": zstd.compress(SMALL),
    "pdb": fixture_bytes("odd/slim.pdb"),
}

# An IoStore container is two files. Here the table has its size before it, and the data after.
IO_STORE_SEEDS = [
    building.u32(len(table)) + table + data
    for table, data in (
        engines.io_store(engines.shader_library([[SMALL, SMALL], [SMALL]]), block_size=200),
        engines.io_store([(2, "M.uasset", COOKED["M.uexp"])], "Zlib", 3, 0xD),
    )
]


def read_io_store(data, folder):
    end = 4 + int.from_bytes(data[:4], "little")
    (folder / "pack.utoc").write_bytes(data[4:end])
    (folder / "pack.ucas").write_bytes(data[end:])
    return list(read_path(str(folder / "pack.utoc")))


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 8])):
        at = chance.randrange(min(len(data), chance.choice([32, 200, len(data)])))
        data[at : at + chance.choice([1, 4])] = chance.choice([b"\0", b"\xff" * 4, bytes(4), chance.randbytes(1)])
    return bytes(data[: chance.randrange(len(data))] if chance.random() < 0.2 else data)


@pytest.mark.parametrize("kind", SEEDS)
def test_a_mutated_pack_gives_whole_containers_or_reasons(kind):
    chance = random.Random(kind)
    for _ in range(100):
        items = list(read_buffer(mutated(SEEDS[kind], chance), "pack"))

        assert items
        for item in items:
            if isinstance(item, Found):
                assert sum(8 + len(data) for _, data in split_parts(item.data)) <= len(item.data)
            else:
                assert str(item.error).startswith("pack")


@pytest.mark.parametrize("seed", IO_STORE_SEEDS, ids=["library", "assets"])
def test_a_mutated_io_store_gives_containers_or_reasons(tmp_path, seed):
    chance = random.Random(0)
    assert {item.data for item in read_io_store(seed, tmp_path)} == {SMALL}
    for _ in range(200):
        items = read_io_store(mutated(seed, chance), tmp_path)

        assert items
        assert all(isinstance(item, Found) or "pack.utoc" in str(item.error) for item in items)
