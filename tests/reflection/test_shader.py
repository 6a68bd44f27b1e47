"""`Shader` as a user holds it: other kinds of file, damage, pickles and threads."""

import gc
import json
import pickle
import random
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from reflection.samples import CORNERS, altered, by_name, shader
from support import FIXTURES, dumpbin, expected, fixture_bytes, split_parts

import dxilkit
from dxilkit import Shader
from dxilkit.errors import Origin

SHIPPED_NAMES = {"Frame", "Draw", "aniso", "compare", "albedo", "shadow", "tints", "picking"}


def names(loaded):
    return {resource.name for resource in loaded.resources}


def test_stored_counters_are_the_compilers_or_none():
    name = "features/cs_particles.cs.dxil"

    assert shader(name).stored_counters == expected()[name]["counters"]
    assert altered(name, STAT=None).stored_counters is None


def test_disassembly():
    name = "features/vs_fullscreen.vs.dxil"

    assert shader(name).disassemble().rstrip("\n") == dumpbin(name).rstrip("\n")


def test_declarations_are_read_without_function_bodies():
    loaded = shader("cases/signature_use.ps.dxil")

    assert loaded.bindings == ()
    assert [(row.semantic, row.stored_used, row.used) for row in loaded.signatures.inputs][1] == (
        "TEXCOORD",
        "xy",
        None,
    )
    assert not len(loaded._reflection.head.module.tables.bodies)


@pytest.mark.parametrize(
    "name", ["cases/signature_use.ps.dxil", "cases/gs_streams.gs.dxil", "cases/mesh_outputs.ms.dxil"]
)
def test_bare_bitcode_has_the_signatures_of_its_container(name):
    whole = shader(name)
    bare = Shader(whole._container.program.code)

    assert (bare.stage, bare.model, bare.features, bare.parts) == (whole.stage, whole.model, whole.features, ())
    for which in ("inputs", "outputs", "patch_constants"):
        assert set(getattr(bare, which)) == {row._replace(stored_used=None) for row in getattr(whole, which)}


def test_signature_use_beyond_the_rows():
    streams = shader("cases/gs_streams.gs.dxil").signature_use["streams"]

    assert [stream["stream"] for stream in streams] == [0, 1]
    assert (sum(stream["emits"] for stream in streams), sum(stream["cuts"] for stream in streams)) == (3, 1)
    assert shader(CORNERS).signature_use["system_values"] == {"SV_GroupIndex": "x"}


def test_check_and_fold_are_at_hand():
    uncovered = shader("cases/root_signature.other_space.dxil").check()
    folded = shader("cases/fold_constant_mip.ps_dxc16.dxil").fold(sizes={"t0": "8x2,mips=4"})

    assert uncovered[0].severity == "error"
    assert "GetDimensions" not in Shader(folded.data).dxil_ops


def test_a_reflection_blob():
    blob = dxilkit.load(FIXTURES / "odd/shipped.refl")

    assert (blob.contents, blob.stage, blob.model, blob.entry) == ("reflection", "pixel", "6.0", "main")
    assert (blob.counters, blob.usage, blob.resources[0].access) == (None, None, None)
    assert blob.stored_counters == expected()["odd/shipped.dxil"]["counters"]
    assert names(blob) == SHIPPED_NAMES
    assert [row.semantic for row in blob.inputs] == ["SV_Position", "TEXCOORD"]


def test_a_librarys_reflection_lists_its_functions():
    functions = by_name(altered("cases/library_calls.lib.dxil", DXIL=None).functions)

    assert (functions["Reset"].stage, functions["Refine"].stage, functions["Reset"].counters) == ("compute", None, None)
    assert {one.name for one in functions["Reset"].resources} == {"totals", "Tuning"}


def test_a_lone_root_signature():
    lone = shader("odd/shipped.rts")

    assert (lone.contents, lone.format, lone.stage, lone.inputs, lone.resources) == (
        "root signature",
        None,
        None,
        None,
        (),
    )
    assert "RootConstants(num32BitConstants=2, b1)" in lone.to_dict()["root_signature"]["text"]
    with pytest.raises(dxilkit.UnsupportedError, match="needs DXIL"):
        _ = lone.module


@pytest.mark.parametrize("stem", ["shipped", "slim"])
def test_a_pdb_gives_its_build_and_a_stripped_shader_its_names(stem):
    pdb = dxilkit.load(FIXTURES / f"odd/{stem}.pdb")
    matched = dxilkit.load(FIXTURES / f"odd/{stem}.dxil", pdb=FIXTURES / "odd")

    assert names(shader(f"odd/{stem}.dxil")) == {None}
    assert names(pdb) == names(matched) == SHIPPED_NAMES
    assert by_name(matched.resources)["Frame"].variables
    assert matched.pdb.endswith(f"{stem}.pdb")
    assert matched.build == pdb.build
    assert pdb.build.profile == "ps_6_0"
    assert pdb.build.sources[0].text == fixture_bytes("features/ps_root_signature.hlsl").decode()


