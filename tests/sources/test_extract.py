import os
import re

import pytest
from sources import building
from sources.building import COMPUTE, PIXEL, ROOT_SIGNATURE, SPIRV, VERTEX, shadermake, tar_of
from support import split_parts


def tree(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def extract(cli, tmp_path):
    """Extract a folder of these files, and give the outcome and what was written."""

    def run(files, *options):
        for name, data in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(data)
        return cli("extract", tmp_path / "in", "-o", tmp_path / "out", *options), tree(tmp_path / "out")

    return run


def test_names_tell_where_each_container_came_from(extract):
    outcome, written = extract(
        {
            "pc/lit.ps.cso": PIXEL + b"trailing",
            "fs_sky.bin": building.bgfx(PIXEL),
            "blob.bin": shadermake({"A=0 B=1": VERTEX}),
            "blit.cache": building.godot(building.godot_variant("Blit:0", [VERTEX, PIXEL])),
            "game.pak": b"\0\1" + COMPUTE + COMPUTE,
            "notes.txt": b"hi",
        }
    )

    assert outcome.code == 0
    assert written == {
        "pc/lit.ps.dxil": PIXEL,
        "fs_sky.dxil": PIXEL,
        "blob_bin/A=0 B=1.vs.dxil": VERTEX,
        "blit_cache/Blit_0.vs.dxil": VERTEX,
        "blit_cache/Blit_0.ps.dxil": PIXEL,
        "blit_cache/Blit_0.rts": ROOT_SIGNATURE,
        "game_pak/00000002.cs.dxil": COMPUTE,
        f"game_pak/{2 + len(COMPUTE):08x}.cs.dxil": COMPUTE,
    }


def test_any_member_name_gives_its_own_file_that_windows_accepts(extract, tmp_path):
    names = [
        *("../../up.cso", "/abs.cso", "C:\\Windows\\x.cso", "..\\..\\y", "..", "a/../../b", "-rf"),
        *(
            "CON.cso",
            "aux/nul.tar.cso",
            "COM1 .cso",
            "dot./space /x",
            'a<>:"|?*',
            "esc\x1b[2J\n",
            "\u202eexe",
            "\udcff",
        ),
        *("same.cso", "SAME.cso", "same.bin", "same-2.cso", "same.dxil/inner", "é.cso", "e\u0301.cso"),
        *("x" * 300, "x" * 301, "界" * 200, "d/" * 400 + "deep"),
    ]

    outcome, written = extract({"t.tar": tar_of(dict.fromkeys(names, PIXEL))})

    assert outcome.code == 0
    assert len({name.casefold() for name in written}) == len(names)
    assert len(tree(tmp_path)) == len(names) + 1
    for name in written:
        assert name.isprintable()
        assert len(name) < 240
        for step in name.split("/"):
            assert not re.search(r'[<>:"\\|?*]|[. ]$|^-|^(?i:con|aux|nul|com1) *(\.|$)', step)


def test_one_part_is_written_from_the_containers_that_have_it(extract):
    outcome, written = extract({"a.rts": ROOT_SIGNATURE, "b.cso": PIXEL}, "--part", "RTS0")

    assert written == {"a.RTS0": dict(split_parts(ROOT_SIGNATURE))[b"RTS0"]}
    assert (outcome.code, "1 container with no RTS0 part" in outcome.out) == (0, True)


def test_a_part_that_nothing_has_is_an_error(extract):
    outcome, written = extract({"b.cso": PIXEL}, "--part", "RTS0")

    assert (outcome.code, written) == (2, {})


def test_one_member_is_picked(extract):
    files = {"a": shadermake({"A=0": PIXEL, "A=1": VERTEX}), "b": shadermake({"B=0": PIXEL})}

    outcome, written = extract(files, "--member", "A=1")

    assert (outcome.code, written) == (0, {"a/A=1.vs.dxil": VERTEX})


def test_damage_is_reported_and_the_rest_is_written(extract):
    outcome, written = extract({"a.bin": shadermake({"A=0": PIXEL[:99], "A=1": VERTEX})})

    assert (outcome.code, list(written.values())) == (1, [VERTEX])
    assert "a.bin[A=0]" in outcome.err


def test_a_pack_that_cannot_be_read_says_why(extract):
    outcome, written = extract({"a.bin": building.bgfx(SPIRV)})

    assert (outcome.code, written) == (2, {})
    assert "SPIR-V" in outcome.err


def test_an_input_is_never_replaced(cli, tmp_path):
    files = {"a.cso": VERTEX, "a.dxil": PIXEL + b"trailing"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)

    assert cli("extract", tmp_path / "a.*", "-o", tmp_path).code == 0
    assert tree(tmp_path) == {**files, "a-2.dxil": VERTEX, "a-3.dxil": PIXEL}
    assert cli("extract", tmp_path, "-o", tmp_path).code == 2


def test_an_output_folder_inside_the_input_is_not_read_again(cli, tmp_path):
    (tmp_path / "a.cso").write_bytes(PIXEL)

    for _ in range(2):
        cli("extract", tmp_path, "-o", tmp_path / "out")

    assert tree(tmp_path / "out") == {"a.dxil": PIXEL}


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_a_link_in_the_output_folder_does_not_lead_out(extract, tmp_path):
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out" / "pack").symlink_to(tmp_path / "elsewhere")

    outcome, _ = extract({"pack": shadermake({"A=0": PIXEL})})

    assert (outcome.code, tree(tmp_path / "elsewhere")) == (2, {})
