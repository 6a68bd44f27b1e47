import pytest
from scan.rows import COMPUTE, PIXEL, fill, mixed
from support import FIXTURES, expected

import dxilkit
from dxilkit.tables import columns
from dxilkit.tables.query import Query
from dxilkit.tables.table import Table, concatenate

COUNTERS = {name[9:]: row["counters"] for name, row in sorted(expected().items()) if name.startswith("features/")}


def names(**options):
    return dxilkit.scan([FIXTURES / "features" / name for name in COUNTERS], **options).values("name")


def table_of(**values):
    return Table({name: columns.from_values(name, cells) for name, cells in values.items()})


def test_where():
    wanted = [name for name, row in COUNTERS.items() if row["insts"] > 40 and row["floats"] > row["ints"]]
    assert wanted and names(where="insts > 40 and floats > ints") == wanted


def test_where_knows_the_totals():
    kinds = ("local", "static", "tgsm")
    wanted = [name for name, row in COUNTERS.items() if any(row[f"array_{kind}_bytes"] for kind in kinds)]
    assert wanted and names(where="all_array_bytes > 0") == wanted


@pytest.mark.parametrize("top", [None, 0, 1, 7, 10**30])
@pytest.mark.parametrize(
    ("sort", "key"),
    [
        ("insts", lambda row: -row["insts"]),
        ("branches ASC", lambda row: row["branches"]),
        ("max(ints, uints), floats asc", lambda row: (-max(row["ints"], row["uints"]), row["floats"])),
    ],
)
def test_sort_is_stable(sort, key, top):
    assert names(sort=sort, top=top) == sorted(COUNTERS, key=lambda name: key(COUNTERS[name]))[:top]


def test_top_alone_gives_the_heaviest():
    assert names(top=1) == [max(COUNTERS, key=lambda name: COUNTERS[name]["insts"])]


def test_text_rises_and_nulls_come_last(tmp_path):
    assert names(sort="name") == sorted(COUNTERS) == names(sort="name desc")[::-1]
    for sort in ("insts", "insts asc"):
        assert dxilkit.scan(mixed(tmp_path), sort=sort, top=5).values("name")[-1] == "b/cut.dxil"


def test_top_across_batches_and_models_as_versions():
    batches = [table_of(insts=[1, 5], model=["6.9", "6.10"]), table_of(insts=[9, 2], model=["5.0", None])]

    assert concatenate(Query(top=2).order(batches)).values("insts") == [9, 5]
    assert concatenate(Query(sort="model").order(batches)).values("model") == ["5.0", "6.9", "6.10", None]


def test_unique_keeps_the_first_copy_and_all_damage(tmp_path):
    fill(tmp_path, {"a": PIXEL, "b": COMPUTE, "c": PIXEL, "d": b"DXBC", "e": b"DXBC"})
    assert dxilkit.scan(tmp_path, unique=True).values("name") == list("abde")


@pytest.mark.parametrize(
    ("register", "rows"),
    [("u3", [0, 2]), ("U3,space0", [0, 2]), ("u30", [1]), ("u3, space1", [3]), ("t9000", [4]), ("t7", []), ("u6", [])],
)
def test_has_knows_registers_ranges_and_spaces(register, rows):
    table = table_of(offset=range(7), writes=["t0 u3", "u30", "u2-u5", "u3,space1", "t8- u?", "none", None])
    assert table.where(f"has(writes, '{register}')").values("offset") == rows


def test_has_refuses_what_is_no_register():
    with pytest.raises(dxilkit.UsageError, match="'albedo' is not a register"):
        table_of(writes=["u0"]).where("has(writes, 'albedo')")


def test_a_query_says_how_many_shaders_it_could_not_test():
    table = table_of(insts=[1, 9, 9, 9], fp64=[None, None, None, 1], member=[None] * 4, error=[None] * 4)

    assert table.where("insts > 5 and fp64").census.notes == [
        "where 'insts > 5 and fp64' could not test 2 shaders: a column that it reads is null"
    ]
    assert "--sort 'fp64' could not test 3 shaders" in concatenate(Query(sort="fp64").order([table])).census.notes[0]
    for answered in ("fp64 is null", "insts > 0 or fp64", "member = 'a'", "error like '%a%'", "insts / 0"):
        assert table.where(answered).census.notes == []


def test_a_sort_can_ignore_case_and_needs_a_column():
    assert concatenate(Query(sort="name collate nocase").order([table_of(name=["b", "C", "a"])])).values("name") == [
        *"abC"
    ]
    for constant in ("'insts'", "1", "insts,"):
        with pytest.raises(dxilkit.UsageError, match="--sort"):
            Query(sort=constant)


def test_a_mistake_is_heard_before_any_file_is_read():
    with pytest.raises(dxilkit.UsageError, match=r"--where .*did you mean 'tex_norm'"):
        dxilkit.scan("missing", where="tex_nrom > 1")
