import pytest
from compare.builds import ARRAYS, LEAN, MESH, NEW, OLD, PAIRS, SKY, UNOPTIMISED, WAVES, archive, as_json, both, dxc
from support import fixture_bytes, join_parts, split_parts

import dxilkit

NEVER = "new.insts > 1000 * old.insts"
DAMAGE = {
    "truncated": fixture_bytes(SKY)[:-100],
    "bad bitcode": join_parts([(b"DXIL", dict(split_parts(fixture_bytes(SKY)))[b"DXIL"][:40].ljust(9000, b"\xff"))]),
    "emptied": b"",
    "zeroed": bytes(3000),
    "an error message": b"error: undeclared identifier",
}


def offenders(changes, expression, **options):
    verdict = changes.gate(expression, **options)
    found = [offender.shader for offender in verdict.offenders()]
    assert verdict.passed == (not found)
    return found


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        ("new.insts > 1.05 * old.insts", ["fx/hurt.dxil"]),
        ("new.insts / old.insts > 1.001", ["fx/hurt.dxil"]),
        ("new.insts < old.insts and stage = 'pixel'", ["fx/helped.dxil"]),
        ("new.insts < old.insts and stage = 'compute'", []),
        (f"new.insts = {dxc(WAVES)}", ["fresh.dxil"]),
        ("status = 'removed'", ["gone.dxil"]),
        ("old.name != new.name", ["moved/after.dxil"]),
        ("new.size < old.size and new.insts = old.insts", ["stripped.dxil"]),
        ("new.gs_cut / old.gs_cut > 1", []),
        (NEVER, []),
    ],
)
def test_a_gate_lists_the_shaders_of_which_it_is_true(tmp_path, expression, wanted):
    assert offenders(dxilkit.diff(*both(tmp_path)), expression) == wanted


def test_the_worst_offender_comes_first(tmp_path):
    large = "features/cs_interpreter.cs.dxil"
    assert dxc(large) > dxc(UNOPTIMISED) > dxc(LEAN)
    changes = dxilkit.diff(*both(tmp_path, {"a": LEAN, "b": LEAN}, {"a": UNOPTIMISED, "b": large}))

    assert offenders(changes, "new.insts > old.insts") == ["b", "a"]


@pytest.mark.parametrize("totals", [False, True])
def test_a_ratio_to_zero_does_not_let_a_rise_pass(tmp_path, totals):
    plain = "cases/pixel_features.none.dxil"
    assert dxc(plain, "array_local_bytes") == 0 < dxc(ARRAYS, "array_local_bytes")
    changes = dxilkit.diff(*both(tmp_path, {"a": plain}, {"a": ARRAYS}))

    assert offenders(changes, "new.all_array_bytes / old.all_array_bytes > 1.5", totals=totals) == ["a"]


def test_a_gate_on_totals_sees_the_shaders_in_both_builds(cli, tmp_path):
    old, new = (sum(dxc(pair[side]) for pair in PAIRS) for side in (0, 1))
    gates = (f"new.insts = {new} and old.insts = {old}", f"new.insts > {new}", "removed > 0")

    found = as_json(cli, *both(tmp_path), *(f"--fail-if-total={gate}" for gate in gates))

    assert [gate["passed"] for gate in found["gates"]] == [False, True, False]
    assert found["gates"][0]["totals"] == {"new.insts": new, "old.insts": old}
    assert [offender["shader"] for offender in found["gates"][2]["offenders"]] == ["gone.dxil"]


def test_only_a_failed_gate_makes_the_exit_code_1(cli, tmp_path):
    sides = both(tmp_path)

    assert cli("diff", *sides).code == cli("diff", *sides, "--fail-if", NEVER).code == 0
    code, out, _ = cli("diff", *sides, "--fail-if", NEVER, "--fail-if", "new.insts > old.insts")
    assert code == 1
    assert out.split("Gate failed for 1 shader")[1].split()[-3:] == [
        "fx/hurt.dxil",
        f"{dxc(LEAN):,}",
        f"{dxc(UNOPTIMISED):,}",
    ]


