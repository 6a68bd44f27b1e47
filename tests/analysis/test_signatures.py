from functools import reduce
from operator import or_

import pytest
from analysis.shaders import COMPILED, load

from dxilkit.reflection.entries import SIGNATURES


def test_use_adds_up_to_the_masks_that_dxc_stored_for_each_element():
    compared = 0
    for name in COMPILED:
        use = load(name)._analysis.shader.signatures
        for element in (one for which in SIGNATURES for one in getattr(use.elements, which, ())):
            if element.usage_mask is not None:
                found = reduce(or_, (use.mask(element, row) for row in range(element.rows)))
                assert found == element.usage_mask << max(element.start_column, 0), (name, element)
                compared += 1
    assert compared > 300


def test_emits_and_cuts_of_each_stream():
    assert load("cases/gs_streams.gs").signature_use["streams"] == [
        {"stream": 0, "emits": 2, "cuts": 1},
        {"stream": 1, "emits": 1, "cuts": 0},
    ]


def test_precise_outputs():
    shader = load("analysis/pipelines.vs_dxc16")

    assert shader.signature_use["precise"] == {"SV_Position": "xyzw"}
    assert {row.semantic: row.used for row in shader.outputs if row.used} == {"SV_Position": "xyzw", "TEXCOORD": "xy"}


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
    assert load(name).signature_use["system_values"] == values


def test_sample_index_is_read_by_an_operation_and_has_a_row():
    assert {row.semantic: row.used for row in load("cases/link_stages.facing").inputs}["SV_SampleIndex"] == "x"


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
    assert details.items() <= load(name).signature_use.items()


def test_each_access_names_its_element():
    accesses = load("analysis/pipelines.depth_dxc16").signature_accesses

    assert [(one.operation, one.element.semantic, one.row, one.column) for one in accesses] == [
        ("LoadInput", "TEXCOORD", 0, 2),
        *(("StoreOutput", "SV_Target", 0, column) for column in range(4)),
    ]
