import json
import random
import shutil
import zipfile

import pytest
from analysis.shaders import load, part_of
from support import FIXTURES, join_parts, split_parts

CASES = FIXTURES / "cases"
VS, SWAPPED = CASES / "link_stages.vs.dxil", CASES / "link_stages.swapped.dxil"
ANSWERS = json.loads((CASES / "answers.json").read_text("utf-8"))["check"]


@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: " ".join(case["args"]))
@pytest.mark.parametrize("order", [1, -1])
def test_answers_in_any_order(cli, case, order):
    code, out, _ = cli("check", *(CASES / name for name in case["args"][::order]))

    assert code == case["exit"]
    assert case.get("names", "") in out


def test_json_names_the_rule_the_culprit_and_the_fix(cli):
    code, out, _ = cli("check", "--json", VS, CASES / "link_stages.lacking.dxil")

    (found,) = map(json.loads, out.splitlines())
    assert code == 1
    assert (found["schema"], found["severity"], found["rule"], found["culprit"]) == (
        1,
        "error",
        "link-missing",
        "TANGENT0",
    )
    assert found["path"].endswith("lacking.dxil")
    assert "outputs" in found["fix"]


def test_shaders_in_a_folder_or_a_pack_are_checked_alone(cli, tmp_path):
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as pack:
        for path in (VS, SWAPPED):
            shutil.copy(path, tmp_path)
            pack.write(path, path.name)

    assert cli("check", tmp_path) == (0, "4 shaders: no errors\n", "")
    assert cli("check", tmp_path / "pack.zip") == (0, "2 shaders: no errors\n", "")
    assert cli("check", "--alone", VS, SWAPPED).code == 0


def test_two_shaders_of_one_stage_are_no_pipeline(cli):
    code, _, err = cli("check", VS, SWAPPED, CASES / "link_stages.same.dxil")

    assert code == 0
    assert "more than one pixel shader" in err


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        (["--fail-if", "insts > 2000 or array_local_bytes > 0"], 0, "no errors"),
        (["--fail-if", "insts > 2000", "--fail-if", "fp64 and stage = 'compute'"], 1, "fp64 = 1"),
        (["--max-model", "6.2"], 0, "no errors"),
        (["--max-model", "6.10"], 0, "no errors"),
        (["--max-model", "6.1"], 1, "6.2 is above 6.1"),
        (["--max-model", "6.1", "--ignore", "max-model,advice"], 0, "1 shader: no errors\n"),
        (["--max-model", "six"], 2, "such as 6.2"),
        (["--fail-if", "inst > 1"], 2, "insts"),
        (["--ignore", "dubles"], 2, "no rule named 'dubles'"),
    ],
)
def test_budgets(cli, options, code, said):
    outcome = cli("check", CASES / "number_widths.double.dxil", *options)

    assert outcome.code == code
    assert said in outcome.out + outcome.err


def test_a_given_root_signature_replaces_the_embedded_one(cli, tmp_path):
    covered, short = CASES / "root_signature.covered.dxil", CASES / "root_signature.short_table.dxil"
    data = part_of("cases/root_signature.covered", "RTS0")
    (tmp_path / "lone.rts").write_bytes(join_parts([(b"RTS0", data)]))
    (tmp_path / "part.bin").write_bytes(data)

    assert cli("check", short, "--root-signature", tmp_path / "lone.rts").code == 0
    assert cli("check", short, "--root-signature", tmp_path / "part.bin").code == 0
    assert cli("check", covered, "--root-signature", short).code == 1
    assert cli("check", covered, "--root-signature", VS) == (2, "", f"dxilkit: {VS}: it holds no root signature\n")


def test_a_file_that_cannot_be_read_costs_only_itself(cli, tmp_path):
    (tmp_path / "cut.dxil").write_bytes(VS.read_bytes()[:200])
    (tmp_path / "empty").mkdir()

    code, out, err = cli("check", tmp_path / "cut.dxil", VS)

    assert (code, out, err.count("\n")) == (1, "1 shader: no errors\n", 1)
    assert cli("check", tmp_path / "cut.dxil").code == 2
    assert cli("check", tmp_path / "empty").code == 2


def test_a_semantic_cannot_move_the_cursor(cli, tmp_path):
    (tmp_path / "ps").write_bytes(load("cases/link_stages.lacking").data.replace(b"TANGENT", b"\x1b[2JENT"))

    out = cli("check", VS, tmp_path / "ps").out

    assert "\\x1b[2JENT" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    "name", ["cases/patch_constants.ds", "analysis/indices.heap_dxc16", "analysis/handle_flow.lib_dxc16"]
)
def test_damage_gives_findings_or_one_line(cli, tmp_path, name):
    chance, parts = random.Random(name), [part for part in split_parts(load(name).data) if part[0] != b"STAT"]
    for _ in range(40):
        data = bytearray(join_parts(parts))
        data[chance.randrange(32, len(data))] ^= 1 << chance.randrange(8)
        (tmp_path / "changed").write_bytes(data)

        code, _, err = cli("check", tmp_path / "changed", CASES / "patch_constants.hs.dxil")

        assert code in (0, 1)
        assert err.count("\n") <= 1


def test_a_variable_that_only_a_run_time_index_might_reach_is_shown_as_maybe(cli):
    def shown(entry):
        out = cli("inspect", "--all", FIXTURES / f"analysis/run_time_indices.{entry}_dxc16.dxil").out
        rows = map(str.split, out.partition("Layout of Scene")[2].splitlines()[2:5])
        return {row[2]: row[-1] for row in rows}

    assert shown("plain") == {"lead": "no", "first": "no", "second": "yes"}
    # The constant term of `first[4 - i]` is where `second` starts.
    assert shown("backwards") == {"lead": "no", "first": "maybe", "second": "maybe"}
