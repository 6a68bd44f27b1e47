import gzip
import os
import pickle
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import pandas
import pyarrow
import pytest
from scan.rows import COMPUTE, DOUBLES, PIXEL, SPIRV, blob, counters, facts, fill, holds, large_pack, mixed
from support import FIXTURES, expected, fixture_bytes, join_parts, split_parts

import dxilkit
from dxilkit.bulk import batches, scan
from dxilkit.sources.files import walk

HEAD = ["schema", "path", "name", "member", "offset", "size", "format", "stage", "model", "hash"]


def lone(table):
    return {row["name"]: row for row in table if row["member"] is None and row["offset"] == 0}


def test_every_fixture_has_dxcs_counters():
    rows = lone(dxilkit.scan(FIXTURES))
    for name, wanted in expected().items():
        assert name.endswith(".pdb") or holds(rows[name], wanted["counters"])


def test_histogram_columns_are_dxcs():
    rows = lone(dxilkit.scan(FIXTURES / "features", columns=["llvm_ops", "dxil_ops"]))
    for name, row in rows.items():
        for table in ("llvm", "dxil"):
            found = {key[5:]: count for key, count in row.items() if key.startswith(f"{table}_") and count}
            assert found == expected()[f"features/{name}"][f"{table}_ops"]
    assert len(rows) > 20


def test_a_table_gives_the_matrices_of_the_opcodes_that_it_has(tmp_path):
    name = "features/cs_doubles.cs.dxil"
    fill(tmp_path, {"a": name, "b": fixture_bytes(name)[:900]})
    llvm, dxil, sm4 = dxilkit.scan(tmp_path, columns="llvm_ops,dxil_Sample").histograms()

    found = {opcode: count for opcode, count in zip(llvm.names, llvm.counts[0], strict=True) if count}
    assert found == expected()[name]["llvm_ops"] and llvm.names[-1] == "other" and set(llvm.counts[1]) == {-1}
    assert (dxil.names, dxil.counts.tolist(), sm4.names, sm4.counts.shape) == (("Sample",), [[0], [-1]], (), (2, 0))
    with pytest.raises(dxilkit.UsageError, match="llvm_ops,dxil_ops,sm4_ops"):
        dxilkit.scan(tmp_path).histograms()


def test_a_row_is_flat_and_in_order(tmp_path):
    (row,) = dxilkit.scan(fill(tmp_path, {"sub/lit.any": PIXEL}))

    assert list(row) == [*HEAD, *sorted(counters(PIXEL)), "error"]
    place = {"path": str(tmp_path / "sub" / "lit.any"), "name": "sub/lit.any", "member": None, "offset": 0}
    assert row == {"schema": 1, **place, "stage": "pixel", "model": "6.0", **facts(PIXEL)}


@pytest.mark.parametrize("jobs", [1, 3])
def test_damage_is_a_row_and_other_files_are_counted(tmp_path, jobs):
    table = dxilkit.scan(mixed(tmp_path), jobs=jobs)

    assert [(row["name"], row["member"], row["insts"]) for row in table] == [
        (".hidden/a", None, counters(PIXEL)["insts"]),
        ("b/cut.dxil", None, None),
        ("b/garbled.dxil", None, None),
        ("b/pack.bin", "A=0", counters(COMPUTE)["insts"]),
        ("b/pack.bin", "A=1", counters(DOUBLES)["insts"]),
        ("e.cso", None, counters(COMPUTE)["insts"]),
    ]
    assert "900" in table[1]["error"]
    assert table[2]["error"].startswith("DXIL part, offset 0x")
    assert (table.census.files, table.census.codeless, table.census.skipped.total()) == (8, 1, 2)
    assert any("SPIR-V" in reason for reason in table.census.skipped)


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_order_holds_across_batches_and_large_files(tmp_path, jobs, monkeypatch):
    monkeypatch.setattr(batches, "_PIECE_ITEMS", 16)
    files = {f"{number:03}": [PIXEL, COMPUTE, b"other"][number % 3] for number in range(400)}
    packs = dict.fromkeys(["000", "063", "064", "399"], large_pack(96))
    table = dxilkit.scan(fill(tmp_path, files | packs), jobs=jobs)

    wanted = []
    for name, content in (files | packs).items():
        if name in packs:
            wanted += [(name, f"N={n}", counters([PIXEL, COMPUTE][n % 2])["insts"]) for n in range(96)]
        elif content != b"other":
            wanted.append((name, None, counters(content)["insts"]))
    assert [(row["name"], row["member"], row["insts"]) for row in table] == wanted
    assert table.census.files == 400


def test_bare_bitcode_gets_its_stage_from_metadata():
    bare, headed = dxilkit.scan([FIXTURES / "odd/bare_bitcode.bc", FIXTURES / "odd/program_header.bin"])

    assert holds(bare, {**facts("odd/bare_bitcode.bc"), "stage": "pixel", "model": "6.2"})
    assert holds(headed, facts("odd/program_header.bin"))


def test_containers_end_to_end_are_each_a_row(tmp_path):
    first, second = dxilkit.scan(fill(tmp_path, {"two": fixture_bytes(PIXEL) + fixture_bytes(COMPUTE) + b"tail"}))

    assert holds(first, {**facts(PIXEL), "offset": 0})
    assert holds(second, {**facts(COMPUTE), "offset": len(fixture_bytes(PIXEL))})


def test_reflection_and_root_signatures_have_no_row():
    table = dxilkit.scan([FIXTURES / "odd/shipped.refl", FIXTURES / "odd/shipped.rts"])
    assert (len(table), table.census.codeless) == (0, 2)


