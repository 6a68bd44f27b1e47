"""Changes to what a shader declares. Each expected one is the edit that a fixture's defines make to its source."""

import struct

import pytest
from compare import fingerprints
from compare.builds import archive, as_json, both, folder
from support import FIXTURES, fixture_bytes, join_parts, split_parts

import dxilkit
from dxilkit.tables import native_columns

FLAGS = ("bindings_changed", "layout_changed", "signature_changed", "threads_changed")
SQUARE, LINE = "changes/group.square_dxc16.dxil", "changes/group.line_dxc16.dxil"
MATERIAL = "fxc/material.ps.dxbc"
EDITS = {
    "constant": [],
    "use": [],
    "renamed": [],
    "fields": [
        ("layout", "Material.albedo", "float4 at 0", "float4 at 16"),
        ("layout", "Material.emissive", "float4 at 16", "float4 at 0"),
    ],
    "row_major": [("layout", "Material.warp", "float2x2 at 32", "row_major float2x2 at 32")],
    "stride": [("layout", "sparks", "stride 16", "stride 32"), ("layout", "sparks.spare", None, "float4 at 16")],
    "register": [("bindings", "normals", "t1 Texture2D<f32>", "t4,space1 Texture2D<f32>")],
    "swapped": [
        ("bindings", "colours", "t0 Texture2D<f32>", "t1 Texture2D<f32>"),
        ("bindings", "normals", "t1 Texture2D<f32>", "t0 Texture2D<f32>"),
    ],
    "semantic": [
        ("signature", "input TEXCOORD0", "float in 0.xy", None),
        ("signature", "input TEXCOORD3", None, "float in 0.xy"),
    ],
}


def surface(edit="base"):
    return f"changes/surface.{edit}_dxc16.dxil"


def without(name, *parts):
    return join_parts([part for part in split_parts(fixture_bytes(name)) if part[0] not in parts])


def told(diff):
    return [change[:4] for change in diff.interface]


def offenders(diff, gate, **options):
    return sorted(offender.shader for offender in diff.gate(gate, **options).offenders())


@pytest.fixture
def builds(tmp_path):
    old = dict.fromkeys(EDITS, surface()) | {"group": SQUARE, "same": LINE, "gone": MATERIAL}
    return both(tmp_path, old, {edit: surface(edit) for edit in EDITS} | {"group": LINE, "same": LINE})


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_told_from_what_to_what_and_sets_its_flag_alone(tmp_path, edit):
    diff = dxilkit.diff(*both(tmp_path, {"a": surface()}, {"a": surface(edit)}))

    assert told(diff) == EDITS[edit]
    assert [flag for flag in FLAGS if not diff.gate(flag)] == [f"{part}_changed" for part, *_ in EDITS[edit][:1]]
    assert diff.gate("interface_changed").passed == (not EDITS[edit])


def test_two_single_shaders_show_a_matrix_that_was_transposed():
    contents = dxilkit.diff(FIXTURES / surface(), FIXTURES / surface("row_major")).contents

    assert ("variables", "Material.warp", "row_major", False, True) in contents


def test_the_same_change_in_many_shaders_is_told_once(cli, tmp_path):
    old = {"a": surface(), "b": surface("constant"), "c": surface("register"), "d": surface(), "e": surface()}
    builds = both(tmp_path, old, dict.fromkeys("abcd", surface("fields")) | {"e": surface("use")})

    groups = as_json(cli, *builds)["interface"]
    out = cli("diff", *builds).out

    assert [(group["shaders"], [change["item"] for change in group["changes"]]) for group in groups] == [
        (["a", "b", "c", "d"], ["Material.albedo", "Material.emissive"]),
        (["c"], ["normals"]),
    ]
    assert out.count("Material.albedo") == 1 and "Interface changed in 4 shaders: a, b, c and 1 more" in out
    assert "`Material.albedo`" in cli("diff", *builds, "--markdown").out


def test_members_of_a_pack_are_looked_into(tmp_path):
    sides = [folder(tmp_path / side, {}) for side in ("old", "new")]
    for side, edit in zip(sides, ("base", "stride"), strict=True):
        archive(side / "pack.zip", {"same.dxil": SQUARE, "edited.dxil": surface(edit)})

    diff = dxilkit.diff(*sides)

    assert told(diff) == EDITS["stride"]
    assert diff.columns()["member"][diff.interface[0].rows].tolist() == ["edited.dxil"]


