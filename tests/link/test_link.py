import json
import shutil

import pytest
from link.pipeline import final_values
from support import FIXTURES, expected, fixture_bytes, join_parts, split_parts

import dxilkit
from dxilkit import Shader
from dxilkit.checks.verdicts import check_pipeline
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.view_id import read_view_id_state
from dxilkit.rewrite.allocation import Slot
from dxilkit.rewrite.lowering import lowered

FOLDER = FIXTURES / "link"
PIPELINES = [
    "surface vs ps", "surface vs ps_shifted", "arrays vs ps", "arrays vs_debug ps", "arrays vs_old ps_old",
    "arrays vs ps_slice", "arrays vs ps_straddle", "arrays vs ps_nothing", "arrays vs_indexed ps_slice",
    "arrays vs gs ps_slice", "chain vs hs ds gs ps", "chain vs hs ds ps", "chain vs gs_streams ps", "meshes as ms ps",
]  # fmt: skip


def paths(pipeline):
    stem, *builds = pipeline.split()
    return [FOLDER / f"{stem}.{build}_dxc16.dxil" for build in builds]


def linked(pipeline, **options):
    return dxilkit.link(map(dxilkit.load, paths(pipeline)), **options)


def widths(rows):
    return {f"{row.semantic}{row.index}": len(row.mask) for row in rows}


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_linked_stages_pass_by_register_what_the_originals_pass_by_name(pipeline):
    originals, results = [path.read_bytes() for path in paths(pipeline)], [stage.data for stage in linked(pipeline)]

    for seed in range(4):
        wanted = final_values(originals, seed, by_register=False)
        assert all(wanted)
        assert final_values(results, seed, by_register=True) == wanted


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_the_results_pass_every_check_and_linking_again_gains_nothing(pipeline):
    shaders = [Shader(stage.data) for stage in linked(pipeline)]

    findings = [*check_pipeline(shaders), *(finding for shader in shaders for finding in shader.check())]

    assert [one for one in findings if one.severity == "error" or one.rule in ("stale-part", "loose-packing")] == []
    assert [(one.after, one.dropped) for one in dxilkit.link(shaders)] == [(one.counters, ()) for one in shaders]


def test_it_does_what_trimming_the_source_does():
    (vertex, _), by_hand = linked("surface vs ps"), dxilkit.load(FOLDER / "surface.vs_hand_dxc16.dxil")
    shader = Shader(vertex.data)

    assert (vertex.dropped, vertex.removed) == (("NORMAL0", "SHADOW0", "VIEW0"), ("Shadow (b1)",))
    assert (vertex.rows, vertex.after.floats) == ({"outputs": (5, 2)}, by_hand.counters.floats)
    assert (shader.inputs, shader.outputs) == (by_hand.inputs, by_hand.outputs)
    assert shader.pipeline_state == by_hand.pipeline_state
    assert shader._reflection.code.view_id_state == by_hand._reflection.code.view_id_state
    assert shader.stored_counters == vertex.after


def test_only_components_that_are_read_cross_with_the_system_values():
    vertex, pixel = (Shader(stage.data) for stage in linked("arrays vs ps"))

    fixed = {"SV_Position0": 4, "SV_ClipDistance0": 2, "SV_RenderTargetArrayIndex0": 1}
    assert widths(vertex.outputs) == fixed | {"COLOR0": 2, "FRAME2": 1, "TAP2": 1, "ID0": 1, "EYE0": 1, "FINE0": 1}
    assert widths(pixel.inputs) == widths(vertex.outputs) | {"SV_IsFrontFace0": 1, "SV_PrimitiveID0": 1}
    assert [resource.name for resource in vertex.resources] == ["Choice"]


def test_an_unread_input_that_makes_shading_per_sample_stays():
    pixel = Shader(linked("arrays vs ps")[1].data)

    assert [row.interpolation for row in pixel.inputs if row.semantic == "FINE"] == ["sample"]


def test_the_view_id_reaches_the_same_outputs_in_their_new_places():
    vertex = Shader(linked("arrays vs ps")[0].data)

    rows = [row for row in vertex.outputs if row.semantic in ("EYE", "SV_RenderTargetArrayIndex")]
    wanted = sum(1 << 4 * row.register + "xyzw".index(row.mask) for row in rows)
    assert vertex.pipeline_state.view_id_outputs[0] == wanted
    assert read_view_id_state(vertex._reflection.code).tables["view_id", "outputs", 0] == [wanted]


def test_what_is_dropped_reaches_back_and_what_a_hull_shader_reads_back_stays():
    vertex, hull, domain, *_ = (Shader(stage.data) for stage in linked("chain ps gs ds hs vs"))

    assert widths(vertex.outputs) == widths(hull.outputs) == {"SV_Position0": 4, "TEXCOORD0": 1, "DETAIL0": 1}
    assert widths(domain.inputs) == widths(hull.outputs)
    assert widths(domain.patch_constants)["CENTRE0"] == 1
    assert not vertex.resources


def test_the_ends_of_a_part_of_a_pipeline_stay_as_they_are():
    (hull, domain), originals = linked("chain hs ds"), [dxilkit.load(path) for path in paths("chain hs ds")]

    assert (hull.dropped, list(hull.rows)) == (("CENTRE0.y",), ["outputs", "patch_constants"])
    assert Shader(hull.data).inputs == originals[0].inputs
    assert Shader(domain.data).outputs == originals[1].outputs


