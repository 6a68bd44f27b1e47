"""A shader and its PDB count once, wherever in the input each lies."""

import json
import os

import pytest
from sources.building import VERTEX, zip_of
from support import fixture_bytes, join_parts, split_parts

import dxilkit
from dxilkit.sources import spool

SHADER, PDB, SLIM_PDB = (fixture_bytes(f"odd/{name}") for name in ("shipped.dxil", "shipped.pdb", "slim.pdb"))
DEBUG_CONTAINER = fixture_bytes("odd/from_pdb.dxil")


def without_hash(container):
    return join_parts([part for part in split_parts(container) if part[0] != b"HASH"])


# Some files, and those of them that count.
LAYOUTS = {
    "beside": ({"a.dxil": SHADER, "a.pdb": PDB}, ["a.dxil"]),
    "earlier, under any name": ({"debug/f34d": PDB, "m.dxil": VERTEX, "z/a.vso": SHADER}, ["m.dxil", "z/a.vso"]),
    "twice": ({"a.pdb": PDB, "b.dxil": SHADER, "c.dxil": SHADER, "d.pdb": PDB}, ["b.dxil", "c.dxil"]),
    "slim": ({"a.pdb": SLIM_PDB, "b.dxil": SHADER}, ["b.dxil"]),
    "alone": ({"a.pdb": PDB, "b.pdb": PDB}, ["a.pdb", "b.pdb"]),
    "of another shader": ({"a.pdb": PDB, "a.vs": VERTEX}, ["a.pdb", "a.vs"]),
    "in a pack": ({"a.zip": zip_of({"a.pdb": PDB}), "b.dxil": SHADER}, ["b.dxil"]),
    "of a shader in a pack": ({"a.pdb": PDB, "b.zip": zip_of({"b.dxil": SHADER})}, ["b.zip"]),
    "in a pack of no known format": ({"a.pak": b"head" + PDB, "b.dxil": SHADER}, ["b.dxil"]),
    "of a shader with no hash": ({"a.pdb": PDB, "b.dxil": without_hash(SHADER)}, ["b.dxil"]),
    "as early compilers wrote it": ({"a.lld": without_hash(DEBUG_CONTAINER), "b": without_hash(SHADER)}, ["b"]),
    "saved as a shader": ({"a.dxil": DEBUG_CONTAINER, "b.dxil": SHADER}, ["a.dxil", "b.dxil"]),
}


def fill(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
        os.utime(folder / name, (0, 0))  # old enough to be cached
    return folder


@pytest.fixture(autouse=True)
def spool_on_disk(monkeypatch):
    monkeypatch.setattr(spool, "_HELD_BYTES", 1)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_loading_and_checking(cli, tmp_path, layout):
    files, counted = LAYOUTS[layout]
    fill(tmp_path, files)
    paths = [str(tmp_path / name) for name in counted]

    findings = map(json.loads, cli("check", tmp_path, "--json", "--fail-if", "size > 0").out.splitlines())

    assert sorted(found["path"] for found in findings if found["rule"] == "budget") == paths
    assert sorted(shader.path for shader in dxilkit.load_all(tmp_path)) == paths
    assert len(list(dxilkit.load_all(zip_of(files)))) == len(counted)


def test_inspect_and_extract_still_give_every_file(cli, tmp_path):
    folder = fill(tmp_path / "in", LAYOUTS["beside"][0])

    assert len(cli("inspect", "--json", folder).out.splitlines()) == 2
    assert "2 files" in cli("extract", folder, "-o", tmp_path / "out").out


@pytest.mark.parametrize("layout", LAYOUTS)
def test_scanning_with_and_without_a_cache(tmp_path, layout):
    files, counted = LAYOUTS[layout]
    folder, cache = fill(tmp_path / "in", files), tmp_path / "cache"
    (tmp_path / "pack.zip").write_bytes(zip_of(files))

    tables = [dxilkit.scan(folder, **options) for options in ({}, {"cache": cache}, {"cache": cache}, {"jobs": 1})]

    assert [table.values("name") for table in tables] == 4 * [counted]
    assert tables[2].census.cached == len(files)
    assert tables[0].census.skipped.total() + tables[0].census.codeless == len(files) - len(counted)
    assert len(dxilkit.scan(tmp_path / "pack.zip", columns="usage")) == len(counted)


def test_a_pdb_pairs_across_batches_and_gets_its_row_back_when_its_shader_goes(tmp_path):
    others = {f"m/{number:03}": VERTEX for number in range(300)}
    folder = fill(tmp_path / "in", {"a.pdb": PDB, **others, "z.bin": SHADER + bytes(300_000)})

    assert dxilkit.scan(folder, cache=tmp_path / "cache").values("name") == [*others, "z.bin"]
    (folder / "z.bin").unlink()
    assert dxilkit.scan(folder, cache=tmp_path / "cache").values("name") == ["a.pdb", *others]


def test_shipping_pdbs_changes_no_diff(tmp_path):
    old, new = fill(tmp_path / "old", {"a.dxil": SHADER}), fill(tmp_path / "new", LAYOUTS["beside"][0])

    assert dxilkit.diff(old, new).headline == dxilkit.diff(new, old).headline == "1 shader compared (1 identical)"