def test_only_shaders_whose_bytes_changed_are_looked_into(builds, monkeypatch):
    looked_into, analyse = set(), native_columns.analyse

    def watched(buffers, *wishes):
        looked_into.update(map(bytes, buffers) if {"interface", "cost"} & set(wishes) else ())
        return analyse(buffers, *wishes)

    monkeypatch.setattr(native_columns, "analyse", watched)
    for side in builds:
        (side / "same").write_bytes(fixture_bytes(surface("operands")))

    assert not dxilkit.diff(*builds).gate("interface_changed")
    assert looked_into == set(map(fixture_bytes, [surface(), *map(surface, EDITS), SQUARE, LINE]))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "sqlite", "parquet"])
def test_a_baseline_tells_which_part_changed(cli, builds, tmp_path, suffix):
    baseline = tmp_path / f"baseline.{suffix}"
    cli("scan", builds[0], "--columns", "interface", "-o", baseline)

    diff = dxilkit.diff(baseline, builds[1])

    assert {change[:4]: diff.pairs.labels(change.rows) for change in diff.interface} == {
        ("layout", None, None, None): ["fields", "row_major", "stride"],
        ("bindings", None, None, None): ["register", "swapped"],
        ("signature", None, None, None): ["semantic"],
        ("threads", "size", "8x8x1", "64x1x1"): ["group"],
    }
    assert offenders(diff, "layout_changed") == ["fields", "row_major", "stride"]


def test_a_baseline_without_the_columns_says_so_and_a_gate_on_them_is_refused(cli, builds, tmp_path):
    cli("scan", builds[0], "-o", baseline := tmp_path / "baseline.csv")

    assert "save the scans with --columns cost,interface" in cli("diff", baseline, builds[1]).out
    for gate, group in (("layout_changed", "interface"), ("old.fp64", "usage")):
        code, _, err = cli("diff", baseline, builds[1], "--fail-if", gate)
        assert code == 2 and f"--columns {group}" in err
    assert "the new side was saved without" in cli("diff", builds[1], baseline, "--fail-if", "layout_changed").err
    assert cli("diff", baseline, builds[1], "--fail-if", "new.fp64", "--fail-if-total", "new.fp64 > 0").code == 0


def test_a_spoiled_fingerprint_is_refused(cli, builds, tmp_path):
    cli("scan", builds[0], "--columns", "interface", "-o", baseline := tmp_path / "baseline.csv")
    baseline.write_bytes(baseline.read_bytes().replace(b"v1-", b"v2-", 1))

    code, _, err = cli("diff", baseline, builds[1])

    assert code == 2 and "column bindings_hash" in err


def test_a_stripped_shader_shows_its_sizes_and_never_passes_for_its_fields(cli, tmp_path):
    edits = ("stride", "fields", "register")
    new = {edit: without(surface(edit), b"STAT") for edit in edits} | {"stripped": without(surface(), b"STAT")}
    builds = both(tmp_path, dict.fromkeys(new, surface()), new)

    diff = dxilkit.diff(*builds)

    assert told(diff) == [
        ("bindings", "t1", "t1 Texture2D<f32>", None),
        ("bindings", "t4,space1", None, "t4,space1 Texture2D<f32>"),
        ("layout", "t2", "stride 16", "stride 32"),
    ]
    assert (offenders(diff, "layout_changed"), diff.gate("layout_changed").untested) == (sorted(new), 3)
    assert offenders(diff, "layout_changed is true") == ["stride"]
    assert offenders(diff, "bindings_changed") == ["register"]
    assert "layout of 3 shaders: reflection is stripped" in cli("diff", *builds).out


def test_damaged_reflection_is_as_good_as_none(tmp_path):
    parts = [(name, data[:200] if name == b"STAT" else data) for name, data in split_parts(fixture_bytes(surface()))]
    files = folder(tmp_path / "in", {"cut": join_parts(parts), "stripped": without(surface(), b"STAT")})

    cut, stripped = dxilkit.scan(files, columns="interface")

    assert (cut["error"], cut["layout_hash"]) == (None, stripped["layout_hash"])


