"""`--defines`."""

import zipfile
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scan.rows import COMPUTE, DOUBLES, PIXEL, blob, counters, fill
from support import FIXTURES, fixture_bytes, join_parts, split_parts

import dxilkit

BUILDS = {name: f"permutations/blur.{name}_dxc16.dxil" for name in ("one", "unused", "four")}
SHOWN = "define,base,value,pairs,unchanged,tex_norm"
# From blur.hlsl: each tap is one sample, and nothing reads UNUSED.
BLUR = [("TAPS", "1", "4", 1, 0, 3), ("UNUSED", None, "1", 1, 1, 0)]
TABLES = {
    "tabs": "name\tflags\none\t-T ps_6_0 -D TAPS=1\nunused\t-T ps_6_0 -D TAPS=1 -D UNUSED\nfour\t-T ps_6_0 -D TAPS=4",
    "lists": 'Name;Defines\r\none.dxil;TAPS=1\r\nunused.dxil;"UNUSED;TAPS=1"\r\n;\r\nfour.dxil;TAPS = 4\r\n',
    "commas": '\ufeffMy build\r\rflags,note,name\rTAPS=1,,ONE\r"TAPS=1,UNUSED=1",x,build\\unused\rTAPS=4,,.\\four\r',
    "commands": 'name|flags\none|/DTAPS=1 -Fo a\nunused|\'-DUNUSED /D TAPS=1 -Fob -Qstrip_reflect\nfour|-D "TAPS=4"',
}


def effects(paths, defines=True, **options):
    return [tuple(row.values()) for row in dxilkit.scan(paths, defines=defines, select=SHOWN, **options)]


@pytest.fixture
def build(tmp_path):
    return fill(tmp_path / "build", {f"{name}.dxil": fixture for name, fixture in BUILDS.items()})


def test_defines_come_from_debug_information(build):
    assert effects(build) == BLUR


@pytest.mark.parametrize("folder", ["build", "symbols"])
def test_defines_come_from_a_pdb_beside_the_shader_or_in_the_folder_given(build, tmp_path, folder):
    whole = fixture_bytes(BUILDS["four"])
    name = dxilkit.load(whole).debug_name
    fill(build, {"four.dxil": join_parts([part for part in split_parts(whole) if part[0] != b"ILDB"])})
    fill(tmp_path / folder, {name: whole})  # as early versions of DXC wrote it

    assert effects(build, exclude="*.pdb", pdb=tmp_path / folder if folder != "build" else None) == BLUR


@pytest.mark.parametrize("table", TABLES)
def test_defines_come_from_a_table_as_people_save_it(cli, build, tmp_path, table):
    (path := tmp_path / "table.csv").write_bytes(TABLES[table].encode())
    cli("scan", build, "--columns", "waste", "-o", saved := tmp_path / "saved.parquet")

    assert effects(build, path) == effects(saved, path) == BLUR


def test_only_permutations_of_one_source_with_the_same_other_flags_are_paired(build, tmp_path):
    fill(build, {"five.dxil": BUILDS["four"], "other.dxil": BUILDS["four"], "unlisted.dxil": PIXEL})
    rows = ["one\ta\tV=f(1,2)", "four\ta\tV=f(1,3)", "five\ta\t-Od V=5", "other\tb\tV=6", "gone\ta\tV=7"]
    (path := tmp_path / "table.tsv").write_text("\n".join(["name\tsource\tflags", *rows]))

    assert effects(build, path) == [("V", "f(1,2)", "f(1,3)", 1, 0, 3)]
    unmatched, unlisted = dxilkit.scan(build, defines=path).census.notes
    assert "no shader matches 1 row, such as gone" in unmatched and "left out 2 shaders" in unlisted


def test_blobs_in_an_archive_are_kept_apart(tmp_path):
    one, four = fixture_bytes(BUILDS["one"]), fixture_bytes(BUILDS["four"])
    with zipfile.ZipFile(tmp_path / "build.zip", "w") as archive:
        archive.writestr("a.bin", blob([(b"N=10 ", four), (b"N=9 ", one)]))
        archive.writestr("b.bin", blob([(b"N=9 ", one), (b"N=10 ", one)]))

    assert effects(tmp_path) == [("N", "9", "10", 2, 1, 1.5)]


