"""`diff --code`. The expected lines are the edits that the fixtures' defines make to their source."""

import zipfile

import pytest
from compare.builds import as_json
from support import FIXTURES, fixture_bytes

import dxilkit


def surface(edit="base"):
    return FIXTURES / f"changes/surface.{edit}_dxc16.dxil"


def changed(old, new):
    lines = dxilkit.diff(old, new).code()
    return [[line[1:] for line in lines if line[0] == mark] for mark in "-+"]


def test_a_constant_is_shown_in_decimal_and_nothing_else_is(cli):
    gone, new = changed(surface(), surface("constant"))

    assert len(gone) == len(new) == 4  # one for each component
    assert all("0.25" in line for line in gone) and all("0.1593017" in line for line in new)
    for form in ([], ["--markdown"], ["--json"]):
        assert "0.1593017" in cli("diff", surface(), surface("constant"), "--code", *form).out


def test_values_that_are_only_numbered_anew_are_no_change():
    gone, new = changed(surface("use"), surface())
    added = dxilkit.load(surface()).counters.insts - dxilkit.load(surface("use")).counters.insts

    assert len(new) - len(gone) == added and len(gone) <= 8  # each component's sum, and what takes it


def test_operands_that_traded_places_are_a_change():
    assert [[line.split()[2] for line in side] for side in changed(surface(), surface("operands"))] == [["fdiv"]] * 2


def test_the_same_code_is_said_to_be(cli):
    assert "The code is the same" in cli("diff", surface(), surface("semantic"), "--code").out
    assert as_json(cli, surface(), surface("semantic"), "--code")["code"] == []


def test_shader_model_5(tmp_path):
    old = FIXTURES / "fxc/particles.cs.dxbc"
    edited = bytearray(fixture_bytes("fxc/particles.cs.dxbc").replace((70000).to_bytes(4, "little"), b"\7\0\0\0"))
    edited[4:20] = bytes(16)
    (tmp_path / "new").write_bytes(edited)

    gone, new = changed(old, tmp_path / "new")

    assert [line.replace("0x00011170", "7") for line in gone] == new != []


def test_builds_and_listings_past_the_limit_are_refused(cli, set_limit):
    code, out, err = cli("diff", FIXTURES / "changes", FIXTURES / "changes", "--code")
    assert (code, out) == (2, "") and "two single shaders" in err
    set_limit("MAX_DIFFED_LINES", 50)
    with pytest.raises(dxilkit.LimitError, match="more than 50 lines"):
        dxilkit.diff(surface(), surface("use")).code()


def test_a_pack_of_a_shader_and_its_pdb_is_a_single_shader(tmp_path):
    with zipfile.ZipFile(tmp_path / "build.zip", "w") as pack:
        for name in ("shipped.dxil", "shipped.pdb"):
            pack.writestr(name, fixture_bytes(f"odd/{name}"))

    found = dxilkit.diff(tmp_path / "build.zip", FIXTURES / "odd/shipped.dxil")

    assert (found.counts["identical"], found.contents, found.code()) == (1, [], [])