def test_a_pack_that_holds_no_dxil_says_why(tmp_path):
    fill(tmp_path, dict.fromkeys("ab", blob([(b"A=0", SPIRV)])))

    (note,) = dxilkit.scan(tmp_path).census.notes
    assert note.startswith(f"{tmp_path / 'a'} and 1 more: ") and "SPIR-V" in note
    with pytest.raises(dxilkit.UnsupportedError, match="SPIR-V"):
        dxilkit.scan(tmp_path / "a")


def test_a_missing_path_is_an_error_alone_and_a_row_among_others(tmp_path):
    with pytest.raises(dxilkit.Error, match="gone: cannot read"):
        dxilkit.scan(tmp_path / "gone")
    missing, found = dxilkit.scan([tmp_path / "gone", FIXTURES / PIXEL])
    assert "cannot read" in missing["error"] and found["error"] is None


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and arbitrary bytes in names")
def test_loops_pipes_and_odd_names_do_not_stop_a_scan(tmp_path):
    fill(tmp_path, {os.fsdecode(b"caf\xe9"): PIXEL, os.fsdecode(b"caf\xe8"): PIXEL})
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "self").symlink_to(tmp_path / "self")
    os.mkfifo(tmp_path / "pipe")

    assert list(pandas.DataFrame(dxilkit.scan(tmp_path))["name"]) == ["caf\ufffde8", "caf\ufffde9"]


def test_one_member_can_be_picked(tmp_path):
    table = dxilkit.scan(mixed(tmp_path), member="A=1").where("error is null")
    assert len(table) == 1 and holds(table[0], facts(DOUBLES))


def test_usage_and_bindings_answer_questions():
    cases = FIXTURES / "cases"
    assert dxilkit.scan(cases.glob("number_widths.*.dxil"), where="fp64").values("name") == [DOUBLES[6:]]
    (row,) = dxilkit.scan(FIXTURES / DOUBLES, columns="usage,bindings")
    assert holds(row, {"fp64": 1, "discard": 0, "writes": "u0", "unused": "none"})


def test_lookup_hashes():
    data = fixture_bytes(PIXEL)
    (row,) = dxilkit.scan(FIXTURES / PIXEL, columns="hashes")
    assert holds(row, {"digest": data[4:20].hex(), "reshade": f"0x{zlib.crc32(data):08X}"})


def test_waste_columns(tmp_path):
    parts = dict(split_parts(fixture_bytes(PIXEL)))
    bare = join_parts([(b"DXIL", parts[b"DXIL"])])
    fat = join_parts([(b"ILDN", bytes(20)), (b"STAT", bytes(100)), (b"DXIL", parts[b"DXIL"])])
    table = dxilkit.scan(fill(tmp_path, {"a": bare, "b": fat, "c": blob([(b"X", fat)]), "d": COMPUTE}), columns="waste")

    assert table.values("debug_bytes")[:3] == [0, 32, 32]
    assert table.values("reflection_bytes")[:3] == [0, 112, 112]
    assert [code == table[0]["code_hash"] for code in table["code_hash"]] == [True, True, True, False]


def test_a_misspelt_column_gets_a_suggestion():
    with pytest.raises(dxilkit.UsageError, match="did you mean 'usage'"):
        dxilkit.scan(FIXTURES, columns="useage")


def test_batches_are_made_only_as_they_are_taken(tmp_path, monkeypatch):
    fill(tmp_path, {f"{number:04}": PIXEL for number in range(1500)})
    seen, read = [], dxilkit.native.read_files
    monkeypatch.setattr(dxilkit.native, "read_files", lambda paths, *rest: seen.extend(paths) or read(paths, *rest))

    next(filter(len, scan.scan_batches([str(tmp_path)], jobs=1)))
    assert 0 < len(set(seen)) < 100


def test_scans_run_side_by_side(tmp_path):
    wanted = list(dxilkit.scan(mixed(tmp_path)))
    with ThreadPoolExecutor(4) as pool:
        assert all(list(table) == wanted for table in pool.map(dxilkit.scan, [tmp_path] * 8))


def test_table_in_frames_pickles_and_displays(tmp_path):
    table = dxilkit.scan(fill(mixed(tmp_path), {"z&lt;.dxil": PIXEL}))
    total = 2 * counters(PIXEL)["insts"] + 2 * counters(COMPUTE)["insts"] + counters(DOUBLES)["insts"]

    assert pandas.DataFrame(table)["insts"].sum() == table["insts"].sum() == total
    assert pyarrow.table(table).to_pylist() == list(table) == list(pickle.loads(pickle.dumps(table)))
    assert len(table[table["insts"] > 0]) == 5
    assert table[-1]["name"] == "z&lt;.dxil"
    assert repr(table).startswith("Table of 7 rows and 35 columns\nname")
    assert "<td>z&amp;lt;.dxil</td>" in table._repr_html_()


def test_an_empty_scan_keeps_its_columns(tmp_path):
    table = dxilkit.scan(tmp_path, sort="insts")
    assert (len(table), table.to_arrow().column_names[:10]) == (0, HEAD)


def test_a_small_file_of_many_containers_is_streamed_like_a_large_one(tmp_path):
    fill(tmp_path, {"many.gz": gzip.compress(join_parts([]) * 3000 + fixture_bytes(PIXEL))})
    request = batches.Request.for_columns([], None)

    assert batches.measure_files(list(walk([tmp_path])), request).values("outcome") == [batches.LARGE]
    table = dxilkit.scan(tmp_path)
    assert (len(table), table.census.codeless) == (1, 3000)
