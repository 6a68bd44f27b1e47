import pytest
from container.building import words
from container.tokens import CBUFFER, INPUT, OUTPUT, TEMP, literal, op, register, shader
from support import FIXTURES

from dxilkit import Shader

VERTEX, FLOAT, UINT = 1, 3, 1
MOV, RET, DCL_SAMPLER, DMOV = 54, 62, 90, 199
EMPTY = words(0, 8)
SIGNED = [(b"ISGN", EMPTY), (b"OSGN", EMPTY)]


def signature(register=0, type_=FLOAT, mask=0xF, rw_mask=0):
    """An ISGN or OSGN part that holds COLOR0 and a position."""
    rows = words(56, 0, 0, type_, register, mask | rw_mask << 8) + words(62, 0, 1, FLOAT, 7, 0xF)
    return words(2, 8) + rows + b"COLOR\0SV_Position\0"


def writing(mask, *parts):
    code = op(MOV, register(OUTPUT, 0, mask=mask), literal(0)), op(MOV, register(OUTPUT, 7), literal(0))
    return shader(*code, op(RET), stage=VERTEX, parts=[(b"ISGN", EMPTY), (b"OSGN", signature()), *parts])


def reading(mask, inputs, number=0):
    code = op(MOV, register(TEMP, 0, mask=mask), register(INPUT, number)), op(RET)
    return shader(*code, parts=[(b"ISGN", inputs), (b"OSGN", EMPTY)])


def rules(data):
    return {finding.rule for finding in Shader(data).check()} - {"unsigned"}


@pytest.mark.parametrize(
    ("vertex", "pixel", "said"),
    [
        (writing(0xF), reading(0x3, signature(mask=0x3)), "no errors"),
        (writing(0xF), reading(0xF, signature(register=1), 1), "[link-register]"),
        (writing(0xF), reading(0xF, signature(type_=UINT)), "[link-type]"),
        (writing(0x7), reading(0x8, signature()), "is read in w, which the vertex shader"),  # whatever is stored
        (writing(0x7), reading(0x7, signature(rw_mask=0xF)), "COLOR0.w is never read"),
        (writing(0xF), reading(0x0, signature()), "its outputs would take 1 row, not 2"),
    ],
)
def test_stages_link_by_what_their_code_uses(cli, tmp_path, vertex, pixel, said):
    (tmp_path / "vs").write_bytes(vertex)
    (tmp_path / "ps").write_bytes(pixel)

    assert said in cli("check", tmp_path / "ps", tmp_path / "vs").out


@pytest.mark.parametrize(
    "stages", [("material.vs", "material.ps"), ("patches.hs", "patches.ds"), ("patches.copy", "patches.ds")]
)
def test_stages_of_one_source_link(cli, stages):
    assert cli("check", *(FIXTURES / f"fxc/{stage}.dxbc" for stage in stages)).code == 0


@pytest.mark.parametrize(
    ("data", "broken"),
    [
        (writing(0xF), set()),
        (shader(op(RET), parts=[(b"ISGN", EMPTY)]), {"missing-part"}),
        (reading(0xF, signature(), 3), {"undeclared-use"}),
        (shader(op(MOV, register(TEMP, 0), register(CBUFFER, 2, 0)), parts=SIGNED), {"undeclared-use"}),
        (shader(op(DMOV, register(TEMP, 0), register(TEMP, 1)), parts=SIGNED), {"feature-flags", "doubles"}),
        (shader(op(DMOV, register(TEMP, 0), register(TEMP, 1)), parts=[*SIGNED, (b"SFI0", words(1, 0))]), {"doubles"}),
        (shader(op(DCL_SAMPLER, [0x106000, 3]), parts=SIGNED), {"unused-resource"}),
    ],
)
def test_the_rules_that_need_the_code(data, broken):
    assert rules(data) == broken


@pytest.mark.parametrize(
    ("expression", "code"),
    [("discard", 1), ("fp64", 0), ("derivatives and not atomics", 1), ("groupshared_bytes > 0", 0)],
)
def test_a_budget_can_use_usage(cli, expression, code):
    assert cli("check", FIXTURES / "fxc/material.ps.dxbc", "--fail-if", expression).code == code


def test_code_that_is_not_understood_fails(cli, tmp_path):
    (tmp_path / "ps").write_bytes(shader(op(300), parts=SIGNED))
    outcome = cli("check", tmp_path / "ps")

    assert outcome.code == 2
    assert "opcode 300 is unknown" in outcome.err
