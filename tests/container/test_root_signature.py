import json
import math
import struct

import pytest
from container.building import NULL, load, part, words

from dxilkit.container.root_signature import parse_root_signature
from dxilkit.container.root_signature_text import root_signature_text
from dxilkit.errors import FormatError, LimitError
from dxilkit.shader.document import as_json

# The ROOT macro of features/ps_root_signature.hlsl, with its options in order and its defaults left out.
TEXT = """\
RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT | DENY_GEOMETRY_SHADER_ROOT_ACCESS),
DescriptorTable(SRV(t0, numDescriptors=2{}), UAV(u1, offset=4{}), SRV(t0, numDescriptors=unbounded, space=1), \
visibility=SHADER_VISIBILITY_PIXEL),
CBV(b0{}),
RootConstants(num32BitConstants=2, b1),
SRV(t4),
UAV(u0, space=9),
DescriptorTable(Sampler(s2, numDescriptors=3)),
StaticSampler(s0, addressU=TEXTURE_ADDRESS_MIRROR, mipLODBias=-0.25, maxAnisotropy=8),
StaticSampler(s1, filter=FILTER_COMPARISON_MIN_MAG_LINEAR_MIP_POINT, addressV=TEXTURE_ADDRESS_BORDER, \
comparisonFunc=COMPARISON_GREATER, borderColor=STATIC_BORDER_COLOR_OPAQUE_BLACK, maxLOD=4.5, \
visibility=SHADER_VISIBILITY_PIXEL)"""
FLAGS = ("DATA_STATIC", "DESCRIPTORS_VOLATILE | DATA_VOLATILE", "DATA_STATIC_WHILE_SET_AT_EXECUTE")


def root_of(name):
    return parse_root_signature(load(name).part("RTS0"))


def sampler(register, flags, max_lod=1.0):
    return struct.pack("<4If3I2f4I", 0x54, 1, 1, 1, 0, 16, 4, 4, 0, max_lod, register, 0, 7, flags)


def test_version_1_0_has_no_flags_on_its_descriptors():
    root = root_of("features/ps_root_signature.v10.dxil")
    assert (root.version, root_signature_text(root)) == ("1.0", TEXT.format("", "", ""))
    assert root.parameters[0].ranges[2] == ("srv", None, 0, 1, None, None)


def test_version_1_1():
    root = root_of("features/ps_root_signature.v11.dxil")
    assert (root.version, root_signature_text(root)) == ("1.1", TEXT.format(*(f", flags={flag}" for flag in FLAGS)))


def test_version_1_2_has_flags_on_its_samplers():
    root = parse_root_signature(part("RTS0", words(3, 0, 24, 2, 24, 0) + sampler(0, 0) + sampler(1, 3)))
    assert (root.version, [sampler.flags for sampler in root.samplers]) == ("1.2", [0, 3])
    assert root_signature_text(root).splitlines()[1] == (
        "StaticSampler(s1, filter=FILTER_MIN_MAG_ANISOTROPIC_MIP_POINT,"
        " borderColor=STATIC_BORDER_COLOR_OPAQUE_WHITE_UINT,"
        " maxLOD=1.0, visibility=SHADER_VISIBILITY_MESH, flags=UINT_BORDER_COLOR | NON_NORMALIZED_COORDINATES)"
    )


def test_a_lone_root_signature_equals_the_one_in_its_shader():
    assert root_of("odd/shipped.rts") == root_of("odd/shipped.dxil")


def test_an_infinite_level_still_makes_json():
    root = parse_root_signature(part("RTS0", words(3, 0, 24, 1, 24, 0) + sampler(0, 0, math.inf)))
    assert '"max_lod": "inf"' in json.dumps(as_json(root), allow_nan=False)


def test_an_unknown_version_is_refused():
    with pytest.raises(FormatError, match="found 4"):
        parse_root_signature(part("RTS0", words(4, 0, 24, 0, 24, 0)))


def test_tables_that_share_their_ranges_cannot_blow_up():
    count = 3000
    table_at = 24 + 12 * count
    data = words(2, count, 24, 0, 0, 0) + words(0, 0, table_at) * count + words(count, table_at + 8)
    with pytest.raises(LimitError):
        parse_root_signature(part("RTS0", data + words(0, 1, 0, 0, 0, NULL) * count))
