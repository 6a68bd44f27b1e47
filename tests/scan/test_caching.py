import os
import random
import sqlite3
from contextlib import closing

import pytest
from scan.rows import COMPUTE, PIXEL, facts, fill, holds, large_pack, mixed, resigned
from support import fixture_bytes

import dxilkit
from dxilkit import _core, native
from dxilkit.bulk import batches, cache_file
from dxilkit.bulk.scan import scan_batches


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_PIECE_ITEMS", 16)
    return fill(mixed(tmp_path / "in"), {"large.bin": large_pack(96), **{f"m/{n:03}": PIXEL for n in range(150)}})


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def counted(monkeypatch):
    """The number of containers in each call of the native counter."""
    calls = []

    real = _core.analyse
    monkeypatch.setattr(
        _core, "analyse", lambda *arguments: calls.append(sum(map(bool, arguments[1]))) or real(*arguments)
    )
    return calls


def test_an_unchanged_rescan_reads_nothing(folder, cache, counted):
    first = dxilkit.scan(folder, cache=cache)
    counted.clear()
    size, again = cache.stat().st_size, dxilkit.scan(folder, cache=cache)

    assert (counted, cache.stat().st_size) == ([], size)
    assert list(again) == list(first) == list(dxilkit.scan(folder))
    assert (first.census.cached, again.census.cached, again.census.files) == (0, 159, 159)
    assert (again.census.skipped, again.census.codeless) == (first.census.skipped, 1)


def test_a_pack_of_many_pieces_stays_in_a_cache_of_its_own(folder, cache, counted):
    first = dxilkit.scan(folder / "large.bin", cache=cache)
    counted.clear()
    again = dxilkit.scan(folder / "large.bin", cache=cache)

    assert (counted, again.census.cached, list(again)) == ([], 1, list(first))


def test_only_what_changed_is_read(folder, cache, counted):
    dxilkit.scan(folder, cache=cache)
    fill(folder, {"m/070": COMPUTE, "a_new": PIXEL})
    (folder / "m/100").unlink()
    counted.clear()
    again = dxilkit.scan(folder, cache=cache)

    assert sum(counted) == 2
    assert list(again) == list(dxilkit.scan(folder))


def test_a_file_replaced_with_the_same_size_and_time_is_read(folder, cache):
    dxilkit.scan(folder, cache=cache)
    os.replace(fill(folder.parent, {"new": resigned(PIXEL, 7)}) / "new", folder / "m/000")
    assert dxilkit.scan(folder, cache=cache, where="name = 'm/000'")[0]["hash"] != facts(PIXEL)["hash"]


def test_a_rewrite_in_place_is_seen_where_ctime_is_the_time_of_creation(folder, cache, monkeypatch):
    def stat_as_on_windows(path, real=os.stat, **options):
        about = real(path, **options)
        return os.stat_result(about, {"st_mtime_ns": about.st_mtime_ns, "st_ctime_ns": 1})

    monkeypatch.setattr(os, "stat", stat_as_on_windows)
    monkeypatch.setattr(cache_file, "_CHANGE_TIME_IS_KEPT", False)
    dxilkit.scan(folder, cache=cache)
    again = dxilkit.scan(fill(folder, {"m/000": resigned(PIXEL, 7)}), cache=cache, where="name = 'm/000'")

    assert again[0]["hash"] != facts(PIXEL)["hash"] and again.census.cached == 158


def test_a_cache_of_version_1_is_rebuilt_in_its_place(folder, cache):
    cache.write_bytes(b"\x89dxilkit cache\n\0" + bytes(range(256)) * 9)

    assert [dxilkit.scan(folder, cache=cache).census.cached for _ in range(2)] == [0, 159]
    assert sorted(path.name for path in cache.parent.iterdir()) == ["cache", "in"]