@pytest.mark.parametrize(("keep", "kept"), [("frame", ["FRAME0", "FRAME1", "FRAME2"]), (["TAP1 "], ["TAP1"])])
def test_kept_outputs_stay_whole(keep, kept):
    vertex = Shader(linked("arrays vs ps_nothing", keep=keep)[0].data)

    assert widths(row for row in vertex.outputs if not row.system_value) == dict.fromkeys(kept, 3)


def test_debug_information_is_dropped_with_a_note():
    vertex, _ = linked("arrays vs_debug ps")

    assert "ILDB" in vertex.notes[0]
    assert Shader(vertex.data).build is None


@pytest.mark.parametrize("name", [name for name in expected() if name.startswith("features/") and ".dxil" in name])
def test_lowering_to_the_same_places_gives_the_parts_that_dxc_wrote(name):
    shader = Shader(fixture_bytes(name))
    entry, layout = shader._reflection.code.entry, {}
    for which in ("inputs", "outputs", "patch_constants") if entry else ():
        elements = getattr(entry, which)
        places = [(one.stream, one.start_row < 0, one.start_row, one.start_column) for one in elements]
        if places == sorted(places):  # lowering puts them in that order
            layout[which] = [Slot(one, (1 << one.columns) - 1) for one in elements]

    result = lowered(shader._container, Analysis(shader._reflection.code), layout, None)[0] if entry else shader.data

    described = (b"ISG1", b"OSG1", b"PSG1", b"PSV0")
    assert [part for part in split_parts(result) if part[0] in described] == [
        part for part in split_parts(shader.data) if part[0] in described
    ]


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("surface vs ps_lacking", "ps_lacking_dxc16.dxil: input TANGENT0 is not an output"),
        ("arrays vs ps_unwritten", "PARTLY0 is read in y, which .* never writes"),
        ("arrays vs ps_mistyped", "ID0 is float, and .* gives uint"),
        ("arrays vs_indexed ps_straddle", "TAP. is indexed in both stages"),
        ("chain vs ds", "a domain shader cannot follow"),
        ("arrays vs vs_old ps", "are both vertex shaders"),
        ("chain vs", "at least two stages"),
    ],
)
def test_stages_that_cannot_be_linked_are_an_error_and_nothing_is_written(cli, tmp_path, pipeline, message):
    with pytest.raises(dxilkit.Error, match=message):
        linked(pipeline)

    assert cli("link", *paths(pipeline), "-o", tmp_path / "out").code == 2
    assert not list(tmp_path.iterdir())


def test_other_formats_damage_and_unknown_semantics_are_refused():
    vertex, pixel = map(dxilkit.load, paths("surface vs ps"))
    lacking = Shader(join_parts([part for part in split_parts(pixel.data) if part[0] != b"PSV0"]))

    with pytest.raises(dxilkit.UnsupportedError, match=r"material\.ps\.dxbc: .* model 5\.0"):
        dxilkit.link([vertex, dxilkit.load(FIXTURES / "fxc/material.ps.dxbc")])
    with pytest.raises(dxilkit.UsageError, match="PSV0"):
        dxilkit.link([vertex, lacking])
    with pytest.raises(dxilkit.FormatError, match="no row named SV_Position"):
        dxilkit.link(
            Shader(join_parts([(name, data.replace(b"SV_Pos", b"SV_Pox")) for name, data in split_parts(one.data)]))
            for one in (vertex, pixel)
        )
    with pytest.raises(dxilkit.UsageError, match="NORMAL1 cannot be kept"):
        dxilkit.link([vertex, pixel], keep="NORMAL1")


def test_the_command_writes_each_stage_under_its_name(cli, tmp_path):
    code, out, _ = cli("link", *paths("surface ps vs"), "-o", tmp_path / "new/folder", "--keep", "VIEW,NORMAL")

    assert code == 0
    assert ["output", "rows", "5", "4", "-1"] in [line.split() for line in out.splitlines()]
    assert "No longer written: SHADOW0\n  No longer bound: Shadow (b1)" in out
    assert "fit only each other" in out
    assert {path.name for path in (tmp_path / "new/folder").iterdir()} == {one.name for one in paths("surface ps vs")}


def test_stages_of_one_pack_are_named_after_their_stages(cli, tmp_path):
    (pack := tmp_path / "pipeline.bin").write_bytes(b"".join(path.read_bytes() for path in paths("surface vs ps")))

    rows = [json.loads(line) for line in cli("link", pack, "-o", tmp_path, "--json").out.splitlines()]

    assert [row["output"] for row in rows] == [str(tmp_path / name) for name in ("vertex.dxil", "pixel.dxil")]
    assert [dxilkit.load(row["output"]).counters.sig_st for row in rows] == [7, 4]


def test_an_input_is_never_replaced(cli, tmp_path):
    copies = [shutil.copy(path, tmp_path) for path in paths("surface vs ps")]

    code, _, err = cli("link", *copies, "-o", tmp_path)

    assert (code, "would replace an input" in err) == (2, True)
    assert [dxilkit.load(copy).data for copy in copies] == [path.read_bytes() for path in paths("surface vs ps")]


def test_reflection_with_no_entry_point_is_refused():
    vertex, pixel = paths("surface vs ps")
    foreign = dict(split_parts(fixture_bytes("cases/library_calls.lib.dxil")))[b"STAT"]
    damaged = join_parts([*(dict(split_parts(vertex.read_bytes())) | {b"STAT": foreign}).items()])

    with pytest.raises(dxilkit.FormatError, match=r"STAT part.*no entry point"):
        dxilkit.link([Shader(damaged), dxilkit.load(pixel)])
