"""`strip` and `sign`. DXC 1.6 made the stripped builds, and DXC 9a3e225 the digests."""

import os
import random
import zipfile

import pytest
from container import tokens
from support import FIXTURES, fixture_bytes, join_parts, split_parts

import dxilkit

SHIPPING = FIXTURES / "shipping"
SIGNED = fixture_bytes("cases/cbuffer_fields.ps66.dxil")
RETURN = 62


def build(name):
    return SHIPPING / f"parts.{name}_dxc16.dxil"


def unsigned(data):
    return data[:4] + bytes(16) + data[20:]


def names(path):
    return [name.decode() for name, _ in split_parts(path.read_bytes())]


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("whole", "flags", "expected"),
    [
        ("whole", ["--debug"], "no_debug"),
        ("whole", [], "lean"),
        ("whole", ["--debug", "--reflection", "--root-signature"], "bare"),
        ("lib", [], "lib_lean"),
    ],
)
def test_strip_writes_what_dxc_writes_and_signs_it(cli, tmp_path, whole, flags, expected):
    code, out, _ = cli("strip", build(whole), *flags, "-o", tmp_path / "out")

    assert unsigned((tmp_path / "out").read_bytes()) == build(expected).read_bytes()
    assert (code, dxilkit.load(tmp_path / "out").digest_status) == (0, "valid")
    assert f"{build(whole).stat().st_size - build(expected).stat().st_size:,} fewer" in out
    assert "cannot tell its source" in out
    assert ("names and layouts" in out) == (expected != "no_debug")


def test_the_pdb_still_matches(tmp_path):
    dxilkit.strip(FIXTURES / "odd/shipped.dxil", tmp_path / "out", pdb=FIXTURES / "odd")

    assert dxilkit.load(tmp_path / "out", pdb=FIXTURES / "odd").pdb == str(FIXTURES / "odd/shipped.pdb")


def test_with_pdb_a_shader_whose_pdb_is_missing_is_refused(cli, tmp_path):
    code, _, err = cli("strip", put(tmp_path / "a", SIGNED), "--pdb", FIXTURES / "odd", "-o", tmp_path / "out")

    assert (code, "no PDB" in err, files_in(tmp_path)) == (2, True, ["a"])


def test_a_pdb_in_the_private_part_is_debug_information_too(tmp_path):
    *parts, code = split_parts(fixture_bytes("odd/shipped.dxil"))
    for data, flag, stays in [
        (fixture_bytes("odd/shipped.pdb"), "debug", False),
        (b"mine", "debug", True),
        (b"mine", "private", False),
    ]:
        dxilkit.strip(
            put(tmp_path / "in", join_parts([*parts, code, (b"PRIV", data)])), tmp_path / "out", **{flag: True}
        )

        assert ("PRIV" in names(tmp_path / "out")) == stays


def test_shader_model_5_loses_its_own_kinds_of_parts(tmp_path):
    empty = bytes(4) + b"\x08\0\0\0"
    parts = [
        (b"RDEF", tokens.scene(0x50)),
        (b"ISGN", empty),
        (b"OSGN", empty),
        (b"STAT", bytes(148)),
        (b"SPDB", b"1234"),
    ]
    shipped = dxilkit.strip(put(tmp_path / "in", tokens.shader(tokens.op(RETURN), parts=parts)), tmp_path / "out")

    assert names(tmp_path / "out") == ["ISGN", "OSGN", "SHEX"]
    assert shipped.saved == {"debug": 16, "reflection": len(parts[0][1]) + 148 + 24}


def test_sign_gives_the_digests_that_dxc_gave_and_changes_nothing_else(tmp_path):
    signed = {
        path.name: path.read_bytes() for path in FIXTURES.glob("features/ps_*.dxil") if any(path.read_bytes()[4:20])
    }
    signed["lone.rts"] = fixture_bytes("odd/shipped.rts")
    for name, data in signed.items():
        put(tmp_path / "in" / name, unsigned(data))

    assert dxilkit.sign(tmp_path / "in", tmp_path / "out").files == len(signed) > 10
    assert {name: (tmp_path / "out" / name).read_bytes() for name in signed} == signed


@pytest.mark.parametrize("command", ["strip", "sign"])
def test_damage_is_not_signed_and_costs_only_itself(cli, tmp_path, command):
    put(tmp_path / "in/changed", SIGNED[:-40] + bytes([SIGNED[-40] ^ 1]) + SIGNED[-39:])
    put(tmp_path / "in/cut", SIGNED[:-40])
    put(tmp_path / "in/lacking", join_parts([part for part in split_parts(SIGNED) if part[0] != b"PSV0"]))
    put(tmp_path / "in/sound", SIGNED)
    put(tmp_path / "in/unreadable", unsigned(SIGNED[:-900]) + b"\xff" * 900)
    code, _, err = cli(command, tmp_path / "in", "-o", tmp_path / "out")

    assert (code, files_in(tmp_path / "out"), len(err.splitlines())) == (1, ["sound"], 4)
    assert all(cause in err for cause in ("digest is wrong", "truncated", "missing-part", "unreadable"))