@pytest.mark.parametrize(
    ("option", "expression", "advice"),
    [
        ("--fail-if", "new.inst > old.insts", "did you mean 'new.insts'"),
        ("--fail-if-total", "new.insts > old.brnches", "did you mean 'old.branches'"),
        ("--fail-if", "insts > 5", ".insts'?"),
        ("--fail-if-total", "new.model > old.model", "no column 'new.model' here"),
        ("--fail-if", "sum(new.insts) > 5", "--fail-if-total"),
        ("--fail-if", "status = 'remove'", "did you mean 'removed'"),
        ("--fail-if", "1; drop table row", "one expression"),
    ],
)
def test_a_wrong_gate_gets_advice_before_anything_is_read(cli, option, expression, advice):
    code, _, err = cli("diff", "missing-old", "missing-new", option, expression)

    assert code == 2
    assert advice in err


@pytest.mark.parametrize("option", ["--fail-if", "--fail-if-total"])
@pytest.mark.parametrize(("old", "new"), [({"a": SKY}, {"b": MESH}), ({"a": SKY}, {}), ({}, {"a": SKY}), ({}, {})])
def test_sides_with_nothing_in_common_fail_every_gate(cli, tmp_path, option, old, new):
    code, out, err = cli("diff", *both(tmp_path, old, new), option, NEVER)

    assert code == 1
    assert "no readable shader in common" in out
    assert "no readable shader in common" in err


def test_roots_that_do_not_match_cannot_hide_a_regression_among_renames(cli, tmp_path):
    sides = both(tmp_path, OLD, {f"shaders/{name}": fixture for name, fixture in NEW.items()})

    code, _, err = cli("diff", *sides, "--fail-if", "new.insts > old.insts")

    assert code == 1
    assert "check the root folders" in err


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_shader_that_became_unreadable_fails_with_or_without_a_gate(cli, tmp_path, damage, packed):
    new = OLD | {"sky.dxil": DAMAGE[damage]}
    sides = (archive(tmp_path / "a.zip", OLD), archive(tmp_path / "b.zip", new)) if packed else both(tmp_path, OLD, new)

    found = as_json(cli, *sides, "--fail-if", NEVER)

    assert [shader["member"] or shader["name"] for shader in found["unreadable"]] == ["sky.dxil"]
    assert found["unreadable"][0]["error"]
    assert (found["removed"], found["passed"], found["gates"][0]["passed"]) == ([], False, False)
    assert cli("diff", *sides).code == 1


def test_an_unreadable_shader_fails_from_a_saved_scan_too(cli, tmp_path):
    old, new = both(tmp_path, OLD, OLD | {"sky.dxil": DAMAGE["truncated"]})
    cli("scan", new, "-o", tmp_path / "new.csv")

    code, out, _ = cli("diff", old, tmp_path / "new.csv", "--fail-if", NEVER)

    assert code == 1
    assert "sky.dxil" in out.split("Unreadable in the new build")[1]


def test_damage_that_the_old_build_had_is_listed_and_fails_nothing(cli, tmp_path):
    bad = DAMAGE["truncated"]
    sides = both(tmp_path, {"ok": MESH, "still": bad, "fixed": bad}, {"ok": MESH, "still": bad, "fixed": SKY})

    found = as_json(cli, *sides, "--fail-if", NEVER)

    assert found["passed"]
    assert [[shader["name"] for shader in found[key]] for key in ("unreadable", "repaired")] == [["still"], ["fixed"]]


def test_old_damage_does_not_excuse_other_damage(tmp_path):
    sides = both(tmp_path, {"ok": MESH, "bad": DAMAGE["bad bitcode"]}, {"ok": MESH, "bad": DAMAGE["truncated"]})

    assert not dxilkit.diff(*sides).gate(NEVER).passed


def test_a_pack_of_unknown_layout_that_was_cut_short_fails(tmp_path):
    pack = b"head" + b"".join(map(fixture_bytes, (MESH, SKY)))

    changes = dxilkit.diff(*both(tmp_path, {"cache.bin": pack}, {"cache.bin": pack[:-100]}))

    unreadable, out_of_reach = changes.problems
    assert unreadable == "1 shader became unreadable" and out_of_reach.startswith("cache.bin: shaders out of reach")
