"""Whatever is done to a pack, reading it gives items and raises nothing."""

import gzip
import random
import zipfile

import pytest
from sources import building
from sources.building import PIXEL, ROOT_SIGNATURE, SPIRV, zstd
from support import fixture_bytes, split_parts

from dxilkit.sources.items import Found
from dxilkit.sources.reader import read_buffer

SMALL = ROOT_SIGNATURE
MEMBERS = {"a": SMALL, "long" * 30: SMALL}
GODOT = building.godot(building.godot_variant("A:0", [SMALL, SMALL]))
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
    "database": building.state_objects(shader_bytecode=[(b"\1", None, SMALL)], groups=[(b"sky", 1, b"p", None)]),
    "header": ("#if 0\n;\n#endif\n" + building.c_array(SMALL)).encode(),
    "zip": building.zip_of(MEMBERS),
    "zip with LZMA": building.zip_of(MEMBERS, zipfile.ZIP_LZMA),
    "tar": building.tar_of(MEMBERS)[:4608],
    "gzip": gzip.compress(SMALL, mtime=0),
    "zstd": zstd.compress(SMALL),
    "pdb": fixture_bytes("odd/slim.pdb"),
}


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
