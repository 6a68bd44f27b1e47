"""Entry points, and metadata of the wrong shape."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from native.dxil import dxil
from reflection.samples import by_name, shader

from dxilkit import Error, FormatError, LimitError
from dxilkit.errors import Origin
from dxilkit.ir.module import Module
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.embedded_build import read_embedded_build
from dxilkit.reflection.entries import bare_name
from dxilkit.reflection.subobjects import read_subobjects

NAMES = ("dx.resources", "dx.entryPoints", "dx.shaderModel", "dx.typeAnnotations", "dx.counters", "dx.viewIdState")


def program_of(metadata):
    return DxilModule(Module(dxil(metadata), Origin("odd.dxil"), "DXIL"))


@pytest.mark.parametrize(
    ("name", "properties"),
    [
        ("cs_wave_ops.sm66", {"threads": [64, 1, 1], "wave_size": {"min": 32, "max": 32, "preferred": None}}),
        ("cs_wave_ops.range", {"wave_size": {"min": 16, "max": 64, "preferred": 32}}),
        ("tess_terrain.hs", {"domain": "quad", "partitioning": "fractional_even", "output_primitive": "triangle_cw"}),
        ("tess_terrain.ds", {"domain": "quad", "input_control_points": 4}),
        ("gs_cube_shadow.gs", {"input_primitive": "triangle", "instances": 6, "max_vertices": 3}),
        ("meshlets.as", {"threads": [32, 1, 1]}),
        ("meshlets.ms", {"threads": [128, 1, 1], "output_topology": "triangle"}),
        ("ps_ordered_transparency.ps", {"early_depth_stencil": True}),
    ],
)
def test_properties_are_the_attributes_in_the_source(name, properties):
    assert properties.items() <= shader(f"features/{name}.dxil").properties.items()


def test_node_properties():
    functions = by_name(shader("features/lib_node_arrays.lib.dxil").functions)
    node = functions["bin"].properties
    (batch,), (shade, done) = node["node_inputs"], node["node_outputs"]

    assert (node["launch"], node["dispatch_grid"], node["local_root_arguments_index"]) == ("broadcasting", [8, 1, 1], 2)
    assert (batch["kind"], batch["record_size"]) == ("RWDispatchNodeInputRecord", 8)
    assert batch["track_rw_input_sharing"] and batch["globally_coherent"]
    assert (shade["kind"], shade["max_records"], shade["array_size"]) == ("NodeOutputArray", 2, 4)
    assert (done["kind"], done["max_records_shared_with"], done["allow_sparse_nodes"]) == ("EmptyNodeOutput", 0, True)
    assert functions["shadeMetal"].properties["node_id"] == {"name": "shade", "index": 1}


@pytest.mark.parametrize("variant", ["lib", "lib_dxc16", "strip"])
def test_ray_tracing_functions(variant):
    library = shader(f"features/lib_ray_pipeline.{variant}.dxil")
    cutout = by_name(library.functions)["cutout"]

    assert (cutout.stage, cutout.properties) == ("anyhit", {"payload_size": 16, "attribute_size": 8})
    assert [one.name for one in cutout.resources] == ["Local"]
    assert by_name(library.subobjects)["leaves"].any_hit == "cutout"


@pytest.mark.parametrize(
    ("mangled", "name"),
    [("main", "main"), ("\1?Pool@@YAMM@Z", "Pool"), ("\1?luma@color@@YAMM@Z", "luma"), ("\1??$mix@M@@YAMM@Z", "mix")],
)
def test_bare_names(mangled, name):
    assert bare_name(mangled) == name


def test_a_malformed_record_names_the_file_the_part_and_the_node():
    program = program_of({"dx.resources": ((((0, None, "t", 0, "zero", 1, 2, 0, None),), None, None, None),)})

    with pytest.raises(FormatError, match=r"odd\.dxil: DXIL part.*dx\.resources: a resource record is malformed"):
        _ = program.resources


@pytest.mark.parametrize(("name", "rows"), [("A" * 5000, 1), ("A", 5000)], ids=["name", "rows"])
def test_a_signature_that_would_blow_up_the_output_is_refused(name, rows):
    element = (0, name, 9, 0, (0,) * rows, 0, 1, 4, 0, 0, None)
    program = program_of({"dx.entryPoints": ((None, "main", ((element,), None, None), None, None),)})

    with pytest.raises(LimitError):
        _ = program.entries


def test_newer_fields_tags_and_kinds_are_read_as_far_as_they_are_known():
    texture = (0, None, "t", 0, 3, 1, 40, 0, (0, 30, 77, "new"), "new")
    entry = (None, "main", None, None, (4, (1, 2, 3), 99, "new"), "new")
    program = program_of({"dx.resources": (((texture,), None, None, None, None),), "dx.entryPoints": (entry,)})

    assert [(one.binding, one.kind, one.format) for one in program.resources] == [("t3", "40", "30")]
    assert program.entry.properties == {"threads": [1, 2, 3]}


@pytest.mark.parametrize("prefix", ["dx.source.", "llvm.dbg."])
def test_sources_under_both_spellings(prefix):
    nodes = {"contents": (("a.hlsl", "// a"), ("b.h", "// b")), "defines": (("N=1",),), "args": (("-Zi",),)}

    build = read_embedded_build(program_of({prefix + name: node for name, node in nodes.items()}))

    assert (build.arguments, build.defines, build.sources) == (("-Zi",), ("N=1",), nodes["contents"])


def test_subobjects_in_metadata():
    nodes = (("hits", 11, 1, "box", "any", "closest"), ("sizes", 9, 16, 8), ("users", 8, "root", ("hits",)))

    hits, sizes, users = read_subobjects(program_of({"dx.subobjects": nodes}))

    assert (hits.kind, hits.intersection, hits.any_hit, hits.closest_hit) == ("HitGroup", "box", "any", "closest")
    assert (sizes.max_payload_bytes, sizes.max_attribute_bytes, users.exports) == (16, 8, ("hits",))


def replaced(node, path, value):
    if not path or not isinstance(node, tuple) or not node:
        return value
    at = path[0] % len(node)
    return (*node[:at], replaced(node[at], path[1:], value), *node[at + 1 :])


@pytest.mark.parametrize("name", ["tess_terrain.hs_dxc16", "lib_node_arrays.lib", "meshlets.ms", "lib_exports.lib"])
@given(
    st.sampled_from(NAMES),
    st.lists(st.integers(0, 15), min_size=1, max_size=7),
    st.sampled_from([None, "text", 0, 2**64 - 1, 1.5, (), (None,), (0, 0)]),
)
def test_any_wrong_item_gives_a_result_or_an_error(name, node, path, value):
    module = shader(f"features/{name}.dxil")._reflection.side_program("STAT").module
    metadata = {one: module.data(one) for one in NAMES[:3]}
    program = program_of(metadata | {node: replaced(module.data(node) or (None,), path, value)})

    for attribute in (
        "resources",
        "entries",
        "signatures",
        "model",
        "flags",
        "annotations",
        "stored_counters",
        "view_id_state",
    ):
        try:
            getattr(program, attribute)
        except Error as error:
            assert re.search(f"{node}|is not a node", str(error))


def test_shared_records_cannot_multiply_past_the_limits():
    element = (0, "A", 9, 0, (0,) * 200, 0, 200, 4, 0, 0, None)
    wide = (None, "main", ((element,) * 200, None, None), None, None)
    narrow = (None, "main", ((element,), None, None), None, None)
    sampler = (0, None, "s", 0, 0, 1, 0)

    for attribute, metadata in [
        ("signatures", {"dx.entryPoints": (wide,)}),
        ("entries", {"dx.entryPoints": (narrow,) * 200}),
        ("resources", {"dx.resources": ((None, None, None, (sampler,) * 40_000),)}),
    ]:
        with pytest.raises(LimitError):
            getattr(program_of(metadata), attribute)


def test_a_malformed_validator_version_costs_only_itself():
    program = program_of({"dx.shaderModel": (("ps", 6, 2),), "dx.valver": (("one",),)})

    assert (program.stage, program.model, program.flags) == ("pixel", (6, 2), 0)
    with pytest.raises(FormatError, match=r"dx\.valver"):
        _ = program.validator_version
