"""No gate passes over shaders that are out of reach unless they are excluded, and other broken files fail none."""

import gzip
import random

import pytest
from sources import building
from sources import building_engines as engines
from sources.building import COMPUTE, PIXEL, SPIRV, VERTEX, flipped, lz4_block, tar_of, zip_of
from sources.test_damage import SEEDS, mutated

import dxilkit
from dxilkit.sources.files import File
from dxilkit.sources.glance import glance
from dxilkit.sources.items import Skipped
from dxilkit.sources.reader import read_file

NOISE = random.Random(0).randbytes(5000)
UNREACHED = {
    "oodle.ushaderbytecode": building.unreal([PIXEL], engines.oodle),
    "locked.pak": engines.pak({"a.ini": b"[A]"}, locked=True),
    "M_Rock.uexp": engines.uexp(engines.shader_map([PIXEL], engines.oodle)),
    "sky_pc_50_ps.vcs": b"vcs2" + building.u32(68) + b"\x28\xb5\x2f\xfd\x63" + NOISE,
    "unknown.dat": b"pack" + lz4_block(VERTEX)[:200],
    "game.pck": building.godot_pack({}, flags=1),
}
UNRELATED = {
    "manual.zip": zip_of({"index.html": NOISE})[:-200],
    "tools.zip": zip_of({"setup.exe": b"MZ\0" + NOISE})[:-200],
    "logs.tar.gz": gzip.compress(tar_of({"a.log": NOISE}))[:-200],
    "notes.gz": flipped(gzip.compress(NOISE), -6),
    "art.7z": b"7z\xbc\xaf\x27\x1c" + NOISE,
    "vulkan.bin": building.bgfx(SPIRV),
}
RELATED = {
    "build.zip": zip_of({"a.txt": NOISE, "lit.dxil": PIXEL})[:-200],
    "shaders.zip": zip_of({"a": NOISE})[:-200],
    "a.gz": gzip.compress(PIXEL)[:-200],
    "build.tar": tar_of({"a": PIXEL, "b": NOISE})[: len(PIXEL) + 3000],
}


def fill(folder, files):
    for name, data in {**files, "good.dxil": PIXEL}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def commands(tmp_path):
    return [["check", "--fail-if", "insts > 9999"], ["scan"], ["inspect"], ["extract", "-o", tmp_path / "out"]]


def test_a_scan_counts_what_is_out_of_reach_apart_from_what_is_damaged(cli, tmp_path):
    folder = fill(tmp_path, {"locked.pak": UNREACHED["locked.pak"], "cut.dxil": PIXEL[:-9]})

    assert "1 shader in 3 files, 1 damaged, 1 out of reach" in cli("scan", folder).out


@pytest.mark.parametrize("name", UNREACHED)
def test_each_file_with_shaders_out_of_reach_gets_a_line_and_fails(cli, tmp_path, name):
    folder = fill(tmp_path / "in", {name: UNREACHED[name], f"dlc/{name}": UNREACHED[name]})

    for command in commands(tmp_path):
        code, _, err = cli(*command, folder)
        assert (code, err.count(f"{name}: shaders out of reach")) == (1, 2)
        code, _, err = cli(*command, folder, "--exclude", name)
        assert code == 0 and name not in err
    assert cli("scan", folder / name)[0] == cli("check", folder / name)[0] == 2
    assert dxilkit.scan(folder, where="error is not null").values("name").count(name) == 1


@pytest.mark.parametrize("saved", [False, True])
def test_no_gate_of_a_diff_passes_though_both_builds_have_the_file(cli, tmp_path, saved):
    old, new = (fill(tmp_path / side, {"locked.pak": UNREACHED["locked.pak"]}) for side in ("old", "new"))
    if saved:
        cli("scan", old, "-o", old := tmp_path / "old.csv")
    command = ["diff", old, new, "--fail-if", "new.insts > old.insts"]

    code, _, err = cli(*command)

    assert code == 1 and "locked.pak: shaders out of reach" in err
    assert cli(*command, "--exclude", "*.pak")[0] == 0
    assert not dxilkit.diff(old, new).gate("removed > 0", totals=True)
    assert dxilkit.diff(dxilkit.scan(old), new, exclude="*.pak").gate("removed > 0", totals=True)


def test_a_report_names_what_is_out_of_reach(cli, tmp_path):
    command = ["report", fill(tmp_path / "in", UNREACHED), "-o", tmp_path / "page.html"]

    assert cli(*command).err.count("shaders out of reach") == len(UNREACHED)
    assert cli(*command, "--exclude", "[!g]*", "--exclude", "*.pck")[::2] == (0, "")


