"""`has_constant`. The numbers are those in the fixtures' source."""

import pytest
from support import FIXTURES

import dxilkit

SURFACE, PARTICLES = FIXTURES / "changes/surface.constant_dxc16.dxil", FIXTURES / "fxc/particles.cs.dxbc"


def holds(path, number):
    return len(dxilkit.scan(path, where=f"has_constant({number})")) == 1


@pytest.mark.parametrize(
    ("number", "found"),
    [
        *dict.fromkeys(["0.1593017578125", "0.1593", ".159", "0.16", "1.593e-1", "0.1593f", " +0.1593 "], True).items(),
        *dict.fromkeys(["0.1594", "0.15931", "0.160", "-0.1593", "0.25", "1e999", "1e-999"], False).items(),
        ("43758.5453", True),  # more digits than a float holds
        ("43758.56", False),
        *dict.fromkeys(["0.316216", "-0.07027"], True).items(),  # in an array
        *dict.fromkeys(["2891336453", "2891336453u", "0xAC564B05", "-1403630843"], True).items(),
        ("2891336454", False),
        ("60", False),  # the opcode of Sample
    ],
)
def test_a_constant_is_found_to_the_digits_given(number, found):
    assert holds(SURFACE, number) == found


@pytest.mark.parametrize(
    ("number", "found"), [("70000", True), ("0.1000000000", True), ("-3.0", True), ("70001", False)]
)
def test_shader_model_5_has_integers_doubles_and_an_immediate_buffer(number, found):
    assert holds(PARTICLES, number) == found


def test_it_joins_other_conditions_and_a_cache_keeps_each_number_apart(tmp_path):
    def names(where):
        return list(dxilkit.scan(FIXTURES / "changes", where=where, cache=tmp_path / "cache")["name"])

    assert names("HAS_CONSTANT (0.1593) and has_constant(0.227027) and stage = 'pixel'") == [SURFACE.name]
    assert names("has_constant(0.1594)") == []
    assert names("not has_constant(0.227027)") == ["group.line_dxc16.dxil", "group.square_dxc16.dxil"]


@pytest.mark.parametrize("call", ["", "()", "(insts)", "(0,5)", "('0.5')", "(1 / 3)", "((1))"])
def test_anything_but_one_number_is_refused(call):
    with pytest.raises(dxilkit.UsageError, match="has_constant needs one number"):
        dxilkit.scan(SURFACE, where=f"has_constant{call}")


def test_a_saved_scan_or_a_table_has_no_code_to_look_in(cli, tmp_path):
    cli("scan", SURFACE, "-o", saved := tmp_path / "saved.csv")

    code, _, err = cli("scan", saved, "--where", "has_constant(0.5)")

    assert code == 2 and "needs the shaders themselves" in err
    with pytest.raises(dxilkit.UsageError, match="has_constant"):
        dxilkit.scan(SURFACE).where("has_constant(0.5)")


def test_it_changes_no_other_column():
    columns = "usage,bindings,cost,interface"

    rows = dxilkit.scan(FIXTURES, columns=columns, where="has_constant(1.0) or true", jobs=1)

    assert list(rows) == list(dxilkit.scan(FIXTURES, columns=columns, jobs=1))
