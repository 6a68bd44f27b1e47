"""The `inspect` command."""

import json
import re

import pytest
from reflection.samples import CORNERS, altered
from support import FIXTURES, ROOT, fixture_bytes, join_parts, split_parts

ANSWERS = json.loads((FIXTURES / "cases/answers.json").read_text())["inspect"]


def holds(wanted, found):
    """Objects match as subsets, and each wanted object of a list matches some item."""
    if isinstance(wanted, dict) and "$covers" in wanted:
        return all(any(a <= start and end <= b for a, b in found) for start, end in wanted["$covers"])
    if isinstance(wanted, dict):
        return all(holds(value, found[key]) for key, value in wanted.items())
    if isinstance(wanted, list) and wanted and isinstance(wanted[0], dict):
        return all(any(holds(one, item) for item in found) for one in wanted)
    return wanted == found


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.mark.parametrize("name", ANSWERS)
def test_json_holds_the_right_answers(cli, name):
    done = cli("inspect", "--json", FIXTURES / "cases" / name)

    assert (done.code, done.err) == (0, "")
    assert holds(ANSWERS[name], json.loads(done.out))


def test_the_summary(cli):
    done = cli("inspect", FIXTURES / "cases/sampler_pairs.ps.dxil")

    assert "sampler_pairs.ps.dxil: pixel shader, model 6.0" in lines(done.out)[0]
    assert "Name Type Format Dim ID HLSL Bind Count Access Notes" in lines(done.out)
    assert "albedo texture f32 2d T0 t0 1 read with s0 s2,space1" in lines(done.out)
    assert "SV_Target 0 0 float xyzw xyzw Target" in lines(done.out)
    assert re.search(r"tex_norm +3\b", done.out)
    assert re.search(r"LoadInput +8 +█+", done.out)


def test_all_adds_layouts_and_parts(cli):
    short, long = (cli("inspect", *flag, FIXTURES / CORNERS).out for flag in ([], ["--all"]))

    assert "56 32 shear row_major float2x2[2] yes" in lines(long)
    assert "Pipeline state (PSV0)" in long
    assert "shear" not in short


def test_every_fixture_has_a_view(cli):
    folders = [FIXTURES / "features/lib_*.dxil", FIXTURES / "features/*heap*.dxil", FIXTURES / "odd/s[hl]i*"]
    done = cli("inspect", "--all", *folders)

    assert (done.code, done.err) == (0, "")
    assert "RootFlags(LOCAL_ROOT_SIGNATURE)," in lines(done.out)
    assert str(2**32 - 1) not in "".join(line for line in lines(done.out) if " NA NA " in line)


def test_sources(cli):
    done = cli("inspect", "--sources", FIXTURES / "odd/slim.dxil", "--pdb", FIXTURES / "odd")
    refused = cli("inspect", "--sources", FIXTURES / "odd/slim.dxil")

    assert fixture_bytes("features/ps_root_signature.hlsl").decode().strip() in done.out
    assert (refused.code, refused.out) == (2, "")
    assert "no sources" in refused.err


def test_one_bad_file_costs_only_itself(cli, tmp_path):
    bad = tmp_path / "cut.dxil"
    bad.write_bytes(fixture_bytes(CORNERS)[:100])

    alone, among = cli("inspect", bad), cli("inspect", "--json", bad, FIXTURES / CORNERS)

    assert (alone.code, alone.out, alone.err.count("\n")) == (2, "", 1)
    assert (among.code, among.out.count("\n"), among.err) == (1, 1, alone.err)


def test_a_damaged_optional_part_is_a_warning(cli, tmp_path):
    path = tmp_path / "scratched.dxil"
    path.write_bytes(altered(CORNERS, PSV0=lambda data: data[:2]).data)

    done = cli("inspect", path)

    assert done.code == 0
    assert "scratched.dxil: warning: PSV0 part" in done.err


def test_a_files_text_cannot_reach_the_terminal_as_controls(cli, tmp_path):
    parts = split_parts(fixture_bytes("cases/sampler_pairs.ps.dxil").replace(b"NORMAL", b"\x1b[2J\n\xff"))
    path = tmp_path / "hostile.dxil"
    path.write_bytes(join_parts([*parts, (b"\x1b[0m", b"")]))

    done = cli("inspect", "--all", path)

    assert "\x1b" not in done.out
    assert r"\x1b[2J\x0a\xff" in done.out


def test_the_manual_names_every_json_key(cli):
    manual = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("inspect.md", "check.md"))
    document = json.loads(cli("inspect", "--json", FIXTURES / "cases/bindless.heap.dxil").out)
    buffer = next(one for one in document["resources"] if one["variables"])
    records = [document, document["usage"], buffer, buffer["variables"][0]]
    records += [document[key][0] for key in ("heap", "inputs", "functions")]

    assert [key for record in records for key in record if f"`{key}`" not in manual] == []
