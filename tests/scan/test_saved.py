import csv
import io
import json
import os
import random
import sqlite3
import sys
from contextlib import closing

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scan.rows import FORMATS, PIXEL, blob, fill, mixed
from support import fixture_bytes

import dxilkit
from dxilkit.tables import columns
from dxilkit.tables.saved import reader
from dxilkit.tables.saved.formats import save
from dxilkit.tables.table import Table

MEMBERS = [b"=1+1", b"'quoted", b"-x", b"+x", b"@x", b'a,"b"', b"two\nlines\r", b"caf\xe9", "é€😀".encode(), b"a\0b"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    pack = blob((name, fixture_bytes(PIXEL)) for name in MEMBERS)
    return dxilkit.scan(fill(mixed(tmp_path_factory.mktemp("in")), {"odd.bin": pack}), columns="waste,fp64,writes")


def saved(table, path):
    save(str(path), list(table.columns), [table.take(slice(3)), table.take(slice(0)), table.take(slice(3, None))])
    return path


def changed(table, **values):
    return Table(table.columns | {name: columns.from_values(name, cells) for name, cells in values.items()})


def edited_csv(table, path, edit, encoding="utf-8", **dialect):
    with saved(table, path).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    rows = [edit(row) for row in rows]
    text = io.StringIO(newline="")
    csv.writer(text, **dialect).writerows([rows[0], *(row.values() for row in rows)])
    path.write_bytes(text.getvalue().encode(encoding, "replace"))
    return path


def frame_rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


@pytest.mark.parametrize("rows", [slice(None), slice(5, None), slice(0)], ids=["all", "sound", "none"])
@pytest.mark.parametrize("suffix", FORMATS)
def test_each_format_gives_back_its_rows(table, tmp_path, suffix, rows):
    assert list(dxilkit.scan(saved(table[rows], tmp_path / f"scan.{suffix}"))) == list(table[rows])


def test_pandas_and_sqlite3_read_the_same_rows(table, tmp_path):
    paths = {suffix: saved(table, tmp_path / f"scan.{suffix}") for suffix in FORMATS}
    text = {name: str for name in table.columns if columns.kind(name) != columns.NUMBER}
    from_csv = pandas.read_csv(paths["csv"], dtype=text)
    from_csv["member"] = from_csv["member"].str.removeprefix("'")
    with closing(sqlite3.connect(paths["sqlite"])) as database:
        frames = [from_csv, pandas.read_sql("SELECT * FROM shaders", database), pandas.read_parquet(paths["parquet"])]
        frames.append(pandas.read_json(paths["jsonl"], lines=True, dtype=False))
        database.row_factory = sqlite3.Row
        assert list(map(dict, database.execute("SELECT * FROM shaders"))) == list(table)
    for frame in frames:
        assert frame_rows(frame) == list(table)
    assert {"caf\ufffde9", "a\ufffd00b", "é€😀"} < set(table["member"])


def test_a_name_is_the_same_in_any_locale():
    assert columns.storable("\udcc3\udca9 \udce9 \ud800") == "é \ufffde9 \ufffdd800"


def test_formulas_stay_text_in_csv(table, tmp_path):
    with saved(table, tmp_path / "scan.csv").open(encoding="utf-8", newline="") as file:
        members = [row["member"] for row in csv.DictReader(file)]
    assert members[-10:-5] == ["'=1+1", "''quoted", "'-x", "'+x", "'@x"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_content_tells_the_format_and_a_saved_scan_can_be_queried(table, tmp_path, suffix):
    path = saved(table, tmp_path / f"scan.{suffix}").rename(tmp_path / "baseline")

    assert dxilkit.scan(path, where="fp64").values("member") == ["A=1"]
    with pytest.raises(dxilkit.UsageError, match="saved without discard"):
        dxilkit.scan(path, where="discard")


@pytest.mark.parametrize("suffix", FORMATS)
def test_rows_survive_the_edges_of_chunks(table, tmp_path, suffix, monkeypatch):
    monkeypatch.setattr(reader, "_CHUNK_ROWS", 13)
    many = table.take(list(range(len(table))) * 14)
    assert list(dxilkit.scan(saved(many, tmp_path / f"scan.{suffix}"))) == list(many)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.text(min_size=1), st.integers(0, 2**52) | st.integers(0, 10**9)), min_size=3, max_size=3),
    st.sampled_from(FORMATS),
)
def test_any_text_and_number_survives(table, tmp_path_factory, cells, suffix):
    texts, numbers = zip(*cells, strict=True)
    odd = changed(table[-3:], path=list(map(columns.storable, texts)), insts=numbers)
    assert list(dxilkit.scan(saved(odd, tmp_path_factory.getbasetemp() / f"any.{suffix}"))) == list(odd)