def test_an_edit_is_signed_only_when_it_is_meant(cli, tmp_path):
    edited = put(tmp_path / "in", SIGNED[:4] + b"0123456789abcdef" + SIGNED[20:])

    assert cli("sign", edited, "-o", tmp_path / "out").code == 2
    assert cli("sign", edited, "--edited", "-o", tmp_path / "out").code == 0
    assert (tmp_path / "out").read_bytes() == SIGNED


def test_a_damaged_part_can_be_stripped_and_not_signed(cli, tmp_path):
    damaged = put(
        tmp_path / "in",
        join_parts([(name, data[:40] if name == b"STAT" else data) for name, data in split_parts(SIGNED)]),
    )

    assert [cli(command, damaged, "-o", tmp_path / "out").code for command in ("sign", "strip")] == [2, 0]


def test_a_broken_header_or_part_table_never_gets_past_strip(tmp_path):
    dice, errors = random.Random(1), []
    for number in range(200):
        at = dice.randrange(20, 70)
        put(
            tmp_path / f"in/{number}.dxil",
            SIGNED[:at] + bytes([SIGNED[at] ^ dice.randrange(1, 256)]) + SIGNED[at + 1 :],
        )

    assert dxilkit.strip(tmp_path / "in", tmp_path / "out", on_error=errors.append).files == 0
    assert len({error.path for error in errors}) == 200


def test_a_folder_keeps_its_names_and_a_pack_becomes_a_folder(cli, tmp_path):
    large = join_parts([*split_parts(SIGNED), (b"PRIV", bytes(100_000))])
    for name, data in {
        "v1.2/a.cso": SIGNED,
        "padded.bin": SIGNED + bytes(100),
        "large.bin": large,
        "notes.txt": b"hello",
        "old/b.cso": SIGNED,
    }.items():
        put(tmp_path / "in" / name, data)
    put(tmp_path / "in/shipped.pdb", fixture_bytes("odd/shipped.pdb"))
    with zipfile.ZipFile(tmp_path / "in/pack.zip", "w", zipfile.ZIP_DEFLATED) as pack:
        pack.writestr("one.dxil", SIGNED)
        pack.writestr("../two.dxil", SIGNED)
    output = tmp_path / "in/out"
    for _ in range(2):
        code, out, err = cli("strip", tmp_path / "in", "--exclude", "old", "-o", output)

        assert (code, err, "wrote 5 files" in out, "left out 1 input" in out) == (0, "", True, True)
        assert files_in(output) == ["large.bin", "pack_zip/one.dxil", "pack_zip/two.dxil", "padded.bin", "v1.2/a.cso"]
    assert len({(output / name).read_bytes() for name in files_in(output)}) == 1
    assert cli("strip", tmp_path / "in/pack.zip", "--member", "one.dxil", "-o", tmp_path / "one").code == 0
    assert (tmp_path / "one").read_bytes() == (output / "v1.2/a.cso").read_bytes()
    assert cli("strip", tmp_path / "in/**/*.cso", "--exclude", "out", "-o", tmp_path / "matched").code == 0
    assert files_in(tmp_path / "matched") == ["old/b.cso", "v1.2/a.cso"]


def test_many_files_give_the_same_in_worker_processes(tmp_path):
    for number in range(600):
        put(tmp_path / f"in/{number % 3}/{number}", SIGNED)
    alone, shared = (dxilkit.strip(tmp_path / "in", tmp_path / f"out{jobs}", jobs=jobs) for jobs in (1, 2))

    assert (shared, shared.files, files_in(tmp_path / "out2")) == (alone, 600, files_in(tmp_path / "in"))


@pytest.mark.parametrize(
    "words", ["in/a -o in/a", "in/a -o in", "in/a in/b -o in", "in -o in", "in/* -o in", "in -o linked"]
)
def test_an_input_is_never_replaced(cli, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    inputs = [put(tmp_path / "in" / name, SIGNED) for name in "ab"]
    os.mkdir("linked")
    os.link("in/a", "linked/a")
    code, _, err = cli("strip", *words.split())

    assert (code, "input" in err, {path.read_bytes() for path in inputs}) == (2, True, {SIGNED})


def test_two_inputs_cannot_take_one_name(cli, tmp_path):
    put(tmp_path / "a/x", SIGNED)
    code, _, err = cli(
        "sign", tmp_path / "a", put(tmp_path / "b/x", build("bare").read_bytes()), "-o", tmp_path / "out"
    )

    assert (code, "takes its name" in err, (tmp_path / "out/x").read_bytes()) == (1, True, SIGNED)


@pytest.mark.parametrize("name", ["shipped.pdb", "shipped.refl", "bare_bitcode.bc"])
def test_what_the_runtime_cannot_take_is_not_written(cli, tmp_path, name):
    code, _, err = cli("strip", FIXTURES / "odd" / name, "-o", tmp_path / "out")

    assert (code, "no shaders to write" in err, files_in(tmp_path)) == (2, True, [])


def test_a_folder_that_cannot_be_made_is_an_error(tmp_path):
    with pytest.raises(dxilkit.Error, match="cannot write"):
        dxilkit.strip(SHIPPING, put(tmp_path / "file", b""))
