import pytest
from container.building import words
from container.tokens import op, shader

PIXEL, VERTEX, RET, FLOAT, UINT = 0, 1, 62, 3, 1


def signature(register=0, type_=FLOAT, mask=0xF, rw_mask=0):
    """An ISGN or OSGN part that holds COLOR0 and a position."""
    rows = words(56, 0, 0, type_, register, mask | rw_mask << 8) + words(62, 0, 1, FLOAT, 7, 0xF)
    return words(2, 8) + rows + b"COLOR\0SV_Position\0"


@pytest.mark.parametrize(
    ("outputs", "inputs", "said"),
    [
        (signature(), signature(mask=0x3, rw_mask=0x3), "no errors"),
        (signature(), signature(register=1), "[link-register]"),
        (signature(), signature(type_=UINT), "[link-type]"),
        (signature(rw_mask=0x8), signature(rw_mask=0xF), "[link-unwritten]"),  # w is never written, and always read
    ],
)
def test_stages_link_by_their_stored_signatures(cli, tmp_path, outputs, inputs, said):
    (tmp_path / "vs").write_bytes(shader(op(RET), stage=VERTEX, parts=[(b"OSGN", outputs)]))
    (tmp_path / "ps").write_bytes(shader(op(RET), stage=PIXEL, parts=[(b"ISGN", inputs)]))

    assert said in cli("check", tmp_path / "ps", tmp_path / "vs").out


@pytest.mark.parametrize(
    ("expression", "code", "said"),
    [
        ("insts = 1 and format = 'dxbc'", 1, "[budget]"),
        ("fp64", 1, "[unchecked-budget]: fp64 was not checked: this shader has no figure for fp64"),
        ("insts > 1 or not discard", 1, "no figure for discard"),
        ("insts = 1 or fp64", 1, "[budget]"),
        ("format = 'dxil' and fp64", 0, "no errors"),
        ("member = 'sky'", 0, "no errors"),
    ],
)
def test_a_budget_never_passes_for_want_of_usage(cli, tmp_path, expression, code, said):
    (tmp_path / "ps").write_bytes(shader(op(RET)))
    outcome = cli("check", tmp_path / "ps", "--fail-if", expression, "--max-model", "5.0")

    assert outcome.code == code
    assert said in outcome.out