def test_json_lines_from_other_tools(table, tmp_path):
    rows = [dict(sorted(row.items(), reverse=bool(at % 2)), note="mine") for at, row in enumerate(table)]
    path = tmp_path / "scan.jsonl"
    path.write_bytes("\r\n\r\n".join(map(json.dumps, rows)).encode("utf-16"))
    assert list(dxilkit.scan(path)) == list(table)


def test_keys_that_swap_places_are_not_misread(table, tmp_path):
    path = saved(changed(table[3:5], sig_ld=[1, 2], sig_st=[3, 4]), tmp_path / "scan.jsonl")
    path.write_text(path.read_text().replace('"sig_ld":2,"sig_st":4', '"sig_st":4,"sig_ld":2'))
    assert dxilkit.scan(path).values("sig_ld") == [1, 2]


@pytest.mark.parametrize(
    ("edit", "options"),
    [
        (dict, {"encoding": "utf-8-sig", "delimiter": ";"}),
        (dict, {"encoding": "utf-16", "delimiter": "\t"}),
        (dict, {"quoting": csv.QUOTE_ALL}),
        (lambda row: dict(reversed(row.items())), {}),
        (lambda row: {"notes": "mine", **{f" {key.title()}": cell for key, cell in row.items()}, "": ""}, {}),
        (lambda row: row | {"name": row["name"].replace("/", "\\")}, {}),
        (lambda row: row | {"model": row["model"].removesuffix(".0").replace(".", ",")}, {"delimiter": ";"}),
        (lambda row: row | {"insts": row["insts"] and f"{row['insts']}.0", "hash": row["hash"].upper()}, {}),
    ],
)
def test_a_spreadsheet_changes_nothing(table, tmp_path, edit, options):
    assert list(dxilkit.scan(edited_csv(table, tmp_path / "scan.csv", edit, **options))) == list(table)


def test_spaces_around_separators_change_nothing(table, tmp_path):
    path = saved(rows := table[3:6].select(columns.STANDARD), tmp_path / "scan.csv")
    path.write_text(path.read_text().replace(",", " , "))
    assert list(dxilkit.scan(path)) == list(rows)


def test_titles_and_empty_rows_change_nothing(table, tmp_path):
    path = saved(table, tmp_path / "scan.csv")
    path.write_bytes(b"sep=,\nLast week's build,,\n\n" + path.read_bytes() + b"," * 40 + b"\n\n")
    assert list(dxilkit.scan(path)) == list(table)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({"hash": "1.23457E+15"}, "line 2, column hash: '1.23457E+15' is not 16 hex digits: if a spreadsheet"),
        ({"hash": "123456789012345"}, "column hash"),
        ({"hash": ""}, "line 2, column hash: it is empty"),
        ({"insts": "1,234"}, "column insts: '1,234' is not a count"),
        ({"insts": "1.000"}, "column insts"),
        ({"insts": "-1"}, "column insts"),
        ({"insts": "9" * 30}, "column insts"),
        ({"insts": ""}, "line 2, column insts: it is empty in a row with no error"),
        ({"model": "06. Feb"}, "is not a shader model"),
        ({"model": "6,1"}, "6.1 may have been 6.10"),
        ({"stage": "fragment"}, "is not one of pixel"),
        ({"schema": "Total"}, "column schema"),
        ({"name": ""}, "every row has a name"),
        ({"INSTS": "1"}, "two columns named insts"),
    ],
)
def test_a_changed_cell_is_refused_with_its_cause(table, tmp_path, cells, said):
    with pytest.raises(dxilkit.FormatError) as caught:
        dxilkit.scan(edited_csv(table, tmp_path / "scan.csv", lambda row: row | cells))
    assert said in str(caught.value) and str(caught.value).startswith(str(tmp_path / "scan.csv"))


