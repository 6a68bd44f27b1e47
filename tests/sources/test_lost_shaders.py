"""A file that should hold a shader and does not is an error; other files stay quiet."""

import gzip
import os

import pytest
from sources.building import PIXEL, SPIRV, zip_of

import dxilkit
from dxilkit.native import Fault
from dxilkit.sources import carver
from dxilkit.tables import native_columns

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 4000\n"
LOST = {
    "empty.dxil": (b"", "empty"),
    "EMPTY.CSO": (b"", "empty"),
    "empty.bin": (b"", "empty"),
    "empty.dxil.gz": (gzip.compress(b"", mtime=0), "empty"),
    "pointer.dxbc": (POINTER, "git lfs pull"),
    "pointer.zip": (POINTER, "git lfs pull"),
    "zeroed.dxil": (bytes(3000), "not a shader"),
    "message.cso": (b"error: undeclared identifier", "not a shader"),
    "shifted.dxil": (b"\r\n" + PIXEL[:-9], "not whole"),
    "flipped": (b"EXBC" + PIXEL[4:], "damaged"),
    "headless.o": (bytes(32) + PIXEL[32:], "damaged"),
}
OTHERS = {
    ".gitkeep": b"",
    "notes.txt": b"",
    "sky.png": POINTER,
    "mesh.bin": bytes(range(256)),
    "vulkan.cso": SPIRV,
    "direct3d9.cso": b"\x00\x03\xff\xff" + bytes(60),
    "._good.dxil": b"\0\5\x16\7" + bytes(60),
}


def fill(folder, files, packed):
    files = {**files, "good.dxil": PIXEL}
    folder.mkdir()
    for name, data in ({"pack": zip_of(files)} if packed else files).items():
        (folder / name).write_bytes(data)
    return folder


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", LOST)
def test_a_lost_shader_is_an_error_and_a_row(cli, tmp_path, name, packed):
    data, cause = LOST[name]
    folder = fill(tmp_path / "in", {name: data}, packed)

    for command in (["check"], ["inspect"], ["scan"], ["extract", "-o", tmp_path / "out"]):
        code, _, err = cli(*command, folder)
        assert code == 1 and name in err and cause in err
    (row,) = dxilkit.scan(folder, where="error is not null")
    assert (row["member"] or row["name"]) == name


@pytest.mark.parametrize("packed", [False, True])
def test_other_files_stay_quiet(cli, tmp_path, packed):
    folder = fill(tmp_path / "in", OTHERS, packed)

    assert cli("check", folder, "--ignore", "advice") == (0, "1 shader: no errors\n", "")
    assert dxilkit.scan(folder).values("error") == [None]


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_a_dangling_link_is_an_error_if_it_should_lead_to_a_shader(cli, tmp_path):
    folder = fill(tmp_path / "in", {}, packed=False)
    for name in ("lit.dxil", "readme"):
        (folder / name).symlink_to("gone")

    for argument in (folder, f"{folder}/**/*.dxil"):
        code, _, err = cli("check", argument)
        assert (code, err.count("\n")) == (1, 1) and "lit.dxil: cannot read: it is a link to gone" in err
    assert dxilkit.scan(folder, where="error is not null").values("name") == ["lit.dxil"]


def test_a_saved_scan_remembers_a_lost_shader_for_a_diff(cli, tmp_path):
    for side, data in {"old": PIXEL, "new": POINTER}.items():
        cli("scan", fill(tmp_path / side, {"lit.dxil": data}, packed=False), "-o", tmp_path / f"{side}.csv")

    code, _, err = cli("diff", tmp_path / "old.csv", tmp_path / "new.csv")

    assert code == 1 and "1 shader became unreadable" in err


def test_running_out_of_memory_costs_one_file_and_is_not_cached(tmp_path, monkeypatch):
    folder = fill(tmp_path / "in", {}, packed=True)
    os.utime(folder / "pack", (0, 0))

    def exhausted(*arguments):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(carver, "decoder_setup", exhausted)
        assert dxilkit.scan(folder, cache=tmp_path / "cache").values("error") == ["out of memory"]
    assert dxilkit.scan(folder, cache=tmp_path / "cache").values("error") == [None]


def test_a_shader_that_the_decoder_has_no_memory_for_is_not_cached(tmp_path, monkeypatch):
    folder = fill(tmp_path / "in", {}, packed=False)
    os.utime(folder / "good.dxil", (0, 0))
    analyse, fault = native_columns.analyse, Fault(0, "counting", "out of memory", "DXIL", 0, False, True)

    with monkeypatch.context() as patch:
        patch.setattr(native_columns, "analyse", lambda *arguments: analyse(*arguments)._replace(faults=[fault]))
        assert "out of memory" in dxilkit.scan(folder, cache=tmp_path / "cache")[0]["error"]
    assert dxilkit.scan(folder, cache=tmp_path / "cache").values("error") == [None]