VALUES = st.sampled_from([None, "0", "2", "10"])
PACK = st.dictionaries(st.tuples(VALUES, VALUES, st.sampled_from("01")), st.sampled_from([COMPUTE, DOUBLES, PIXEL]))


@given(st.lists(PACK, min_size=1, max_size=2))
def test_the_changes_are_those_of_a_search_of_every_pair(tmp_path_factory, packs):
    folder, changes = tmp_path_factory.mktemp("packs"), defaultdict(list)
    for number, pack in enumerate([{(None, None, "0"): PIXEL, (None, None, "1"): PIXEL}, *packs]):
        names = [" ".join(f"{key}={value}" for key, value in zip("ABC", row, strict=True) if value) for row in pack]
        fill(
            folder, {f"{number}.bin": blob(zip(map(str.encode, names), map(fixture_bytes, pack.values()), strict=True))}
        )
        targets = {row: dxilkit.load(FIXTURES / name).describe() for row, name in pack.items()}
        for row, at in ((row, at) for row in pack for at in range(3)):
            alike = [
                one
                for one in pack
                if (one[:at], one[at + 1 :], targets[one]) == (row[:at], row[at + 1 :], targets[row])
            ]
            if (base := min(alike, key=lambda one: int(one[at] or -1))) != row:
                change = counters(pack[row])["insts"] - counters(pack[base])["insts"]
                changes["ABC"[at], base[at], row[at]].append((change, pack[row] == pack[base]))

    rows = dxilkit.scan(folder, defines=True, select="define,base,value,pairs,unchanged,least,most,insts")
    found = {(define, base, value): rest for define, base, value, *rest in map(dict.values, rows)}
    assert found.keys() == changes.keys()
    for step, pairs in changes.items():
        added, same = zip(*pairs, strict=True)
        mean = pytest.approx(sum(added) / len(added), abs=0.0051)
        assert found[step] == [len(pairs), sum(same), min(added), max(added), mean]


def test_the_command_prints_a_table_with_the_largest_change_first(cli, build):
    code, out, _ = cli("scan", build, "--defines")

    header, taps, unused = map(str.split, out.splitlines())
    assert (code, header[:6]) == (0, ["define", "base", "value", "pairs", "unchanged", "insts"])
    assert (taps[:5], unused[:6]) == (["TAPS", "1", "4", "1", "0"], ["UNUSED", "-", "1", "1", "1", "0"])
    assert effects(build, sort="unchanged", top=1) == effects(build, where="tex_norm = 1") == BLUR[1:]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,flags\nnone,A=1", "matches no shader: it lists 'none', and the first shader is 'four.dxil'"),
        ("name,flags\n", "it has no rows"),
        ("shader,options\none,A=1", "no header with name and flags"),
        ("name,flags\none,A=1\none,A=2", "line 3: one is listed before"),
        ("name,flags\none,A=1,B=2", "line 2: it has 3 cells"),
        ("name,flags\none,A=1 B=1\nfour,A=2 B=2", "no two of 2 shaders differ in just one define"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(cli, build, tmp_path, text, message):
    (path := tmp_path / "table.csv").write_text(text)
    code, out, err = cli("scan", build, "--defines", path, "-o", tmp_path / "out.csv")

    assert (code, out) == (2, "") and message in err and not (tmp_path / "out.csv").exists()


def test_shaders_with_no_defines_say_where_defines_come_from(cli):
    code, _, err = cli("scan", FIXTURES / PIXEL, "--defines")

    assert code == 2 and "a table with the columns name and flags" in err


def test_a_total_of_mean_changes_keeps_its_sign_and_fraction():
    means = {"array_local_bytes": -64.5, "array_static_bytes": 0.0, "array_tgsm_bytes": 16.0}
    table = dxilkit.Table({name: np.array([mean]) for name, mean in means.items()})

    assert table["all_array_bytes"].tolist() == [-48.5]
    assert len(table.where("all_array_bytes < -10")) == 1
