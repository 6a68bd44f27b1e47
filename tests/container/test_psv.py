import re

import pytest
from container.building import CONTAINERS, load, part, words
from support import dumpbin, expected

from dxilkit.container.psv import parse_psv, rebuild_psv
from dxilkit.errors import FormatError

WITH_PSV = [name for name in CONTAINERS if load(name).part("PSV0")]
DUMPED = [name for name in WITH_PSV if name in expected() and name.startswith("features/")]


def state_of(name):
    container = load(name)
    return parse_psv(container.part("PSV0"), container.program.stage)


def bits(mask):
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def test_runtime_info_is_what_dxc_prints():
    seen = set()
    for name in DUMPED:
        state = state_of(name)
        info = state.info
        ours = {
            "SigInputElements": len(state.inputs), "SigOutputElements": len(state.outputs),
            "SigPatchConstOrPrimElements": len(state.patch_constants), "SigInputVectors": state.input_vectors,
            "SigOutputVectors[1]": state.output_vectors[1], "MinimumExpectedWaveLaneCount": state.min_wave_lanes,
            "UsesViewID": str(state.uses_view_id).lower(), "EntryFunctionName": state.entry,
            "NumThreads": str(state.threads).replace(" ", ""), "OutputPositionPresent": info.output_position_present,
            "InputControlPointCount": info.input_control_points, "OutputControlPointCount": info.output_control_points,
            "DepthOutput": info.depth_output, "SampleFrequency": info.sample_frequency,
            "OutputStreamMask": info.output_stream_mask,
        }  # fmt: skip
        for key, value in re.findall(r"^; ([\w\[\]]+)(?:=|: )(\S+)$", dumpbin(name), re.MULTILINE):
            if key in ours:
                assert (name, key, str(ours[key])) == (name, key, value)
                seen.add(key)
    assert seen == set(ours)


def test_dependency_tables_are_what_dxc_prints():
    seen = set()
    # DXC 1.6 filled in the table of a geometry shader's last stream only.
    for name in set(DUMPED) - {"features/gs_streams.gs_dxc16.dxil"}:
        state, text = state_of(name), dumpbin(name)
        for source, target, lines in re.findall(r"; (\w+) contributing to computation of (.*):\n((?:;   .*\n)*)", text):
            if source == "PCInputs":
                table = state.patch_constants_to_outputs
            elif target.startswith("Outputs"):
                table = state.input_to_outputs[int(target[-1]) if "Stream" in target else 0]
            else:
                table = state.input_to_patch_constants
            rows = ([*map(int, re.findall(r"\d+", line))] for line in lines.splitlines())
            printed = {(source, output) for output, *sources in rows for source in sources}
            assert {(source, output) for source, mask in enumerate(table) for output in bits(mask)} == printed, name
            seen |= {(source, target)} if printed else set()
    assert seen >= {
        ("Inputs", "Outputs"),
        ("Inputs", "PCOutputs"),
        ("PCInputs", "Outputs"),
        ("Inputs", "Outputs for Stream 1"),
    }


@pytest.mark.parametrize("name", ["features/vs_stereo.vs.dxil", "features/vs_stereo.vs_dxc16.dxil"])
def test_the_view_id_mask_is_what_dxc_prints(name):
    printed = re.search(r"Outputs dependent on ViewId: \{ (.+) \}", dumpbin(name))[1]
    assert bits(state_of(name).view_id_outputs[0]) == [*map(int, printed.split(","))]


def test_elements_are_those_of_the_source():
    position, *_, last = state_of("features/vs_stereo.vs.dxil").outputs
    assert position[:7] == ("", (0,), 0, 0, 4, "Position", "float")
    assert (last.kind, last.type, last.interpolation) == ("ShadingRate", "uint", 1)


def test_the_first_version_takes_its_stage_from_the_program():
    state = state_of("container/first_validator.ps_dxc16.dxil")
    assert (state.version, state.stage, state.info.depth_output, state.uses_view_id) == (0, "pixel", 1, None)
    assert state.resources == (("Sampler", 0, 5, 5, None, None), ("SRVTyped", 1, 2, 4, None, None))
    assert (state.resources[1].resource_class, state.resources[1].count) == ("srv", 3)


NEWER = (
    words(60) + bytes(24) + bytes([5]) + bytes(11) + words(8, 4, 2, 1, 256, 0xAAAA)
    + words(2, 28) + words(6, 0, 1, 1, 2, 1, 0) + words(77, 0, 2, 0xFFFFFFFF, 99, 0, 0)
    + words(4) + b"\0cs\0" + words(0) + b"more"
)  # fmt: skip


def test_a_newer_version_is_read_as_far_as_it_is_known():
    state = parse_psv(part("PSV0", NEWER))
    assert (state.stage, state.threads, state.entry, state.groupshared_bytes) == ("compute", (8, 4, 2), "cs", 256)
    assert state.resources == (("UAVTyped", 0, 1, 1, "Texture2D", 1), ("77", 0, 2, 0xFFFFFFFF, "99", 0))
    assert state.resources[1].count is None
    assert rebuild_psv(part("PSV0", NEWER), state) == NEWER


def test_rebuilding_what_was_read_changes_nothing():
    for name in WITH_PSV:
        assert rebuild_psv(load(name).part("PSV0"), state_of(name)) == load(name).part("PSV0").data


@pytest.mark.parametrize("kept", [0, 1])
def test_rebuilding_with_fewer_resources_and_other_dependencies(kept):
    original, state = load("odd/shipped.dxil").part("PSV0"), state_of("odd/shipped.dxil")
    tables = ((1,) * len(state.input_to_outputs[0]), (), (), ())
    wanted = state._replace(resources=state.resources[:kept], input_to_outputs=tables)
    assert parse_psv(original._replace(data=rebuild_psv(original, wanted))) == wanted


def test_rebuilding_without_the_view_id_drops_its_masks():
    original, state = load("features/vs_stereo.vs.dxil").part("PSV0"), state_of("features/vs_stereo.vs.dxil")
    inputs = (state.inputs[0]._replace(dynamic_mask=5), *state.inputs[1:])
    rebuilt = rebuild_psv(original, state._replace(uses_view_id=False, inputs=inputs))
    assert len(rebuilt) == len(original.data) - 4
    wanted = state._replace(uses_view_id=False, view_id_outputs=(0, 0, 0, 0), inputs=inputs)
    assert parse_psv(original._replace(data=rebuilt)) == wanted


def test_rebuilding_with_less_groupshared_memory():
    original, state = load("features/meshlets.ms.dxil").part("PSV0"), state_of("features/meshlets.ms.dxil")
    wanted = state._replace(groupshared_bytes=12, info=state.info._replace(groupshared_bytes=12))
    assert parse_psv(original._replace(data=rebuild_psv(original, wanted))) == wanted


def test_resources_of_no_size_are_refused():
    with pytest.raises(FormatError, match="needs 16 bytes, has 0"):
        parse_psv(part("PSV0", words(24) + bytes(24) + words(0xFFFFFFFF, 0)))
