"""`--hash`, `--select` and `--group-by`."""

import json
import sqlite3
from contextlib import closing

import pandas
import pytest
from scan.rows import COMPUTE, DOUBLES, FORMATS, PIXEL, counters, fill, large_pack, mixed
from support import FIXTURES, fixture_bytes, split_parts
from xxhash import xxh3_64_hexdigest

import dxilkit

PIXEL_INSTS, COMPUTE_INSTS = counters(PIXEL)["insts"], counters(COMPUTE)["insts"]


@pytest.fixture
def build(tmp_path):
    return fill(tmp_path / "build", {"a.dxil": PIXEL, "b.dxil": PIXEL, "c.dxil": COMPUTE})


def printed(outcome):
    assert outcome.code == 0, outcome.err
    return list(map(json.loads, outcome.out.splitlines()))


@pytest.mark.parametrize("spell", [str, str.upper, "0x{}".format, lambda digits: digits[:8]])
def test_a_hash_of_any_kind_finds_its_shader(cli, build, spell):
    data = fixture_bytes(COMPUTE)
    others = [digits.removeprefix("0x") for digits in dxilkit.load(data).hashes.values() if digits.strip("0")]
    parts = dict(split_parts(data))

    for digits in (xxh3_64_hexdigest(data), xxh3_64_hexdigest(parts[b"DXIL"]), parts[b"HASH"][4:].hex(), *others):
        rows = printed(cli("scan", build, "--hash", spell(digits), "--select", "name", "--format", "jsonl"))
        assert rows == [{"name": "c.dxil"}]


def test_a_hash_that_is_not_found_is_named_with_what_a_saved_scan_lacks(cli, build, tmp_path):
    cli("scan", build, "-o", saved := tmp_path / "saved.csv")
    table = dxilkit.scan(saved, hash=[xxh3_64_hexdigest(fixture_bytes(PIXEL)), "ABCDEF01"])

    assert table.values("name") == ["a.dxil", "b.dxil"]
    [note] = table.census.notes
    assert "no shader has the hash abcdef01" in note and "--columns waste,hashes" in note


def test_select_gives_only_those_columns_whatever_else_is_read(cli, build):
    rows = printed(cli("scan", build, "--select", "INSTS,name", "--where", "not fp64", "--unique", "--format", "jsonl"))

    assert [list(row.items()) for row in rows] == [
        [("insts", PIXEL_INSTS), ("name", "a.dxil")],
        [("insts", COMPUTE_INSTS), ("name", "c.dxil")],
    ]
    assert list(dxilkit.scan(build, select="stage", top=1, unique=True).columns) == ["stage"]
    assert cli("scan", build, "--select", "name").out.split() == ["name", "a.dxil", "b.dxil", "c.dxil"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_groups_are_the_same_from_a_saved_scan_and_in_every_format(cli, build, tmp_path, suffix):
    saved, out = tmp_path / f"saved.{suffix}", tmp_path / f"groups.{suffix}"
    cli("scan", build, "-o", saved)
    keys = "stage, -insts / 8, upper(format)"
    assert cli("scan", saved, "--group-by", keys, "--sort", "shaders", "-o", out).code == 0

    if suffix == "sqlite":
        with closing(sqlite3.connect(out)) as database:
            frame = pandas.read_sql("SELECT * FROM shaders", database)
    else:
        frame = pandas.read_json(out, lines=True) if suffix == "jsonl" else getattr(pandas, f"read_{suffix}")(out)
    assert frame[["stage", "key2", "key3", "shaders", "insts"]].values.tolist() == [
        ["pixel", -PIXEL_INSTS / 8, "DXIL", 2, 2 * PIXEL_INSTS],
        ["compute", -COMPUTE_INSTS / 8, "DXIL", 1, COMPUTE_INSTS],
    ]


def test_groups_add_up_over_many_batches(tmp_path):
    fill(tmp_path, {"pack.bin": large_pack(9001)})

    table = dxilkit.scan(tmp_path, group_by="stage", select="shaders,insts", sort="stage")
    assert table.to_dict() == {"shaders": [4500, 4501], "insts": [4500 * COMPUTE_INSTS, 4501 * PIXEL_INSTS]}
    assert len(dxilkit.scan(tmp_path, group_by="hash")) == 9001


def test_where_picks_shaders_and_sort_and_top_pick_groups(build):
    fill(build, {"d.dxil": DOUBLES})

    [row] = dxilkit.scan(build, where="name != 'a.dxil'", group_by="fp64 = 1", sort="shaders asc", top=1)
    assert (row["key"], row["shaders"], row["insts"]) == (1, 1, counters(DOUBLES)["insts"])
    assert dxilkit.scan(build, group_by="upper(stage)").where("key = 'PIXEL'").values("shaders") == [2]
    assert dxilkit.scan(build / "a.dxil", group_by="max(model, 6.10)").values("key") == ["6.10"]
    assert len(dxilkit.scan(build, where="insts < 0", group_by="stage")) == 0


def test_a_total_says_what_it_leaves_out(tmp_path):
    table = dxilkit.scan(mixed(tmp_path), group_by="error is null", select="key,shaders,insts", sort="key")

    assert table[1] == {"key": 0, "shaders": 2, "insts": None}
    assert table.census.notes == ["the totals leave out 2 shaders with null in insts"]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("options", [("--select", "name"), ("--select", "schema,name,insts"), ("--group-by", "stage")])
def test_what_is_no_whole_scan_is_refused_as_one(cli, build, tmp_path, suffix, options):
    cli("scan", build, *options, "-o", saved := tmp_path / f"part.{suffix}")

    for command in (["scan", saved], ["diff", saved, build], ["report", saved, "-o", tmp_path / "page.html"]):
        code, _, err = cli(*command)
        assert code == 2 and saved.name in err and "--select, --group-by or --defines" in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--hash", "xyz"], "8 to 32 hex digits"),
        (["--hash", ""], "8 to 32 hex digits"),
        (["--group-by", "has_constant"], "needs one number"),
        (["--select", "nme"], "'name'"),
        (["--group-by", "stag"], "--group-by 'stag'"),
        (["--group-by", "stage desc"], "belong to --sort"),
        (["--group-by", ""], "--group-by"),
        (["--group-by", "stage", "--select", "name"], "only numbers are added up"),
        (["--group-by", "stage", "--sort", "name"], "no column 'name'"),
        (["--group-by", "stage", "--sort", "threads"], "no column 'threads' here\n"),
        (["--group-by", "stage", "--defines"], "use one of them"),
        (["--pdb", "."], "only for --defines"),
    ],
)
def test_mistakes_are_named(cli, options, message):
    code, out, err = cli("scan", FIXTURES / PIXEL, *options)

    assert (code, out) == (2, "") and message in err
