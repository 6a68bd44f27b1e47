"""Resources and layouts. Expected values are read from the HLSL, and offsets from `dxc -dumpbin`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reflection.samples import CORNERS, altered, by_name, shader, walk

from dxilkit import limits
from dxilkit.reflection.bindings_table import table_row
from dxilkit.reflection.records import Variable
from dxilkit.reflection.resources import annotated_resource
from dxilkit.reflection.variable_use import with_use


def layout(name, buffer):
    variables = by_name(shader(name).resources)[buffer].variables
    return [(one.name, one.type, one.offset, one.size) for one in walk(variables)]


def test_odd_shapes_in_a_constant_buffer():
    assert layout(CORNERS, "Shapes") == [
        ("oneRow", "float1x4[2]", 0, 32),
        ("fourColumns", "float1x4", 32, 52),
        ("single", "float1x1", 84, 4),
        ("shortest", "float1[1]", 96, 4),
        ("wide", "double2x3", 112, 56),
        ("nothing", "Empty", 168, 0),
        ("stamps", "uint64_t[2]", 176, 24),
        ("small", "min16uint", 208, 4),
        ("level", "unorm float", 224, 4),
    ]


def test_a_structured_buffer_is_packed_tightly():
    assert layout(CORNERS, "bones") == [
        ("$Element", "Bone", 0, 96),
        ("pose", "float3x4", 0, 48),
        ("mass", "double", 48, 8),
        ("shear", "float2x2[2]", 56, 32),
        ("bend", "min16float2", 88, 8),
    ]
    assert layout(CORNERS, "frames") == [("$Element", "float4x3", 0, 48)]


def test_a_texture_in_a_struct_is_no_variable():
    assert [name for name, *_ in layout(CORNERS, "$Globals")] == ["layer", "weight", "shift"]


@pytest.mark.parametrize("variant", ["vs", "val14", "vs_dxc16"])
def test_nested_structs_and_arrays_from_each_compiler(variant):
    variables = by_name(walk(by_name(shader(f"features/cbuffer_layouts.{variant}.dxil").resources)["Ocean"].variables))

    assert variables["waves"][1:4] == ("Wave[3]", 16, 132)
    assert (variables["waves"].elements, variables["waves"].stride) == (3, 48)
    assert variables["grid"][1:4] == ("float[2][3]", 240, 84)
    assert (variables["flow"].rows, variables["flow"].columns, variables["flow"].row_major) == (2, 3, True)
    assert variables["cameras"].row_major is False


def test_native_16_bit_types_take_two_bytes():
    sizes = {name: (type_, size) for name, type_, _, size in layout("features/cs_native_16bit.cs.dxil", "Layer")}

    assert (sizes["scale"], sizes["limits"], sizes["mixer"]) == (("half3", 6), ("int16_t2", 4), ("half2x2", 20))


def test_bit_fields():
    (element,) = by_name(shader("features/cs_templates.cs.dxil").resources)["headers"].variables

    assert [(one.name, one.bits) for one in element.members] == [
        ("blend", (0, 2)),
        ("exponent", (2, 6)),
        ("index", (8, 24)),
    ]


def test_element_types_and_qualifiers():
    found = by_name(shader(CORNERS).bindings)

    assert table_row(found["normals"]) == ("normals", "texture", "snorm_f32", "2dMS4", "T2", "t3", "1")
    assert table_row(found["found"]) == ("found", "UAV", "struct", "r/w+cnt", "U1", "u1", "1")
    assert (found["normals"].components, found["normals"].samples, found["layer.mask"].components) == (2, 4, 1)
    assert (found["strips"].format, found["strips"].globally_coherent) == ("unorm_f32", True)
    assert (found["bones"].stride, found["Shapes"].size) == (96, 228)


def test_variables_know_whether_the_code_reads_them():
    variables = walk(by_name(shader(CORNERS).resources)["Shapes"].variables)

    assert [one.name for one in variables if one.used] == ["oneRow", "fourColumns", "wide", "level"]


@pytest.mark.parametrize(
    ("span", "used"),
    [((96, 100), "a"), ((80, 84), "b"), ((80, 100), "ab"), ((32, 200), "ab"), ((0, 32), ""), ((72, 80), "")],
)
def test_a_member_is_used_if_any_element_of_its_array_is(span, used):
    members = (Variable("a", "float", 32, 4), Variable("b", "float", 48, 4))
    array = Variable("pairs", "Pair[3]", 32, 84, members=members, elements=3, stride=32)

    (marked,) = with_use((array,), [span], [span])

    assert "".join(one.name for one in marked.members if one.used) == used


@given(st.sets(st.integers(0, 260), max_size=8))
def test_use_of_nested_arrays_equals_a_search_of_every_element(edges):
    ordered = sorted(edges)
    spans = list(zip(ordered[::2], ordered[1::2], strict=False))
    leaves = (Variable("a", "float", 32, 4), Variable("b", "float2", 36, 8))
    inner = Variable("inner", "Pair[3]", 32, 44, members=leaves, elements=3, stride=16)
    outer = Variable("outer", "Group[3]", 16, 188, members=(inner,), elements=3, stride=64)
    touched = {byte for span in spans for byte in range(*span)}

    for leaf in with_use((outer,), spans, spans)[0].members[0].members:
        places = {leaf.offset + 64 * i + 16 * j + k for i in range(3) for j in range(3) for k in range(leaf.size)}
        assert leaf.used == bool(places & touched)


@pytest.mark.parametrize("kept", ["STAT", "ILDB"])
def test_names_and_layouts_come_from_whichever_part_is_left(kept):
    dropped = {name: None for name in ("STAT", "ILDB") if name != kept}

    assert altered(CORNERS, **dropped).resources == shader(CORNERS).resources


def test_a_stripped_shader_has_bindings_but_no_names():
    resources = altered(CORNERS, STAT=None, ILDB=None).resources

    assert len(resources) == 9
    assert {(one.name, one.variables) for one in resources} == {(None, None)}


def test_a_stale_module_does_not_name_a_resource_at_another_binding():
    foreign = shader("features/cbuffer_layouts.vs.dxil")._container.part("STAT").data

    names = {one.binding: one.name for one in altered("cases/cbuffer_fields.ps.dxil", STAT=lambda _: foreign).bindings}

    assert names["b3,space2"] is None


def test_too_many_variables_cost_only_the_layouts(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VARIABLES", 3)
    loaded = shader("features/cbuffer_layouts.vs.dxil")

    assert by_name(loaded.resources)["Ocean"].variables is None
    assert "more than 3 variables" in loaded.warnings[0]
    assert loaded.warnings[0].startswith("STAT part")


@pytest.mark.parametrize(
    ("words", "fields"),
    [
        ((0x0002, 0x0409), {"class_": "srv", "kind": "Texture2D", "format": "f32", "components": 4}),
        ((0x0003, 0x080211), {"kind": "Texture2DMS", "format": "p32i8", "samples": 8}),
        ((0xD00C, 48), {"class_": "uav", "format": "struct", "stride": 48, "counter": True, "globally_coherent": True}),
        ((0x1300B, 0), {"kind": "RawBuffer", "rasterizer_ordered": True, "reorder_coherent": True}),
        ((0x000D, 256), {"class_": "cbuffer", "size": 256, "format": None}),
        ((0x800E, 0), {"class_": "sampler", "comparison": True, "counter": False}),
        ((0x1011, 1), {"kind": "FeedbackTexture2D", "feedback": "MipRegionUsed"}),
        ((0x0063, 0), {"kind": "99"}),
    ],
)
def test_handle_annotations(words, fields):
    assert fields.items() <= annotated_resource(*words)._asdict().items()
