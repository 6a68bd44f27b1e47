"""What follows from a folded texture, held against DXC's build of the same shader specialised in source."""

import itertools
import json

import pytest
from fold.evaluator import Texture
from fold.shaders import WHITE, assert_same_output, shader
from support import FIXTURES, split_parts

import dxilkit

CASES = json.loads((FIXTURES / "cases/answers.json").read_text())["fold"]
CASE_TEXTURES = {
    "t0=8x2,mips=4": Texture((8, 2), 4),
    "t0=64x16,mips=7": Texture((64, 16), 7),
    "t0=16x16,mips=3": Texture((16, 16), 3),
    "t0=32x8,mips=4,layers=6": Texture((32, 8), 4, 6),
    "t1=32x16x8,mips=5": Texture((32, 16, 8), 5),
    "t1=1,0,0.5,1": Texture(colour=(1, 0, 0.5, 1)),
}


def described_parts(data):
    return {name: part for name, part in split_parts(data) if name not in (b"DXIL", b"STAT", b"HASH")}


def folded_white(name):
    return dxilkit.load(shader(f"follows.{name}").fold(colors={"mask": WHITE}).data)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_case_folds_to_what_dxc_makes_of_it(cli, tmp_path, case):
    original, by_hand = (dxilkit.load(FIXTURES / "cases" / case[key]) for key in ("file", "like"))
    assert cli("fold", original.path, *case["args"], "-o", tmp_path / "out").code == 0
    folded = dxilkit.load(tmp_path / "out")

    assert folded.counters.insts <= by_hand.counters.insts
    assert all(folded.counters[name] == by_hand.counters[name] for name in ("tex_norm", "tex_load", "branches"))
    assert described_parts(folded.data) == described_parts(by_hand.data)
    for mip in (0, 5, 6, 7, 32):
        assert_same_output(original, folded, {case["args"][1][:2]: CASE_TEXTURES[case["args"][1]]}, [mip])


@pytest.mark.parametrize("name", ["flow", "mesh", "lib"])
def test_flags_signatures_pipeline_state_and_runtime_data_are_dxcs_byte_for_byte(name):
    folded, by_hand = folded_white(name), shader(f"follows.{name}_hand")

    assert (
        described_parts(folded.data) == described_parts(by_hand.data) != described_parts(shader(f"follows.{name}").data)
    )
    assert folded.counters == folded.stored_counters == by_hand.counters
    assert folded.resources == by_hand.resources
    assert folded.digest_status == "valid"


@pytest.mark.parametrize("name", ["flow", "mesh"])
def test_the_module_is_dxcs_line_for_line(name):
    folded, by_hand = folded_white(name).disassemble(), shader(f"follows.{name}_hand").disassemble()

    assert [line[:13] for line in set(folded.splitlines()) ^ set(by_hand.splitlines())] == ["; shader hash"] * 2


def test_stored_reflection_marks_only_the_variables_still_read():
    def marks(it):
        annotations = it._reflection.side_program("STAT").annotations.values()
        return {field.name for annotation in annotations for field in annotation.fields if field.used}

    assert marks(folded_white("flow")) == marks(shader("follows.flow_hand")) == {"gain"}


@pytest.mark.parametrize("colour", list(itertools.product((0, 0.5), (0, 1), (0, 0.5, 1), (0, 1))))
def test_loops_switches_and_discards_keep_their_values(colour):
    original = shader("follows.flow")
    folded = original.fold(colors={"mask": colour})

    for count in (0, 3):
        assert_same_output(original, folded, {"t0": Texture(colour=colour)}, [count])


@pytest.mark.parametrize(
    ("colour", "left"),
    [
        # x * 1 is x in IEEE arithmetic, but x * 0 may be NaN, and x + 0 loses the sign of -0.
        (WHITE, {"fadd": 2, "Sin": 1}),
        ((0, 0.1, 0.7, 0.3), {"fmul": 1, "fadd": 1, "Sin": 1}),
    ],
)
def test_precise_arithmetic_keeps_what_is_not_exact(colour, left):
    original = shader("follows.exact")
    folded = original.fold(colors={"mask": colour})
    result = dxilkit.load(folded.data)
    counts = {**result.llvm_ops, **result.dxil_ops}

    assert {name: counts[name] for name in ("fmul", "fadd", "fdiv", "Sin", "Cos") if name in counts} == left
    assert_same_output(original, folded, {"t0": Texture(colour=colour)})


def test_constants_that_the_validator_refuses_stay_out_of_its_sight():
    original, colour = shader("follows.refused"), (1, 0, 0, 0)
    folded = original.fold(colors={"mask": colour})
    selects = [item for item in dxilkit.load(folded.data).module.instructions() if item.opcode == "select"]

    assert sorted(select.users[0].opcode for select in selects) == ["call", "call", "getelementptr", "udiv"]
    assert_same_output(original, folded, {"t0": Texture(colour=colour)}, [5])


def test_a_loop_that_would_never_end_keeps_its_exit():
    original = shader("follows.endless")
    folded = original.fold(colors={"mask": WHITE})

    assert (folded.after.tex_norm, folded.after.branches) == (0, folded.before.branches)
    assert folded.notes[0] == "endless: left its branches: with these values a loop never ends, which Direct3D refuses"
    assert_same_output(original, folded, {"t0": Texture(colour=WHITE)}, [5])


def test_a_loop_that_never_runs_goes():
    assert shader("follows.endless").fold(colors={"mask": (0, 0, 0, 0)}).after.insts == 6  # a load, four stores, ret


def test_a_position_that_would_never_be_written_keeps_its_branch():
    folded = shader("follows.silent").fold(colors={"mask": WHITE})

    assert folded.after.sig_st == folded.before.sig_st
    assert "a system value is never written" in folded.notes[0]


def test_a_branch_that_only_picks_a_value_becomes_a_select():
    original, colour = shader("follows.silent"), (0, 0.25, 0, 0)
    folded = original.fold(colors={"mask": colour})

    assert (folded.before.branches, folded.after.branches) == (2, 0)
    assert_same_output(original, folded, {"t0": Texture(colour=colour)})
