import csv
import pickle
from itertools import pairwise

import pytest
from compare import builds
from compare.builds import LEAN, MESH, NEW, OLD, PAIRS, SKY, UNOPTIMISED, archive, as_json, both, dxc, folder
from support import FIXTURES, expected, fixture_bytes

import dxilkit


def statuses(changes):
    return {shader.member or shader.name: shader.status for shader in changes.shaders()}


def test_each_shader_gets_its_status(tmp_path):
    changes = dxilkit.diff(*both(tmp_path))

    assert statuses(changes) == {
        "fx/hurt.dxil": "changed", "fx/helped.dxil": "changed", "stripped.dxil": "recompiled",
        "moved/after.dxil": "renamed", "fresh.dxil": "added", "gone.dxil": "removed",
    }  # fmt: skip
    assert (changes.counts["compared"], changes.counts["identical"]) == (5, 1)
    assert next(changes.shaders("renamed")).was == "before.dxil"


def test_totals_are_those_of_dxc_over_the_shaders_in_both(tmp_path):
    totals = dxilkit.diff(*both(tmp_path)).totals

    for name in dxilkit.COUNTER_NAMES:
        values = [(dxc(old, name), dxc(new, name)) for old, new in PAIRS]
        affected = [(old, new) for old, new in values if old != new]
        assert totals[name][:6] == (
            sum(old for old, _ in values), sum(new for _, new in values),
            sum(old for old, _ in affected), sum(new for _, new in affected),
            sum(new < old for old, new in values), sum(new > old for old, new in values),
        ), name  # fmt: skip
    assert totals["insts"].worst == ("fx/hurt.dxil", dxc(LEAN), dxc(UNOPTIMISED))
    assert totals["insts"].best.shader == "fx/helped.dxil"
    assert totals["gs_cut"].worst is None


def test_every_two_variants_of_a_source_differ_as_dxc_says(tmp_path):
    names = sorted(name for name in expected() if name.startswith("features/"))
    pairs = {f"{n}.dxil": pair for n, pair in enumerate(pairwise(names))}
    sides = both(tmp_path, *({name: pair[side] for name, pair in pairs.items()} for side in (0, 1)))

    changed = list(dxilkit.diff(*sides).shaders("changed"))

    assert len(changed) > 30
    for shader in changed:
        old, new = (expected()[fixture]["counters"] for fixture in pairs[shader.name])
        assert shader.counters == {name: (old[name], new[name]) for name in old if old[name] != new[name]}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "sqlite", "parquet"])
@pytest.mark.parametrize("columns", ["insts", "cost,interface"])
def test_a_saved_scan_stands_for_its_folder_on_either_side(cli, tmp_path, suffix, columns):
    folders = both(tmp_path)
    saved = [path.with_suffix(f".{suffix}") for path in folders]
    for path, output in zip(folders, saved, strict=True):
        assert cli("scan", path, "-o", output, "--columns", columns).code == 0
    untitled = {"old": None, "new": None} | (
        dict.fromkeys(["estimates", "new_loops", "interface"] * (columns == "insts"))
    )

    wanted = as_json(cli, *folders) | untitled

    assert as_json(cli, saved[0], folders[1]) | untitled == wanted
    assert as_json(cli, *saved) | untitled == wanted


def test_a_baseline_that_went_through_a_spreadsheet_gives_the_same_result(cli, tmp_path):
    old, new = both(tmp_path)
    baseline = tmp_path / "baseline.csv"
    cli("scan", old, "-o", baseline)
    wanted = as_json(cli, baseline, new)
    header, *rows = csv.reader(baseline.read_text("utf-8-sig").splitlines())
    rows = [[cell.replace("/", "\\") for cell in row] for row in reversed(rows)]
    with baseline.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows(row[::-1] for row in [header, *rows])

    assert as_json(cli, baseline, new) == wanted


def test_tables_and_lists_of_paths_are_sides_too(tmp_path):
    old, new = both(tmp_path)

    assert statuses(dxilkit.diff(dxilkit.scan(old), [new])) == statuses(dxilkit.diff(old, new))
    with pytest.raises(dxilkit.UsageError, match="needs the columns member"):
        dxilkit.diff(dxilkit.scan(old).select(["name"]), new)