def test_a_file_written_just_now_is_not_kept(tmp_path, cache, monkeypatch):
    path = fill(tmp_path, {"a": PIXEL}) / "a"
    with monkeypatch.context() as patch:
        patch.setattr("time.time_ns", lambda: path.stat().st_mtime_ns + 1000)
        dxilkit.scan(path, cache=cache)
    assert [dxilkit.scan(path, cache=cache).census.cached for _ in range(2)] == [0, 1]


def test_an_interrupted_scan_resumes_inside_a_pack(folder, cache, counted):
    with closing(scan_batches([str(folder / "large.bin")], cache=cache, jobs=1)) as batches:
        rows = 0
        while rows < 32:
            rows += len(next(batches))
    counted.clear()
    resumed = dxilkit.scan(folder / "large.bin", cache=cache)

    assert sum(counted) == 96 - 32
    assert list(resumed) == list(dxilkit.scan(folder / "large.bin"))


def test_other_rules_or_columns_start_afresh(folder, cache, monkeypatch):
    dxilkit.scan(folder, cache=cache)
    wider = dxilkit.scan(folder, cache=cache, columns="waste")
    assert wider.census.cached == 0 and wider[0]["code_hash"]
    assert list(dxilkit.scan(folder, cache=cache, columns="waste")) == list(wider)
    monkeypatch.setattr(native, "RULES_VERSION", native.RULES_VERSION + 1)
    assert dxilkit.scan(folder, cache=cache, columns="waste").census.cached == 0


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_cache_is_rebuilt(folder, cache, seed):
    wanted, chance = list(dxilkit.scan(folder, cache=cache)), random.Random(seed)
    data = bytearray(cache.read_bytes())
    at = chance.randrange([16, 48, len(data), len(data)][seed % 4])
    data[at] ^= 1 << chance.randrange(8)
    cache.write_bytes([data, data[:at], chance.randbytes(500)][seed % 3])

    assert list(dxilkit.scan(folder, cache=cache)) == wanted
    assert dxilkit.scan(folder, cache=cache).census.cached == 159


@pytest.mark.parametrize(
    ("name", "content"),
    [("shader", fixture_bytes(PIXEL)), ("notes", b"dear diary\n"), ("a.json", b"{}"), ("pack", large_pack(1))],
    ids=["shader", "text", "json", "pack"],
)
def test_another_file_is_never_overwritten(folder, tmp_path, name, content):
    with pytest.raises(dxilkit.UsageError, match="not a scan cache"):
        dxilkit.scan(folder, cache=fill(tmp_path, {name: content}) / name)
    assert (tmp_path / name).read_bytes() == content


def test_a_database_is_never_overwritten_and_unknown_bytes_are_set_aside(folder, cache, tmp_path):
    with closing(sqlite3.connect(tmp_path / "mine")) as database:
        database.execute("CREATE TABLE t (x)")
    with pytest.raises(dxilkit.UsageError, match="not a scan cache"):
        dxilkit.scan(folder, cache=tmp_path / "mine")
    cache.write_bytes(b"\1\2\3\4")
    dxilkit.scan(folder, cache=cache)
    assert [path.read_bytes() for path in tmp_path.glob("cache.damaged*")] == [b"\1\2\3\4"]


def test_the_cache_sheds_files_that_are_gone(tmp_path, cache):
    sizes = []
    fill(tmp_path / "in", {"kept": COMPUTE})
    for build in range(8):
        for old in (tmp_path / "in").glob("b*"):
            old.unlink()
        table = dxilkit.scan(fill(tmp_path / "in", {f"b{build}_{n}": PIXEL for n in range(40)}), cache=cache)
        sizes.append(cache.stat().st_size)
    assert max(sizes) < 3.5 * sizes[0]
    assert table.census.cached == 1 and holds(table[-1], facts(COMPUTE))


def test_a_file_that_could_not_be_read_is_tried_again(folder, cache, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("dxilkit.sources.reader.open_file", lambda path: open(folder / "missing", "rb"))  # noqa: SIM115
        assert "cannot read" in dxilkit.scan(folder / "large.bin", cache=cache)[0]["error"]
    assert len(dxilkit.scan(folder / "large.bin", cache=cache)) == 96
