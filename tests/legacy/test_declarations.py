"""Shader models 4 and 5 through `Shader`."""

import struct

import pytest
from container import tokens
from support import fixture_bytes

import dxilkit
from dxilkit import Shader

DCL_RESOURCE, DCL_INPUT_PS, DCL_THREAD_GROUP, RET = 88, 98, 155, 62
TEXTURE_2D, CENTROID = 3 << 11, 3 << 11
TEXCOORD = struct.pack("<2I5I2B2x", 1, 8, 32, 0, 0, 3, 1, 0b1100, 0b0100) + b"TEXCOORD\0\0\0\0"


def pixel_shader(*parts):
    texture = tokens.op(DCL_RESOURCE, tokens.register(tokens.RESOURCE, 3), 0x5555, controls=TEXTURE_2D)
    coordinate = tokens.op(DCL_INPUT_PS, tokens.register(tokens.INPUT, 1, mask=0b0100), controls=CENTROID)
    return Shader(tokens.shader(texture, coordinate, tokens.op(RET), parts=[(b"ISGN", TEXCOORD), *parts]))


def test_a_librarys_function_has_the_long_records_of_model_5_whatever_its_model(tmp_path):
    definitions = tokens.scene(0x50)
    parts = [(b"RDEF", definitions[:16] + b"\0\4FL" + definitions[20:])]
    (path := tmp_path / "function").write_bytes(tokens.shader(tokens.op(RET), stage=0xFFF0, model=0x40, parts=parts))
    ordinary = Shader(tokens.shader(tokens.op(RET), parts=[(b"RDEF", definitions)]))

    (row,) = dxilkit.scan(path, columns="bindings")

    assert (dxilkit.load(path).stage, dxilkit.load(path).bindings) == ("library", ordinary.bindings)
    assert (row["stage"], row["binds"]) == ("library", "t3-t6 u0 b1")


def test_what_the_tokens_declare():
    document = pixel_shader().to_dict()
    (texture,), (row,) = document["resources"], document["inputs"]

    assert (document["format"], document["stage"], document["model"]) == ("dxbc", "pixel", "5.0")
    assert (document["counters"]["insts"], document["sm4_ops"]["ret"], document["dxil_ops"]) == (1, 1, None)
    assert (texture["kind"], texture["format"], texture["register"], texture["access"]) == ("Texture2D", "f32", 3, [])
    assert (row["mask"], row["stored_used"], row["used"], row["interpolation"]) == ("zw", "z", "", "centroid")


def test_threads():
    assert Shader(tokens.shader(tokens.op(DCL_THREAD_GROUP, 8, 4, 1), stage=tokens.COMPUTE)).threads == (8, 4, 1)


def test_a_target_is_known_by_its_name():
    target = struct.pack("<2I5I2B2x", 1, 8, 32, 0, 0, 3, 0, 15, 0) + b"SV_TARGET\0\0\0"

    assert [row.system_value for row in pixel_shader((b"OSGN", target)).outputs] == ["Target"]


def test_geometry_state():
    streams = [tokens.op(143, tokens.register(16, index)) for index in (0, 2)]
    state = tokens.op(93, controls=6 << 11), tokens.op(92, controls=5 << 11), tokens.op(94, 12)
    plain = {"input_primitive": "lineadj", "output_topology": "triangle", "max_vertices": 12}

    assert Shader(tokens.shader(*state, stage=2)).properties == plain | {"stream_mask": 1, "instances": 1}
    streamed = Shader(tokens.shader(*state, *streams, tokens.op(206, 4), stage=2))
    assert streamed.properties == plain | {"stream_mask": 0b101, "instances": 4}


def test_hull_state():
    settings = [tokens.op(code, controls=value << 11) for code, value in enumerate((32, 4, 3, 3, 4), 147)]

    assert Shader(tokens.shader(*settings, tokens.op(152, 0x41700000), stage=3)).properties == {
        "input_control_points": 32,
        "output_control_points": 4,
        "domain": "quad",
        "partitioning": "fractional_odd",
        "output_primitive": "triangle_ccw",
        "max_tess_factor": 15.0,
    }


def test_early_depth_stencil():
    assert Shader(tokens.shader(tokens.op(106, controls=1 << 13))).properties == {"early_depth_stencil": True}
    assert Shader(tokens.shader(tokens.op(106, controls=1 << 11))).properties == {}


@pytest.mark.parametrize(
    ("model", "parts", "level"),
    [
        (0x40, [(b"Aon9", struct.pack("<2I", 8, 0xFFFF0200))], "9_1"),
        (0x40, [(b"Aon9", struct.pack("<2I", 8, 0xFFFF0201))], "9_3"),
        (0x40, [], "10_0"),
        (0x41, [], "10_1"),
        (0x50, [], "11_0"),
        (0x50, [(b"SFI0", struct.pack("<Q", 8))], "11_1"),
    ],
)
def test_min_feature_level(model, parts, level):
    assert Shader(tokens.shader(model=model, parts=parts)).min_feature_level == level


def test_dxil_needs_feature_level_12():
    assert Shader(fixture_bytes("odd/shipped.dxil")).min_feature_level == "12_0"


def test_fxcs_figures_are_the_stored_counters():
    assert pixel_shader((b"STAT", struct.pack("<37I", 7, *[0] * 36))).stored_counters["insts"] == 7


def test_a_damaged_rdef_leaves_the_declared_bindings():
    damaged = pixel_shader((b"RDEF", b"cut!"))

    assert [one.binding for one in damaged.resources] == ["t3"]
    assert [warning[:9] for warning in damaged.warnings] == ["RDEF part"]


def test_what_needs_dxil_says_so():
    with pytest.raises(dxilkit.UnsupportedError, match="DXIL"):
        _ = pixel_shader().module