@pytest.mark.parametrize("name", UNRELATED)
def test_an_unrelated_archive_in_a_folder_is_a_note(cli, tmp_path, name):
    folder = fill(tmp_path / "in", {name: UNRELATED[name]})

    for command in commands(tmp_path):
        code, _, err = cli(*command, folder)
        assert (code, err.count(name)) == (0, 1)
    assert cli("check", folder / name, folder / "good.dxil")[0] == 1


@pytest.mark.parametrize("name", RELATED)
def test_a_broken_archive_with_any_sign_of_shaders_fails(cli, tmp_path, name):
    folder = fill(tmp_path / "in", {name: RELATED[name]})

    for command in commands(tmp_path):
        code, _, err = cli(*command, folder)
        assert code == 1 and name in err


def test_a_pattern_of_members_does_not_hide_what_is_out_of_reach(cli, tmp_path):
    data = engines.pak(
        {"M_A.uexp": engines.uexp(engines.shader_map([PIXEL])), "M_B.uexp": NOISE}, encrypted=["M_B.uexp"]
    )
    (path := tmp_path / "game.pak").write_bytes(data)

    assert cli("check", path, "--member", "*/M_*")[0] == 1
    assert cli("check", path, "--member", "Demo/M_A.uexp")[0] == 0


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        ("*.cso", ["good.dxil", "pc/old/b [1].dxil"]),
        ("old", ["a.cso", "good.dxil"]),
        ("pc/old/", ["a.cso", "good.dxil"]),
        ("pc\\*", ["a.cso", "good.dxil"]),
        ("./in/pc/**/*.dxil", ["a.cso", "good.dxil"]),
        ("b [1].dxil", ["a.cso", "good.dxil"]),
        (["a.*", "g*"], ["pc/old/b [1].dxil"]),
        (["in", "*test*", "p", ""], ["a.cso", "good.dxil", "pc/old/b [1].dxil"]),
    ],
)
def test_what_a_pattern_excludes(cli, tmp_path, patterns, kept):
    folder = fill(tmp_path / "in", {"a.cso": VERTEX, "pc/old/b [1].dxil": COMPUTE})
    cli("scan", folder, "-o", saved := tmp_path / "saved.csv")

    assert dxilkit.scan(folder, exclude=patterns).values("name") == kept
    assert dxilkit.scan(saved, exclude=patterns).values("name") == kept
    assert len(list(dxilkit.load_all(folder, exclude=patterns))) == len(kept)


def test_files_that_a_shell_or_a_wildcard_named_are_excluded_too(cli, tmp_path):
    folder = fill(tmp_path / "in", UNREACHED)
    left_out = [word for name in UNREACHED for word in ("--exclude", name)]

    for paths in ([folder / "*"], list(folder.iterdir())):
        assert cli("check", *paths, *left_out, "--ignore", "advice") == (0, "1 shader: no errors\n", "")
    assert cli("check", folder, "--exclude", "*")[0] == 2


@pytest.mark.parametrize("size", [0, 1 << 19])
def test_media_is_not_searched_if_its_name_and_start_agree(tmp_path, size):
    files = {"a.png": b"\x89PNG" + bytes(size) + VERTEX, "a.resS": bytes(size + 1) + VERTEX, "b.png": COMPUTE}
    folder = fill(tmp_path, {**files, "c.zip": zip_of(files)})

    assert dxilkit.scan(folder).values("size") == [len(COMPUTE), len(COMPUTE), len(PIXEL)]
    assert [shader.stage for shader in dxilkit.load_all(folder)] == ["compute", "compute", "pixel"]
    assert dxilkit.load(folder / "a.png").stage == "vertex"


def test_a_glance_agrees_with_a_full_reading():
    chance, text = random.Random(0), building.c_array(building.ROOT_SIGNATURE)
    others = [NOISE, SPIRV, b"plain words\n" * 99, b"float4 main() : SV_Target;\n" * 9, text.encode("utf-16")]
    passed = 0
    for seed in (*SEEDS.values(), *others):
        for data in (seed, *(mutated(seed, chance) for _ in range(20))):
            file = File(name := chance.choice(["a", "a.txt", "a.bin", "a.cso", "a.uexp"]), name, False, None)
            if glance(file, data):
                passed += 1
                assert [(type(item), item.known) for item in read_file(file, data)] == [(Skipped, False)]
    assert passed > 30