def test_two_packs_pair_by_member_whatever_they_are_called(cli, tmp_path):
    old, new = archive(tmp_path / "monday.zip", OLD), archive(tmp_path / "tuesday.zip", NEW)
    cli("scan", old, "-o", tmp_path / "monday.csv")
    wanted = statuses(dxilkit.diff(*both(tmp_path)))

    assert statuses(dxilkit.diff(old, new)) == statuses(dxilkit.diff(tmp_path / "monday.csv", new)) == wanted


def test_one_member_of_each_pack_is_compared_as_a_single_shader(cli, tmp_path):
    old, new = archive(tmp_path / "a.zip", OLD), archive(tmp_path / "b.zip", NEW)

    found = as_json(cli, old, new, "--member", "fx/hurt.dxil")

    assert (found["totals"]["insts"]["old"], found["totals"]["insts"]["new"]) == (dxc(LEAN), dxc(UNOPTIMISED))
    assert found["contents"]


def test_among_nameless_shaders_equal_hashes_pair_first_and_the_rest_in_order(tmp_path):
    atomics, particles = "features/cs_atomics.cs.dxil", "features/cs_particles.cs.dxil"
    orders = [builds.WAVES, LEAN, atomics], [UNOPTIMISED, particles, builds.WAVES]
    sides = both(tmp_path, *({"cache.bin": b"head" + b"".join(map(fixture_bytes, order))} for order in orders))

    changed = dxilkit.diff(*sides).shaders()

    wanted = [(dxc(LEAN), dxc(UNOPTIMISED)), (dxc(atomics), dxc(particles))]
    assert [shader.counters["insts"] for shader in changed] == wanted


def test_a_name_pairs_however_its_accents_are_composed(tmp_path):
    old = archive(tmp_path / "mac.zip", {"cafe\u0301\u00a0lit": LEAN})
    new = archive(tmp_path / "windows.zip", {"caf\u00e9 lit": UNOPTIMISED, "other": SKY})

    assert statuses(dxilkit.diff(old, new)) == {"caf\u00e9 lit": "changed", "other": "added"}


def test_another_stage_under_the_same_name_is_another_shader(tmp_path):
    changes = dxilkit.diff(*both(tmp_path, {"a.dxil": SKY}, {"a.dxil": MESH}))

    assert [(shader.stage, shader.status) for shader in changes.shaders()] == [("mesh", "added"), ("vertex", "removed")]


def test_one_copy_is_renamed_and_a_further_one_is_added(tmp_path):
    changes = dxilkit.diff(*both(tmp_path, {"a.dxil": SKY}, {"b.dxil": SKY, "c.dxil": SKY}))

    assert statuses(changes) == {"b.dxil": "renamed", "c.dxil": "added"}


def test_a_diff_prints_and_pickles(tmp_path):
    changes = dxilkit.diff(*both(tmp_path))

    assert "5 shaders compared (1 identical, 1 recompiled, 2 changed, 1 renamed), 1 added, 1 removed" in repr(changes)
    assert pickle.loads(pickle.dumps(changes))._repr_markdown_() == changes._repr_markdown_()


def test_an_unknown_status_is_refused(tmp_path):
    with pytest.raises(dxilkit.UsageError, match="no status 'new'"):
        dxilkit.diff(*both(tmp_path)).shaders("new")


@pytest.mark.parametrize(
    "data", [None, b"", b"float4 main();", fixture_bytes(LEAN)[:900], fixture_bytes("odd/shipped.rts")]
)
def test_a_named_file_that_cannot_be_read_is_one_line_and_exit_2(cli, tmp_path, data):
    path = folder(tmp_path / "in", {} if data is None else {"bad.dxil": data}) / "bad.dxil"

    for sides in ((path, FIXTURES / LEAN), (FIXTURES / LEAN, path)):
        code, out, err = cli("diff", *sides)
        assert (code, out, err.count("\n"), err.count("bad.dxil")) == (2, "", 1, 1)