def test_a_pdb_from_before_the_msf_format(tmp_path):
    stripped = altered(CORNERS, STAT=None, ILDB=None)
    (tmp_path / stripped.debug_name).write_bytes(dict(split_parts(fixture_bytes(CORNERS)))[b"ILDB"])

    assert "bones" in names(Shader(stripped.data, pdb=tmp_path))


def test_a_missing_pdb_is_a_warning(tmp_path):
    loaded = dxilkit.load(FIXTURES / "odd/shipped.dxil", pdb=tmp_path)

    assert names(loaded) == {None}
    assert "no PDB" in loaded.warnings[0]


def test_embedded_debug_information_gives_the_build():
    build = shader(CORNERS).build

    assert (build.defines, build.profile, build.entry) == (("GAIN=2",), "cs_6_6", "main")
    assert build.sources[0].text == fixture_bytes("reflection/corners.hlsl").decode()


@pytest.mark.parametrize(
    ("name", "part", "lost"),
    [
        (CORNERS, "STAT", {"stored_counters"}),
        (CORNERS, "ILDB", {"build"}),
        (CORNERS, "ILDN", {"debug_name"}),
        (CORNERS, "HASH", set()),
        (CORNERS, "SFI0", set()),
        (CORNERS, "PSV0", {"pipeline_state"}),
        ("odd/shipped.dxil", "RTS0", {"root_signature"}),
        ("odd/shipped.dxil", "ISG1", {"inputs"}),
        ("cases/library_calls.lib.dxil", "VERS", {"compiler"}),
        ("cases/library_calls.lib.dxil", "RDAT", {"runtime_data", "functions"}),
    ],
)
def test_a_damaged_part_costs_only_what_it_would_have_told(name, part, lost):
    whole, damaged = altered(name).to_dict(), altered(name, **{part: lambda data: data[:3]}).to_dict()

    assert {key for key in whole if whole[key] != damaged[key]} == {"size", "parts", "hashes", "warnings", *lost}
    assert [warning.split()[0] for warning in damaged["warnings"]] == [part]


def test_damaged_code_is_an_error_that_names_the_part():
    damaged = altered(CORNERS, DXIL=lambda data: data[:200] + bytes(len(data) - 200))

    with pytest.raises(dxilkit.FormatError, match=r"corners.* DXIL part, offset"):
        damaged.to_dict()


@pytest.mark.parametrize("name", [CORNERS, "features/lib_work_graph.lib.dxil", "features/tess_terrain.hs.dxil"])
def test_damage_anywhere_gives_json_or_an_error(name):
    rng, data, outcomes = random.Random(name), fixture_bytes(name), set()
    for _ in range(60):
        mutant = bytearray(data)
        mutant[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        try:
            outcomes.add(type(json.dumps(Shader(mutant).to_dict(), allow_nan=False)))
        except dxilkit.Error:
            outcomes.add(dxilkit.Error)

    assert outcomes == {str, dxilkit.Error}


def test_a_shader_and_its_results_pickle():
    loaded = dxilkit.load(FIXTURES / "odd/shipped.dxil", pdb=FIXTURES / "odd")
    document, results = loaded.to_dict(), (loaded.resources, loaded.inputs, loaded.functions, loaded.usage)

    assert pickle.loads(pickle.dumps(loaded)).to_dict() == document
    assert pickle.loads(pickle.dumps(results)) == results


def test_threads_can_share_a_shader():
    attributes = ["resources", "bindings", "functions", "inputs", "heap", "build", "usage", "signatures"] * 2
    alone, shared = shader(CORNERS), shader(CORNERS)

    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda name: getattr(shared, name), attributes))

    assert found == [getattr(alone, name) for name in attributes]


def test_repr_and_html_keep_a_files_text_as_text():
    loaded = Shader(fixture_bytes(CORNERS), Origin("<script>.dxil"))

    assert repr(loaded) == f"<Shader '<script>.dxil': compute 6.6, {len(fixture_bytes(CORNERS)):,} bytes>"
    assert "&lt;script&gt;.dxil" in loaded._repr_html_()
    assert "<td>bones</td>" in loaded._repr_html_()


@pytest.mark.parametrize("answer", ["check", "to_dict", "disassemble"])
def test_a_shader_is_let_go_without_the_garbage_collector(answer):
    gc.disable()
    try:
        loaded = dxilkit.load(FIXTURES / "features/lib_ray_pipeline.lib.dxil")
        getattr(loaded, answer)()
        held = [weakref.ref(loaded), weakref.ref(loaded._analysis)]
        del loaded
        assert [one() for one in held] == [None, None]
    finally:
        gc.enable()