def test_a_field_that_moved_in_shader_model_5(tmp_path):
    parts = dict(split_parts(fixture_bytes(MATERIAL)))
    rdef = bytearray(parts[b"RDEF"])
    name, _, variables = struct.unpack_from("<3I", rdef, struct.unpack_from("<I", rdef, 4)[0])
    field, offset = struct.unpack_from("<2I", rdef, variables)
    struct.pack_into("<I", rdef, variables + 4, offset + 4096)
    buffer, field = (rdef[at:].partition(b"\0")[0].decode() for at in (name, field))

    diff = dxilkit.diff(*both(tmp_path, {"a": MATERIAL}, {"a": join_parts([*(parts | {b"RDEF": rdef}).items()])}))

    assert [(*change[:2], change.new.split()[-1]) for change in diff.interface] == [
        ("layout", f"{buffer}.{field}", str(offset + 4096))
    ]


def test_flags_are_counted_in_totals_and_are_null_for_a_shader_on_one_side(builds):
    diff = dxilkit.diff(*builds)

    assert diff.gate("layout_changed > 2", totals=True).totals == {"layout_changed": 3}
    assert offenders(diff, "threads_changed > 0", totals=True) == ["group"]
    assert offenders(diff, "interface_changed is null") == ["gone"]


@pytest.mark.parametrize(
    ("gate", "names"),
    [
        ("has(new.reads, 't4,space1') and not has(old.reads, 't4,space1')", ["register"]),
        ("new.has_constant(0.1593) and not old.has_constant(0.1593)", ["constant"]),
        ("new.dxil_LoadInput < old.dxil_LoadInput", ["use"]),
        ("threads = '64x1x1' and new.entry = 'main'", ["group", "same"]),
    ],
)
def test_a_gate_can_read_any_column(cli, builds, gate, names):
    assert offenders(dxilkit.diff(*builds), gate) == names
    assert sorted(one["shader"] for one in as_json(cli, *builds, "--fail-if", gate)["gates"][0]["offenders"]) == names


def test_a_gate_reads_a_saved_scan_again_and_cannot_test_a_file_that_changed_meanwhile(cli, builds, tmp_path):
    cli("scan", builds[0], "--columns", "usage", "-o", baseline := tmp_path / "baseline.csv")
    diff = dxilkit.diff(baseline, builds[1])
    (builds[1] / "use").write_bytes(fixture_bytes(surface("operands")))

    assert offenders(diff, "new.fp64 > old.fp64") == ["use"]


@pytest.mark.parametrize(
    "budget",
    [
        "has(reads, 't4,space1')",
        "has(binds, 'cb0') and name like '%register%' and dxil_Sample = 2 and threads = 'none'",
    ],
)
def test_a_budget_can_read_any_column(cli, budget):
    codes = [cli("check", FIXTURES / surface(edit), "--fail-if", budget).code for edit in ("base", "register")]

    assert codes == [0, 1]


def test_a_budget_has_the_names_that_a_scan_has(cli, tmp_path):
    build = folder(tmp_path / "build", {"fx/a.dxil": surface(), "ui/a.dxil": surface()})

    code, out, _ = cli("check", build, "--fail-if", "name like 'fx/%'", "--ignore", "advice", "--json")

    assert (code, len(out.splitlines())) == (1, 1) and "name = fx/a.dxil" in out


def test_fingerprints_follow_their_definition():
    """Baselines store them, so this must never be changed to fit the code."""
    rows = [row for row in dxilkit.scan(FIXTURES, columns="interface") if not row["member"] and not row["offset"]]
    for row in (row for row in rows if row["name"].endswith((".dxil", ".dxbc")) and not row["error"]):
        shader = dxilkit.load(row["path"])
        threads = "x".join(map(str, shader.threads or ())) or "none"
        assert (row["entry"], row["threads"]) == (shader.entry, threads), row["name"]
        assert row["bindings_hash"] == fingerprints.bindings(shader), row["name"]
        assert row["layout_hash"] == fingerprints.layout(shader), row["name"]
        # A library has no signature parts, and those of these two differ from the metadata.
        if shader.stage != "library" and not row["name"].endswith(("signatures.mesh_dxc16.dxil", "unorm_dxc16.dxil")):
            assert row["signature_hash"] == fingerprints.signature(shader), row["name"]
    assert len(rows) > 200