@pytest.mark.parametrize("cell", ["1.234", "1e3"])
def test_a_fraction_is_refused_among_rows_that_are_all_sound(table, tmp_path, cell):
    with pytest.raises(dxilkit.FormatError, match="column insts"):
        dxilkit.scan(edited_csv(table[3:6], tmp_path / "scan.csv", lambda row: row | {"insts": cell}))


def test_model_6_1_is_refused_only_beside_a_model_that_lost_its_zero(table, tmp_path):
    models = changed(table[3:6], model=["6.1", "6.0", "6.10"])
    assert dxilkit.scan(saved(models, tmp_path / "a.csv")).values("model") == ["6.1", "6.0", "6.10"]
    with pytest.raises(dxilkit.FormatError, match=r"may have been 6\.10"):
        dxilkit.scan(edited_csv(models, tmp_path / "b.csv", lambda row: row | {"model": f"{float(row['model']):g}"}))


def test_other_faults_of_a_csv_are_named(table, tmp_path):
    path = tmp_path / "scan.csv"
    with pytest.raises(dxilkit.FormatError, match="not UTF-8"):
        dxilkit.scan(edited_csv(table, path, dict, "cp1252"))
    with pytest.raises(dxilkit.FormatError, match="lacks insts"):
        dxilkit.scan(edited_csv(table, path, lambda row: {key: row[key] for key in row if key != "insts"}))
    path.write_text("fruit,price\napple,1\n")
    with pytest.raises(dxilkit.FormatError, match="not a saved scan"):
        dxilkit.scan(path)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_newer_schema_is_refused_whatever_its_columns(table, tmp_path, suffix):
    newer = changed(table, schema=[2] * len(table))
    for names in (newer.columns, [name for name in newer.columns if name != "hash"]):
        with pytest.raises(dxilkit.FormatError, match="is newer than this dxilkit"):
            dxilkit.scan(saved(newer.select(names), tmp_path / f"scan.{suffix}"))


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_cut_file_is_refused(table, tmp_path, suffix):
    path = saved(table, tmp_path / f"scan.{suffix}")
    os.truncate(path, path.stat().st_size - (4096 if suffix == "sqlite" else 40))
    with pytest.raises(dxilkit.FormatError):
        dxilkit.scan(path)


@pytest.mark.parametrize("suffix", FORMATS)
def test_damaged_files_give_rows_or_an_error(table, tmp_path, suffix):
    path = saved(table, tmp_path / f"scan.{suffix}")
    whole, chance, refused = path.read_bytes(), random.Random(suffix), 0
    for _ in range(60):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 4)):
            data[chance.randrange(len(data))] = chance.choice([chance.randrange(256), *b'",\n\0:9-[}'])
        path.write_bytes(data)
        try:
            assert len(list(dxilkit.scan(path))) <= len(table) + 4
        except dxilkit.Error as error:
            refused += 1
            assert str(error).startswith(str(path))
    assert refused


def test_a_view_is_not_run(tmp_path):
    with closing(sqlite3.connect(tmp_path / "scan.sqlite")) as database:
        database.execute(
            "CREATE VIEW shaders AS WITH c(schema) AS (SELECT 1 UNION ALL SELECT 1 FROM c) SELECT * FROM c"
        )
    with pytest.raises(dxilkit.UnsupportedError):
        dxilkit.scan(tmp_path / "scan.sqlite")


def test_a_missing_extra_says_how_to_install_it(table, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(dxilkit.UsageError, match=r"pip install .*\[parquet\]"):
        saved(table, tmp_path / "scan.parquet")
    assert not list(tmp_path.iterdir())
