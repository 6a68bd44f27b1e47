import gc
import json
import shutil
import subprocess
import sys

import pytest
from fold.shaders import shader
from support import FIXTURES, ROOT

import dxilkit
from dxilkit import limits

MASKED = FIXTURES / "cases/fold_one_colour.ps_dxc16.dxil"
COLOUR = ("--color", "t1=1,0,0.5,1")


def test_it_prints_the_counters_before_and_after(cli, tmp_path):
    code, out, err = cli("fold", MASKED, *COLOUR, "-o", tmp_path / "out.dxil")

    assert code == 0
    assert ["tex_norm", "3", "1", "-2"] in [line.split() for line in out.splitlines()]
    assert "No longer bound: mask (t1), rust (t2), maskSampler (s1)" in out
    assert "assumed that no sampler reaches a border colour" in err
    assert dxilkit.load(tmp_path / "out.dxil").counters.tex_norm == 1


def test_json_and_a_register_with_its_space(cli, tmp_path):
    size = "t0,space1=4x4,mips=1,layers=2"
    result = json.loads(cli("fold", shader("sizes.cs").path, "--size", size, "-o", tmp_path / "out", "--json").out)

    assert result["removed"] == ["skies (t0,space1)"]
    assert result["after"]["insts"] == dxilkit.load(tmp_path / "out").counters.insts


@pytest.mark.parametrize(
    "options",
    [
        ("--color", "t9=1,1,1,1"),
        ("--color", "t1=1,1"),
        ("--color", "t1"),
        ("--size", "t0=4x4x4,mips=1", *COLOUR),
        (*COLOUR, *COLOUR),
        (*COLOUR, "--suggest"),
        (*COLOUR, "--in-place"),
    ],
)
def test_a_bad_request_is_one_line_and_writes_nothing(cli, tmp_path, options):
    code, out, err = cli("fold", MASKED, *options, "-o", tmp_path / "out.dxil")

    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert not list(tmp_path.iterdir())


def test_the_input_is_replaced_only_when_that_is_asked_for(cli, tmp_path):
    path = shutil.copy(MASKED, tmp_path / "lit.dxil")

    assert cli("fold", path, *COLOUR).code == 2
    assert cli("fold", path, *COLOUR, "-o", tmp_path / ".." / tmp_path.name / "lit.dxil").code == 2
    assert path.read_bytes() == MASKED.read_bytes()
    assert cli("fold", path, *COLOUR, "--in-place").code == 0
    assert dxilkit.load(path).counters.tex_norm == 1


def test_a_file_that_holds_more_than_the_shader_is_never_replaced(cli, tmp_path):
    path = tmp_path / "pack.bin"
    path.write_bytes(b"header.." + MASKED.read_bytes())

    assert "--in-place needs a file that holds one container" in cli("fold", path, *COLOUR, "--in-place").err


def test_it_works_in_a_pipe():
    command = [sys.executable, "-m", "dxilkit", "fold", "-", *COLOUR, "-o", "-"]
    done = subprocess.run(command, input=MASKED.read_bytes(), capture_output=True, check=True, cwd=ROOT)

    assert dxilkit.load(done.stdout).size == len(done.stdout)
    assert b"tex_norm" in done.stderr


def test_a_pdb_names_a_stripped_shaders_textures(cli, tmp_path):
    stripped, found = FIXTURES / "odd/shipped.dxil", ("--pdb", FIXTURES / "odd")
    named = cli("fold", stripped, *found, "--color", "albedo=1,1,1,1", "-o", tmp_path / "named")
    cli("fold", stripped, "--color", "t0=1,1,1,1", "-o", tmp_path / "numbered")

    assert "No longer bound: albedo (t0)" in named.out
    assert (tmp_path / "named").read_bytes() == (tmp_path / "numbered").read_bytes()
    assert "albedo (t0)" in cli("fold", stripped, *found, "--suggest").out


@pytest.mark.parametrize(
    "options", [["--suggest"], *(["--color", f"{it}=1,1,1,1", "--in-place"] for it in ("t0", "a"))]
)
def test_a_pdb_that_is_not_found_is_said(cli, tmp_path, options):
    stripped = shutil.copy(FIXTURES / "odd/shipped.dxil", tmp_path)

    assert "no PDB in the place given matches" in cli("fold", stripped, "--pdb", tmp_path, *options).err


def test_bare_bitcode_cannot_be_folded(cli, tmp_path):
    assert "needs a container" in cli("fold", FIXTURES / "odd/bare_bitcode.bc", *COLOUR, "-o", tmp_path / "out").err


@pytest.mark.parametrize("name", ["colours.ps", "sizes.cs", "follows.flow"])
def test_each_suggestion_is_what_folding_it_saves(name):
    original = shader(name)
    suggestions = [suggestion for suggestion in original.suggest_folds() if suggestion.option]

    assert suggestions
    for suggestion in suggestions[:6]:
        folded = original.fold(**{f"{suggestion.option}s": {suggestion.name: suggestion.value}})
        assert suggestion.instructions == folded.before.insts - folded.after.insts
        assert suggestion.resources == len(folded.removed)


def test_suggestions_cover_every_texture_and_say_why_one_offers_nothing(cli):
    lines = [" ".join(line.split()) for line in cli("fold", shader("colours.ps").path, "--suggest").out.splitlines()]

    assert {line.split()[0] for line in lines[1:]} == {"flat", "whole", "narrow", "unit", "depth", "pile[2]", "pile"}
    assert "pile (t5) (the array is indexed dynamically) - - - -" in lines


def test_a_black_mask_is_suggested_with_the_fetch_and_branch_that_it_guards(cli):
    rows = map(json.loads, cli("fold", MASKED, "--suggest", "--json").out.splitlines())
    (black,) = (row for row in rows if (row["name"], row["value"]) == ("t1", "0,0,0,0"))

    assert (black["fetches"], black["branches"], black["resources"]) == (3, 1, 5)


@pytest.mark.parametrize("limit", ["MAX_FOLDED_BYTES", "MAX_SUGGESTION_BYTES"])
def test_too_much_work_is_refused_before_it_starts(cli, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1000)
    outcome = cli("fold", MASKED, "--suggest")

    assert outcome.code == 2
    assert "past the limit of 1,000" in outcome.err


def test_a_shader_loaded_with_its_pdb_folds_by_name():
    named = dxilkit.load(FIXTURES / "odd/shipped.dxil", pdb=FIXTURES / "odd")

    assert "albedo (t0)" in named.fold(colors={"albedo": (1, 1, 1, 1)}).removed
    assert named.suggest_folds()[0].texture == "albedo (t0)"


@pytest.mark.parametrize("was_enabled", [True, False])
def test_the_garbage_collector_is_left_as_it_was_found(was_enabled):
    masked = dxilkit.load(MASKED)
    (gc.enable if was_enabled else gc.disable)()
    try:
        masked.fold(colors={"t1": "1,1,1,1"})
        with pytest.raises(dxilkit.UsageError):
            masked.fold(colors={"t9": "1,1,1,1"})

        assert gc.isenabled() == was_enabled
    finally:
        gc.enable()
