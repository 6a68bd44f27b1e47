from collections import defaultdict

import pytest
from analysis.shaders import COMPILED, load

from dxilkit.analysis.results import StreamUse


def use_of(name):
    return load(name)._analysis.shader.signatures


def named(name, which, masks):
    elements = {element.id: element for element in getattr(load(name)._analysis.program.entry, which)}
    return {f"{elements[id_].semantic}{elements[id_].indices[row]}": mask for (id_, row), mask in masks.items()}


def test_use_adds_up_to_the_masks_that_dxc_stored_for_each_element():
    compared = 0
    for name in COMPILED:
        program = load(name)._analysis.program
        for which in ("inputs", "outputs", "patch_constants") if program.entry else ():
            found = defaultdict(int)
            for (id_, _), mask in getattr(use_of(name), which).items():
                found[id_] |= mask
            for element in getattr(program.entry, which):
                if element.usage_mask is not None:
                    assert found[element.id] == element.usage_mask << max(element.start_column, 0), (name, element)
                    compared += 1
    assert compared > 300


def test_emits_and_cuts_of_each_stream():
    assert use_of("cases/gs_streams.gs").streams == (StreamUse(0, 2, 1), StreamUse(1, 1, 0))


def test_precise_outputs():
    name = "analysis/pipelines.vs_dxc16"

    assert named(name, "outputs", use_of(name).precise_outputs) == {"SV_Position0": 0b1111}
    assert named(name, "outputs", use_of(name).outputs) == {"SV_Position0": 0b1111, "TEXCOORD0": 0b0011}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("cases/thread_ids.none", {}),
        ("analysis/indices.bounded_dxc16", {"SV_DispatchThreadID": "x"}),
        ("cases/patch_constants.ds", {"SV_DomainLocation": "xyz"}),
        ("cases/patch_constants.hs", {"SV_OutputControlPointID": "x"}),
        ("cases/link_stages.facing", {}),
    ],
)
def test_system_values_that_have_no_row(name, values):
    assert use_of(name).system_values == values


def test_sample_index_is_read_by_an_operation_and_has_a_row():
    name = "cases/link_stages.facing"

    assert named(name, "inputs", use_of(name).inputs)["SV_SampleIndex0"] == 1


@pytest.mark.parametrize(
    ("name", "details"),
    [
        ("features/ps_interpolation.ps", {"evaluated": {"EDGE0": "x", "TEXCOORD1": "yz"}}),
        ("features/ps_barycentrics.ps", {"per_vertex": {"COLOR0": "xyz"}, "evaluated": {}}),
        ("features/vs_clip_cull.vs", {"clip_distances": 5, "cull_distances": 1}),
        ("features/tess_triangles.hs", {"read_back": {"POSITION0": "xyz"}}),
        ("features/tess_triangles.ds", {"read_back": {}}),
    ],
)
def test_details_that_rows_do_not_show(name, details):
    assert details.items() <= load(name)._analysis.shader.signature_details.items()


def test_each_access_names_its_element():
    accesses = load("analysis/pipelines.depth_dxc16").signature_accesses

    assert [(one.operation, one.element.semantic, one.row, one.column) for one in accesses] == [
        ("LoadInput", "TEXCOORD", 0, 2),
        *(("StoreOutput", "SV_Target", 0, column) for column in range(4)),
    ]
