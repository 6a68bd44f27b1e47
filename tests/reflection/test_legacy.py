"""Shader models 4 and 5 through `Shader`."""

import struct

import pytest
from container import tokens

import dxilkit
from dxilkit import Shader

DCL_RESOURCE, DCL_INPUT_PS, DCL_THREAD_GROUP, RET = 88, 98, 155, 62
TEXTURE_2D, CENTROID = 3 << 11, 3 << 11
TEXCOORD = struct.pack("<2I5I2B2x", 1, 8, 32, 0, 0, 3, 1, 0b1100, 0b0100) + b"TEXCOORD\0\0\0\0"


def pixel_shader(*parts):
    texture = tokens.op(DCL_RESOURCE, tokens.register(tokens.RESOURCE, 3), 0x5555, controls=TEXTURE_2D)
    coordinate = tokens.op(DCL_INPUT_PS, tokens.register(tokens.INPUT, 1, mask=0b0100), controls=CENTROID)
    return Shader(tokens.shader(texture, coordinate, tokens.op(RET), parts=[(b"ISGN", TEXCOORD), *parts]))


def test_what_the_tokens_declare():
    document = pixel_shader().to_dict()
    (texture,), (row,) = document["resources"], document["inputs"]

    assert (document["format"], document["stage"], document["model"]) == ("dxbc", "pixel", "5.0")
    assert (document["counters"]["insts"], document["sm4_ops"]["ret"], document["dxil_ops"]) == (1, 1, None)
    assert (texture["kind"], texture["format"], texture["register"], texture["access"]) == ("Texture2D", "f32", 3, None)
    assert (row["mask"], row["stored_used"], row["used"], row["interpolation"]) == ("zw", "z", None, "centroid")


def test_threads():
    assert Shader(tokens.shader(tokens.op(DCL_THREAD_GROUP, 8, 4, 1), stage=tokens.COMPUTE)).threads == (8, 4, 1)


def test_fxcs_figures_are_the_stored_counters():
    assert pixel_shader((b"STAT", struct.pack("<37I", 7, *[0] * 36))).stored_counters["insts"] == 7


def test_a_damaged_rdef_leaves_the_declared_bindings():
    damaged = pixel_shader((b"RDEF", b"cut!"))

    assert [one.binding for one in damaged.resources] == ["t3"]
    assert [warning[:9] for warning in damaged.warnings] == ["RDEF part"]


@pytest.mark.parametrize("ask", [lambda shader: shader.module, Shader.disassemble])
def test_what_needs_dxil_says_so(ask):
    with pytest.raises(dxilkit.UnsupportedError, match="DXIL"):
        ask(pixel_shader())
