import io
import json
import mmap
import subprocess
import sys

import numpy as np
import pytest
from sources import building
from sources.building import COMPUTE, PIXEL, ROOT_SIGNATURE, SPIRV, VERTEX, shadermake, zip_of
from support import FIXTURES

import dxilkit
from dxilkit.cli import inputs

PACK = zip_of({"sky.bin": shadermake({"A=0": PIXEL, "A=1": VERTEX}), "notes.txt": b"hi", "0": COMPUTE})


def mapped(data):
    (buffer := mmap.mmap(-1, len(data))).write(data)
    return buffer


def strided(data):
    return np.repeat(np.frombuffer(data, np.uint8), 2)[::2]


@pytest.mark.parametrize(
    "kind", [bytes, bytearray, memoryview, mapped, strided, lambda data: np.frombuffer(data, "<u4")]
)
def test_any_buffer_loads(kind):
    assert dxilkit.load(kind(PIXEL)).data == PIXEL


def test_a_mapping_can_be_closed_after_loading():
    with mapped(PIXEL + VERTEX) as buffer:
        shader = dxilkit.load(buffer, member=0)

    assert shader.stage == "pixel"


@pytest.mark.parametrize(
    ("member", "wanted"),
    [("sky.bin/A=1", VERTEX), ("sky.bin\\A=0", PIXEL), ("*=1", VERTEX), (0, PIXEL), ("1", VERTEX), ("0", COMPUTE)],
    ids=range(6),
)
def test_a_member_is_picked_by_name_pattern_or_position(member, wanted):
    assert dxilkit.load(PACK, member=member).data == wanted


@pytest.mark.parametrize("member", [None, "sky.bin", "missing", 3, -1])
def test_an_unclear_choice_lists_the_members(member):
    with pytest.raises(dxilkit.Error, match=r"0: sky\.bin/A=0, 1: sky\.bin/A=1"):
        dxilkit.load(PACK, member=member)


def test_a_root_signature_beside_one_program_needs_no_choice():
    assert dxilkit.load(ROOT_SIGNATURE + PIXEL).data == PIXEL
    assert dxilkit.load(ROOT_SIGNATURE).data == ROOT_SIGNATURE


@pytest.mark.parametrize(
    ("data", "kind", "cause"),
    [
        (PIXEL[:500], dxilkit.FormatError, "truncated"),
        (SPIRV, dxilkit.UnsupportedError, "SPIR-V"),
        (zip_of({"a": b"text", "b": building.bgfx(SPIRV)}), dxilkit.UnsupportedError, "bgfx"),
        (zip_of({"a": b"text", "b": b"text"}), dxilkit.UnsupportedError, "none of its members"),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("member", [None, "x"])
def test_a_file_with_no_sound_shader_says_why(data, kind, cause, member):
    with pytest.raises(kind, match=cause):
        dxilkit.load(data, member=member)


@pytest.mark.parametrize("name", ["missing", ".", "zero\0byte", "\ud800"])
def test_a_path_that_cannot_be_read_is_an_error(tmp_path, name):
    with pytest.raises(dxilkit.Error, match="cannot read"):
        dxilkit.load(tmp_path / name)


def test_load_all_reads_a_folder_and_hands_over_its_errors(tmp_path):
    for name, data in {"a": PIXEL[:99], "b": PACK, "c": SPIRV}.items():
        (tmp_path / name).write_bytes(data)
    errors = []

    shaders = list(dxilkit.load_all(tmp_path, on_error=errors.append))

    assert [shader.member for shader in shaders] == ["sky.bin/A=0", "sky.bin/A=1", "0"]
    assert [error.path for error in errors] == [str(tmp_path / "a")]
    with pytest.raises(dxilkit.FormatError):
        list(dxilkit.load_all(tmp_path))


def test_a_pdb_folder_gives_a_stripped_shader_its_names():
    path = FIXTURES / "odd" / "shipped.dxil"

    assert not any(resource.name for resource in dxilkit.load(path).bindings)
    assert all(resource.name for resource in dxilkit.load(path, pdb=path.parent).bindings)


def test_a_lone_shader_or_pdb_imports_no_other_format():
    script = (
        "import sys, dxilkit; [dxilkit.load(path) for path in sys.argv[1:]];"
        "print([name for name in sys.modules if '.packs.' in name or name.startswith(('lz4', 'sqlite3', 'tarfile'))])"
    )
    paths = [FIXTURES / "odd" / name for name in ("shipped.dxil", "bare_bitcode.bc", "shipped.pdb")]

    assert subprocess.check_output([sys.executable, "-c", script, *paths], text=True).strip() == "[]"


def test_wildcards_are_expanded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out[x64]" / ".cache").mkdir(parents=True)
    for name in ("b.cso", "a.cso", "out[x64]/c.cso", "out[x64]/.cache/d.cso"):
        (tmp_path / name).touch()

    def expanded(*patterns):
        return [path.replace("\\", "/") for path in inputs.expand(patterns)]

    assert expanded("*.cso", "-", "none*") == ["a.cso", "b.cso", "-", "none*"]
    assert expanded("[ab].cso", "out[x64]/*.cso") == ["a.cso", "b.cso", "out[x64]/c.cso"]
    assert expanded("out*/**/*.cso") == ["out[x64]/.cache/d.cso", "out[x64]/c.cso"]
    assert expanded("**") == ["."]
    assert expanded("**/.cache", "**/a.*", "**/out*/**/d.*") == ["out[x64]/.cache", "a.cso", "out[x64]/.cache/d.cso"]


@pytest.mark.parametrize(("files", "code"), [("good", 0), ("good bad", 1), ("good foreign", 1), ("bad", 2), (". ", 1)])
def test_the_exit_code_tells_how_much_was_read(tmp_path, monkeypatch, cli, files, code):
    monkeypatch.chdir(tmp_path)
    for name, data in {"good": PIXEL, "bad": PIXEL[:99], "foreign": SPIRV}.items():
        (tmp_path / name).write_bytes(data)

    outcome = cli("inspect", *files.split())

    assert (outcome.code, len(outcome.err.splitlines())) == (code, bool(code))


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PACK)))

    assert dxilkit.load("-", member="2").data == COMPUTE


def test_a_mapping_can_be_closed_while_an_error_passes():
    with pytest.raises(dxilkit.FormatError), mapped(PIXEL[:99]) as buffer:
        dxilkit.load(buffer)


def test_packs_for_other_apis_in_a_folder_are_noted_once_and_are_no_failure(tmp_path, cli):
    for name, code in {"a": SPIRV, "b": SPIRV, "c": PIXEL}.items():
        (tmp_path / name).write_bytes(building.bgfx(code))

    code, out, err = cli("inspect", "--json", tmp_path)

    assert (code, json.loads(out)["size"], err.count("SPIR-V")) == (0, len(PIXEL), 1)
