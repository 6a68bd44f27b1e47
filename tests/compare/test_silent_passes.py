"""Ways in which a diff could pass though a shader got worse, or fail though none did."""

import os
import subprocess
import sys
import threading

import pytest
from compare.builds import LEAN, MESH, SKY, UNOPTIMISED, as_json, both, dxc, folder
from support import FIXTURES, ROOT, fixture_bytes

import dxilkit
from dxilkit.tables.saved.formats import save
from dxilkit.tables.table import concatenate

RISE = ("--fail-if", "new.insts > old.insts")
NEVER = ("--fail-if", "new.insts > 1000 * old.insts")
COMMAND = [sys.executable, "-m", "dxilkit"]
SWAPPED = {"pc/blur.dxil": LEAN, "xbox/blur.dxil": UNOPTIMISED}, {"pc/blur.dxil": UNOPTIMISED, "xbox/blur.dxil": LEAN}
SHIPPED = {"shipped.dxil": "odd/shipped.dxil", "symbols/0123.pdb": "odd/shipped.pdb", "sky.dxil": SKY}


def with_wrong_digest(name, byte=4):
    data = bytearray(fixture_bytes(name))
    data[byte] ^= 1
    return bytes(data)


def offenders(found):
    return [offender["shader"] for offender in found["gates"][0]["offenders"]]


def saved_file_by_file(root, output, named=os.path.basename):
    """As an earlier dxilkit saved a scan: with a row for every PDB, and from a wildcard with no folders in `name`."""
    paths = sorted(path for path in root.rglob("*") if path.is_file())
    table = concatenate(map(dxilkit.scan, paths))
    table.columns["name"][:] = [named(path.relative_to(root).as_posix()) for path in paths]
    save(str(output), list(table.columns), [table])
    return output


@pytest.mark.parametrize("others", [{}, {"sky.dxil": SKY}, {"a/b/sky.dxil": SKY}])
@pytest.mark.parametrize("form", ["folder", "wildcard", "saved"])
def test_a_baseline_whose_names_lost_their_folders_still_pairs(cli, tmp_path, others, form):
    old, new = both(tmp_path, *(files | others for files in SWAPPED))
    later = {"folder": new, "wildcard": new / "**/*.dxil", "saved": saved_file_by_file(new, tmp_path / "new.csv")}

    found = as_json(cli, saved_file_by_file(old, tmp_path / "old.csv"), later[form], *RISE)

    assert offenders(found) == ["pc/blur.dxil"] and found["counts"]["compared"] == 2 + len(others)


def test_such_a_baseline_pairs_when_all_its_files_lay_in_one_folder(cli, tmp_path):
    old = {"pc/blur.dxil": LEAN, "pc/sky.dxil": SKY}
    old, new = both(tmp_path, old, old | {"pc/blur.dxil": UNOPTIMISED, "blur.dxil": LEAN})

    assert offenders(as_json(cli, saved_file_by_file(old, tmp_path / "old.csv"), new, *RISE)) == ["pc/blur.dxil"]


def test_lists_of_files_pair_by_their_folders_or_fail_every_gate(tmp_path):
    old, new = (sorted(root.rglob("*.dxil")) for root in both(tmp_path, *SWAPPED))
    assert [found.shader for found in dxilkit.diff(old, new).gate(RISE[1]).offenders()] == ["pc/blur.dxil"]

    elsewhere = [folder(tmp_path / name, {"blur.dxil": LEAN}) for name in "ab"]
    assert "several files are named blur.dxil" in dxilkit.diff(old, elsewhere).gate(NEVER[1]).problems[0]


def test_a_name_in_a_problem_stays_text_in_markdown(cli, tmp_path):
    for side in "ab":
        folder(tmp_path / side, {"@team #1.dxil": LEAN})
    cli("scan", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "old.csv")

    out = cli("diff", tmp_path / "old.csv", tmp_path / "a", "--markdown", *NEVER).out

    assert out.count("`several files are named @team #1.dxil, ") == 2  # in the warning, and in the gate's title


@pytest.mark.parametrize("saved", ["old", "new", "both"])
def test_a_saved_row_for_a_pdb_is_no_second_shader(cli, tmp_path, saved):
    sides = [
        saved_file_by_file(root, root.with_suffix(".csv"), str) if saved in (root.name, "both") else root
        for root in both(tmp_path, SHIPPED, SHIPPED)
    ]

    found = as_json(cli, *sides, "--fail-if-total", "added + removed + unreadable > 0")

    assert found["passed"] and found["totals"]["insts"]["old"] == dxc("odd/shipped.dxil") + dxc(SKY)


def test_a_pdb_alone_is_compared(cli, tmp_path):
    old, new = both(tmp_path, *[{"a.pdb": "odd/shipped.pdb", "sky.dxil": SKY}] * 2)
    assert as_json(cli, saved_file_by_file(old, tmp_path / "old.csv"), new)["counts"]["identical"] == 2


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("before", [fixture_bytes(SKY), with_wrong_digest(SKY, 5)], ids=["sound", "wrong too"])
def test_changed_bytes_with_a_wrong_digest_fail(cli, tmp_path, before, saved):
    old, new = both(tmp_path, {"ok": MESH, "a": before}, {"ok": MESH, "a": with_wrong_digest(SKY)})
    if saved:
        cli("scan", new, "--columns", "digest_status", "-o", new := tmp_path / "new.csv")

    found = as_json(cli, old, new, *NEVER)

    assert not found["passed"] and "digest" in found["unreadable"][0]["error"]


