import gzip
import io
import random
from contextlib import nullcontext

import pytest
from sources import building_engines as engines
from sources.building import COMPUTE, PIXEL, SPIRV, VERTEX, contents, errors, summary, u32
from sources.building_engines import COMPUTE_SHADER, DIRECT3D_11, SHADER, TEXT_ASSET, TEXTURE, VULKAN, counted

from dxilkit.sources.reader import read_path

NOISE = random.Random(0).randbytes(3 << 20)
LIT = engines.unity_shader("Demo/Lit", {VULKAN: [[SPIRV]], DIRECT3D_11: [[VERTEX], [PIXEL, PIXEL]]})
BLUR = (COMPUTE_SHADER, counted(b"Blur") + u32(1, 2) + counted(COMPUTE))
OBJECTS = [(TEXTURE, counted(b"sky") + VERTEX), (SHADER, LIT), BLUR]
FOUND = [("Demo/Lit", VERTEX), ("Demo/Lit", PIXEL), ("Demo/Lit", PIXEL), ("Blur", COMPUTE)]
ASSETS = engines.unity_assets(OBJECTS)


class Counting(io.BytesIO):
    given = 0

    def read(self, count=-1):
        self.given += len(data := super().read(count))
        return data


@pytest.mark.parametrize("trees", [False, True])
@pytest.mark.parametrize("version", [17, 19, 21, 22, 23])
def test_shaders_have_their_own_names_in_every_format(version, trees):
    assert contents(engines.unity_assets(OBJECTS, version, trees)) == FOUND


@pytest.mark.parametrize("year", [2018, 2020, 2022])
@pytest.mark.parametrize("editor", [b"", b"StandardShaderGUI"])
@pytest.mark.parametrize("dependencies", [0, 1, 3])
@pytest.mark.parametrize("name", ["A", "Hidden/Post Effects/Flou é"])
def test_the_name_is_told_from_the_strings_around_it(year, editor, dependencies, name):
    shader = engines.unity_shader(name, {DIRECT3D_11: [[PIXEL]]}, year, editor, dependencies, u32(0, 1, 4, 1, 0, 1) * 9)

    assert contents(engines.unity_assets([(SHADER, shader)])) == [(name, PIXEL)]


@pytest.mark.parametrize("codec", [0, 1, 2, 3])
@pytest.mark.parametrize(("version", "flags"), [(6, 0x40), (7, 0x40), (7, 0xC0), (8, 0x240), (8, 0x2C0)])
@pytest.mark.parametrize("block_size", [1000, 1 << 20])
def test_a_bundle_gives_the_same(codec, version, flags, block_size):
    files = {"CAB-1.resS": PIXEL, "CAB-1": ASSETS, "CAB-2": engines.unity_assets([BLUR])}

    assert contents(engines.unity_bundle(files, codec, block_size, version, flags)) == [*FOUND, ("Blur", COMPUTE)]


@pytest.mark.parametrize("data", [ASSETS, engines.unity_bundle({"CAB-1": ASSETS})], ids=["assets", "bundle"])
def test_a_stream_gives_the_same(data):
    assert contents(gzip.compress(data)) == FOUND


@pytest.mark.parametrize("codec", [None, 0, 3])
def test_textures_are_not_read(codec):
    data = engines.unity_assets([(TEXTURE, NOISE), *OBJECTS, (TEXTURE, NOISE)])
    file = Counting(data if codec is None else engines.unity_bundle({"a": data, "a.resS": NOISE}, codec))

    assert summary(read_path("game", lambda _: nullcontext(file))) == FOUND
    assert file.given < len(NOISE) / 3


def test_a_text_asset_may_hold_a_bundle():
    inner = (TEXT_ASSET, counted(b"more") + counted(engines.unity_bundle({"CAB-1": engines.unity_assets([BLUR])})))

    assert contents(engines.unity_assets([inner, BLUR])) == [("more/Blur", COMPUTE), ("Blur", COMPUTE)]


def test_a_damaged_segment_costs_only_itself():
    at = ASSETS.index(PIXEL[:20])

    assert contents(ASSETS[:at] + b"\xff" * 300 + ASSETS[at + 300 :]) == [FOUND[0], ("Demo/Lit", "damaged"), FOUND[3]]


def test_damaged_tables_cost_only_their_shader():
    data = ASSETS.replace(u32(2, VULKAN, DIRECT3D_11, 2), u32(2, VULKAN, DIRECT3D_11, 3))

    assert contents(data) == [(None, "damaged"), ("Blur", COMPUTE)]


def test_a_damaged_block_costs_only_the_objects_in_it():
    data = engines.unity_assets([(TEXTURE, bytes(9000)), (SHADER, LIT), (TEXTURE, bytes(9000)), BLUR])
    bundle = engines.unity_bundle({"CAB-1": data}, block_size=4096)
    at = bundle.index(b"Demo/Lit")

    assert contents(bundle[:at] + b"\xff" * 2000 + bundle[at + 2000 :]) == [(None, "damaged"), ("Blur", COMPUTE)]


def test_a_truncated_file_keeps_what_came_before():
    assert contents(ASSETS[:-500]) == [*FOUND[:3], (None, "damaged")]


def test_an_object_of_no_type_is_damage():
    assert "type" in errors(ASSETS.replace(u32(len(LIT), 3), u32(len(LIT), 99)))[0].reason


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (engines.unity_assets([(SHADER, engines.unity_shader("A", {VULKAN: [[SPIRV]]}))]), "Vulkan"),
        (engines.unity_assets(OBJECTS, version=15), "out of reach: this file is from before Unity 5.5"),
        (engines.unity_bundle({"CAB-1": ASSETS}, flags=0x640), "out of reach: this Unity bundle is encrypted"),
    ],
    ids=["Vulkan", "old", "encrypted"],
)
def test_a_file_with_nothing_to_read_says_why(data, named):
    [note] = contents(data)

    assert named in note


def test_a_shader_that_no_platform_supports_is_passed_over():
    assert contents(engines.unity_assets([(SHADER, engines.unity_shader("A", {})), BLUR])) == [("Blur", COMPUTE)]
