import json

import pytest
from container.building import NULL, load, part, runtime_data, table, words

from dxilkit.container.rdat import parse_rdat
from dxilkit.container.root_signature import parse_root_signature
from dxilkit.errors import FormatError, LimitError
from dxilkit.shader.document import as_json

STRINGS, INDICES, RESOURCES, FUNCTIONS, COMPUTE = 1, 2, 3, 4, 19


def function(stage=6, resources=NULL, rest=b""):
    return words(0, 0, resources, NULL, stage, 0, 0, 1, 0x100, 0x21, 0x60063) + rest


@pytest.mark.parametrize("name", ["lib", "lib_dxc16"])
def test_a_ray_pipeline_is_as_its_source_declares_it(name):
    rdat = load(f"features/lib_ray_pipeline.{name}.dxil").part("RDAT")
    data = parse_rdat(rdat)
    subobjects = {subobject.name: subobject for subobject in data.subobjects}
    balls = subobjects["balls"]
    assert (balls.hit_group_type, balls.any_hit, balls.closest_hit, balls.intersection) == (
        1,
        "",
        "shadeBall",
        "hitBall",
    )
    assert (subobjects["localUsers"].subobject, subobjects["localUsers"].exports) == ("localRoot", ("leaves", "balls"))
    assert (subobjects["sizes"].max_payload_bytes, subobjects["sizes"].max_attribute_bytes) == (16, 12)
    assert (subobjects["pipeline"].max_recursion_depth, subobjects["config"].flags) == (2, 1)
    local = parse_root_signature(rdat._replace(data=subobjects["localRoot"].root_signature))
    assert local.flag_names == ("LOCAL_ROOT_SIGNATURE",)
    shade = next(function for function in data.functions if function.unmangled_name == "shadeTriangle")
    assert (shade.stage, shade.payload_bytes, shade.attribute_bytes) == ("closesthit", 16, 8)


def test_a_node_is_as_its_source_declares_it():
    data = parse_rdat(load("features/lib_work_graph.lib.dxil").part("RDAT"))
    classify = next(function for function in data.functions if function.name == "classify")
    node = classify.node
    assert (classify.flags, classify.min_model) == (("node_program_entry",), "6.8")
    assert (node.launch, node.id, node.threads, node.max_dispatch_grid) == (
        "broadcasting",
        ("classify", 0),
        (4, 4, 1),
        (64, 64, 1),
    )
    assert [(io.kind, io.record_size, io.dispatch_grid) for io in node.inputs] == [
        ("DispatchNodeInputRecord", 12, (0, 2, 5))
    ]
    assert [(io.kind, io.output_id.name, io.max_records) for io in node.outputs] == [
        ("NodeOutput", "split", 16), ("EmptyOutput", "skipped", 16),
    ]  # fmt: skip
    assert json.loads(json.dumps(as_json(classify)))["resources"][0]["name"] == "variance"


def test_longer_records_and_unknown_sections_are_read_as_far_as_they_are_known():
    sections = {
        99: b"news",
        STRINGS: b"f\0buffer\0",
        INDICES: words(1, 0, 2, 8, 4),
        RESOURCES: table(words(1, 12, 0, 3, 4, NULL, 2, 0x43, 0xAAAA)),
        FUNCTIONS: table(function(stage=5, resources=0, rest=words(0x102010, 0, 0xAAAA))),
        COMPUTE: table(words(2, 1024, 0xAAAA)),
    }
    (found,) = parse_rdat(part("RDAT", runtime_data(sections, version=0x11))).functions
    assert found.resources == (
        ("buffer", "uav", "StructuredBuffer", 0, 3, 4, NULL, ("globally_coherent", "counter", "bit6")),
    )
    assert (found.stage, found.stages, found.min_model, found.feature_flags) == (
        "compute",
        ("pixel", "compute"),
        "6.3",
        1 << 40 | 1,
    )
    assert (found.min_wave_lanes, found.max_wave_lanes, found.flags) == (16, 32, ("uses_view_id",))
    assert (found.threads, found.info.groupshared_bytes) == ((8, 4, 1), 1024)


def test_a_reference_to_a_missing_record_is_refused():
    sections = {STRINGS: b"f\0", INDICES: words(1, 7), FUNCTIONS: table(function(resources=0))}
    with pytest.raises(FormatError, match="record 7 of table 3, which has 0"):
        parse_rdat(part("RDAT", runtime_data(sections)))


def test_records_that_share_one_long_array_cannot_blow_up():
    sections = {
        STRINGS: b"f\0",
        INDICES: words(20000) + bytes(4 * 20000),
        RESOURCES: table(bytes(32)),
        FUNCTIONS: table(*[function(resources=0)] * 2000),
    }
    with pytest.raises(LimitError):
        parse_rdat(part("RDAT", runtime_data(sections)))