def test_a_wrong_digest_is_shown_for_the_old_side_and_for_single_files(cli, tmp_path):
    old, new = both(tmp_path, {"ok": MESH, "a": with_wrong_digest(SKY)}, {"ok": MESH, "a": SKY})

    assert "digest" in as_json(cli, old, new)["repaired"][0]["error"]
    code, out, _ = cli("diff", new / "a", old / "a")
    assert code == 1 and "its digest is not that of its bytes" in out


def test_an_unchanged_wrong_digest_fails_only_a_gate_that_asks(cli, tmp_path):
    sides = both(tmp_path, *[{"ok": MESH, "a": with_wrong_digest(SKY)}] * 2)

    assert as_json(cli, *sides, *NEVER)["passed"]
    assert offenders(as_json(cli, *sides, "--fail-if", "new.digest_status = 'wrong'")) == ["a"]
    assert "[budget]" in cli("check", sides[0] / "a", "--fail-if", "digest_status = 'wrong'").out


def test_a_side_saved_without_digests_says_so(cli, tmp_path):
    old, new = both(tmp_path)
    cli("scan", new, "-o", tmp_path / "new.csv")

    assert "digests are not verified" in cli("diff", old, tmp_path / "new.csv").err
    code, _, err = cli("diff", old, tmp_path / "new.csv", "--fail-if", "digest_status != 'valid'")
    assert code == 2 and "--columns digest_status" in err


def test_a_gate_fails_for_a_shader_that_it_could_not_test(cli, tmp_path):
    sides = both(tmp_path, *[{"ok": MESH, "bare": "odd/bare_bitcode.bc"}] * 2)

    code, out, _ = cli("diff", *sides, "--fail-if", "new.digest_status = 'wrong'")

    assert code == 1 and "failed for 1 shader (1 could not be tested)" in out


@pytest.mark.parametrize("lost", [b"", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", b"DXBD"])
@pytest.mark.parametrize("saved", [False, True])
def test_a_lost_shader_is_seen_on_either_side(cli, tmp_path, lost, saved):
    sides = both(tmp_path, {"ok": MESH, "a.dxil": SKY}, {"ok": MESH, "a.dxil": lost})
    if saved:
        assert [cli("scan", side, "-o", side.with_suffix(".csv")).code for side in sides] == [0, 1]
    whole, broken = (side.with_suffix(".csv" if saved else "") for side in sides)

    outcomes = (as_json(cli, *pair, *NEVER) for pair in ((whole, broken), (broken, whole), (broken, broken)))

    assert [(found["passed"], len(found["unreadable"]), len(found["repaired"])) for found in outcomes] == [
        (False, 1, 0), (True, 0, 1), (True, 1, 0),
    ]  # fmt: skip
    assert cli("scan", sides[1] / "a.dxil").code == 2


@pytest.mark.parametrize("content", [b"error: undeclared identifier", fixture_bytes("odd/shipped.rts")])
def test_a_file_of_any_name_that_is_no_longer_a_shader_fails(tmp_path, content):
    changes = dxilkit.diff(*both(tmp_path, {"ok": MESH, "a": SKY}, {"ok": MESH, "a": content}))
    assert changes.problems == ["1 shader became unreadable"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "sqlite", "parquet"])
def test_a_baseline_can_come_from_standard_input(cli, tmp_path, suffix):
    old, new = both(tmp_path)
    cli("scan", old, "-o", baseline := tmp_path / f"old.{suffix}")
    scratch = folder(tmp_path / "scratch", {})

    done = subprocess.run(
        [*COMMAND, "diff", "-", new, *RISE], cwd=ROOT, input=baseline.read_bytes(), capture_output=True,
        env=os.environ | {"TMPDIR": str(scratch)},
    )  # fmt: skip

    assert (done.returncode, done.stderr, list(scratch.iterdir())) == (1, b"", [])
    assert b"fx/hurt.dxil" in done.stdout.split(b"Gate failed for 1 shader")[1]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/fd")
@pytest.mark.parametrize("first", [7, 2000])
@pytest.mark.parametrize("source", [FIXTURES / SKY, ROOT / "tests/scan/schema_1/scan.csv"], ids=["shader", "saved"])
def test_a_named_pipe_gives_the_rows_of_its_file_however_it_is_filled(source, first):
    def finish():
        with open(writing, "wb") as pipe:
            pipe.write(source.read_bytes()[first:])

    reading, writing = os.pipe()
    os.write(writing, source.read_bytes()[:first])
    threading.Timer(0.1, finish).start()
    with open(reading, "rb"):
        assert dxilkit.scan(f"/dev/fd/{reading}").values("hash") == dxilkit.scan(source).values("hash")


def test_a_failed_gate_exits_1_when_nobody_reads(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        assert subprocess.run([*COMMAND, "diff", *both(tmp_path), *RISE], cwd=ROOT, stdout=closed).returncode == 1


def test_a_pdb_gives_a_single_shader_its_names(cli, tmp_path):
    sides = FIXTURES / "odd/shipped.dxil", FIXTURES / "odd/from_pdb.dxil"

    def names(found):
        return [one for one in found if one["field"] == "name"]

    assert names(as_json(cli, *sides)["contents"])
    assert not names(as_json(cli, *sides, "--pdb", FIXTURES / "odd")["contents"])
    assert not names(one._asdict() for one in dxilkit.diff(*sides, pdb=FIXTURES / "odd/shipped.pdb").contents)
