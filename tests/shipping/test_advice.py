"""Advice that looks past one shader, or that names a command."""

import json
import shutil

import pytest
from support import FIXTURES

import dxilkit

# Of View's 240 bytes, the first reads scale (0-15) and bones[0] (112-127), and the second paint. Neither reads spare.
VERTEX, PIXEL = (FIXTURES / f"shipping/roots.{name}_dxc16.dxil" for name in ("vs", "ps"))


def sparse(cli, *paths):
    findings = map(json.loads, cli("check", "--json", *paths).out.splitlines())
    return [found["message"] for found in findings if found["rule"] == "sparse-cbuffer"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for path in (VERTEX, PIXEL):
        shutil.copy(path, tmp_path / "in")
    return tmp_path / "in"


def test_a_buffer_of_one_shader_is_judged_by_its_bytes(cli):
    assert sparse(cli, PIXEL) == ["the code reads View (b0) in only 16 of its 240 bytes (16-31)"]


def test_a_shared_buffer_is_named_once_for_the_fields_that_no_shader_reads(cli, folder):
    assert sparse(cli, folder) == ["none of the 2 shaders that bind View (b0) reads spare (80 of its 240 bytes)"]


def test_a_stripped_buffer_has_only_bytes(cli, folder, tmp_path):
    dxilkit.strip(folder, tmp_path / "out")

    assert sparse(cli, tmp_path / "out") == [
        "none of the 2 shaders that bind b0 reads bytes 32-111, bytes 128-239 (192 of its 240 bytes)"
    ]


def test_there_is_no_advice_once_some_shader_reads_each_field(cli, folder):
    shutil.copy(FIXTURES / "shipping/roots.spare_dxc16.dxil", folder)

    assert sparse(cli, folder) == []


def test_the_command_that_advice_names_ends_it(cli, tmp_path):
    assert "`dxilkit sign`" in cli("check", PIXEL).out
    assert cli("sign", PIXEL, "-o", tmp_path / "signed").code == 0
    assert "unsigned" not in cli("check", "--json", tmp_path / "signed").out.replace(str(tmp_path), "")
